"""Microphone findings, libraries and evaluations, for a reader."""

import functools
from collections.abc import Sequence

from earmark.evidence.metrics import Rate
from earmark.evidence.strength import in_words, strength
from earmark.microphone.evaluation import Evaluation
from earmark.microphone.identification import (
    Candidate,
    Identification,
    Verification,
    library_caveats,
)
from earmark.microphone.library import Library
from earmark.microphone.validation.error_rates import ErrorRates
from earmark.report import microphone_figures as figures
from earmark.report.parts import Caveats, Facts, Figure, Paragraph, Part, Section, Table

_CANDIDATES_SHOWN = 3


def comparison_section(finding: Identification | Verification) -> Section:
    """Describe a finding."""
    shown = list(finding.candidates[:_CANDIDATES_SHOWN])
    if isinstance(finding, Verification):
        shown = [c for c in finding.candidates if c in shown or c.name == finding.device]
    weighed = any(candidate.log10_lr for candidate in finding.candidates)
    parts: list[Part] = [_candidates(shown), _errors(finding.error_rates)] if weighed else []
    propositions = [
        ("First", f"{finding.propositions.first.capitalize()}."),
        ("Second", f"{finding.propositions.second.capitalize()}."),
    ]
    return Section(
        finding.input.path,
        comparison_summary(finding),
        [*parts, Caveats(finding.caveats)],
        [Facts(propositions, "Propositions compared, for each device")] if weighed else [],
        finding.verdict,
    )


def comparison_summary(finding: Identification | Verification) -> str:
    """Return a finding in plain words."""
    best = finding.candidates[0]
    if isinstance(finding, Verification):
        if not any(candidate.log10_lr for candidate in finding.candidates):
            return f"The recording cannot be weighed against {finding.device}."
        return in_words(finding.log10_lr, f"{finding.device} made it", "another device did")
    if finding.verdict == "none-of-these":
        return "The recording matches none of the enrolled devices."
    weight = in_words(best.log10_lr, f"{best.name} made it", "another device did")
    if finding.verdict == "identified":
        return f"The recording matches {best.name}. {weight}"
    if any(candidate.log10_lr for candidate in finding.candidates):
        return f"No device can be named: the nearest, {best.name}, does not stand out enough."
    return "No device can be named, and none is ruled out."


def _errors(rates: ErrorRates) -> Paragraph:
    def count(rate: Rate) -> str:
        return f"{rate.value * rate.trials:,.0f} of {rate.trials:,}"

    text = f"In validation, a wrong device was named in {count(rates.wrongly_named)} tests"
    if rates.strangers_named.trials:
        text += (
            f", and a stranger was taken for an enrolled device in {count(rates.strangers_named)}"
        )
    return Paragraph(f"{text}.")


def _candidates(candidates: Sequence[Candidate]) -> Table:
    def support(log10_lr: float) -> str:
        words = strength(log10_lr)
        return (
            "neither way" if words == "no" else f"{words}, {'for' if log10_lr > 0 else 'against'}"
        )

    models = any(candidate.model for candidate in candidates)
    return Table(
        ["Device", *["Model"] * models, "log10 LR", "Probability", "Support"],
        [
            [
                c.name,
                *[c.model or ""] * models,
                f"{c.log10_lr:+.2f}",
                f"{c.probability:.2f}",
                support(c.log10_lr),
            ]
            for c in candidates
        ],
    )


def _rates(rates: ErrorRates, caption: str) -> Facts:
    strangers = rates.strangers_named
    return Facts(
        [
            ("Best candidate right", str(rates.accuracy)),
            ("Identified rightly", str(rates.identified_rightly)),
            ("Wrongly named", str(rates.wrongly_named)),
            ("Strangers named", str(strangers) if strangers.trials else "too few devices to test"),
            ("Equal error rate", f"{rates.eer:.1%}"),
            ("Cllr (below 1 is useful)", f"{rates.cllr:.3f}; at best {rates.minimum_cllr:.3f}"),
        ],
        caption,
    )


def _held_out(by_session: bool) -> str:
    unit = "sessions" if by_session else "takes of the one session"
    return f"With whole devices, and {unit}, held out (95% intervals)"


def library_section(library: Library, title: str, *, devices: bool = True) -> Section:
    """Describe a library and its validation."""
    references = library.references
    sound_s = references.method.sound_s
    material = f"repeats of a known sound of {sound_s:.2f} s" if sound_s else "stretches of speech"
    full = any(device.takes == references.keep for device in library.devices)
    thinned = f" At most {references.keep} of each device are used, evenly spread." if full else ""
    listing = Table(
        ["Device", "Model", "Sessions", "Takes", "Seconds"],
        [
            [
                each.name,
                each.model or "not stated",
                str(each.sessions),
                str(each.takes),
                f"{each.seconds:.0f}",
            ]
            for each in library.devices
        ],
    )
    return Section(
        title,
        f"{len(references.models)} devices, enrolled by the {library.method} method from "
        f"{len(references.takes):,} {material}.{thinned}",
        [
            *[listing] * devices,
            _rates(library.error_rates, _held_out(library.fit.validation.setups > 1)),
            Caveats(list(library_caveats(library, library.fit))),
        ],
        [*[listing] * (not devices), Caveats(references.repairs)],
    )


def evaluation_section(evaluation: Evaluation) -> Section:
    """Describe a cross-validation."""
    summary = evaluation.summary
    by_session = summary.grouped_by == "session"
    scope = "" if by_session else " There is one session, so the figures hold only for that set-up."
    side = min(7.0, 2.5 + 0.15 * len(summary.devices))
    return Section(
        f"The {summary.method} method on {len(summary.devices)} devices",
        f"Each fold was enrolled and calibrated without the takes it was tested on.{scope}",
        [_rates(summary.error_rates, _held_out(by_session))],
        [
            Figure(
                "Confusion: the share of each device's takes by best candidate.",
                functools.partial(figures.confusion, summary.devices, summary.confusion),
                (side + 0.8, side),
            ),
            Figure(
                "Left, DET: misses against false alarms as the threshold moves. Right, Tippett: "
                "the share of ratios above each value.",
                functools.partial(figures.det_and_tippett, evaluation.targets, evaluation.others),
                (7.0, 3.2),
            ),
        ],
    )
