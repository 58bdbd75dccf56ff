"""The three voice methods side by side, as in Figures 5 and 6 of the paper."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from earmark.evidence.metrics import Rate
from earmark.report.parts import Figure, Paragraph, Section, Table
from earmark.report.sections.voice import METHODS
from earmark.voice.training.evaluation import Evaluation

if TYPE_CHECKING:
    import matplotlib.figure

Rates = Mapping[str, Mapping[str, Rate]]

_PROTOCOL = (
    "The PNN and the SVM never heard the speakers they were tested on; a file with no stated "
    "speaker counts as a speaker of its own. The network is used as shipped, so its figures are "
    "too good on any corpus that it learnt from."
)


def evaluation_section(evaluation: Evaluation) -> Section:
    """Describe an evaluation."""
    methods = {METHODS[each.method]: each for each in evaluation.methods}
    overall = [
        (
            name,
            f"{each.equal_error_rate:.1%}",
            each.false_alarms.described("speakers"),
            each.caught.described("speakers"),
        )
        for name, each in methods.items()
    ]
    by_shift = {name: each.caught_by_shift for name, each in methods.items()}
    by_tool = {name: each.caught_by_tool for name, each in methods.items()}
    return Section(
        "Voice evaluation",
        f"Natural speech of {evaluation.speakers} speakers, and shifted copies of it.",
        [
            Table(("Method", "EER", "False alarms", "Caught"), overall),
            _table(by_shift, "Semitones", "Caught, by shift"),
            _bars(by_shift, "Semitones", "Detection rate by shift, with 95% intervals."),
            _table(by_tool, "Tool", "Caught, by tool"),
            _bars(by_tool, "Tool", "Detection rate by tool, with 95% intervals."),
            Paragraph(_PROTOCOL),
        ],
    )


def _table(rates: Rates, heading: str, caption: str) -> Table:
    rows = [
        (group, str(first.trials), *(f"{each[group].value:.0%}" for each in rates.values()))
        for group, first in next(iter(rates.values())).items()
    ]
    return Table((heading, "Clips", *rates), rows, caption)


def _bars(rates: Rates, label: str, caption: str) -> Figure:
    return Figure(caption, functools.partial(_draw, rates, label), (7, 3.2))


def _draw(rates: Rates, label: str, canvas: "matplotlib.figure.Figure") -> None:
    axes, groups = canvas.subplots(), list(next(iter(rates.values())))
    width = 0.8 / len(rates)
    for index, (method, by_group) in enumerate(rates.items()):
        value, low, high = 100 * np.array([(r.value, r.low, r.high) for r in by_group.values()]).T
        places = np.arange(len(groups)) + (index + 0.5) * width - 0.4
        errors = np.abs([value - low, high - value])
        axes.bar(places, value, width, yerr=errors, error_kw={"linewidth": 0.6}, label=method)
    slanted = max(map(len, groups)) > 5
    axes.set_xticks(
        range(len(groups)), groups, rotation=30 * slanted, ha="right" if slanted else "center"
    )
    axes.set(xlabel=label, ylabel="Caught, %", ylim=(0, 100))
    canvas.legend(loc="outside upper center", ncols=len(rates))
