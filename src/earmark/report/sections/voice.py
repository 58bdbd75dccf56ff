"""Voice findings, for a reader."""

import functools
from typing import TYPE_CHECKING

from earmark.evidence.strength import in_words
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.files import PathLike
from earmark.report.parts import Caveats, Facts, Figure, Paragraph, Part, Section, Table
from earmark.voice.estimation import INTERVAL_COVERAGE
from earmark.voice.findings import Family, VoiceFinding
from earmark.voice.model import VoiceModel
from earmark.voice.spectrogram import overview

if TYPE_CHECKING:
    import matplotlib.figure

    from earmark.voice.restoration import ShiftedCopy

SHIFTED = "some of the speech was pitch-shifted"
NATURAL = "none of it was"
FAMILIES: dict[Family, str] = {
    "splicing": "splicing (as in SoX, SoundTouch and FFmpeg)",
    "phase-vocoder": "phase vocoder (as in Rubber Band, librosa and Signalsmith)",
    "psola": "pitch-synchronous overlap-add (as in Praat)",
    "vocoder": "vocoder resynthesis (as in WORLD)",
    "speed": "a change of playback speed",
}
METHODS = {"network": "Network", "pnn": "PNN", "svm": "SVM"}
_SCOPE = (
    "This examination looks for electronic pitch shifting only. It says nothing about voice "
    "cloning or conversion, an acted voice, or who is speaking."
)
_MOST_CHANNELS_DRAWN = 4


def voice_section(
    finding: VoiceFinding, path: PathLike | None = None, audio: AudioOptions = DEFAULT_AUDIO
) -> Section:
    """Describe a finding. Given the recording's `path`, HTML also shows its spectrogram."""
    parts: list[Part] = []
    if finding.verdict != "inconclusive":
        parts.append(Facts(_facts(finding)))
    if len(finding.timeline) > 1 or 0 < finding.disguised_share < 1:
        parts.append(_timeline(finding))
    parts.append(Caveats(finding.caveats))
    propositions = [
        ("First", "Some of the speech was pitch-shifted by software."),
        ("Second", "All of the speech is at the pitch at which it was spoken."),
    ]
    details: list[Part] = [Facts(propositions, "Propositions compared"), Paragraph(_SCOPE)]
    if path is not None:
        marked = " Orange bars mark disguised stretches." if finding.timeline else ""
        caption = f"Spectrogram: darker is louder.{marked}"
        details.insert(0, Figure(caption, functools.partial(_draw, finding, path, audio), (7, 2.4)))
    return Section(finding.input.path, voice_summary(finding), parts, details, finding.verdict)


def voice_summary(finding: VoiceFinding) -> str:
    """Return the finding in one or two plain sentences."""
    if finding.verdict == "inconclusive":
        return "No opinion can be given on whether a voice was pitch-shifted."
    if finding.log10_lr > 0:
        weight = in_words(finding.log10_lr, SHIFTED, NATURAL)
    else:
        weight = in_words(
            finding.log10_lr, "some of it was", "none of the speech was pitch-shifted"
        )
    if finding.semitones is None:
        return f"No pitch shift was detected. {weight}"
    direction = "raised" if finding.semitones > 0 else "lowered"
    where = (
        "" if finding.disguised_share == 1 else f" in {finding.disguised_share:.0%} of the speech"
    )
    shift = f"{direction} by about {abs(finding.semitones):g} semitones"
    return f"The pitch appears to have been {shift}{where}. {weight}"


def validation_section(model: VoiceModel, title: str = "Validation of the voice model") -> Section:
    """Describe how often a model is wrong."""
    measured = model.settings.validation
    facts = [
        ("Method", METHODS[model.settings.method]),
        ("Natural clips flagged", f"{measured.false_alarms:.1%} of {measured.natural_clips:,}"),
        ("Disguised clips caught", f"{measured.caught:.1%} of {measured.disguised_clips:,}"),
        ("Equal error rate", f"{measured.equal_error_rate:.1%}"),
        ("Cllr (0 is perfect, 1 uninformative)", f"{measured.cllr:.2f}"),
        ("Threshold, as log10 LR", f"{model.provenance['threshold_log10_lr']:+.2f}"),
    ]
    return Section(title, f"Measured on {measured.material}.", [Facts(facts)])


def copy_section(copy: "ShiftedCopy") -> Section:
    """Describe a disguised or restored copy."""
    where = "" if copy.throughout else " in the disguised stretches"
    summary = f"A copy of {copy.input.path}, shifted by {copy.shifted_by:+g} semitones{where}."
    return Section(copy.output.path, summary, [Caveats(copy.caveats)])


def _facts(finding: VoiceFinding) -> list[tuple[str, str]]:
    facts = [("log10 LR", f"{finding.log10_lr:+.2f}")]
    if finding.semitones_interval and finding.family:
        low, high = finding.semitones_interval
        interval = f"{INTERVAL_COVERAGE:.0%} interval {low:+g} to {high:+g}"
        formants = ", formants kept" if finding.keeps_formants else ""
        facts += [
            ("Shift", f"{finding.semitones:+g} semitones ({interval})"),
            ("Likely tool", FAMILIES[finding.family] + formants),
        ]
    return [*facts, ("Voiced speech", f"{finding.voiced_s:.1f} s of {finding.duration_s:.1f} s")]


def _timeline(finding: VoiceFinding) -> Table:
    def clock(seconds: float) -> str:
        minutes, rest = divmod(round(seconds), 60)
        return f"{minutes}:{rest:02}"

    rows = [
        (
            clock(stretch.start_s),
            clock(stretch.end_s),
            str(stretch.channel or "all"),
            f"{stretch.semitones:+g}",
            f"{stretch.log10_lr:+.2f}",
            stretch.family,
        )
        for stretch in finding.timeline
    ]
    columns = ("From", "To", "Channel", "Semitones", "log10 LR alone", "Likely tool")
    return Table(columns, rows, "Disguised stretches (minutes:seconds, to within 2 s)")


def _draw(
    finding: VoiceFinding, path: PathLike, audio: AudioOptions, canvas: "matplotlib.figure.Figure"
) -> None:
    from earmark.report.figures import COLOURS

    stream = audio.open(path)
    marked = {stretch.channel for stretch in finding.timeline}
    channels = sorted(stream.distinct_channels, key=lambda channel: channel not in marked)
    channels = sorted(channels[:_MOST_CHANNELS_DRAWN])
    panels = canvas.subplots(len(channels), sharex=True, squeeze=False)[:, 0]
    for channel, panel in zip(channels, panels, strict=True):
        levels = overview(stream, channel, finding.duration_s)
        extent = (0, finding.duration_s, 0, 4)
        panel.imshow(
            levels, "Greys", aspect="auto", origin="lower", extent=extent, vmin=-65, vmax=0
        )
        bars = [
            (stretch.start_s, stretch.end_s - stretch.start_s)
            for stretch in finding.timeline
            if stretch.channel in (None, channel)
        ]
        panel.broken_barh(bars, (4.05, 0.35), color=COLOURS[1])
        panel.set(ylim=(0, 4.4), ylabel="kHz" if len(channels) == 1 else f"Ch. {channel}, kHz")
    panels[-1].set_xlabel("Seconds")
