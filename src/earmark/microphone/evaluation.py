"""Grouped cross-validation of a method, with enrolment and its thresholds nested inside."""

import functools
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from earmark._typing import Labels
from earmark.errors import EarmarkError
from earmark.findings import Input, Refusal
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.microphone.conditions.channel import Condition
from earmark.microphone.fitting import Judgement, fit, validation_splits
from earmark.microphone.methods.entropy import PaperSettings
from earmark.microphone.methods.method import Measures, Method, MethodName
from earmark.microphone.references import TAKES_KEPT, References
from earmark.microphone.source import Source, read_source
from earmark.microphone.validation.error_rates import ErrorRates
from earmark.microphone.validation.folds import Grouping, Split
from earmark.microphone.validation.thresholds import Trials
from earmark.parallel import SERIAL, Workers


class Summary(msgspec.Struct, frozen=True):
    """`confusion[i][j]` counts takes of device i whose best candidate was device j."""

    method: MethodName
    grouped_by: Literal["session", "take"]
    devices: list[str]
    error_rates: ErrorRates
    confusion: list[list[int]]
    refused: tuple[Refusal, ...]


@dataclass(frozen=True)
class Evaluation:
    """The figures, and the log10 ratios of the true device and of every other, for plots."""

    summary: Summary
    targets: NDArray[np.float64]
    others: NDArray[np.float64]
    files: list[Input]


def evaluate(
    source: Source,
    *,
    method: MethodName | Literal["auto"] = "auto",
    paper: PaperSettings | None = None,
    keep: int = TAKES_KEPT,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Evaluation:
    """Enrol on part of `source` and identify the rest, in turn. The arguments are `enroll`'s.

    Whole sessions are held out where every device has several, and whole devices are left out
    to act as strangers.
    """
    references = References.read(
        read_source(source), method=method, paper=paper, keep=keep, audio=audio, workers=workers
    )
    grouping, condition = references.grouping, references.condition
    splits = [
        split
        for split in validation_splits(references.method, grouping)
        if len(np.unique(grouping.labels[split.train])) > 1
    ]
    if any(min(Counter(grouping.labels[split.train].tolist()).values()) < 2 for split in splits):
        raise EarmarkError("too few takes: with a fold held out, each device must still have two")
    measures = references.measure(condition, workers)
    run = functools.partial(
        _judge_split, references.method, condition, measures, grouping, references.model_codes
    )
    judged = list(workers.map(run, splits, "Cross-validating"))

    def trials(field: str) -> Trials:
        blocks = (np.array([getattr(each, field) for each in part]) for part in judged)
        return Trials.run(splits, grouping, lambda _: next(blocks))

    ratios, best = trials("log10_lrs"), np.nanargmax(trials("scores").scores, axis=1)
    named = np.array([each.verdict == "identified" for part in judged for each in part])
    confusion = np.zeros((grouping.devices,) * 2, int)
    np.add.at(confusion, (ratios.labels[~ratios.from_stranger], best[~ratios.from_stranger]), 1)
    summary = Summary(
        method=references.method.name,
        grouped_by="session" if grouping.setups > 1 else "take",
        devices=list(references.models),
        error_rates=ErrorRates.of(ratios, best, named),
        confusion=confusion.tolist(),
        refused=references.refused,
    )
    return Evaluation(summary, ratios.targets, ratios.others, references.files)


def _judge_split(
    method: Method,
    condition: Condition,
    measures: Measures,
    grouping: Grouping,
    models: Labels,
    split: Split,
) -> list[Judgement]:
    enrolled = np.unique(grouping.labels[split.train])
    fitted = fit(method, condition, measures[split.train], grouping[split.train], models[enrolled])
    return [fitted.judge(measures[row]) for row in split.test[:, None]]
