"""What earmark says about one voice recording."""

from typing import Literal

import msgspec

from earmark.findings import Finding

Verdict = Literal["disguised", "not-detected", "inconclusive"]
Family = Literal["splicing", "phase-vocoder", "psola", "vocoder", "speed"]


class Stretch(msgspec.Struct, frozen=True, kw_only=True):
    """A part of a recording in which the voice is disguised.

    `channel` counts from 1, and is None where the channels all carry the same sound.
    `log10_lr` weighs the stretch as if it were a recording of its own.
    """

    start_s: float
    end_s: float
    channel: int | None = None
    log10_lr: float
    semitones: float
    family: Family
    keeps_formants: bool


class VoiceFinding(Finding, frozen=True, kw_only=True):
    """Whether a voice was pitch-shifted.

    `log10_lr` weighs "some of the speech was pitch-shifted" against "none was", and is 0 when the
    verdict is inconclusive. The shift, its interval and the family are given only for a disguised
    voice, and describe the stretch with the strongest evidence and those that agree with it.
    `disguised_share` is the part of the voiced speech, `voiced_s`, that lies in the `timeline`.
    """

    verdict: Verdict
    log10_lr: float
    semitones: float | None = None
    semitones_interval: tuple[float, float] | None = None
    family: Family | None = None
    keeps_formants: bool | None = None
    disguised_share: float = 0.0
    duration_s: float
    voiced_s: float
    timeline: tuple[Stretch, ...] = ()
