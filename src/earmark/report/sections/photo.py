"""Findings about pictures, their libraries and their evaluations, for a reader."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from earmark.evidence.strength import in_words
from earmark.photo.findings import ErrorRates, Identification, Link, Verification
from earmark.photo.validation import shipped
from earmark.report.parts import Bars, Caveats, Facts, Paragraph, Part, Section, Table

if TYPE_CHECKING:
    from earmark.photo.evaluation import Evaluation
    from earmark.photo.library import Library

_CANDIDATES_SHOWN, _CANDIDATES_DRAWN = 3, 12
_WITHHELD = {
    "is-a-reference": "The picture is itself a reference, so it cannot be tested against them.",
    "same-scene": "The picture repeats a reference or its view, so a match would prove nothing.",
    "shared-pattern": "The picture matches more than one camera, so none is named.",
    "mixed-references": "The nearest camera's references are from two cameras, so none is named.",
}


def comparison_summary(finding: Identification | Verification) -> str:
    """Return a finding in one sentence."""
    best = finding.candidates[0]
    if finding.reach == "unit":
        others = "the other enrolled units of its model"
        return f"The picture bears the sensor pattern of {best.name}, not of {others}."
    if finding.reach == "model":
        return f"The picture bears the sensor pattern of {best.name}, or of a camera of its model."
    if reason := next((_WITHHELD[c.code] for c in finding.caveats if c.code in _WITHHELD), None):
        return reason
    if isinstance(finding, Verification):
        other = best.name != finding.device and (best.score or 0) > finding.bar
        instead = f"; that of {best.name} was" if other else ", which does not rule it out"
        return f"The sensor pattern of {finding.device} was not found in the picture{instead}."
    return "No enrolled camera's sensor pattern was found, which rules none of them out."


def comparison_section(finding: Identification | Verification) -> Section:
    """Describe a finding."""
    claimed = finding.device if isinstance(finding, Verification) else finding.candidates[0].name
    subject = next(each for each in finding.candidates if each.name == claimed)
    shown = [c for i, c in enumerate(finding.candidates) if i < _CANDIDATES_SHOWN or c is subject]
    summary, propositions = comparison_summary(finding), finding.propositions
    if finding.reach:
        summary += f" {in_words(subject.log10_lr, f'{claimed} took it', propositions.second)}"
    table = Table(
        ["Camera", "Model", "Score", "log10 LR"],
        [[c.name, c.model or "not stated", _number(c.score), f"{c.log10_lr:+.2f}"] for c in shown],
    )
    parts: list[Part] = [table]
    details: list[Part] = []
    if finding.comparisons:
        parts.append(Paragraph(_method(finding)))
        drawn = [each for each in finding.candidates[:_CANDIDATES_DRAWN] if each.score is not None]
        details += [
            Bars(
                f"Each camera's score. Chance stays within about 3, and {finding.bar} is needed.",
                [each.name for each in drawn],
                {"Score": [each.score or 0.0 for each in drawn]},
            ),
            Facts(
                [
                    ("First", f"{propositions.first.capitalize()}."),
                    ("Second", f"{propositions.second.capitalize()}."),
                ],
                "Propositions compared",
            ),
        ]
    parts.append(Caveats(finding.caveats))
    return Section(finding.input.path, summary, parts, details, finding.verdict)


def _method(finding: Identification | Verification) -> str:
    text = f"After {finding.comparisons} comparisons, a score of {finding.bar} is needed."
    if aligned := finding.alignment:
        part = "the middle of the frame" if aligned.cropped else "the whole frame"
        size = "at full size" if aligned.scale == 1 else f"shrunk to {aligned.scale:.0%}"
        text += f" The picture is {part}, {size}."
    wrong = finding.error_rates.strangers_named
    return (
        f"{text} On public photos of {wrong.sources} cameras, a wrong one was named in "
        f"{wrong.value * wrong.trials:,.0f} of {wrong.trials:,} tests."
    )


def _number(score: float | None) -> str:
    return "–" if score is None else f"{score:.1f}"


def links_section(links: Sequence[Link]) -> Section:
    """Describe the groups of a pile of pictures."""
    groups = {each.group for each in links if each.group}
    linked = sum(each.group is not None for each in links)
    general = {"not-sought", "model-only", "not-excluded"}
    rows = [
        [
            each.input.path,
            each.verdict,
            str(each.group or "–"),
            _number(each.score),
            ", ".join(caveat.code for caveat in each.caveats if caveat.code not in general),
        ]
        for each in sorted(links, key=lambda each: each.group or len(links))
    ]
    return Section(
        "Pictures by camera",
        f"{linked:,} of {len(links):,} pictures fall into {_counted(len(groups), 'group')}. The "
        "pictures of a group share a sensor pattern.",
        [
            Table(["Picture", "Verdict", "Group", "Score", "Notes"], rows),
            Caveats(list(dict.fromkeys(caveat for each in links for caveat in each.caveats))),
        ],
    )


def library_section(library: "Library", title: str) -> Section:
    """Describe a library, what would improve it, and the method's error rates."""
    devices = library.devices
    listing = Table(
        ["Camera", "Model", "Pixels", "Pictures used", "Typical score", "Fingerprint"],
        [
            [
                each.name,
                each.model or "not stated",
                f"{each.width} × {each.height}",
                f"{len(each.used)}/{len(each.references)}",
                _number(each.typical_score),
                each.quality,
            ]
            for each in devices
        ],
    )
    advised: dict[str, list[str]] = {}
    for each in devices:
        advised.setdefault(each.advice, []).append(each.name)
    advice = [Paragraph(f"{', '.join(names)}: {text}") for text, names in advised.items() if text]
    caption = "Measured on public photos of other cameras, none a second unit of a recent phone"
    return Section(
        title,
        f"{_counted(len(devices), 'camera')}, enrolled from "
        f"{_counted(sum(len(each.used) for each in devices), 'picture')}.",
        [listing, *advice, Caveats(library.contents.caveats)],
        [_rates(shipped().error_rates, caption)],
    )


def evaluation_section(evaluation: "Evaluation") -> Section:
    """Describe a cross-validation."""
    treatments = list(evaluation.error_rates.named_rightly)
    table = Table(
        ["Camera", "Pictures", *(t.capitalize() for t in treatments), "Wrongly", "Same view"],
        [
            [
                each.name,
                *map(str, (each.pictures, *each.named_rightly.values())),
                *map(str, (each.named_wrongly, each.same_view)),
            ]
            for each in evaluation.devices
        ],
        "Pictures named rightly, by camera. One that shares its view with a reference is not named",
    )
    scope = (
        "No session was on both sides."
        if evaluation.grouped_by == "session"
        else "Some cameras have one session, so their rates may be better than in a case."
    )
    return Section(
        f"Sensor patterns of {_counted(len(evaluation.devices), 'camera')}",
        f"Each picture was tested against fingerprints made without it. {scope}",
        [_rates(evaluation.error_rates, "The other pictures got no answer"), table],
    )


def _rates(rates: ErrorRates, caption: str) -> Facts:
    named = [
        *((f"Named rightly: {way}", each) for way, each in rates.named_rightly.items()),
        ("Named wrongly", rates.named_wrongly),
        ("Named when its camera is not enrolled", rates.strangers_named),
    ]
    return Facts(
        [
            *((label, each.described("cameras")) for label, each in named),
            ("Comparisons with a wrong camera", f"{rates.wrong_comparisons:,}"),
        ],
        f"{caption} (95% intervals)",
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
