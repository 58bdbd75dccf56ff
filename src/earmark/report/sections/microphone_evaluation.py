"""An evaluation of a microphone method, with its pictures."""

import functools
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from earmark._typing import Floats
from earmark.evidence.metrics import error_tradeoff
from earmark.microphone.evaluation import Evaluation
from earmark.report.confusion import draw_confusion
from earmark.report.parts import Caveats, Figure, Section, Table
from earmark.report.sections.microphone import rate_facts

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5)


def evaluation_section(evaluation: Evaluation) -> Section:
    """Describe a cross-validation."""
    summary = evaluation.summary
    by_session = summary.grouped_by == "session"
    scope = "" if by_session else " There is one session, so the figures hold only for that set-up."
    side = min(7.0, 2.5 + 0.15 * len(summary.devices))
    matched = Table(
        ["Condition", "Files", "Named rightly", "Named wrongly", "None of these"],
        [
            [
                each.condition,
                str(each.wrongly_named.trials),
                *(
                    f"{rate.value:.1%}"
                    for rate in (each.identified_rightly, each.wrongly_named, each.none_of_these)
                ),
            ]
            for each in summary.conditions
        ],
        "One fold, written to files and identified as evidence would be",
    )
    return Section(
        f"The {summary.method} method on {len(summary.devices)} devices",
        f"No take helped to fit the scores or set the thresholds that it was tested with.{scope}",
        [
            rate_facts(summary.error_rates, by_session=by_session),
            *[matched] * bool(summary.conditions),
            Caveats(summary.caveats),
        ],
        [
            Figure(
                "Confusion: the share of each device's takes by best candidate.",
                functools.partial(_confusion, summary.devices, summary.confusion),
                (side + 0.8, side),
            ),
            Figure(
                "Left, DET: misses against false alarms as the threshold moves. Right, Tippett: "
                "the share of ratios above each value.",
                functools.partial(_det_and_tippett, evaluation.targets, evaluation.others),
                (7.0, 3.2),
            ),
        ],
    )


def _confusion(devices: Sequence[str], counts: Sequence[Sequence[int]], figure: "Canvas") -> None:
    """Draw a confusion matrix whose rows are the true devices."""
    draw_confusion(figure.subplots(), counts, devices)


def _det_and_tippett(targets: Floats, others: Floats, figure: "Canvas") -> None:
    """Draw the two usual pictures of a set of log10 likelihood ratios."""
    det, tippett = figure.subplots(1, 2)
    deviate = np.vectorize(NormalDist().inv_cdf)
    least = _DET_TICKS[0] / 2
    det.plot(*(deviate(rates.clip(least, 1 - least)) for rates in error_tradeoff(targets, others)))
    labels, limits = [f"{100 * tick:g}" for tick in _DET_TICKS], deviate([0.8 * least, 0.6])
    det.set_xticks(deviate(_DET_TICKS), labels)
    det.set_yticks(deviate(_DET_TICKS), labels)
    det.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)")
    det.grid(alpha=0.3)
    for ratios, label in ((targets, "true device"), (others, "other devices")):
        tippett.ecdf(ratios, complementary=True, compress=True, label=label)
    tippett.axvline(0, color="grey", linewidth=0.5)
    tippett.set(xlabel="log10 LR", ylabel="Share above")
    tippett.legend()
