"""Which stretches of an excerpt to scan, since scanning all would be too slow."""

import math

import numpy as np

from earmark._typing import Flags, Floats
from earmark.origin.grids.layers import STEP_S
from earmark.origin.grids.zeros import Excerpt, Shape, Transform

Span = tuple[float, float]

# Frames in one scan. Most encoders of high bit rates, whose zeros are fewest, use the KBD window.
_SCANNED_FRAMES: dict[Shape, int] = {"kbd": 56, "mp3": 64, "sine": 20}
_FIRST_SCANS_EVERY_S, _MOST_FIRST_SCANS = 5.0, 3
# Editors convert between these two rates. Other conversions are not undone.
_OTHER_RATE = {44100: 48000, 48000: 44100}
_RESAMPLED_FRAMES = 20


class Liveliness:
    """How far each step's treble stands above rounding noise. Pauses hold few zeros that show."""

    def __init__(self, excerpt: Excerpt) -> None:
        size = STEP_S * excerpt.rate
        starts = (np.arange(int((len(excerpt.samples) - 1) / size)) * size).astype(int)
        power = np.add.reduceat(np.square(np.diff(excerpt.samples)), starts) / size
        self._levels: Floats = np.log(np.maximum(power / (3 * excerpt.noise), 1), dtype=float)
        self._start_s = excerpt.start_s
        self.sounding: Flags = self._levels > 0

    def steps(self, start_s: float, end_s: float) -> slice:
        return slice(*(round((time_s - self._start_s) / STEP_S) for time_s in (start_s, end_s)))

    def zones(self, count: int) -> list[slice]:
        """Divide the steps into parts with equally much sound."""
        bounds = np.quantile(np.flatnonzero(self.sounding), np.linspace(0, 1, count + 1))
        return [slice(int(bounds[at]), int(bounds[at + 1]) + 1) for at in range(count)]

    def liveliest(self, zone: slice, length_s: float) -> Span:
        """Return the liveliest stretch of a zone, or all of it if it is shorter."""
        levels = self._levels[zone]
        steps = min(max(1, round(length_s / STEP_S)), len(levels))
        first = zone.start + int(np.convolve(levels, np.ones(steps), "valid").argmax())
        return self._start_s + first * STEP_S, self._start_s + (first + steps) * STEP_S


def planned_scans(
    excerpt: Excerpt, liveliness: Liveliness, codec: str, *, is_first: bool
) -> list[tuple[Transform, Span]]:
    """Return what to scan for, and where. The first excerpt with sound gets the most."""
    wanted = math.ceil((excerpt.end_s - excerpt.start_s) / _FIRST_SCANS_EVERY_S)
    zones = liveliness.zones(min(_MOST_FIRST_SCANS, wanted) if is_first else 1)
    plan = [
        (Transform(shape, excerpt.rate), zone, count)
        for zone in zones
        for shape, count in _SCANNED_FRAMES.items()
    ]
    if is_first and (rate := _OTHER_RATE.get(excerpt.rate)):
        # Opus is always decoded at 48 kHz, whatever went in.
        plan += [
            (
                Transform(shape, rate),
                slice(0, None),
                count if codec == "opus" else _RESAMPLED_FRAMES,
            )
            for shape, count in _SCANNED_FRAMES.items()
        ]
    return [
        (transform, liveliness.liveliest(zone, count * transform.frame / transform.rate))
        for transform, zone, count in plan
    ]
