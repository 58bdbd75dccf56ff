"""The entropy of one file, as a section."""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from earmark.entropy_files import EntropyFinding, SeriesEntropy
from earmark.report.parts import Caveats, Figure, Section, Table

if TYPE_CHECKING:
    import matplotlib.figure

_UNITS = {math.e: "nats", 2: "bits"}
_MOST_CURVES = 7


def entropy_section(finding: EntropyFinding) -> Section:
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
    figures = [
        Figure(f"{one.name}, window by window.", functools.partial(_draw_windows, one))
        for one in series
        if one.by_window
    ]
    return Section(finding.input.path, parts=[table, Caveats(finding.caveats), *figures])


def _cell(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.6f}"


def _draw_windows(series: SeriesEntropy, figure: "matplotlib.figure.Figure") -> None:
    axes = figure.subplots()
    for name, values in list(series.by_window.items())[:_MOST_CURVES]:
        axes.plot(np.arange(len(values)) + 1, np.array(values, float), label=name)
    axes.set(xlabel=f"window of {series.window:,} points", ylabel="entropy")
    figure.legend(loc="outside right upper")
