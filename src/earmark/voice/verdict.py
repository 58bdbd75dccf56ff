"""From what was heard in each channel to a finding. The verdict is decided here alone."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

import earmark
from earmark.findings import Caveat, Input, at_bound
from earmark.voice.findings import Family, Verdict, VoiceFinding
from earmark.voice.model import VoiceModel
from earmark.voice.network.inference import WINDOW_S
from earmark.voice.network.layers import reads_envelope
from earmark.voice.scoring import Speech, change_search, holds_speech, shift_search
from earmark.voice.timeline import timeline

NEVER_SOUGHT = "voice cloning, voice conversion, impersonation and mechanical disguise"
# About two words. The calibration rests mostly on longer clips.
SHORT_VOICED_S = 1.0
# A ratio of 2 to 1.
LEANING_LOG10_LR = 0.3


def judge(
    heard: Speech,
    model: VoiceModel,
    examined: Input,
    duration_s: float,
    caveats: Sequence[Caveat] = (),
) -> VoiceFinding:
    """Return the finding on a recording. `caveats` are those of its reading."""
    settings = model.settings
    speech = {channel: windows for channel, windows in heard.items() if holds_speech(windows)}
    undecided = VoiceFinding(
        input=examined,
        verdict="inconclusive",
        log10_lr=0.0,
        altered_log10_lr=0.0 if settings.altered else None,
        duration_s=round(duration_s, 3),
        voiced_s=min(_voiced_s(speech), round(duration_s, 3)),
        caveats=(*caveats, *([] if reads_envelope(model.network) else [_OUTDATED])),
        provenance={"earmark": earmark.__version__, **model.provenance},
    )
    if not speech:
        return _with_caveats(undecided, _why_no_speech(heard))

    shifted = shift_search(speech, model)
    finding = msgspec.structs.replace(
        undecided, verdict="not-detected", log10_lr=settings.shifted.log10_lr(shifted.score)
    )
    verdict: Verdict = "not-detected"
    changed = None
    if settings.altered:
        changed = change_search(speech, settings.altered)
        ratio = settings.altered.log10_lr(changed.score)
        finding = msgspec.structs.replace(finding, altered_log10_lr=ratio)
        if settings.altered.passes(changed.best.against):
            verdict = "altered"
    if settings.shifted.passes(shifted.best.against):
        # A file played at the wrong rate is shifted by nobody.
        if any(caveat.code == "rate-uncertain" for caveat in caveats):
            return undecided
        verdict = "disguised"
    if verdict != "not-detected":
        stretches, shifts, share = timeline(speech, shifted, changed, settings)
        strongest = max(stretches, key=lambda each: (each.log10_lr, each.end_s - each.start_s))
        finding = msgspec.structs.replace(
            finding,
            verdict=verdict,
            timeline=stretches,
            shifts=shifts,
            disguised_share=share,
            **(msgspec.structs.asdict(shifts[0]) if shifts else {"family": strongest.family}),
        )
    return _with_caveats(finding, *_qualifications(finding, heard, model))


def _with_caveats(finding: VoiceFinding, *caveats: Caveat) -> VoiceFinding:
    return msgspec.structs.replace(finding, caveats=(*finding.caveats, *caveats))


def _voiced_s(speech: Speech) -> float:
    """Return the voiced time, counting once a moment that is voiced in several channels."""
    voiced: dict[float, float] = {}
    for windows in speech.values():
        for start_s, seconds in zip(windows.start_s, windows.voiced_s, strict=True):
            voiced[start_s] = max(seconds, voiced.get(start_s, 0))
    return round(float(np.sum(list(voiced.values()))), 2)


def _qualifications(finding: VoiceFinding, heard: Speech, model: VoiceModel) -> Iterator[Caveat]:
    settings = model.settings
    if finding.voiced_s < SHORT_VOICED_S:
        text = "There is under a second of voiced speech, so errors are more likely."
        yield Caveat("short-speech", text)
    if unfamiliar := sum(windows.unfamiliar for windows in heard.values()):
        text = f"About {unfamiliar * WINDOW_S} s were not judged: the voice there is {_UNFAMILIAR}."
        yield Caveat("partly-judged", text)
    ratio, calibration = finding.log10_lr, settings.calibration
    if finding.verdict == "altered" and settings.altered and finding.altered_log10_lr:
        ratio, calibration = finding.altered_log10_lr, settings.altered.calibration
    if calibration.is_at_bound(ratio):
        yield at_bound(ratio)
    if finding.family in _RIVAL_EXPLANATIONS:
        yield _RIVAL_EXPLANATIONS[finding.family]
    if finding.verdict == "not-detected":
        if max(finding.log10_lr, finding.altered_log10_lr or 0) >= LEANING_LOG10_LR:
            yield _LEANING
        also = "" if settings.altered else "changes of tempo or formants, robot effects, "
        text = f"These were not looked for, so the voice may not be genuine: {also}{NEVER_SOUGHT}."
        yield Caveat("not-sought", text)


def _why_no_speech(heard: Speech) -> Caveat:
    other_sounds = sum(windows.other_sounds for windows in heard.values())
    if sum(windows.unfamiliar for windows in heard.values()) > other_sounds:
        return Caveat("unfamiliar-voice", f"The voice is {_UNFAMILIAR}.")
    if other_sounds:
        return Caveat("not-speech", "The sound is more like music, tones or noise than speech.")
    text = "There is too little voiced speech to judge: about a second of speaking is needed."
    return Caveat("too-little-speech", text)


_UNFAMILIAR = (
    "unlike the speech that the model was validated on, as with an infant, screaming, singing or "
    "several voices at once"
)
_OUTDATED = Caveat(
    "outdated-model",
    "This model holds the network of earmark 0.1, which often takes children, ringing rooms and "
    "changes of tempo for a shift. Calibrate afresh to get the present one.",
)
_LEANING = Caveat(
    "below-threshold",
    "There are faint signs of a change, too faint to report: natural voices sometimes show them.",
)
_RESYNTHESISED = Caveat(
    "resynthesised",
    "The voice looks rebuilt by software. Text-to-speech and the low-rate codecs of radios and "
    "satellite phones do that too, with no intent to disguise.",
)
_RIVAL_EXPLANATIONS: dict[Family | None, Caveat] = {
    "tempo": Caveat(
        "tempo-change",
        "The traces are those of tools that change tempo. They also shift pitch, and a small shift "
        "cannot be told from a new tempo, so one is not ruled out.",
    ),
    "speed": Caveat(
        "unusual-voice",
        "A change of speed leaves no trace of its own, so this rests on the voice being "
        "implausibly high or deep. A child, an unusual voice or a file played at the wrong "
        "sample rate can look the same.",
    ),
    "vocoder": _RESYNTHESISED,
    "resynthesis": _RESYNTHESISED,
}
