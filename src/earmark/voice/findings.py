"""What earmark says about one voice recording."""

from typing import Literal

import msgspec

from earmark.findings import Finding, Propositions

Verdict = Literal["disguised", "altered", "not-detected", "inconclusive"]
# The kinds of tool that shift a pitch, and the changes that leave it alone.
ShiftFamily = Literal["splicing", "phase-vocoder", "psola", "vocoder", "speed"]
Alteration = Literal["tempo", "formants", "modulation", "resynthesis"]
Family = ShiftFamily | Alteration

SHIFTED = Propositions(
    "some of the speech was pitch-shifted", "none of the speech was pitch-shifted"
)
ALTERED = Propositions(
    "some of the speech was changed by software", "all of the speech is as spoken"
)


class Shift(msgspec.Struct, frozen=True, kw_only=True):
    """One disguise: positive `semitones` raised the voice. The interval is a 90% one."""

    semitones: float
    semitones_interval: tuple[float, float]
    family: ShiftFamily
    keeps_formants: bool


class Stretch(msgspec.Struct, frozen=True, kw_only=True):
    """A part of a recording in which the voice is disguised or altered.

    `channel` counts from 1, and is None where the channels all carry the same sound.
    `log10_lr` is the ratio of the stretch's own verdict, as if it were a recording of its own.
    Stretches that seem to share a disguise share the estimate of it.
    """

    start_s: float
    end_s: float
    channel: int | None = None
    verdict: Literal["disguised", "altered"] = "disguised"
    log10_lr: float
    semitones: float | None = None
    family: Family
    keeps_formants: bool | None = None


class VoiceFinding(Finding, frozen=True, kw_only=True):
    """Whether a voice was pitch-shifted (`disguised`) or changed in another way (`altered`).

    `log10_lr` weighs the `propositions`, and `altered_log10_lr` the `altered_propositions`. Both
    are 0 when the verdict is inconclusive; the second is None for a model that seeks only shifts.
    `shifts` lists each disguise, the best supported first, and `semitones` and the three fields
    after it repeat that one. For an altered voice only `family` is given.
    `voiced_s` is the time during which a voice was examined in any channel, and `disguised_share`
    the part of all voiced speech that was shifted.
    """

    verdict: Verdict
    log10_lr: float
    propositions: Propositions = SHIFTED
    altered_log10_lr: float | None = None
    altered_propositions: Propositions = ALTERED
    semitones: float | None = None
    semitones_interval: tuple[float, float] | None = None
    family: Family | None = None
    keeps_formants: bool | None = None
    shifts: tuple[Shift, ...] = ()
    disguised_share: float = 0.0
    duration_s: float
    voiced_s: float
    timeline: tuple[Stretch, ...] = ()
