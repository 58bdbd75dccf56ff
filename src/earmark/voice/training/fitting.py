"""Fit the paper's classifiers to a user's recordings, or recalibrate the network on them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from earmark.errors import ParameterError
from earmark.evidence.calibration import calibrate
from earmark.findings import Refusal
from earmark.io.archive import Arrays
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.parallel import SERIAL, Workers
from earmark.voice import cepstral
from earmark.voice.cepstral import Classifier
from earmark.voice.model import Settings, VoiceModel, shipped_model
from earmark.voice.training.dataset import (
    SHIFTS,
    Material,
    Sources,
    Trial,
    find_sources,
    gather,
    paired,
)
from earmark.voice.training.thresholds import (
    DEFAULT_FALSE_ALARMS,
    clip_scores,
    clips_needed,
    threshold_for,
    validation_of,
)
from earmark.voice.verdict import holds_speech

FOLDS = 4
# Keeps the kernel matrices, and the saved model, to tens of megabytes.
MOST_WINDOWS = 6000
# If scores are normal, the highest of n grows by under 0.6 deviations for each e-fold of n.
PENALTY_PER_DEVIATION = 0.6


class Fitted(NamedTuple):
    """A new model, and the files that could not be used for it."""

    model: VoiceModel
    refused: list[Refusal]


def train(
    originals: Sources,
    disguised: Sources = (),
    *,
    method: Classifier = "pnn",
    tools: Sequence[str] = (),
    shifts: Sequence[float] = SHIFTS,
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    seed: int = 0,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Fitted:
    """Fit the paper's PNN or SVM to natural recordings and disguised ones.

    Without `disguised`, copies of the originals are shifted with `tools`. Sources are files,
    folders `[SPEAKER/]FILE`, or tables with the columns `path` and `speaker`.
    """
    if method not in ("pnn", "svm"):
        raise ParameterError(f"the method must be pnn or svm, not {method!r}")
    clips_needed(false_alarms)
    natural = find_sources(originals)
    supplied = paired(natural, find_sources(disguised, disguised=True))
    if disguised and not supplied:
        raise ParameterError("no disguised recordings were found")
    taken = {source.path.location for source in supplied}
    sources = [source for source in natural if source.path.location not in taken] + supplied
    made = () if supplied else shifts
    material = gather(sources, tools=tools, shifts=made, seed=seed, audio=audio, workers=workers)
    require_speakers(material, 2)
    return Fitted(fit_model(material.trials, method, false_alarms), material.refused)


def recalibrate(
    genuine: Sources,
    *,
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Fitted:
    """Return the shipped network with its threshold and ratios set on natural speech of your own.

    The threshold falls below the shipped one only if there are enough speakers to show the rate.
    """
    needed, shipped = clips_needed(false_alarms), shipped_model()
    material = gather(find_sources(genuine), audio=audio, workers=workers)
    clips = [trial.windows for trial in material.trials]
    if len(clips) < needed:
        raise ParameterError(
            f"a false-alarm rate of {100 * false_alarms:g}% needs {needed} clips of up to 6 s, "
            f"and there are {len(clips)}{_first_refusal(material)}"
        )
    scores = [clip.network_scores for clip in clips]
    natural = clip_scores(clips, scores, shipped.settings.search_penalty)
    speakers = len({trial.speaker for trial in material.trials})
    threshold = threshold_for(natural, false_alarms)
    if speakers < needed:
        threshold = max(threshold, shipped.settings.threshold)
    disguised = shipped.arrays["disguised_scores"].astype(float)
    calibration = calibrate(disguised, natural, independent_others=speakers)
    described = (
        f"your natural speech ({speakers} speakers) against the shipped validation's disguises"
    )
    settings = msgspec.structs.replace(
        shipped.settings,
        threshold=threshold,
        calibration=calibration,
        validation=validation_of(disguised, natural, threshold, calibration, described),
    )
    return Fitted(VoiceModel(settings, shipped.arrays), material.refused)


def require_speakers(material: Material, least: int) -> None:
    """Refuse material in which speakers cannot be kept apart."""
    for kind, is_natural in (("natural", True), ("disguised", False)):
        speakers = {t.speaker for t in material.trials if (t.tool is None) == is_natural}
        if len(speakers) < least:
            raise ParameterError(
                f"{kind} speech of at least {least} speakers or files is needed, and there is "
                f"that of {len(speakers)}{_first_refusal(material)}"
            )


def _first_refusal(material: Material) -> str:
    return "".join(f" ({first.input.path}: {first.error})" for first in material.refused[:1])


def speaker_splits(trials: Sequence[Trial]) -> Iterator[tuple[list[Trial], list[Trial]]]:
    """Yield training and test trials, with no speaker on both sides."""
    kinds: dict[str, set[bool]] = {}
    for trial in trials:
        kinds.setdefault(trial.speaker, set()).add(trial.tool is None)
    # Dealing out speakers kind by kind leaves natural and disguised speech in every training set.
    ordered = sorted(kinds, key=lambda speaker: sum(kinds[speaker]) / len(kinds[speaker]))
    fold_of = {speaker: index % FOLDS for index, speaker in enumerate(ordered)}
    for fold in range(min(FOLDS, len(ordered))):
        tested = [trial for trial in trials if fold_of[trial.speaker] == fold]
        yield [trial for trial in trials if fold_of[trial.speaker] != fold], tested


def fit_model(trials: Sequence[Trial], method: Classifier, false_alarms: float) -> VoiceModel:
    """Fit to all trials, with threshold and calibration from speakers left out in turn."""
    trials = [trial for trial in trials if holds_speech(trial.windows)]
    tested, scores = [], []
    for training, test in speaker_splits(trials):
        fitted = _fit_windows(training, method)
        tested += test
        scores += [cepstral.scores(method, fitted, trial.windows.statistics) for trial in test]
    is_natural = np.array([trial.tool is None for trial in tested])
    deviation = np.concatenate([s for s, n in zip(scores, is_natural, strict=True) if n]).std()
    penalty = PENALTY_PER_DEVIATION * float(deviation) + 1e-9
    by_clip = clip_scores([trial.windows for trial in tested], scores, penalty)
    disguised, natural = by_clip[~is_natural], by_clip[is_natural]
    speakers = len({trial.speaker for trial in trials if trial.tool is None})
    calibration = calibrate(
        disguised, natural, independent_targets=speakers, independent_others=speakers
    )
    threshold = threshold_for(natural, false_alarms)
    described = f"your recordings ({speakers} speakers), each speaker left out in turn"
    settings = Settings(
        method=method,
        threshold=threshold,
        calibration=calibration,
        search_penalty=penalty,
        interval_tail=shipped_model().settings.interval_tail,
        validation=validation_of(disguised, natural, threshold, calibration, described),
    )
    return VoiceModel(settings, _fit_windows(trials, method))


def _fit_windows(trials: Sequence[Trial], method: Classifier) -> Arrays:
    counts = [len(trial.windows.statistics) for trial in trials]
    rows = np.concatenate([trial.windows.statistics for trial in trials])
    disguised = np.repeat([trial.tool is not None for trial in trials], counts)
    speakers = np.repeat(np.unique([t.speaker for t in trials], return_inverse=True)[1], counts)
    rng = np.random.default_rng(0)
    kept = np.concatenate(
        [
            rng.permutation(np.flatnonzero(kind))[: MOST_WINDOWS // 2]
            for kind in (~disguised, disguised)
        ]
    )
    return cepstral.fit(method, rows[kept], disguised[kept], speakers[kept])
