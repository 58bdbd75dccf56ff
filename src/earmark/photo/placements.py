"""The ways in which a picture can lie on a camera's frame, and its score in each."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from earmark._typing import Floats
from earmark.dsp.rasters import Shape, resample
from earmark.dsp.residuals import Pattern
from earmark.io.mapped import Mapped
from earmark.photo.noise import SMALLEST_SIDE
from earmark.photo.spectra import to_pattern
from earmark.photo.tiles import Grid, score, tile_sums

Item = TypeVar("Item")

# What cameras' own settings cut from the middle of the frame.
_CROPS = (1, 5 / 4, 4 / 3, 3 / 2, 16 / 9)
# Below this scale a picture is nearer to the half-size fingerprint than its own half is.
_NEARER_TO_HALF = 0.65
# A messenger's JPEG leaves only noise in the top of the spectrum. Leaving it out gains 5% in score.
_RESAVED_BAND = 0.75
# The fine level costs four times as much, and seldom lifts a coarse score below this to the bar.
_WORTH_FINE = 1.0
# Fingerprints mapped at once: more save little time, and all of them would fill memory.
_AT_ONCE = 8


class Residuals(Protocol):
    @property
    def shape(self) -> Shape: ...
    @property
    def fine(self) -> Pattern: ...
    @property
    def coarse(self) -> Pattern: ...
    @property
    def as_coarse(self) -> Pattern: ...


class StoredResiduals:
    """Lets a print or a fingerprint be matched as a picture is."""

    def __init__(self, levels: Sequence[Mapped]) -> None:
        self.fine, self.coarse = (level.read() for level in levels)
        self.as_coarse = self.fine
        self.shape: Shape = (self.fine.shape[0], self.fine.shape[1])


class Placement(NamedTuple):
    """A picture is the central `part` of a frame's height and width, at `scale`."""

    scale: float
    part: tuple[float, float]
    turns: tuple[int, ...]

    @property
    def is_native(self) -> bool:
        return self.scale == 1 and self.part == (1, 1)


@dataclass(frozen=True)
class Match:
    """A picture's best `score` with a fingerprint, when turned by `quarters`."""

    score: float
    quarters: int
    placement: Placement
    tiles: Floats


def turns_of(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the quarter turns that leave a shape as it is."""
    return (0, 1, 2, 3) if shape[0] == shape[1] else (0, 2)


def place(picture: Shape, frame: tuple[int, ...]) -> Placement | None:
    """Return how a picture fits a frame, both on their long sides, if it does."""
    down, across = picture[0] / frame[0], picture[1] / frame[1]
    scale = max(down, across)
    if scale > 1 or picture[0] < SMALLEST_SIDE:
        return None
    # Programs round the shorter side of a shrunk picture up or down.
    if abs(picture[0] - frame[0] * across) <= 1:
        return Placement(across, (1, 1), turns_of(picture))
    if any(abs(picture[0] - picture[1] / crop) <= 1 for crop in _CROPS):
        return Placement(scale, (down / scale, across / scale), turns_of(picture))
    return None


def match(
    picture: Residuals, fingerprints: Sequence[Sequence[Mapped]], *, remember: bool = False
) -> list[Match | None]:
    """Compare a picture with fingerprints, each fine and coarse. None is one that it cannot fit.

    A batch from one messenger has one size, so it pays to `remember` the shrunk fingerprints.
    """
    fit = _remembered if remember else _fitted
    grid, turns = Grid.over(picture.shape), turns_of(picture.shape)
    placements = [place(picture.shape, fine.shape) for fine, _ in fingerprints]
    placed = [(index, at) for index, at in enumerate(placements) if at]
    tiles = np.zeros((len(fingerprints), len(turns), *grid))
    for shrunk, band in ((False, 1.0), (True, _RESAVED_BAND)):
        for some in _batches(
            [(i, at) for i, at in placed if (at.scale < _NEARER_TO_HALF) == shrunk]
        ):
            values = picture.as_coarse if shrunk else picture.coarse
            patterns = [
                coarse.read() if at.is_native else fit(coarse, values.shape, at.part, band)
                for index, at in some
                for coarse in [fingerprints[index][1]]
            ]
            tiles[[index for index, _ in some]] = tile_sums(values, patterns, grid, turns)
    promising = score(tiles) > _WORTH_FINE
    for turn, quarters in enumerate(turns):
        for chosen in _batches([i for i, at in placed if at.is_native and promising[i, turn]]):
            patterns = [fingerprints[index][0].read() for index in chosen]
            tiles[chosen, turn] += tile_sums(picture.fine, patterns, grid, [quarters])[:, 0]
    return [
        placement and Match(float(scores[best]), placement.turns[best], placement, each[best])
        for placement, each, scores in zip(placements, tiles, score(tiles), strict=True)
        for best in [int(scores.argmax())]
    ]


def _batches(items: list[Item]) -> list[list[Item]]:
    return [items[first : first + _AT_ONCE] for first in range(0, len(items), _AT_ONCE)]


def _fitted(level: Mapped, shape: Shape, part: tuple[float, float], band: float) -> Pattern:
    return to_pattern(resample(level.read(), shape, part, band=band))


_remembered = functools.lru_cache(maxsize=24)(_fitted)
