"""Fit the paper's classifiers to a user's recordings, or recalibrate the network on them."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from earmark.errors import ParameterError
from earmark.evidence.calibration import calibrate
from earmark.evidence.thresholds import threshold_for
from earmark.findings import Refusal
from earmark.io.archive import Arrays
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.parallel import SERIAL, Workers
from earmark.voice import cepstral
from earmark.voice.cepstral import Classifier
from earmark.voice.model import Scale, Settings, VoiceModel, shipped_model
from earmark.voice.scoring import Speech, change_search, holds_speech, search, shift_search
from earmark.voice.segmentation import Charge
from earmark.voice.training.dataset import (
    SHIFTS,
    Dataset,
    Sources,
    Trial,
    find_sources,
    gather,
    paired,
)
from earmark.voice.training.thresholds import (
    DEFAULT_FALSE_ALARMS,
    Scores,
    clips_needed,
    cross_validated,
    folds_of,
    scale_of,
)

# Keeps the kernel matrices, and the saved model, to tens of megabytes.
MOST_WINDOWS = 6000
# If scores are normal, the highest of n grows by under 0.6 deviations for each e-fold of n.
PENALTY_PER_DEVIATION = 0.6
# "Not shifted" includes speech changed in other ways. As in the shipped calibration, there is one
# such clip for this many natural ones.
NATURAL_PER_ALTERED = 3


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
    encoding: str | None = None,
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
    natural = find_sources(originals, encoding=encoding)
    supplied = paired(natural, find_sources(disguised, disguised=True, encoding=encoding))
    if disguised and not supplied:
        raise ParameterError("no disguised recordings were found")
    taken = {source.path.location for source in supplied}
    sources = [source for source in natural if source.path.location not in taken] + supplied
    made = () if supplied else shifts
    dataset = gather(sources, tools=tools, shifts=made, seed=seed, audio=audio, workers=workers)
    require_speakers(dataset, 2)
    return Fitted(fit_model(dataset.trials, method, false_alarms), dataset.refused)


def recalibrate(
    genuine: Sources,
    *,
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    encoding: str | None = None,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Fitted:
    """Return the shipped network with its thresholds and ratios set on natural speech of your own.

    They fall below the shipped ones only if there are enough speakers to show the rate.
    `genuine` is as `originals` for `train`.
    """
    needed, shipped = clips_needed(false_alarms), shipped_model()
    dataset = gather(find_sources(genuine, encoding=encoding), audio=audio, workers=workers)
    if len(dataset.trials) < needed:
        raise ParameterError(
            f"a false-alarm rate of {100 * false_alarms:g}% needs {needed} clips of up to 6 s, "
            f"and there are {len(dataset.trials)}{_first_refusal(dataset)}"
        )

    assert shipped.settings.altered, "the shipped model seeks every kind of change"
    heard: list[Speech] = [{None: trial.windows} for trial in dataset.trials]
    speakers = [trial.speaker for trial in dataset.trials]

    def stored(kind: str) -> Scores:
        numbered = (f"validation {number}" for number in shipped.arrays[f"{kind}_speakers"])
        return Scores.of(shipped.arrays[f"{kind}_scores"], numbered)

    def refitted(scale: Scale, changed: Scores, natural: Scores, others: Scores) -> Scale:
        if not len(natural.values):
            return scale
        threshold = threshold_for(*natural, false_alarms)
        if natural.speaker_count < needed:
            threshold = max(threshold, scale.threshold)
        sources = changed.speakers, others.speakers
        calibration = calibrate(changed.values, others.values, sources=sources)
        return msgspec.structs.replace(scale, threshold=threshold, calibration=calibration)

    def shift_scale(shifted: Scores, natural: Scores) -> Scale:
        # The altered clips go under the user's speakers, so that they cannot widen the bounds.
        count = len(natural.values) // NATURAL_PER_ALTERED
        altered = np.quantile(shipped.arrays["altered_scores"], (np.arange(count) + 0.5) / count)
        lent = natural.speakers[::NATURAL_PER_ALTERED][:count]
        others = Scores(np.append(natural.values, altered), np.append(natural.speakers, lent))
        return refitted(shipped.settings.shifted, shifted, natural, others)

    natural = Scores.of((shift_search(each, shipped).score for each in heard), speakers)
    shift, change = shift_scale(stored("shifted"), natural), shipped.settings.altered
    unchanged = Scores.of((change_search(each, change).score for each in heard), speakers)
    change = refitted(change, stored("changed"), unchanged, unchanged)
    described = f"your natural speech ({_speakers(dataset.trials)}) against the shipped disguises"
    settings = msgspec.structs.replace(
        shipped.settings,
        threshold=shift.threshold,
        calibration=shift.calibration,
        altered=change,
        validation=cross_validated(
            stored("shifted"), natural, shift_scale, described, shipped.arrays["shifted_clear"]
        ),
    )
    return Fitted(VoiceModel(settings, shipped.arrays), dataset.refused)


def _speakers(trials: Sequence[Trial]) -> str:
    count = len({trial.speaker for trial in trials if trial.tool is None})
    return "1 speaker or file" if count == 1 else f"{count} speakers or files"


def require_speakers(dataset: Dataset, least: int) -> None:
    """Refuse speech in which speakers cannot be kept apart."""
    for kind, is_natural in (("natural", True), ("disguised", False)):
        speakers = {t.speaker for t in dataset.trials if (t.tool is None) == is_natural}
        if len(speakers) < least:
            raise ParameterError(
                f"{kind} speech of at least {least} speakers or files is needed, and there is "
                f"that of {len(speakers)}{_first_refusal(dataset)}"
            )


def _first_refusal(dataset: Dataset) -> str:
    return "".join(f" ({first.input.path}: {first.error})" for first in dataset.refused[:1])


def speaker_splits(trials: Sequence[Trial]) -> Iterator[tuple[list[Trial], list[Trial]]]:
    """Yield training and test trials, with no speaker on both sides."""
    fold_of = folds_of(
        [{t.speaker for t in trials if (t.tool is None) == natural} for natural in (False, True)]
    )
    for fold in sorted(set(fold_of.values())):
        tested = [trial for trial in trials if fold_of[trial.speaker] == fold]
        yield [trial for trial in trials if fold_of[trial.speaker] != fold], tested


def fit_model(trials: Sequence[Trial], method: Classifier, false_alarms: float) -> VoiceModel:
    """Fit to all trials, with threshold and calibration from speakers left out in turn."""
    trials = [trial for trial in trials if holds_speech(trial.windows)]
    tested, odds = [], []
    for training, test in speaker_splits(trials):
        fitted = _fit_windows(training, method)
        tested += test
        odds += [cepstral.scores(method, fitted, trial.windows.statistics) for trial in test]
    is_natural = np.array([trial.tool is None for trial in tested])
    deviation = np.concatenate([s for s, n in zip(odds, is_natural, strict=True) if n]).std()
    penalty = PENALTY_PER_DEVIATION * float(deviation) + 1e-9
    found = (
        search({None: trial.windows}, {None: own[:, None]}, Charge(penalty))
        for trial, own in zip(tested, odds, strict=True)
    )
    scores = Scores.of((each.score for each in found), (trial.speaker for trial in tested))
    both = scores.where(~is_natural), scores.where(is_natural)
    set_scale = functools.partial(scale_of, false_alarms=false_alarms)
    scale = set_scale(*both)
    described = f"your recordings ({_speakers(trials)}), each speaker left out in turn"
    settings = Settings(
        method=method,
        threshold=scale.threshold,
        calibration=scale.calibration,
        search_penalty=penalty,
        interval_tail=shipped_model().settings.interval_tail,
        validation=cross_validated(*both, set_scale, described),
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
