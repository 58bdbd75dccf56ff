"""Voice findings, for a reader."""

from typing import TYPE_CHECKING

from earmark.evidence.strength import in_words
from earmark.findings import Propositions
from earmark.report.parts import Caveats, Facts, Mark, Part, Section, Table, Timeline, when
from earmark.voice.estimation import INTERVAL_COVERAGE
from earmark.voice.findings import Family, Shift, Stretch, VoiceFinding
from earmark.voice.model import VoiceModel

if TYPE_CHECKING:
    from earmark.voice.restoration import ShiftedCopy

FAMILIES: dict[Family | None, str] = {
    "splicing": "splicing (as in SoX, SoundTouch and FFmpeg)",
    "phase-vocoder": "phase vocoder (as in Rubber Band, librosa and Signalsmith)",
    "psola": "pitch-synchronous overlap-add (as in Praat)",
    "vocoder": "vocoder resynthesis (as in WORLD)",
    "speed": "a change of playback speed",
    "tempo": "slowed, sped up or slightly shifted by software",
    "formants": "given another timbre by software (moved formants)",
    "modulation": "put through a robot or ring effect",
    "resynthesis": "rebuilt by a vocoder, radio codec or synthesiser",
}
METHODS = {"network": "Network", "pnn": "PNN", "svm": "SVM"}
# Stretches that cover this share of a recording are not worth their times in a sentence.
_THROUGHOUT = 0.8
_MOST_TIMES_IN_A_SENTENCE = 2


def voice_summary(finding: VoiceFinding) -> str:
    """Return the finding in one plain sentence."""
    codes = {caveat.code for caveat in finding.caveats}
    if finding.verdict == "inconclusive":
        return "No opinion can be given on whether a voice was changed."
    if finding.verdict == "not-detected":
        found = "No change to the voice was detected"
        if "below-threshold" in codes:
            found = "Signs of a change to the voice are too faint to decide on"
        elif finding.altered_log10_lr is None:
            found = "No pitch shift was detected"
        return f"{found}; cloning, conversion and impersonation were not looked for."
    if finding.verdict == "altered":
        own = [each for each in finding.timeline if each.family == finding.family]
        return f"The voice appears to have been {FAMILIES[finding.family]}{_where(own, finding)}."
    shifts = (_shifted(shift.semitones, finding) for shift in finding.shifts)
    return f"The pitch appears to have been {'; and '.join(shifts)}."


def voice_section(finding: VoiceFinding) -> Section:
    """Describe a finding."""
    summary, parts = voice_summary(finding), list[Part]()
    if finding.verdict == "altered":
        summary += f" {_weighed(finding.altered_log10_lr or 0, finding.altered_propositions)}"
    elif finding.verdict == "disguised" or finding.log10_lr < 0:
        summary += f" {_weighed(finding.log10_lr, finding.propositions)}"
    if finding.verdict != "inconclusive":
        parts.append(Facts(_facts(finding)))
    if finding.timeline:
        marks = [Mark(each.start_s, each.end_s, _label(each)) for each in finding.timeline]
        parts.append(Timeline("Changed stretches, to within 2 s", finding.duration_s, marks))
    compared = [("A shift", finding.propositions)]
    if finding.altered_log10_lr is not None:
        compared.append(("Any change", finding.altered_propositions))
    rows = [(name, each.first, each.second) for name, each in compared]
    details = [Table(("Ratio", "First", "Second"), rows, "Propositions compared")]
    parts.append(Caveats(finding.caveats))
    return Section(finding.input.path, summary, parts, details, finding.verdict)


def validation_section(model: VoiceModel, title: str = "Validation of the voice model") -> Section:
    """Describe how often a model is wrong."""
    measured = model.settings.validation
    rates = [(name.capitalize(), of.described("speakers")) for name, of in measured.rates.items()]
    # Version 0.1 saved only these, from the trials that set its threshold.
    shares = [
        ("Natural clips flagged", f"{measured.false_alarms:.1%} of {measured.natural_clips:,}"),
        ("Disguised clips caught", f"{measured.caught:.1%} of {measured.disguised_clips:,}"),
    ]
    facts = [
        ("Method", METHODS[model.settings.method]),
        *(rates or shares),
        ("Equal error rate", f"{measured.equal_error_rate:.1%}"),
        ("Cllr (0 is perfect, 1 uninformative)", f"{measured.cllr:.2f}"),
        ("Threshold, as log10 LR", f"{model.provenance['threshold_log10_lr']:+.2f}"),
    ]
    flattered = "" if rates else " The same trials set the threshold, which flatters these figures."
    return Section(title, f"Measured on {measured.material}.{flattered}", [Facts(facts)])


def copy_section(copy: "ShiftedCopy") -> Section:
    """Describe a disguised or restored copy."""
    where = "" if copy.throughout else " in the disguised stretches"
    shifts = " and ".join(f"{each:+g}" for each in copy.shifts)
    summary = f"A copy of {copy.input.path}, shifted by {shifts} semitones{where}."
    return Section(copy.output.path, summary, [Caveats(copy.caveats)])


def _weighed(log10_lr: float, propositions: Propositions) -> str:
    return in_words(log10_lr, propositions.first, propositions.second)


def _shifted(semitones: float, finding: VoiceFinding) -> str:
    where = _where([each for each in finding.timeline if each.semitones == semitones], finding)
    return (
        f"{'raised' if semitones > 0 else 'lowered'} by about {abs(semitones):g} semitones{where}"
    )


def _where(stretches: list[Stretch], finding: VoiceFinding) -> str:
    channels = sorted({each.channel for each in stretches if each.channel})
    within = f" in channel {', '.join(map(str, channels))}" if channels else ""
    seconds = sum(each.end_s - each.start_s for each in stretches)
    alone = len(finding.shifts) == 1 and finding.disguised_share >= _THROUGHOUT
    if alone or seconds >= _THROUGHOUT * finding.duration_s:
        return within
    times = [when(Mark(each.start_s, each.end_s, "")) for each in stretches]
    if len(times) > _MOST_TIMES_IN_A_SENTENCE:
        return f"{within} in {len(times)} stretches, the first at {times[0]}"
    return f"{within} at {' and '.join(times)}"


def _label(stretch: Stretch) -> str:
    channel = f"channel {stretch.channel}: " if stretch.channel else ""
    what = stretch.family if stretch.semitones is None else f"{stretch.semitones:+g} semitones"
    return f"{channel}{stretch.verdict}, {what} (log10 LR alone {stretch.log10_lr:+.2f})"


def _facts(finding: VoiceFinding) -> list[tuple[str, str]]:
    facts = [("log10 LR of a shift", f"{finding.log10_lr:+.2f}")]
    if finding.altered_log10_lr is not None:
        facts.append(("log10 LR of any change", f"{finding.altered_log10_lr:+.2f}"))
    for shift in finding.shifts:
        facts += _shift_facts(shift)
    return [*facts, ("Voiced speech", f"{finding.voiced_s:.1f} s of {finding.duration_s:.1f} s")]


def _shift_facts(shift: Shift) -> list[tuple[str, str]]:
    low, high = shift.semitones_interval
    interval = f"{INTERVAL_COVERAGE:.0%} interval {low:+g} to {high:+g}"
    formants = ", formants kept" if shift.keeps_formants else ""
    return [
        ("Shift", f"{shift.semitones:+g} semitones ({interval})"),
        ("Likely tool", FAMILIES[shift.family] + formants),
    ]
