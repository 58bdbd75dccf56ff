"""The paper's figures, drawn from a study."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from earmark.microphone.methods.entropy import PAPER_RATE
from earmark.microphone.study.results import Ranking, Result, Study
from earmark.microphone.study.settings import CLASSIFIER_NAMES
from earmark.microphone.study.splits import Scheme
from earmark.report.confusion import draw_confusion
from earmark.report.figures import COLOURS
from earmark.report.study_tables import TABLE_7_COLUMNS

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

LABELS = {
    "all": "All features",
    "nca": "NCA's ten",
    "relieff": "ReliefF's ten",
    "moments": "Three moments",
    "spectrum": "Spectrum method",
    "svm": "SVM",
    "knn": "k-NN",
    "tree": "Tree",
    "lda": "LDA",
    "grouped": "sessions kept apart",
    "shuffled": "shuffled",
}
GALLERY_COLUMNS = 4
MOST_IN_GALLERY = 48
_MARKERS = "osD^x"


def decibels(snr_db: float) -> str:
    """Return an SNR as it is printed."""
    return f"{snr_db:g} dB".replace("-", "−")


def _model_colours(study: Study) -> dict[str, str]:
    models = dict.fromkeys(device.model for device in study.devices)
    return dict(zip(models, itertools.cycle(COLOURS)))


def draw_overlay(study: Study, canvas: "Canvas") -> None:
    """Figure 1: every device's waveform and spectrum together."""
    signals, colours = study.signals, _model_colours(study)
    in_time, in_frequency = canvas.subplots(1, 2)
    lines = {}
    for device, outline, levels in zip(
        study.devices, signals.outlines, signals.levels_db, strict=True
    ):
        style = {"color": colours[device.model], "linewidth": 0.6, "alpha": 0.7}
        in_time.plot(signals.seconds, outline.T, **style)
        (lines[device.model],) = in_frequency.plot(signals.hertz / 1000, levels, **style)
    in_frequency.axvspan(0, PAPER_RATE / 2000 / study.settings.decimations[0], color="0.9", lw=0)
    in_time.set(xlabel="seconds", ylabel="amplitude / RMS")
    in_frequency.set(xlabel="kHz", ylabel="dB", xlim=(0, None))
    if any(lines):
        names = [model or "model not stated" for model in lines]
        canvas.legend(lines.values(), names, loc="outside lower center", ncols=5)


