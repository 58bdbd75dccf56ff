"""Manhattan distances, a stripe of the matrix at a time, for the feature selectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.jit.compiler import kernel, summing_kernel
from earmark.jit.lanes import LANES, lesser, load, spread, store

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Rows in a stripe: at a few hundred features they stay in the second-level cache.
STRIPE = 8 * LANES


class Tiles:
    """Rows of float64 or int32, laid out so that one feature of eight rows is one load."""

    def __init__(self, rows: NDArray[Any]) -> None:
        count, features = rows.shape
        self._count = count
        self._tiles = np.zeros((-(-count // LANES), features, LANES), rows.dtype)
        for lane in range(LANES):
            self._tiles[: len(rows[lane::LANES]), :, lane] = rows[lane::LANES]
        self._sums = np.einsum("tfl->tl", self._tiles).ravel()

    def distances(self, start: int, first_column: int = 0) -> NDArray[Any]:
        """Return the distances from the stripe of rows at `start` to rows from `first_column` on.

        Both are multiples of `STRIPE`. A few meaningless columns may follow the last row's.
        """
        rows = min(STRIPE, len(self._sums) - start)
        distances = np.empty((rows, len(self._sums) - first_column), self._sums.dtype)
        _fill_stripe(self._tiles, self._sums, start, first_column, distances)
        return distances[: self._count - start]


def weighted_gaps(rows: Floats, start: int, partners: Integers, weights: Floats) -> Floats:
    """Return, per feature, the sum of weights[i, k] * |rows[start + i] - rows[partners[i, k]]|.

    A row's partners end at the first negative index.
    """
    gaps = np.zeros(rows.shape[1])
    _add_gaps(rows, start, partners, weights, gaps)
    return gaps


@kernel
def _fill_stripe(
    tiles: NDArray[Any], sums: NDArray[Any], start: int, first: int, distances: NDArray[Any]
) -> None:
    # |a - b| = a + b - 2 min(a, b), which takes two operations a feature in place of three.
    features, width = tiles.shape[1], distances.shape[1]
    for column in range(0, width, LANES):
        others = tiles[(first + column) // LANES]
        other_sums = load(sums, first + column)
        for row in range(0, len(distances), 4):
            own, lane = tiles[(start + row) // LANES], np.uint64(row % LANES)
            a = b = c = d = spread(tiles.dtype.type(0))
            for feature in range(features):
                values = load(others, feature * LANES)
                a += lesser(spread(own[feature, lane]), values)
                b += lesser(spread(own[feature, lane + np.uint64(1)]), values)
                c += lesser(spread(own[feature, lane + np.uint64(2)]), values)
                d += lesser(spread(own[feature, lane + np.uint64(3)]), values)
            for step, shared in enumerate((a, b, c, d)):
                both = spread(sums[start + row + step]) + other_sums
                store(distances, (row + step) * width + column, both - (shared + shared))


@summing_kernel
def _add_gaps(rows: Floats, start: int, partners: Integers, weights: Floats, gaps: Floats) -> None:
    for i in range(len(partners)):
        own, others, weight = rows[start + i], partners[i], weights[i]
        k = 0
        while k < len(others) and others[k] >= 0:
            a = rows[others[k]]
            # Three partners at a time, where there are three, to touch `gaps` less often.
            if k + 2 < len(others) and others[k + 1] >= 0 and others[k + 2] >= 0:
                b, c = rows[others[k + 1]], rows[others[k + 2]]
                u, v, w = weight[k], weight[k + 1], weight[k + 2]
                for f in range(len(own)):
                    x = own[f]
                    gaps[f] += u * abs(x - a[f]) + v * abs(x - b[f]) + w * abs(x - c[f])
                k += 3
            else:
                u = weight[k]
                for f in range(len(own)):
                    gaps[f] += u * abs(own[f] - a[f])
                k += 1
