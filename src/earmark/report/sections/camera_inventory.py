"""Many cameras as one table, a row each: for a reader with the doubtful first, or as CSV."""

from collections import Counter
from collections.abc import Sequence

from earmark.camera.catalog.display import listing
from earmark.camera.findings import CameraFinding, Verification
from earmark.findings import Refusal
from earmark.report.parts import Caveats, Part, Section, Table
from earmark.report.sections.camera import differences, percent, subject

Found = CameraFinding | Verification

CSV_COLUMNS = (
    *("file", "camera", "verdict", "best_model", "probability", "score", "shortlist"),
    *("not_in_catalog_probability", "next_measurement", "claimed_model", "claim", "notes"),
)
VERIFICATION_CSV_COLUMNS = (
    *("file", "camera", "verdict", "claimed_model", "log10_lr", "contradictions", "best_model"),
    "notes",
)

_BY_DOUBT = (
    "contradicted",
    "not-in-catalog",
    "inconclusive",
    "shortlist",
    "consistent",
    "identified",
)
# What a row's own cells say already, or what is of no use without its evidence.
_SHOWN_IN_ROWS = frozenset(
    {"unread-value", "claim-contradicted", "claim-not-listed", "indistinguishable"}
    | {"best-differs", "similar-names", "ratio-at-bound"}
)
_NAMING = ("identified", "shortlist")
_MOST_CAVEATS = 12
# More cameras than this, each from a file of its own, are easier to take in as a table.
_MOST_SECTIONS = 10


def is_inventory(findings: Sequence[Found]) -> bool:
    """Tell whether these cameras are better shown as one table."""
    return len(findings) > _MOST_SECTIONS or sum(bool(one.label) for one in findings) > 1


def doubtful_first(findings: Sequence[Found]) -> list[Found]:
    """Order cameras by how much they need a second look, and otherwise as they came."""

    def doubt(finding: Found) -> int:
        claim = finding.claim if isinstance(finding, CameraFinding) else None
        is_settled = claim and claim.verdict != "inconclusive" and finding.verdict != "identified"
        is_against = claim and claim.verdict == "contradicted"
        return _BY_DOUBT.index(
            claim.verdict if claim and (is_settled or is_against) else finding.verdict
        )

    return sorted(findings, key=doubt)


def inventory_section(findings: Sequence[Found]) -> Section:
    """Describe many cameras in one table, in the order given."""
    paths = {one.input.path for one in findings}
    is_one_file = len(paths) == 1
    folders = {path[: path.rfind("/") + 1] for path in paths}
    top = min(folders)
    folder = top if all(one.startswith(top) for one in folders) else ""
    columns = ["Camera", "Verdict", "Model", "Stated model", "Differs in", "Next", "Not read"]
    rows = [
        (
            one.label if is_one_file and one.label else subject(one).removeprefix(folder),
            one.verdict,
            *(_identified(one) if isinstance(one, CameraFinding) else _verified(one)),
            listing(
                [f'{u.field} "{" ".join(u.text.split())[:20]}"' for u in one.unread] or [""], 3
            ),
        )
        for one in findings
    ]
    used = [place for place in range(len(columns)) if any(row[place] for row in rows)]
    parts: list[Part] = [
        Table([columns[p] for p in used], [[row[p] for p in used] for row in rows])
    ]
    caveats = Counter(c for one in findings for c in one.caveats if c.code not in _SHOWN_IN_ROWS)
    # One of each kind comes before the second of any.
    firsts = {caveat.code: caveat for caveat, _ in reversed(caveats.most_common())}
    shown = [*dict.fromkeys([*firsts.values(), *(caveat for caveat, _ in caveats.most_common())])]
    parts += [Caveats(shown[: max(_MOST_CAVEATS, len(firsts))])] if shown else []
    counts: Counter[str] = Counter(one.verdict for one in findings)
    tally = [f"{counts[verdict]:,} {verdict}" for verdict in _BY_DOUBT if counts[verdict]]
    summary = f"{len(findings):,} cameras, the doubtful first: {listing(tally)}."
    claims = (one.claim for one in findings if isinstance(one, CameraFinding) and one.claim)
    if against := sum(claim.verdict == "contradicted" for claim in claims):
        summary += f" The stated model is contradicted for {against:,}."
    return Section(paths.pop() if is_one_file else folder or "Cameras", summary, parts)


def _identified(finding: CameraFinding) -> tuple[str, str, str, str]:
    best, claim, step = finding.candidates[0], finding.claim, finding.next_measurement
    model = ""
    if finding.verdict == "identified":
        model = (
            best.name if best.probability is None else f"{best.name} ({percent(best.probability)})"
        )
    elif finding.verdict == "shortlist":
        model = listing([one.name for one in finding.candidates if one.in_shortlist], 3)
    elif best.evidence and (remaining := sum(one.in_shortlist for one in finding.candidates)) > 1:
        model = f"one of {remaining:,}, or unlisted"
    return (
        model,
        f"{claim.listed_as or claim.model}: {claim.verdict}" if claim else "",
        differences(
            claim.evidence if claim else best.evidence if finding.verdict in _NAMING else (), 3
        ),
        step.label if step else "",
    )


def _verified(finding: Verification) -> tuple[str, str, str, str]:
    renamed = finding.listed_as if finding.listed_as != finding.model else None
    stated = f"{finding.model}, listed as {renamed}" if renamed else finding.model
    return "", stated, differences(finding.evidence, 3), ""


def csv_row(answer: CameraFinding | Refusal) -> list[object]:
    """Return a row of `CSV_COLUMNS`."""
    if isinstance(answer, Refusal):
        return _refused_row(answer, CSV_COLUMNS)
    best, claim, step = answer.candidates[0], answer.claim, answer.next_measurement
    names = [one.name for one in answer.candidates if one.in_shortlist]
    # A best model beside "not-in-catalog" or "inconclusive" would be read as the answer.
    is_named = answer.verdict in _NAMING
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
