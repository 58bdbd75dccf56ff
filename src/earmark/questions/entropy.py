"""How regular is this recording, or this column of numbers?"""

import functools
import math
from collections.abc import Callable

from earmark.io.exhibit import Exhibit
from earmark.questions.question import Question
from earmark.questions.series import EntropyFinding, EntropySettings, SeriesEntropy, measure_entropy
from earmark.report.parts import Caveats, Lines, Section, Table

_UNITS = {math.e: "nats", 2: "bits"}
_MOST_CURVES = 7


class EntropyQuestion(Question[EntropyFinding]):
    """A researcher's question, which a case does not put."""

    name, label, title = "entropy", "Entropy", "Entropy"
    finding_type = EntropyFinding

    def __init__(self, settings: EntropySettings) -> None:
        self.settings = settings

    def measurer(self) -> Callable[[Exhibit], EntropyFinding]:
        return functools.partial(measure_entropy, settings=self.settings)

    @classmethod
    def summary(cls, finding: EntropyFinding) -> str:
        return f"{len(finding.series)} series measured."

    @classmethod
    def section(cls, finding: EntropyFinding) -> Section:
        return _section(finding)


def _section(finding: EntropyFinding) -> Section:
    """Tabulate each measure of each series, and plot those that were cut into windows."""
    base = finding.provenance["settings"].base
    series = finding.series
    names = list(series[0].values)
    cells = [["series", "points", *names]] + [
        [one.name, f"{one.points:,}", *map(_cell, one.values.values())] for one in series
    ]
    # Whichever way round gives fewer columns.
    header, *rows = cells if len(series) > len(names) else zip(*cells, strict=True)
    table = Table(header, rows, f"Entropy in {_UNITS.get(base, f'base {base:g}')}")
    figures = [_windows(one) for one in series if one.by_window]
    return Section(finding.input.path, parts=[table, Caveats(finding.caveats), *figures])


def _cell(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.6f}"


def _windows(series: SeriesEntropy) -> Lines:
    curves = dict(list(series.by_window.items())[:_MOST_CURVES])
    numbers = range(1, len(next(iter(curves.values()))) + 1)
    caption, axis = f"{series.name}, window by window.", f"window of {series.window:,} points"
    return Lines(caption, numbers, curves, axis, "entropy")
