"""Camera findings in words, tables and pictures."""

import functools
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from earmark.camera.findings import CameraFinding, Candidate, Evidence, Verification
from earmark.camera.matching.explanation import LOG10_LR_LIMIT, listing
from earmark.evidence.strength import in_words
from earmark.findings import Caveat, Refusal
from earmark.report.figures import COLOURS
from earmark.report.parts import Caveats, Facts, Figure, Paragraph, Part, Section, Table

if TYPE_CHECKING:
    import matplotlib.figure

CSV_COLUMNS = (
    *("file", "camera", "verdict", "best_model", "probability", "score", "shortlist"),
    *("not_in_catalog_probability", "next_measurement", "claimed_model", "claim", "notes"),
)
VERIFICATION_CSV_COLUMNS = (
    *("file", "camera", "verdict", "claimed_model", "log10_lr", "contradictions", "best_model"),
    "notes",
)

_MOST_CANDIDATES = 10
_MOST_FEATURES = 14
_MOST_UNREAD = 4
_SCOPE = (
    "This concerns the model, not the individual camera. The probabilities were calibrated on "
    "shop listings of still cameras, and start from every listed model being equally likely and "
    "a 15% chance that the camera is not listed."
)


def camera_section(finding: CameraFinding) -> Section:
    """Describe which model a camera is, the evidence, and what to measure next."""
    best = finding.candidates[0]
    is_fscs = best.probability is None
    parts: list[Part] = []
    details: list[Part] = []
    if best.evidence:
        shortlisted = sum(one.in_shortlist for one in finding.candidates)
        # A row of an inventory gets a few lines in a terminal, and its tables in a report.
        tables = details if finding.label else parts
        tables.append(_candidate_table(finding.candidates, shortlisted))
        rival = next((one for one in finding.candidates[1:5] if one.group != best.group), None)
        compared = [best, rival] if rival else [best]
        tables.append(_evidence_table([(one.name, one.evidence) for one in compared]))
        details.append(_evidence_figure([(one.name, one.evidence) for one in compared], is_fscs))
    if (step := finding.next_measurement) and finding.verdict != "identified":
        expected = list(step.expected.items()) if len(set(step.expected.values())) > 1 else []
        parts.append(Paragraph(f"Most useful to find out next: {step.label}. {step.how}"))
        parts += [Facts(expected)] if expected and best.evidence and not finding.label else []
    if finding.claim and finding.claim.verdict == "consistent":
        parts.append(Paragraph(f"It is said to be {finding.claim.model}, which is consistent."))
    parts += _caveats(finding.caveats)
    if finding.log10_lr is not None and finding.verdict in ("identified", "shortlist"):
        details[:0] = _strength(finding.log10_lr, best.name)
    details += [] if is_fscs or not best.evidence else [Paragraph(_SCOPE)]
    return Section(_title(finding), camera_summary(finding), parts, details, finding.verdict)


def camera_summary(finding: CameraFinding) -> str:
    """Return the answer in a sentence or two."""
    best = finding.candidates[0]
    names = [one.name for one in finding.candidates if one.in_shortlist]
    if not best.evidence:
        return "Nothing that is known about the camera can be compared with the catalogue."
    if finding.not_in_catalog_probability is None:
        if not names:
            return f"No model is similar enough. The nearest is {best.name}, at {best.score}."
        return f"The highest similarity, {best.score}, is that of {listing(names)}."
    unlisted = _percent(finding.not_in_catalog_probability)
    doubt = f"The chance that it is a model the catalogue lacks is {unlisted}."
    if finding.verdict == "identified":
        return f"The camera is {best.name}, with probability {_percent(best.probability)}. {doubt}"
    if finding.verdict == "not-in-catalog":
        return (
            f"The camera is probably not in the catalogue ({unlisted}). The nearest is {best.name}."
        )
    if finding.verdict == "inconclusive" and finding.not_in_catalog_probability >= 0.5:
        return f"No listed model fits well; the nearest is {best.name}. {doubt}"
    if finding.verdict == "inconclusive":
        return f"Too little is known: {len(names):,} models remain possible."
    if len(names) == 1:
        return f"{best.name} fits best, but the evidence is too thin to be sure. {doubt}"
    return f"If the camera is listed, it is very probably one of {listing(names)}. {doubt}"


