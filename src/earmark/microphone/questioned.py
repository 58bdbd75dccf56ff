"""Reading a questioned file: its takes, what it has been through, and whether it can be judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace

from earmark.dsp.acoustics import Floats
from earmark.dsp.quality import DIGITAL_SILENCE_POWER, measure_quality
from earmark.dsp.resampling import Samples
from earmark.dsp.spectra import frames
from earmark.findings import Caveat, Input
from earmark.io.audio import AudioOptions, AudioStream
from earmark.io.files import PathLike
from earmark.io.inspection import clipping_caveats
from earmark.microphone.conditions import (
    FULL_BAND_SHARE,
    TELEPHONE_BAND,
    Coding,
    Condition,
    Span,
    band_below,
    common_span,
)
from earmark.microphone.library import Library
from earmark.microphone.methods import Measures, Method
from earmark.microphone.profile import Profile
from earmark.microphone.repeats import KnownSound
from earmark.microphone.speech import FLOOR_HZ
from earmark.microphone.takes import LEAST_ENERGY_SHARE, LEAST_LIKENESS, speech_pieces

# The median of more takes than this hardly moves.
_MOST_TAKES = 20
LEAST_SPEECH_S = 2.0
# Steady noise, hum and tones read below this, as does speech that noise has buried.
LEAST_SPEECH_SNR_DB = 3.0
# A clip much shorter than the references scores lower for that reason alone.
_FULL_LENGTH_SHARE = 0.6


@dataclass(frozen=True)
class Questioned:
    """`condition` is for the references. Any of `obstacles` makes the verdict inconclusive."""

    input: Input
    condition: Condition
    measures: Measures
    caveats: tuple[Caveat, ...]
    obstacles: tuple[Caveat, ...]
    may_exclude: bool


@dataclass(frozen=True)
class Examiner:
    """The little of a library that reading a questioned file needs, and so all a worker gets."""

    method: Method
    sound: KnownSound | None
    condition: Condition
    profile: Profile
    codings: frozenset[Coding | None]
    take_s: float
    audio: AudioOptions

    @classmethod
    def of(cls, library: Library, audio: AudioOptions) -> Self:
        references = library.references
        method, takes = references.method, references.takes
        codings = frozenset(take.origin.coding for take in takes)
        take_s = float(np.median([len(take.pcm) for take in takes])) / method.rate
        profile = library.fit.profile
        return cls(method, references.sound, library.condition, profile, codings, take_s, audio)

    def read(self, path: PathLike) -> Questioned:
        """Raises `InputError` if the file cannot be used."""
        stream = self.audio.open(path)
        quality = measure_quality(stream.blocks(), stream.rate)
        if self.sound:
            takes, shared, obstacles = self._repeats(stream, self.sound)
        else:
            takes, shared, obstacles = self._speech(stream)

        measures = self.method.measure(takes, shared)
        band = self._band(np.median(measures.levels, axis=0), quality.bandwidth_hz, stream.rate)
        shared = replace(shared, band=band)
        theirs, own = self._with_codec(Coding.of(stream), *self._with_noise(measures, shared))
        if own != replace(shared, band=self.condition.band):
            measures = self.method.measure(takes, own)

        coding = Coding.of(stream)
        if coding and not (theirs.coding or coding.transparent or self._all_coded_like(coding)):
            text = f"The file is coded as {coding}, which earmark cannot apply to the references."
            obstacles.append(Caveat("codec-not-matched", text))
        clipping = clipping_caveats(quality)
        full_length = len(takes[0]) >= _FULL_LENGTH_SHARE * self.take_s * self.method.rate
        caveats = (*stream.caveats, *clipping, *self._matching_caveats(theirs, own, shared))
        # Noise and codecs are matched only roughly, so a poor score may be their doing.
        may_exclude = full_length and not clipping and not (theirs.noise or own.noise)
        return Questioned(stream.input, theirs, measures, caveats, tuple(obstacles), may_exclude)

    def _repeats(
        self, stream: AudioStream, sound: KnownSound
    ) -> tuple[list[Samples], Condition, list[Caveat]]:
        repeats = sound.most_complete(list(sound.cut(stream, most=_MOST_TAKES)))
        takes = [repeat.samples for repeat in repeats]
        if max(repeat.likeness for repeat in repeats) < LEAST_LIKENESS:
            text = "The sound that the devices were enrolled with was not found in this file."
            return takes, self.condition, [Caveat("sound-not-found", text)]
        if sound.energy_share(repeats[0].present) < LEAST_ENERGY_SHARE:
            text = "The file holds less than half of the sound that the devices were enrolled with."
            return takes, self.condition, [Caveat("too-short", text)]
        span = common_span(sound, [repeat.present for repeat in repeats], self.condition.span)
        return takes, replace(self.condition, span=span), []

    def _speech(self, stream: AudioStream) -> tuple[list[Samples], Condition, list[Caveat]]:
        rate = self.method.rate
        takes = speech_pieces(stream, rate, _MOST_TAKES)
        tenths = np.concatenate([frames(take, rate // 10, rate // 10) for take in takes])
        seconds = np.count_nonzero(tenths.var(axis=1) > DIGITAL_SILENCE_POWER) / 10
        obstacles = []
        if seconds < LEAST_SPEECH_S:
            text = f"There is {seconds:.1f} s of sound; at least {LEAST_SPEECH_S:.0f} s is needed."
            obstacles.append(Caveat("too-short", text))
        elif (measure_quality(takes, rate).snr_db or 0) < LEAST_SPEECH_SNR_DB:
            obstacles.append(Caveat("too-noisy", "No speech stands clear of the noise."))
        return (
            [take if len(take) > 1 else np.zeros(2, np.float32) for take in takes],
            self.condition,
            obstacles,
        )

    def _band(self, levels: Floats, bandwidth_hz: float | None, rate: int) -> Span | None:
        # A dull sound is not a band limit, unless the references have what it lacks.
        if bandwidth_hz is None or not self.profile.is_empty_above(levels, bandwidth_hz):
            bandwidth_hz = FULL_BAND_SHARE * rate
        band = band_below(bandwidth_hz, self.condition.band, self.method.top_hz)
        return (
            TELEPHONE_BAND
            if band == self.condition.band and self.profile.sounds_like_telephone(levels)
            else band
        )

    def _with_noise(self, measures: Measures, shared: Condition) -> tuple[Condition, Condition]:
        """Return the conditions for the references and for the questioned file."""
        if not self.sound:
            floor = np.median(measures.floors, axis=0)
            theirs, own = self.profile.noise_by_floor(floor, shared.passes(FLOOR_HZ))
        else:
            levels = np.median(measures.levels, axis=0)
            theirs, own = self.profile.noise_by_spectrum(levels, shared.passes(self.profile.hertz))
        return replace(shared, noise=theirs), replace(shared, noise=own)

    def _all_coded_like(self, coding: Coding) -> bool:
        return all(map(coding.is_like, self.codings))

    def _with_codec(
        self, coding: Coding | None, theirs: Condition, own: Condition
    ) -> tuple[Condition, Condition]:
        if coding is not None:
            wanted = coding.reproducible and not self._all_coded_like(coding)
            return replace(theirs, coding=coding if wanted else None), own
        lowest = min(
            filter(None, self.codings),
            key=lambda c: (c.bit_rate, str(c), c.speech_coded),
            default=None,
        )
        wanted = lowest is not None and lowest.reproducible and self._all_coded_like(lowest)
        return theirs, replace(own, coding=lowest if wanted else None)

    def _matching_caveats(
        self, theirs: Condition, own: Condition, shared: Condition
    ) -> list[Caveat]:
        rate = self.method.rate
        sides = (
            ("The references were", theirs, self.condition, "this file"),
            ("A copy of this file was", own, shared, "the references"),
        )
        return [
            Caveat(
                "condition-matched", f"{who} put through {' and '.join(steps)}, to match {whom}."
            )
            for who, condition, already, whom in sides
            if (
                steps := [step for step in condition.steps(rate) if step not in already.steps(rate)]
            )
        ]
