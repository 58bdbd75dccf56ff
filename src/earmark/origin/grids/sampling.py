"""Which stretches of an excerpt to scan, since scanning all would be too slow."""

import math
from collections.abc import Sequence

import numpy as np

from earmark._typing import Flags, Floats
from earmark.origin.grids.excerpt import Excerpt
from earmark.origin.grids.grid import Shape, Transform
from earmark.origin.grids.layers import STEP_S, Run

Span = tuple[float, float]

# Frames in one scan. Most encoders of high bit rates, whose zeros are fewest, use the KBD window.
_SCANNED_FRAMES: dict[Shape, int] = {"kbd": 56, "mp3": 64, "sine": 20}
# In a short recording: the seconds to a scan, and the most scans. Longer ones have more excerpts.
_ZERO_SCANS, _STEP_SCANS = (5.0, 3), (2.5, 5)
_SHORT_S = 27
# Editors convert between these two rates. Other conversions are not undone.
_OTHER_RATE = {44100: 48000, 48000: 44100}
_RESAMPLED_FRAMES = 20
# MP3 has too many bits to leave zeros only at high sample rates, with this share of the band empty.
_LEAST_RATE_FOR_STEPS, _NARROW = 32000, 0.2
# The middle of this much lively sound is seldom an onset, which is coded in short blocks.
STEP_SCAN_S = 0.25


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

    def fullest_gap(self, runs: Sequence[Run], untried: Flags, shortest_s: float) -> slice | None:
        """Return the gap between runs that has the most untried sound, if that is enough."""
        is_open = np.ones(len(untried), bool)
        for _, start_s, end_s in runs:
            is_open[self.steps(start_s, end_s)] = False
        edges = np.flatnonzero(np.diff(is_open, prepend=False, append=False)).reshape(-1, 2)
        gaps = [slice(*pair) for pair in edges.tolist()]
        gaps = [gap for gap in gaps if untried[gap].sum() * STEP_S >= shortest_s]
        return max(gaps, key=lambda gap: self._levels[gap][untried[gap]].sum(), default=None)

    def liveliest(self, zone: slice, length_s: float, untried: Flags | None = None) -> Span:
        """Return the liveliest stretch of a zone, or all of it if it is shorter."""
        levels = self._levels[zone] * (1 if untried is None else untried[zone])
        steps = min(max(1, round(length_s / STEP_S)), len(levels))
        first = zone.start + int(np.convolve(levels, np.ones(steps), "valid").argmax())
        return self._start_s + first * STEP_S, self._start_s + (first + steps) * STEP_S


def planned_step_scans(
    excerpt: Excerpt, liveliness: Liveliness, *, is_first: bool
) -> list[tuple[Transform, Span]]:
    """Return where to look for steps. AAC always leaves some zeros."""
    mp3 = Transform("mp3", excerpt.rate)
    has_spare_bits = excerpt.rate >= _LEAST_RATE_FOR_STEPS and excerpt.empty_share >= _NARROW
    if not (has_spare_bits and excerpt.keeps_steps(mp3)):
        return []
    zones = liveliness.zones(_count(excerpt, *_STEP_SCANS) if is_first else 1)
    return [(mp3, liveliness.liveliest(zone, STEP_SCAN_S)) for zone in zones]


def planned_scans(
    excerpt: Excerpt, liveliness: Liveliness, codec: str, *, is_first: bool
) -> list[tuple[Transform, Span]]:
    """Return what to scan for, and where. The first excerpt with sound gets the most."""
    zones = liveliness.zones(_count(excerpt, *_ZERO_SCANS) if is_first else 1)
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


def _count(excerpt: Excerpt, every_s: float, most: int) -> int:
    length_s = excerpt.end_s - excerpt.start_s
    return min(most if length_s < _SHORT_S else most // 2, math.ceil(length_s / every_s))
