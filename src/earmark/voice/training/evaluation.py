"""Measure the paper's classifiers and the shipped network side by side, on a user's speech."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

import earmark
from earmark._typing import Floats
from earmark.errors import ParameterError
from earmark.evidence.metrics import Rate, equal_error_rate, rate
from earmark.findings import Refusal
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.parallel import SERIAL, Workers
from earmark.voice.model import Method, VoiceModel, shipped_model
from earmark.voice.training.dataset import SHIFTS, Sources, Trial, find_sources, gather
from earmark.voice.training.fitting import fit_model, require_speakers, speaker_splits
from earmark.voice.training.thresholds import DEFAULT_FALSE_ALARMS, clip_scores
from earmark.voice.verdict import holds_speech, window_scores


class Performance(msgspec.Struct, frozen=True, kw_only=True):
    """One method's error rates. A disguised copy that is inconclusive counts as missed."""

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
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Evaluation:
    """Disguise natural recordings and count what each method catches.

    The PNN and the SVM are fitted, and their thresholds set, without the speakers they are tested
    on. The network is used as shipped.
    """
    if not shifts:
        raise ParameterError("give at least one shift")
    sources = find_sources(originals)
    material = gather(sources, tools=tools, shifts=shifts, seed=seed, audio=audio, workers=workers)
    require_speakers(material, 3)
    splits = list(speaker_splits(material.trials))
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
        refused=material.refused,
        provenance={"earmark": earmark.__version__, "seed": seed, **shipped_model().provenance},
    )


def margins(trials: Sequence[Trial], model: VoiceModel) -> Floats:
    """Return how far each trial is above the model's threshold; minus infinity if inconclusive."""
    judged = [holds_speech(trial.windows) for trial in trials]
    clips = [trial.windows for trial in trials if holds_speech(trial.windows)]
    scores = [window_scores(clip, model) for clip in clips]
    above = np.full(len(trials), -np.inf)
    above[judged] = clip_scores(clips, scores, model.settings.search_penalty)
    above -= model.settings.threshold
    return above


def _performance(method: Method, trials: Sequence[Trial], above: Floats) -> Performance:
    tools = np.array([trial.tool or "" for trial in trials])
    shifts = np.array([trial.semitones or 0 for trial in trials])
    natural, flagged = tools == "", above > 0
    return Performance(
        method=method,
        equal_error_rate=round(equal_error_rate(above[~natural], above[natural]), 4),
        false_alarms=rate(flagged[natural]),
        caught=rate(flagged[~natural]),
        caught_by_shift={
            f"{s:+g}": rate(flagged[shifts == s]) for s in np.unique(shifts[~natural])
        },
        caught_by_tool={str(t): rate(flagged[tools == t]) for t in np.unique(tools[~natural])},
    )
