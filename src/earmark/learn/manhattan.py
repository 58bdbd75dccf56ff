"""Manhattan distances, a stripe of the matrix at a time, for the feature selectors."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats, Integers
from earmark.jit.compiler import fusing_kernel, kernel
from earmark.jit.lanes import LANES, lesser, load, load_line, magnitude, spread, spread_like, store

# Rows in a stripe: at a few hundred features they stay in the second-level cache.
STRIPE = 8 * LANES
# Features whose values and sums fit the registers together.
_STRIP = 3 * LANES
# Features whose lines, for two tiles, stay in the first-level cache.
_FEATURES_AT_ONCE = 144
_LINE_BYTES = 64


class Tiles:
    """Rows laid out so that one feature of several rows is one cache line.

    With `steps`, each feature's range is counted in that many whole numbers, which are twice as
    quick as float64.
    """

    def __init__(self, rows: Floats, steps: int | None = None) -> None:
        self._count, features = rows.shape
        kind = np.dtype(np.int32 if steps else np.float64)
        lanes = _LINE_BYTES // kind.itemsize
        self._tiles = aligned_zeros((-(-self._count // lanes), features, lanes), kind)
        lowest, self.spans = np.zeros(features), np.ones(features)
        if steps:
            lowest = rows.min(axis=0)
            np.subtract(highest := rows.max(axis=0), lowest, self.spans, where=highest > lowest)
        _lay_out(rows, lowest, self.spans, steps or 1, self._tiles)
        self._sums = np.einsum("tfl->tl", self._tiles).ravel()

    def distances(self, start: int, first_column: int = 0) -> NDArray[Any]:
        """Return the distances from the stripe of rows at `start` to rows from `first_column` on.

        Both are multiples of `STRIPE`. A few meaningless columns may follow the last row's.
        """
        rows = min(STRIPE, len(self._sums) - start)
        distances = np.empty((rows, len(self._sums) - first_column), self._sums.dtype)
        _fill_stripe(self._tiles, self._sums, start, first_column, distances)
        return distances[: self._count - start]


class Strips:
    """Rows of float64, laid out so that a few features of all rows lie together."""

    def __init__(self, rows: Floats) -> None:
        count, self._features = rows.shape
        self._strips = aligned_zeros((-(-self._features // _STRIP), count, _STRIP), rows.dtype)
        for strip, first in zip(self._strips, range(0, self._features, _STRIP), strict=True):
            strip[:, : self._features - first] = rows[:, first : first + _STRIP]

    def weighted_gaps(
        self, start: int, partners: Integers, counts: Integers, weights: Floats, together: int
    ) -> Floats:
        """Return, per feature, the sum of weights[i, k] * |rows[start + i] - rows[partners[i, k]]|.

        Each row has the first `counts[i]` of its partners. They are visited `together` at a time,
        which is quickest if those are the same hundred rows or so for every `i`.
        """
        gaps = np.zeros(len(self._strips) * _STRIP)
        _add_gaps(self._strips, start, partners, counts, counts.max(), together, weights, gaps)
        return gaps[: self._features]


def aligned_zeros(shape: tuple[int, ...], kind: np.dtype[Any]) -> NDArray[Any]:
    """Return zeros that begin a cache line: a load that straddles two costs two."""
    size = math.prod(shape) * kind.itemsize
    memory = np.zeros(size + _LINE_BYTES, np.uint8)
    return memory[-memory.ctypes.data % _LINE_BYTES :][:size].view(kind).reshape(shape)


@kernel
def _lay_out(rows: Floats, lowest: Floats, spans: Floats, steps: int, tiles: NDArray[Any]) -> None:
    for i in range(len(rows)):
        tile, lane = tiles[i // tiles.shape[2]], np.uint64(i % tiles.shape[2])
        for feature in range(len(spans)):
            tile[feature, lane] = (rows[i, feature] - lowest[feature]) / spans[feature] * steps


@kernel
def _fill_stripe(
    tiles: NDArray[Any],
    sums: NDArray[Any],
    start: int,
    first: int,
    distances: NDArray[Any],
) -> None:
    # |a - b| = a + b - 2 min(a, b), which takes two operations a feature in place of three.
    (_, features, lanes), width = tiles.shape, distances.shape[1]
    for column in range(0, width, lanes):
        others = tiles[(first + column) // lanes]
        other_sums = load_line(sums, first + column)
        for row in range(len(distances)):
            both = spread_like(sums[start + row], other_sums) + other_sums
            store(distances, row * width + column, both)
        for begin in range(0, features, _FEATURES_AT_ONCE):
            end = min(begin + _FEATURES_AT_ONCE, features)
            for row in range(0, len(distances), 4):
                own, lane = tiles[(start + row) // lanes], np.uint64(row % lanes)
                a = b = c = d = spread_like(tiles.dtype.type(0), other_sums)
                for feature in range(np.uint64(begin), np.uint64(end)):
                    values = load_line(others, np.int64(feature) * lanes)
                    a += lesser(spread_like(own[feature, lane], values), values)
                    b += lesser(spread_like(own[feature, lane + np.uint64(1)], values), values)
                    c += lesser(spread_like(own[feature, lane + np.uint64(2)], values), values)
                    d += lesser(spread_like(own[feature, lane + np.uint64(3)], values), values)
                for step, shared in enumerate((a, b, c, d)):
                    place = (row + step) * width + column
                    store(distances, place, load_line(distances, place) - (shared + shared))


@fusing_kernel
def _add_gaps(
    strips: Floats,
    start: int,
    partners: Integers,
    counts: Integers,
    most: int,
    together: int,
    weights: Floats,
    gaps: Floats,
) -> None:
    for first in range(0, most, together):
        for index in range(len(strips)):
            strip = strips[index]
            a = b = c = spread(0.0)
            for i in range(len(partners)):
                own = (start + i) * _STRIP
                x, y, z = load(strip, own), load(strip, own + LANES), load(strip, own + 2 * LANES)
                for k in range(np.uint64(first), np.uint64(min(first + together, counts[i]))):
                    other, weight = partners[i, k] * _STRIP, spread(weights[i, k])
                    a += weight * magnitude(x - load(strip, other))
                    b += weight * magnitude(y - load(strip, other + LANES))
                    c += weight * magnitude(z - load(strip, other + 2 * LANES))
            for step, sums in enumerate((a, b, c)):
                place = index * _STRIP + step * LANES
                store(gaps, place, load(gaps, place) + sums)
