"""A catalogue's survey and its evaluation, in tables and pictures."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from earmark.camera.catalog.display import listing
from earmark.camera.catalog.summary import Survey
from earmark.camera.catalog.vocabulary import FEATURES
from earmark.camera.evaluation import CURVES, Evaluation
from earmark.camera.findings import SheetSummary
from earmark.report.parts import Caveats, Facts, Figure, Paragraph, Part, Section, Table

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_ROWS = 15
_TABLED_SHARES = (0, 0.25, 0.5, 0.8, 1)


def survey_section(survey: Survey) -> Section:
    """Describe a catalogue: its features, what could not be read, and its identical models."""
    first_parts = {feature.part_of: feature for feature in reversed(survey.features)}
    rows = [
        (
            *(one.feature, one.kind, f"{one.coverage:.0%}", f"{one.distinct:,}"),
            f"{one.weight:.3f}" if first_parts[one.part_of] is one else "",
            one.part_of if one.part_of != one.feature else "",
            one.example[:50],
        )
        for whole in dict.fromkeys(feature.part_of for feature in survey.features)
        for one in survey.features
        if one.part_of == whole
    ]
    columns = (
        "Feature",
        "Kind",
        "Coverage",
        "Distinct",
        "FSCS weight",
        "Part of",
        "Commonest value",
    )
    unread = [(one.place, one.field, one.text[:60], one.problem) for one in survey.unread]
    twins = [(f"{len(group):,}", listing(group)) for group in survey.indistinguishable]
    parts: list[Part] = [*_sheet_tables(survey.sheets), Table(columns, rows, "Features")]
    details: list[Part] = [_sheet_section(sheet) for sheet in survey.sheets if sheet.read]
    for heads, found, caption in (
        (("First at", "Column", "Value", "Problem"), unread, "Values that could not be read"),
        (("Models", "Names"), twins, "Models that cannot be told apart"),
    ):
        if len(found) > _MOST_ROWS:
            details.append(Table(heads, found[_MOST_ROWS:], f"{caption}, continued"))
            caption += f": the first {_MOST_ROWS} of {len(found):,}"
        parts += [Table(heads, found[:_MOST_ROWS], caption)] if found else []
    if survey.ignored_columns:
        parts.append(Paragraph(f"Columns left out: {', '.join(survey.ignored_columns)}."))
    parts += [Caveats(survey.caveats)] if survey.caveats else []
    summary = (
        f"{survey.models:,} models and {len(survey.features)} features. With every value known, "
        f"at most {survey.ceiling:.1%} of the models can be named at the first try."
    )
    return Section(survey.input.path, summary, parts, details)


def _sheet_tables(sheets: Sequence[SheetSummary]) -> Iterator[Table]:
    used = [
        (
            PurePath(sheet.input.path).name,
            sheet.model or "",
            "; ".join(f"{FEATURES[key].label}: {text}" for key, text in sheet.read.items()),
            "; ".join(f"{one.field}: {' '.join(one.text.split())[:40]}" for one in sheet.unread),
        )
        for sheet in sheets
        if not sheet.left_out
    ]
    if used:
        yield Table(("File", "Model", "Read", "Could not be read"), used, "Datasheets")
    if left_out := [(one.input.path, one.left_out) for one in sheets if one.left_out]:
        yield Table(("File", "Reason"), left_out, "Left out")


def _sheet_section(sheet: SheetSummary) -> Section:
    parts: list[Part] = [Facts([(FEATURES[key].label, text) for key, text in sheet.read.items()])]
    if unread := [(one.field, one.text, one.problem) for one in sheet.unread]:
        parts.append(Table(("Label", "Value", "Problem"), unread, "Could not be read"))
    if sheet.unrecognised:
        parts.append(Paragraph(f"Labels of no known feature: {'; '.join(sheet.unrecognised)}."))
    return Section(sheet.model or "", f"From {sheet.input.path}.", parts)


def evaluation_section(evaluation: Evaluation) -> Section:
    """Describe the paper's experiments, with its four figures for both methods."""
    threshold = evaluation.provenance["threshold"]
    names = (f"FSCS, threshold {threshold:g}", "FSCS, no threshold", "likelihood ratios", "ceiling")
    labels = dict(zip(CURVES, names, strict=True))
    dropped = evaluation.dropped
    places = sorted(
        {min(range(len(dropped)), key=lambda i: abs(dropped[i] - s)) for s in _TABLED_SHARES}
    )
    rows = [
        (label, *(f"{evaluation.accuracy[curve][place]:.1%}" for place in places))
        for curve, label in labels.items()
    ]
    columns = ("Share of values dropped", *(f"{dropped[place]:.0%}" for place in places))
    matrices = evaluation.matrices
    pairs = (
        (
            "with every value known (the paper's Figure 2)",
            matrices.fscs_complete,
            matrices.likelihood_complete,
        ),
        (
            "with half the values dropped (Figure 4)",
            matrices.fscs_half_dropped,
            matrices.likelihood_half_dropped,
        ),
    )
    figures = [
        Figure(
            "Accuracy as values are dropped, with the threshold (the paper's Figure 3) and "
            "without (Figure 5). The ceiling allows for models that are equal in what is left.",
            functools.partial(_draw_curves, evaluation, labels),
            (7.0, 3.2),
        ),
        *(
            Figure(
                f"Each model (rows) against each model (columns), {when}.",
                functools.partial(_draw_matrices, matrices.models, similarity, probability),
                (7.0, 4.6),
            )
            for when, similarity, probability in pairs
        ),
    ]
    noise = evaluation.provenance["noise"]
    summary = f"Top-1 accuracy on {evaluation.tested:,} of {evaluation.models:,} models" + (
        f", with {noise:.1%} measurement noise." if noise else "."
    )
    return Section(
        evaluation.input.path,
        summary,
        [Table(columns, rows), Caveats(evaluation.caveats), *figures],
    )


def _draw_curves(
    evaluation: Evaluation, labels: dict[str, str], figure: "matplotlib.figure.Figure"
) -> None:
    axes = figure.subplots()
    for (curve, label), line in zip(labels.items(), ("-.", "--", "-", ":"), strict=True):
        percent = [100 * share for share in evaluation.accuracy[curve]]
        colour = "black" if curve == "ceiling" else None
        axes.plot(evaluation.dropped, percent, line, label=label, color=colour)
    axes.set(
        xlabel="share of values dropped", ylabel="top-1 accuracy (%)", xlim=(0, 1), ylim=(0, 102)
    )
    axes.legend(loc="lower left")


def _draw_matrices(
    models: Sequence[str],
    similarity: list[list[float]],
    probability: list[list[float]],
    figure: "matplotlib.figure.Figure",
) -> None:
    numbers = range(len(models))
    pair = figure.subplots(1, 2, sharey=True)
    for axes, matrix, title in zip(
        pair, (similarity, probability), ("FSCS similarity", "probability"), strict=True
    ):
        image = axes.imshow(
            matrix, vmin=0, vmax=1, cmap="Blues", aspect="auto", interpolation="none"
        )
        axes.set_title(title)
        axes.set_xticks(numbers[::5], [str(number + 1) for number in numbers[::5]])
    pair[0].set_yticks(
        numbers, [f"{name[:26]} ({n})" for n, name in enumerate(models, 1)], fontsize=6
    )
    figure.colorbar(image, ax=pair, fraction=0.03)