def verification_section(finding: Verification) -> Section:
    """Describe whether a camera is the model it is claimed to be."""
    parts: list[Part] = []
    details: list[Part] = []
    if finding.evidence and finding.listed_as and finding.log10_lr is not None:
        compared = [(finding.listed_as, finding.evidence)]
        best = finding.candidates[0]
        if finding.verdict != "consistent" and best.evidence != finding.evidence:
            compared.append((best.name, best.evidence))
        parts.append(_evidence_table(compared))
        details += [
            *_strength(finding.log10_lr, finding.listed_as),
            _evidence_figure(compared, False),
        ]
        details.append(Paragraph(_SCOPE))
    parts += _caveats(finding.caveats)
    return Section(_title(finding), _verification_summary(finding), parts, details, finding.verdict)


def _verification_summary(finding: Verification) -> str:
    if finding.verdict == "not-in-catalog":
        return f"{finding.model} is not in the catalogue, so the claim cannot be checked."
    differing = [one.label for one in finding.evidence if one.agreement == "differs"]
    differs = f"It differs from the catalogue in {listing(differing)}." if differing else ""
    if finding.verdict == "contradicted":
        return f"The camera does not fit {finding.model}. {differs}"
    if finding.verdict == "inconclusive":
        return f"What is known neither confirms nor rules out {finding.model}. {differs}".strip()
    is_weak = (finding.log10_lr or 0) < 2
    others = " Other models would fit too." if is_weak else ""
    return f"What is known is consistent with {finding.model}.{others} {differs}".strip()


def csv_row(answer: CameraFinding | Refusal) -> list[object]:
    """Return a row of `CSV_COLUMNS`."""
    if isinstance(answer, Refusal):
        return _refused_row(answer, CSV_COLUMNS)
    best, claim, step = answer.candidates[0], answer.claim, answer.next_measurement
    names = [one.name for one in answer.candidates if one.in_shortlist]
    # A best model beside "not-in-catalog" or "inconclusive" would be read as the answer.
    is_named = answer.verdict in ("identified", "shortlist")
    return [
        *(answer.input.path, answer.label, answer.verdict),
        *((best.name, best.probability, best.score) if is_named else (None,) * 3),
        "; ".join(names) if is_named else None,
        *(answer.not_in_catalog_probability, step and step.label),
        *(claim and claim.model, claim and claim.verdict),
        " ".join(caveat.text for caveat in answer.caveats),
    ]


def verification_csv_row(answer: Verification | Refusal) -> list[object]:
    """Return a row of `VERIFICATION_CSV_COLUMNS`."""
    if isinstance(answer, Refusal):
        return _refused_row(answer, VERIFICATION_CSV_COLUMNS)
    return [
        *(answer.input.path, answer.label, answer.verdict, answer.model, answer.log10_lr),
        "; ".join(answer.contradictions),
        answer.candidates[0].name if answer.candidates else None,
        " ".join(caveat.text for caveat in answer.caveats),
    ]


def _refused_row(refusal: Refusal, columns: Sequence[str]) -> list[object]:
    return [refusal.input.path, None, "refused", *[None] * (len(columns) - 4), refusal.error]


def _title(finding: CameraFinding | Verification) -> str:
    return f"{finding.input.path}, {finding.label}" if finding.label else finding.input.path


def _percent(probability: float | None) -> str:
    share = probability or 0
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def _strength(log10_lr: float, name: str) -> list[Part]:
    sentence = in_words(log10_lr, f"the camera is {name}", "it is any other model, listed or not")
    is_bounded = abs(log10_lr) >= LOG10_LR_LIMIT
    return [Paragraph(sentence + " The validation supports no larger ratio." * is_bounded)]