def draw_gallery(study: Study, canvas: "Canvas") -> None:
    """Figure 2: each device's waveform beside its spectrum."""
    signals, colours = study.signals, _model_colours(study)
    devices = study.devices[:MOST_IN_GALLERY]
    rows = -(-len(devices) // GALLERY_COLUMNS)
    # One pair of axes with everything offset draws far quicker than an axes for each picture.
    axes = canvas.subplots()
    axes.set(xlim=(0, GALLERY_COLUMNS), ylim=(-rows, 0))
    axes.set_axis_off()
    top = signals.levels_db.max()
    span = min(80, np.ptp(signals.levels_db))
    for index, device in enumerate(devices):
        row, left = divmod(index, GALLERY_COLUMNS)
        colour, outline = colours[device.model], signals.outlines[index]
        axes.text(left, -row - 0.2, device.name[:28], fontsize=7.5)
        heights = 0.33 * outline / np.abs(outline).max() - row - 0.6
        axes.fill_between(
            left + np.linspace(0, 0.4, outline.shape[1]), *heights, color=colour, lw=0.3
        )
        depths = np.minimum((top - signals.levels_db[index]) / span, 1)
        across = left + 0.45 + 0.45 * signals.hertz / signals.hertz[-1]
        axes.plot(across, -row - 0.27 - 0.66 * depths, color=colour, linewidth=0.6)


def draw_tolerances(study: Study, canvas: "Canvas") -> None:
    """Figure 4: entropy against the tolerance."""
    curves, colours = study.signals.by_tolerance, _model_colours(study)
    for axes, (measure, values) in zip(
        canvas.subplots(1, len(curves)), curves.items(), strict=True
    ):
        axes.axvspan(0.03 if measure == "approximate" else 0.1, 0.4, color="0.9", lw=0)
        for device, curve in zip(study.devices, values, strict=True):
            axes.plot(study.signals.ratios, curve, color=colours[device.model], lw=0.6, alpha=0.7)
        axes.set(xscale="log", xlabel="r / σ", title=f"{measure.capitalize()} entropy, nats")
        axes.xaxis.set_major_formatter("{x:g}")


def draw_rankings(rankings: Sequence[Ranking], canvas: "Canvas") -> None:
    """Figure 5: how often each feature is in a segment's top ten."""
    panels = canvas.subplots(len(rankings), sharex=True, sharey=True)
    for axes, ranking in zip(panels, rankings, strict=True):
        numbers = range(1, len(ranking.names) + 1)
        colours = [COLOURS[0] if number in ranking.chosen else "0.7" for number in numbers]
        axes.bar(numbers, ranking.counts, color=colours)
        axes.set(ylabel="segments", title=LABELS[ranking.selection].removesuffix("'s ten"))
        axes.set_xlim(0.3, len(numbers) + 0.7)
    labels = [f"{name}  {number}" for number, name in enumerate(rankings[0].names, 1)]
    panels[-1].set_xticks(numbers, labels, rotation=90, fontsize=7)


def _draw_curves(
    canvas: "Canvas", panels: dict[str, dict[str, list[Result]]], columns: int
) -> None:
    """Draw accuracy against SNR: a panel for each title, a curve for each label."""
    grid = canvas.subplots(len(panels) // columns, columns, sharex=True, sharey=True, squeeze=False)
    lowest = min(r.accuracy.value for curves in panels.values() for c in curves.values() for r in c)
    # The top always shows 100%, and the range follows the data so that close curves part.
    reach = min(100, 110 * (1 - lowest) + 2)
    for axes, (title, curves) in zip(grid.flat, panels.items(), strict=True):
        for marker, (label, results) in zip(itertools.cycle(_MARKERS), curves.items()):
            points = np.array([(r.snr_db, 100 * r.accuracy.value) for r in results])
            axes.plot(*points.T, marker=marker, markersize=3.5, label=label)
        axes.axhline(100 / len(results[0].confusion), color="0.6", linestyle=":", linewidth=0.9)
        axes.set(ylim=(100 - reach, 100 + 0.03 * reach), xlabel="SNR, dB", ylabel="accuracy, %")
        axes.set_title(title, fontsize=8.5)
        axes.label_outer()
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)


def _across_snrs(study: Study, scheme: Scheme, decimation: int, features: str) -> list[Result]:
    snrs_db = sorted(study.settings.snrs_db)
    return [study.result(scheme, snr_db, decimation, features) for snr_db in snrs_db]


def draw_feature_sets(study: Study, canvas: "Canvas") -> None:
    """Figures 6, 8 and 9: the sets of features, at each decimation."""
    panels = {
        f"Decimation {decimation}, {LABELS[scheme]}": {
            LABELS[name]: _across_snrs(study, scheme, decimation, name) for name in TABLE_7_COLUMNS
        }
        for scheme in study.schemes
        for decimation in study.settings.decimations
    }
    _draw_curves(canvas, panels, len(study.settings.decimations))


def draw_decimations(study: Study, canvas: "Canvas") -> None:
    """Figure 7: the decimations, with all features."""
    panels = {
        LABELS[scheme].capitalize(): {
            f"Decimation {decimation}": _across_snrs(study, scheme, decimation, "all")
            for decimation in study.settings.decimations
        }
        for scheme in study.schemes
    }
    _draw_curves(canvas, panels, len(panels))


def draw_classifiers(study: Study, canvas: "Canvas") -> None:
    """Figure 10: the classifiers, with all features."""
    shown = {"decimation": study.settings.decimations[0], "features": "all"}
    panels = {
        LABELS[scheme].capitalize(): {
            LABELS[name]: study.find(scheme=scheme, classifier=name, **shown)
            for name in CLASSIFIER_NAMES
        }
        for scheme in study.schemes
    }
    _draw_curves(canvas, panels, len(panels))


def draw_times(results: dict[str, Result], canvas: "Canvas") -> None:
    """Figure 11: extraction, training and test times."""
    fields = {
        "extraction_s": "Extracting one repeat",
        "training_s": "Training on one fold",
        "test_s": "Testing one repeat",
    }
    for axes, (field, title) in zip(
        canvas.subplots(1, 3, sharey=True), fields.items(), strict=True
    ):
        bars = axes.barh(list(results), [1000 * getattr(r, field) for r in results.values()])
        axes.bar_label(bars, fmt="%.3g", padding=2, fontsize=7.5)
        axes.set(xlabel="CPU ms", title=title, xmargin=0.25, ylim=(len(results) - 0.4, -0.6))


def draw_confusions(study: Study, results: dict[str, Result], canvas: "Canvas") -> None:
    """Figures 12 and 13: confusion matrices, with each model's units in a box."""
    grid = canvas.subplots(-(-len(results) // 2), 2, squeeze=False)
    for axes, (title, result) in zip(grid.flat, results.items(), strict=False):
        draw_confusion(axes, result.confusion, [device.name for device in study.devices])
        start = -0.5
        for _, units in itertools.groupby(study.devices, lambda device: device.model):
            end = start + len(list(units))
            axes.plot(
                [start, end, end, start, start], [start, start, end, end, start], COLOURS[1], lw=0.6
            )
            start = end
        axes.set_title(f"{title}: {result.accuracy.value:.1%}", fontsize=8.5)
        axes.label_outer()
    for axes in grid.flat[len(results) :]:
        axes.set_axis_off()


def draw_rocs(study: Study, canvas: "Canvas") -> None:
    """Figure 14: ROC curves of each pair, at each SNR."""
    rocs = [roc for roc in study.rocs if roc.scheme == study.lead]
    pairs = list(dict.fromkeys(roc.pair for roc in rocs))
    for axes, pair in zip(canvas.subplots(1, 2), pairs, strict=False):
        for roc in (roc for roc in rocs if roc.pair == pair):
            label = f"{decibels(roc.snr_db)}, EER {roc.equal_error_rate:.1%}"
            axes.plot(roc.false_positives, roc.true_positives, label=label)
            axes.set_title(f"{pair.capitalize()}: {' and '.join(roc.devices)}"[:60], fontsize=8.5)
        axes.plot([0, 1], [0, 1], color="0.6", linestyle=":", linewidth=0.9)
        axes.set(xlabel="false positive rate", ylabel="true positive rate", aspect=1)
        axes.legend(loc="lower right", fontsize=7.5)
    for axes in canvas.axes[len(pairs) :]:
        axes.set_axis_off()
