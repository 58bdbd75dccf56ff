"""Scores. A correlation is summed over each of several hundred tiles, and judged by their spread.

Unrelated patterns then score as a standard normal variable does, whatever the scene, and nothing
that is confined to a few tiles, such as a watermark or a date stamp, can score highly.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmark._typing import Floats
from earmark.dsp.residuals import Pattern
from earmark.photo.spectra import PATTERN_RMS, rms

_TILES = 768
_SMALLEST_TILE = 8
_STRIP_PIXELS = 64_000
# The chance that any unrelated fingerprint passes the bar, for one picture, if scores are normal.
_FALSE_MATCH = 5e-7


class Grid(NamedTuple):
    rows: int
    columns: int

    @classmethod
    def over(cls, shape: tuple[int, ...]) -> "Grid":
        """Return the tiles of a picture. They are the same at full and at half size."""
        side = max(2 * _SMALLEST_TILE, math.sqrt(shape[0] * shape[1] / _TILES))
        return cls(max(1, int(shape[0] / side)), max(1, int(shape[1] / side)))

    def tile(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Return the height and width of a tile. The few pixels left over are not used."""
        return shape[0] // self.rows, shape[1] // self.columns


def bar(comparisons: int) -> float:
    """Return the score that is needed when so many fingerprints, turns and sizes were tried."""
    return -NormalDist().inv_cdf(_FALSE_MATCH / max(comparisons, 1))


def tile_sums(
    residual: Pattern, patterns: Sequence[Pattern], grid: Grid, turns: Sequence[int]
) -> Floats:
    """Return each tile's correlation, in units of its spread for white noise.

    The result is shaped (patterns, turns, rows, columns). A turn is that of the residual, and
    tiles are given as they lie in the residual before it.
    """
    height, width = grid.tile(residual.shape)
    views = [np.rot90(residual, quarters) for quarters in turns]
    sums = np.zeros((len(patterns), len(turns), *grid))
    step = math.ceil(height / math.ceil(height * residual.shape[1] / _STRIP_PIXELS))
    for row in range(grid.rows):
        columns = np.zeros((len(patterns), len(turns), residual.shape[1]), np.float32)
        for top in range(row * height, (row + 1) * height, step):
            rows = slice(top, min(top + step, (row + 1) * height))
            ours = np.array([view[rows] for view in views], np.float32)
            for own, pattern in zip(columns, patterns, strict=True):
                own += np.einsum("trc,rc->tc", ours, pattern[rows].astype(np.float32))
        used = columns[..., : width * grid.columns]
        sums[:, :, row] = used.reshape(*used.shape[:2], -1, width).sum(axis=-1)
    for index, quarters in enumerate(turns):
        sums[:, index] = np.rot90(sums[:, index], -quarters, (1, 2)).copy()
    return sums / (PATTERN_RMS * (rms(residual) or 1) * math.sqrt(height * width))


def score(tiles: Floats) -> Floats:
    """Return the score of tiles' correlations, which lie along the last two axes."""
    count = tiles.shape[-1] * tiles.shape[-2]
    return score_of_sums(tiles.sum(axis=(-2, -1)), np.square(tiles).sum(axis=(-2, -1)), count)


def score_of_sums(total: ArrayLike, squares: ArrayLike, count: int) -> Floats:
    """Return Student's t as a normal deviate (Wallace, 1959), from sums over `count` tiles."""
    share = np.square(total) / (count * np.asarray(squares) + 1e-30)
    deviate: Floats = np.sign(total) * np.sqrt(-(count - 1.5) * np.log1p(-share.clip(max=0.9999)))
    return deviate


def discounted(best: float, comparisons: int) -> float:
    """Return the score in one comparison that is as surprising as the `best` of so many."""
    return math.sqrt(max(0, max(best, 0) ** 2 - 2 * math.log(comparisons)))
