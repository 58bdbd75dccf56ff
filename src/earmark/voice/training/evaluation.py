"""Measure the paper's classifiers and the shipped network side by side, on a user's speech."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

import earmark
from earmark._typing import Flags, Floats
from earmark.errors import ParameterError
from earmark.evidence.metrics import Rate, equal_error_rate, rate
from earmark.findings import Refusal
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.parallel import SERIAL, Workers
from earmark.voice.model import Method, VoiceModel, shipped_model
from earmark.voice.scoring import holds_speech, shift_search
from earmark.voice.training.dataset import SHIFTS, Sources, Trial, find_sources, gather
from earmark.voice.training.fitting import fit_model, require_speakers, speaker_splits
from earmark.voice.training.thresholds import DEFAULT_FALSE_ALARMS


class Performance(msgspec.Struct, frozen=True, kw_only=True):
    """One method's error rates, with intervals that count speakers.

    A shifted copy is caught only if it is called `disguised`.
    """

    method: Method
    equal_error_rate: float
    false_alarms: Rate
    caught: Rate
    caught_by_shift: dict[str, Rate]
    caught_by_tool: dict[str, Rate]


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    speakers: int
    methods: list[Performance]
    refused: list[Refusal]
    provenance: dict[str, Any]


def evaluate(
    originals: Sources,
    *,
    tools: Sequence[str] = (),
    shifts: Sequence[float] = SHIFTS,
    seed: int = 0,
    encoding: str | None = None,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Evaluation:
    """Disguise natural recordings and count what each method catches.

    The PNN and the SVM are fitted, and their thresholds set, without the speakers they are tested
    on. The network is used as shipped.
    """
    if not shifts:
        raise ParameterError("give at least one shift")
    sources = find_sources(originals, encoding=encoding)
    dataset = gather(sources, tools=tools, shifts=shifts, seed=seed, audio=audio, workers=workers)
    require_speakers(dataset, 3)
    splits = list(speaker_splits(dataset.trials))
    tested = [trial for _, test in splits for trial in test]
    methods = []
    for method in ("pnn", "svm"):
        by_split = [
            margins(test, fit_model(training, method, DEFAULT_FALSE_ALARMS))
            for training, test in splits
        ]
        methods.append(_performance(method, tested, np.concatenate(by_split)))
    methods.append(_performance("network", tested, margins(tested, shipped_model())))
    return Evaluation(
        speakers=len({trial.speaker for trial in tested}),
        methods=methods,
        refused=dataset.refused,
        provenance={"earmark": earmark.__version__, "seed": seed, **shipped_model().provenance},
    )


def margins(trials: Sequence[Trial], model: VoiceModel) -> Floats:
    """Return how far each trial is above the model's threshold, and 1 if it is called disguised.

    The shape is (trials, 2). An inconclusive trial is at minus infinity.
    """
    scale = model.settings.shifted

    def margin(trial: Trial) -> tuple[float, bool]:
        if not holds_speech(trial.windows):
            return -np.inf, False
        best = shift_search({None: trial.windows}, model).best
        return best.score - scale.threshold, scale.passes(best.against)

    return np.array(list(map(margin, trials)))


def _performance(method: Method, trials: Sequence[Trial], judged: Floats) -> Performance:
    above, disguised = judged.T
    tools = np.array([trial.tool or "" for trial in trials])
    shifts = np.array([trial.semitones or 0 for trial in trials])
    natural, speakers = tools == "", np.array([trial.speaker for trial in trials])

    def flagged(among: Flags) -> Rate:
        return rate(disguised[among] > 0, speakers[among])

    return Performance(
        method=method,
        equal_error_rate=round(equal_error_rate(above[~natural], above[natural]), 4),
        false_alarms=flagged(natural),
        caught=flagged(~natural),
        caught_by_shift={f"{s:+g}": flagged(shifts == s) for s in np.unique(shifts[~natural])},
        caught_by_tool={str(t): flagged(tools == t) for t in np.unique(tools[~natural])},
    )
