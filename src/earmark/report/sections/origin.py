"""Findings on a recording's origin, for a reader."""

from collections.abc import Mapping

from earmark.evidence.metrics import Rate
from earmark.origin.findings import Coding, Edit, Likeness, OriginFinding, Sign
from earmark.report.parts import (
    Caveats,
    Facts,
    Mark,
    Paragraph,
    Part,
    Section,
    Table,
    Timeline,
    clock,
)

_CODECS = {"aac": "AAC", "mp3": "MP3", "vorbis": "Vorbis"}
_SIGNS: dict[Sign, str] = {
    "grid": "an earlier coding's frames move",
    "hum": "the mains hum jumps",
    "edit-list": "the file tells players to jump",
    "join": "another file begins",
}
_MEANING = {
    "edited": (
        "An edit shows that sound was removed, added or copied, not why. A recorder that was "
        "paused, or that lost samples, leaves the same sign as a cut."
    ),
    "processed": "Converting or re-saving is common and usually innocent, but it can hide edits.",
    "as-recorded": "A structure shows the kind of app, never one device, and it can be forged.",
}
_TIMES_NAMED = 3


def origin_summary(finding: OriginFinding) -> str:
    """Return the finding in a sentence."""
    writer = finding.writer
    if finding.verdict == "edited":
        return f"The recording shows signs of editing: {_edits_in_words(finding.edits)}."
    if finding.verdict == "as-recorded" and writer:
        return (
            f"The file is consistent with an original from {writer.title}; trimming, most cuts "
            "and a careful forgery would not show."
        )
    if finding.verdict == "processed":
        by = f" with {writer.title}" if writer and writer.kind == "converter" else ""
        codecs = " and ".join(dict.fromkeys(_CODECS[c.codec] for c in finding.earlier_codings))
        done = f"was once coded as {codecs} and saved again" if codecs else "was converted or saved"
        return f"The recording {done}{by}, which is common; no edit was seen, but not all would be."
    if writer and writer.kind == "recorder":
        return f"The file is built like one from {writer.title}, but not everything in it agrees."
    return "Nothing shows whether this file is an original or a copy."


def origin_section(finding: OriginFinding) -> Section:
    """Describe a finding."""
    writer = finding.writer
    facts = [("Writer", f"consistent with {writer.title}" if writer else "not known")]
    if writer:
        facts.append(("Its traces", "; ".join(writer.traces)))
    codings = "; ".join(map(_coding, finding.earlier_codings))
    parts: list[Part] = [Facts([*facts, ("Earlier codings", codings or "none found")])]
    if finding.edits:
        parts.append(Timeline("Edits", finding.duration_s, list(map(_mark, finding.edits))))
    if stated := [*finding.dates.items(), *finding.tags.items()]:
        parts.append(Facts(stated, "Dates and tags, as the file states them"))
    parts += _likeness(finding.like)
    parts.append(Caveats(finding.caveats))
    details: list[Part] = []
    if meaning := _MEANING.get(finding.verdict):
        details.append(Paragraph(meaning))
    if finding.structure:
        details.append(Facts(list(finding.structure.items()), "Every trace of structure"))
    return Section(finding.input.path, origin_summary(finding), parts, details, finding.verdict)


def validation_section(material: str, rates: Mapping[str, tuple[Rate, str]]) -> Section:
    """Describe how often the examination was wrong."""
    facts = [(name, rate.described(sources)) for name, (rate, sources) in rates.items()]
    return Section("Validation of origin", material, [Facts(facts)])


def _edits_in_words(edits: tuple[Edit, ...]) -> str:
    def at(times_s: list[float]) -> str:
        *others, last = map(clock, times_s)
        if len(times_s) > _TIMES_NAMED:
            return f"{len(times_s)} places from {others[0]}"
        return f"{', '.join(others)} and {last}" if others else last

    cuts = [edit.time_s for edit in edits if edit.kind == "cut"]
    repeats = list(dict.fromkeys(edit.time_s for edit in edits if edit.kind == "repeat"))
    found = [f"{'a cut' if len(cuts) == 1 else 'cuts'} at {at(cuts)}"] if cuts else []
    return "; ".join(found + ([f"copied sound at {at(repeats)}"] if repeats else []))


def _mark(edit: Edit) -> Mark:
    if edit.same_as_s is not None:
        return Mark(edit.start_s, edit.end_s, f"Repeat: the same as at {clock(edit.same_as_s)}")
    return Mark(edit.start_s, edit.end_s, f"Cut: {_SIGNS[edit.sign]}")


def _coding(coding: Coding) -> str:
    rate = f", very roughly {coding.bit_rate / 1000:.0f} kb/s" if coding.bit_rate else ""
    seen = f"seen in {coding.seen_s:g} s"
    return f"{_CODECS[coding.codec]} at {coding.sample_rate / 1000:g} kHz{rate}, {seen}"


def _likeness(compared: tuple[Likeness, ...]) -> list[Part]:
    parts: list[Part] = []
    for each in compared:
        if each.device is None:
            rows = [
                (row.trace, row.value, " | ".join(row.known), kind)
                for kind, group in (("structure", each.different), ("setting", each.settings))
                for row in group
            ]
            parts.append(Facts([("Claimed source", _in_words(each))]))
            columns = ("Trace", "This file", "Known recordings", "Kind")
            parts += [Table(columns, rows, "Traces that differ")] if rows else []
    alike: dict[str, list[str]] = {}
    for each in compared:
        if each.device is not None:
            alike.setdefault(_in_words(each), []).append(each.device)
    if devices := [(", ".join(names), words) for words, names in alike.items()]:
        parts.append(Facts(devices, "Against what each device writes (its app, not the unit)"))
    return parts


def _in_words(likeness: Likeness) -> str:
    if not likeness.recordings:
        return "no other recording to compare with"
    known = f"{likeness.recordings} known recording{'s' * (likeness.recordings > 1)}"
    if likeness.verdict == "different":
        return f"differs from {known} in {', '.join(row.trace for row in likeness.different)}"
    settings = ", ".join(row.trace for row in likeness.settings)
    but = f", but differs in {settings}" if settings else ""
    if likeness.verdict == "consistent":
        return f"consistent with {known} in {len(likeness.same)} traces{but}"
    return f"shares too few traces with {known} to say{but}"
