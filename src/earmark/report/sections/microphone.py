"""Microphone findings and libraries, for a reader."""

from collections.abc import Sequence

from earmark.evidence.metrics import Rate
from earmark.evidence.strength import in_words, strength
from earmark.microphone.findings import (
    SAME_SETUP,
    Candidate,
    Differences,
    Identification,
    Verification,
)
from earmark.microphone.library import Library
from earmark.microphone.validation.error_rates import ErrorRates
from earmark.report.parts import Caveats, Facts, Lines, Paragraph, Part, Section, Table

_CANDIDATES_SHOWN = 3


# Why no answer is given, by the caveat that says so at length.
_REASONS = {
    "disguised": "the voice appears to have been changed",
    "sound-not-found": "it does not hold the test sound",
    "too-short": "it is too short",
    "too-noisy": "it is too noisy",
    "codec-not-matched": "its codec cannot be matched",
    "coded-before": "it was once compressed",
    "one-voice": "the references cannot tell a device from its owner's voice",
    "outside-conditions": "the references do not cover where or how it was made",
}


def comparison_section(finding: Identification | Verification) -> Section:
    """Describe a finding."""
    stated, propositions = _stated(finding), finding.propositions
    summary, caveats = comparison_summary(finding), Caveats(finding.caveats)
    if not _is_weighed(finding):
        return Section(finding.input.path, summary, [caveats], verdict=finding.verdict)
    shown = [c for n, c in enumerate(finding.candidates) if n < _CANDIDATES_SHOWN or c == stated]
    first = propositions.first.replace("this device", stated.name).removesuffix(SAME_SETUP)
    weight = in_words(stated.log10_lr, first, propositions.second.removesuffix(SAME_SETUP))
    if propositions.first.endswith(SAME_SETUP):
        weight += " Both assume the set-up of the references."
    details: list[Part] = [_differences(finding.differences)] if finding.differences else []
    parts: list[Part] = [_candidates(shown), _errors(finding), caveats]
    return Section(finding.input.path, f"{summary} {weight}", parts, details, finding.verdict)


def comparison_summary(finding: Identification | Verification) -> str:
    """Return a finding in one plain sentence."""
    stated, codes = _stated(finding), [caveat.code for caveat in finding.caveats]
    if "is-a-reference" in codes:
        return "This recording is one of the references, so comparing it shows nothing."
    if finding.verdict in ("identified", "supported"):
        if finding.reach == "unit":
            return (
                f"The recording matches {stated.name}, not the other enrolled units of its model."
            )
        return f"The recording matches a device of the same model as {stated.name}."
    if finding.verdict == "none-of-these":
        return "The recording matches none of the enrolled devices."
    if finding.verdict == "contradicted":
        return f"The recording does not match {stated.name}."
    if isinstance(finding, Verification):
        undecided = f"{stated.name} can be neither confirmed nor ruled out"
    elif finding.reach == "model":
        return f"The recording matches the model {stated.model}, but no one unit of it stands out."
    else:
        undecided = "No device can be named or ruled out"
    reason = next((words for code, words in _REASONS.items() if code in codes), None)
    return f"{undecided}: {reason or 'the evidence is too weak'}."


def _stated(finding: Identification | Verification) -> Candidate:
    """Return the device that a finding speaks of: the claimed one, or else the best."""
    if isinstance(finding, Verification):
        return next(each for each in finding.candidates if each.name == finding.device)
    return finding.candidates[0]


def _is_weighed(finding: Identification | Verification) -> bool:
    return any(candidate.log10_lr for candidate in finding.candidates)


def _differences(differences: Differences) -> Lines:
    caption = "How far the file's spectrum lies from each device's. A flat line is a perfect match."
    axes = "Frequency (Hz)", "Difference (dB)"
    return Lines(caption, differences.hertz, differences.by_device, *axes, log_x=True)


def _errors(finding: Identification | Verification) -> Paragraph:
    def count(rate: Rate) -> str:
        tests = f"{rate.value * rate.trials:,.0f} of {rate.trials:,} tests"
        return f"{tests} (with {rate.sources} devices, the true rate may be up to {rate.high:.0%})"

    rates = finding.error_rates
    if finding.verdict in ("none-of-these", "contradicted"):
        return Paragraph(
            f"In validation, the true device was ruled out in {count(rates.wrongly_excluded)}."
        )
    return Paragraph(
        f"In validation, a wrong device was named in {count(rates.wrongly_named)}, and a stranger "
        f"was taken for an enrolled device in {count(rates.strangers_named)}."
    )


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


def rate_facts(rates: ErrorRates, *, by_session: bool) -> Facts:
    """List error rates, and say what was held out."""
    shares = {
        "Best candidate right": rates.accuracy,
        "Identified rightly": rates.identified_rightly,
        "Wrongly named": rates.wrongly_named,
        "Wrongly ruled out": rates.wrongly_excluded,
        "Strangers named": rates.strangers_named,
    }
    unit = "sessions" if by_session else "takes of the one session"
    return Facts(
        [
            *((name, rate.described("devices")) for name, rate in shares.items()),
            ("Equal error rate", f"{rates.eer:.1%}"),
            ("Cllr (below 1 is useful)", f"{rates.cllr:.3f}; at best {rates.minimum_cllr:.3f}"),
        ],
        f"With whole devices, and {unit}, held out (95% intervals)",
    )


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
            rate_facts(library.error_rates, by_session=library.fit.validation.setups > 1),
            Caveats(library.contents.caveats),
        ],
        [*[listing] * (not devices), Caveats(references.repairs)],
    )
