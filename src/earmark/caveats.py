"""Every caveat's code and meaning. `python -m earmark.caveats` prints the manual's list of them."""

from collections.abc import Iterator


class _Note(str):
    """Something to know about a finding."""


class _Limit(_Note):
    """Something that changes what a verdict means, so that no summary may drop it."""


class _Alarm(_Limit):
    """Something that a reader must see even where no opinion is given."""


_BY_TOPIC: dict[str, dict[str, _Note]] = {
    "Several questions": {
        "not-sought": _Note(
            "What was not looked for, or could not have been seen; the answer is no all-clear."
        ),
        "ratio-at-bound": _Note("The ratio is the largest that the validation can support."),
        "is-a-reference": _Alarm("The file is one of the references, so a match is no evidence."),
        "model-only": _Note("The evidence reaches the model, and does not single out one unit."),
    },
    "Reading a recording": {
        "truncated": _Alarm("The file ends early or is damaged; what is present was read."),
        "gaps-filled": _Note(
            "Lost packets, damaged frames or AMR's pauses became silence, which noise estimates "
            "leave out."
        ),
        "late-start": _Note(
            "The sound starts after the picture; silence stands before it, so times are a player's."
        ),
        "clock-break": _Alarm(
            "The file's clock restarts, or leaps by more than ten minutes, at the times named; "
            "the sound was read straight on."
        ),
        "clock-mismatch": _Note(
            "The file's clock drifts from its samples; times are counted in samples."
        ),
        "rate-uncertain": _Alarm(
            "The stated sample rate and the file's clock disagree, so pitch and times may be wrong."
        ),
        "chained-streams": _Alarm(
            "The file is several files joined end to end, at the times named; all were read."
        ),
        "recording-paused": _Note(
            "An MP3 encoder starts afresh at the times named, as when a recorder is paused."
        ),
        "format-change": _Note(
            "The rate or the channels change partway; the rest was converted to the first format."
        ),
        "length-repaired": _Note(
            "A WAV header states no length, or too little; the file was read to its end."
        ),
        "trailing-bytes": _Note("Bytes after the end of the audio were not read."),
        "track-chosen": _Note(
            "The file has several audio tracks, and only the one named was read."
        ),
        "channel-chosen": _Note("The file has several channels, and the one named was used."),
        "wrong-extension": _Note("The name promises another format."),
        "format-stated": _Note("A file without a header was read in the format that was stated."),
        "clipped": _Note("At least 0.1% of the samples lie in flat runs at the peak."),
    },
    "Reading tables and series": {
        "encoding-assumed": _Note(
            "A text file is not Unicode, and was read in the encoding named."
        ),
        "sheets-skipped": _Note(
            "The sheets named, hidden or without a fitting header, were not read."
        ),
        "cells-unread": _Note(
            "Cells that hold an error or an uncalculated formula were taken as empty."
        ),
        "columns-skipped": _Note(
            "The columns or sheets named hold text, have a gap or are too short, and were not "
            "measured."
        ),
        "preamble-skipped": _Note(
            "Numbers above the data, such as a start time and a rate, were not measured."
        ),
        "lines-skipped": _Note(
            "Empty or comment lines were passed over, and the values around them joined."
        ),
        "summary-skipped": _Note("A last row of totals was left out."),
        "windowed": _Note("Values are means over windows."),
        "undefined": _Note("A measure has no finite value, for the reason given."),
    },
    "Origin": {
        "unknown-writer": _Note(
            "The file's structure fits no rule, so nothing shows whether it was re-saved."
        ),
        "shared-writer": _Note("The writer is a library that recorders and editors both use."),
        "converter-only": _Limit(
            "The only sign of re-saving is a converter's mark, and some apps record with "
            "converters."
        ),
        "tags-disagree": _Alarm("A tag names a program whose structure the file does not have."),
        "dates-disagree": _Alarm(
            "The dates in the header and the tags cannot all be those of one recording."
        ),
        "unusual-structure": _Alarm(
            "The file fits a writer, but has a trace that the writer's own files lack."
        ),
        "container-inconsistent": _Alarm(
            "Lengths, counts or page numbers in the container contradict its content."
        ),
        "unlike-references": _Alarm(
            "The structure differs from that of the recordings known to come from the claimed "
            "source."
        ),
        "recurring-sound": _Note(
            "Sound recurs exactly, as tones, loops, echoes and music do; it was not counted as an"
            " edit."
        ),
        "silent": _Limit("The recording is digital silence, so only its structure was examined."),
    },
    "Voices": {
        "too-little-speech": _Note("Under about a second of voiced speech."),
        "not-speech": _Note("The sound is music, tones or noise."),
        "unfamiliar-voice": _Note(
            "The voice is unlike those in validation (an infant, screaming, singing, several at "
            "once), so no opinion is given."
        ),
        "partly-judged": _Limit("Some seconds held such a voice and were left out."),
        "short-speech": _Limit("Under a second is voiced, so errors are more likely."),
        "below-threshold": _Note("Faint signs of a change, too faint to report."),
        "tempo-change": _Note(
            "The traces fit a change of tempo or a small pitch shift, which cannot be told apart."
        ),
        "unusual-voice": _Limit(
            "The shift rests only on the voice being implausibly high or deep; a child or a wrong"
            " sample rate can look the same."
        ),
        "resynthesised": _Limit(
            "Text-to-speech and radio codecs rebuild a voice too, with no intent to disguise."
        ),
        "outdated-model": _Limit("The model holds the network of 0.1; calibrate afresh."),
        "channels-checked": _Note("The channels differ, and each was examined."),
        "estimated-shift": _Note(
            "A restored copy rests on an estimated shift, and is an aid to listening."
        ),
    },
    "Microphones": {
        "one-voice": _Limit(
            "A device's references hold one voice that another's lack, so a likeness may be the "
            "speaker's."
        ),
        "one-session": _Limit(
            "The references are from one session, so a device cannot be separated from its "
            "position."
        ),
        "outside-conditions": _Limit(
            "The file was made in a place that the references do not cover, or by another device."
        ),
        "model-not-stated": _Note("Another unit of the same, unstated, model might match as well."),
        "references-needed": _Note(
            "Which reference recordings would settle an inconclusive finding."
        ),
        "little-validation": _Note(
            "Few devices or takes, so ratios are small and error rates rough."
        ),
        "mixed-codecs": _Limit(
            "The references differ in codec, which may be what tells them apart."
        ),
        "condition-matched": _Note(
            "The references, or a copy of the file, were degraded to match the other."
        ),
        "disguised": _Limit("The voice was changed, so no microphone is named or ruled out."),
        "coded-before": _Limit(
            "The sound was compressed before it was saved, so no device is ruled out."
        ),
        "codec-not-matched": _Limit("The file's codec cannot be applied to the references."),
        "sound-not-found": _Limit("The file does not hold the test sound that was enrolled."),
        "too-short": _Limit("There is too little speech, or too little of the test sound."),
        "too-noisy": _Limit("Noise buries the speech or the test sound."),
        "device-left-out": _Note("The study left out a device with too few whole repeats."),
    },
    "Photos": {
        "not-excluded": _Note("A low score clears no camera."),
        "not-compared": _Limit(
            "The picture is larger than a camera's frame, too small, or of another shape."
        ),
        "weak-fingerprint": _Note(
            "A camera's fingerprint is poor, and misses many of its own pictures."
        ),
        "same-scene": _Alarm(
            "The picture is a copy of another, or shows the same view, so their content would "
            "match."
        ),
        "shared-pattern": _Alarm(
            "The picture matches more than one camera or group: they share a pattern."
        ),
        "mixed-references": _Alarm("A device's reference pictures seem to be from two cameras."),
        "does-not-belong": _Note(
            "A reference picture does not match the others of its device, and was left out."
        ),
        "other-size": _Note(
            "A reference picture is not of the size that was enrolled, and was left out."
        ),
        "repeated-picture": _Note("A picture repeats another, which counts once."),
        "pictures-not-needed": _Note("Reference pictures beyond 100 a device were not examined."),
        "fingerprints-overlap": _Note(
            "Two enrolled cameras' fingerprints have something in common."
        ),
    },
    "Camera models": {
        "unread-value": _Note("A value was not used, and why."),
        "unrecognised-field": _Note("Words or labels that name no known feature."),
        "feature-not-listed": _Note("The catalogue has no column for something observed."),
        "settings-only": _Note("A picture or stream shows settings, which only bound the camera."),
        "software-tag": _Limit(
            "The picture's Software tag names a program, so its size was not used."
        ),
        "size-not-used": _Note("The picture is a panorama, so its size was not used."),
        "indistinguishable": _Note("Several shortlisted models are equal in everything observed."),
        "best-differs": _Note("The best-fitting model differs in some feature."),
        "claim-contradicted": _Alarm("The source states a model that the evidence contradicts."),
        "claim-not-listed": _Alarm("The source states a model that the catalogue lacks."),
        "similar-names": _Note(
            "The claimed model is not listed, but models with similar names are."
        ),
        "name-only": _Limit("Nothing but the stated name could be checked."),
        "names-other-model": _Alarm("The source itself names another model than the claimed one."),
        "files-combined": _Note("Several files were taken to describe one camera."),
        "hosts-skipped": _Note(
            "Hosts of a network scan that show no sign of a camera were left out."
        ),
        "catalog-from-sheets": _Note(
            "The catalogue was read from datasheets by machine; files that gave nothing are named."
        ),
        "not-calibrated": _Limit("An FSCS score is a similarity, not a probability."),
        "simulated": _Limit("`camera evaluate` tests copies of the catalogue's own rows."),
    },
}
MEANINGS = {code: meaning for topic in _BY_TOPIC.values() for code, meaning in topic.items()}


def changes_meaning(code: str) -> bool:
    """Return whether a caveat must stay beside its verdict. An unknown one does."""
    return code not in MEANINGS or isinstance(MEANINGS[code], _Limit)


def is_alarming(code: str) -> bool:
    """Return whether a caveat needs attention whatever the verdict."""
    return isinstance(MEANINGS.get(code), _Alarm)


def manual_page() -> Iterator[str]:
    """Yield the lines of `docs/caveats.md`."""
    yield "# Caveats\n"
    yield "A finding's caveats each have a stable `code`, and a `text` about the file at hand."
    yield "Those in **bold** change what a verdict means, and stay beside it in a case's overview."
    yield "Those marked (!) also put a file among the ones that need attention."
    yield "This page is made by `python -m earmark.caveats`."
    for topic, meanings in _BY_TOPIC.items():
        yield f"\n## {topic}\n\n| Code | Meaning |\n|---|---|"
        for code, meaning in meanings.items():
            bold = "**" * changes_meaning(code)
            yield f"| {bold}`{code}`{bold}{' (!)' * is_alarming(code)} | {meaning} |"


if __name__ == "__main__":
    print(*manual_page(), sep="\n")