def _caveats(caveats: Sequence[Caveat]) -> Iterator[Part]:
    """Yield the caveats, with a long run of unread values cut short."""
    unread = [caveat for caveat in caveats if caveat.code == "unread-value"]
    shown = [caveat for caveat in caveats if caveat not in unread[_MOST_UNREAD + 1 :]]
    if hidden := len(caveats) - len(shown):
        shown.append(Caveat("unread-value", f"{hidden} more values were not used; see --json."))
    if shown:
        yield Caveats(shown)


def _candidate_table(candidates: Sequence[Candidate], shortlisted: int) -> Table:
    is_fscs = candidates[0].probability is None
    rows = [
        (
            one.name
            if (one.brand or "").lower() in one.name.lower()
            else f"{one.brand} {one.name}",
            f"{one.score:.3f}"
            if is_fscs
            else _percent(one.probability).replace("over ", ">").replace("under ", "<"),
            "yes" if one.in_shortlist else "",
            listing([e.label for e in one.evidence if e.agreement == "differs"] or [""], 4),
        )
        for one in candidates[:_MOST_CANDIDATES]
    ]
    hidden = shortlisted - _MOST_CANDIDATES
    rows += [(f"and {hidden:,} more", "", "yes", "")] if hidden > 0 else []
    return Table(
        ("Model", "Similarity" if is_fscs else "Probability", "Shortlist", "Differs in"), rows
    )


def _telling(compared: Sequence[tuple[str, Sequence[Evidence]]]) -> list[tuple[Evidence, ...]]:
    """Return the features that matter most, in their usual order: disagreements, then weight."""
    rows = list(zip(*(evidence for _, evidence in compared), strict=True))
    ranked = sorted(
        rows,
        key=lambda row: (
            row[0].agreement != "differs",
            -max(abs(e.weight) for e in row) - 3 * abs(row[0].weight - row[-1].weight),
        ),
    )
    return [row for row in rows if row in ranked[:_MOST_FEATURES]]


def _evidence_table(compared: Sequence[tuple[str, Sequence[Evidence]]]) -> Table:
    marks = {
        "agrees": "agrees",
        "close": "close: {}",
        "differs": "DIFFERS: {}",
        "not listed": "not listed",
    }
    rows = [
        (row[0].label, row[0].observed, *(marks[one.agreement].format(one.listed) for one in row))
        for row in _telling(compared)
    ]
    total = len(compared[0][1])
    caption = (
        f"The {len(rows)} most telling of {total} features" if total > len(rows) else "Evidence"
    )
    return Table(("Feature", "Observed", *(name for name, _ in compared)), rows, caption)


def _evidence_figure(compared: Sequence[tuple[str, Sequence[Evidence]]], is_fscs: bool) -> Figure:
    rows = _telling(compared)
    caption = (
        "What each feature adds to the similarity."
        if is_fscs
        else "Evidence for (right) and against (left) from each feature, compared with an average "
        "model of the catalogue. Each whole step is a factor of ten."
    )
    draw = functools.partial(_draw_evidence, [name for name, _ in compared], rows, is_fscs)
    return Figure(caption, draw, (7.0, 1.0 + 0.26 * len(rows)))


def _draw_evidence(
    names: Sequence[str],
    rows: Sequence[Sequence[Evidence]],
    is_fscs: bool,
    figure: "matplotlib.figure.Figure",
) -> None:
    axes = figure.subplots()
    height = 0.8 / len(names)
    bars = [
        axes.barh(
            [place + (index + 0.5) * height - 0.4 for place in range(len(rows))],
            [row[index].weight for row in rows],
            height,
            color=COLOURS[index],
        )
        for index in range(len(names))
    ]
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row[0].label[:40] for row in rows])
    axes.invert_yaxis()
    axes.set_xlabel("weighted similarity" if is_fscs else "log10 likelihood ratio")
    swatches = [series[0] for series in bars]
    figure.legend(
        swatches,
        [textwrap.shorten(name, 50, placeholder="…") for name in names],
        loc="outside upper right",
        ncols=2,
    )
