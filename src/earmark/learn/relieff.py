"""ReliefF (Kononenko, 1994) for continuous features and any number of classes."""

import threading

import numpy as np
from numpy.typing import NDArray

from earmark.errors import ParameterError
from earmark.jit.arguments import whole
from earmark.jit.compiler import kernel, subroutine
from earmark.jit.threads import map_threads
from earmark.learn.manhattan import STRIPE, Floats, Integers, Tiles, weighted_gaps
from earmark.learn.selector import WeighingSelector

# Samples x classes x neighbours; their list then takes 0.8 GB.
_MOST_NEIGHBOURS = 10**8
# A neighbour is one number, its distance above its index, so that a tie goes to the earlier
# sample in whatever order the stripes arrive.
_INDEX_BITS = 32
_NOBODY = np.iinfo(np.int64).max


class ReliefF(WeighingSelector):
    """Keep the features that differ between near samples of different classes, and not within.

    Features are scaled to their range. Every sample is compared with its `n_neighbors` nearest
    (by Manhattan distance) in each class, and other classes count by their share of the samples.

    Args:
        n_features_to_select: how many features `transform` keeps.
        n_neighbors: per class; a smaller class gives all it has.
        threads: by default, every core. The result does not depend on it.

    Attributes:
        feature_importances_: shape (features,), from -1 to 1.

    >>> x, y = [[0], [1], [2], [3], [5], [6], [9], [10]], [0, 0, 0, 0, 1, 1, 2, 2]
    >>> ReliefF(n_neighbors=1).fit(x, y).feature_importances_.round(5)
    array([0.38333])
    """

    def __init__(
        self, n_features_to_select: int = 10, *, n_neighbors: int = 10, threads: int | None = None
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.threads = threads

    def _weigh(self, samples: Floats, labels: Integers) -> Floats:
        whole("n_neighbors", self.n_neighbors)
        spans = np.ptp(samples, axis=0)
        scaled = samples - samples.min(axis=0)
        scaled /= np.where(spans > 0, spans, 1)
        sizes = np.bincount(labels)
        neighbours = self._nearest(scaled, labels, min(self.n_neighbors, sizes.max()))

        def weigh_class(label: int) -> Floats:
            hits = labels == label
            shares = np.where(hits, -1, sizes[label] / (len(labels) - sizes[labels]))
            found = np.clip(sizes[label] - hits, 1, self.n_neighbors)
            weights = np.repeat((shares / found)[:, None], neighbours.shape[2], axis=1)
            return weighted_gaps(scaled, 0, neighbours[label], weights)

        by_class = map_threads(weigh_class, range(len(sizes)), self.threads)
        return np.asarray(np.sum(by_class, axis=0) / len(labels))

    def _nearest(self, scaled: Floats, labels: Integers, count: int) -> Integers:
        """Return (classes, samples, count), nearest first; -1 where a class runs out."""
        shape = (len(self.classes_), len(labels), count)
        if np.prod(shape) > _MOST_NEIGHBOURS:
            raise ParameterError(
                f"classes x samples x n_neighbors is {np.prod(shape):,}; "
                f"the limit is {_MOST_NEIGHBOURS:,}"
            )
        neighbours = np.full(shape, _NOBODY, np.int64)
        # Whole numbers are twice as quick as float64, and finer than float32 at this range.
        steps = np.iinfo(np.int32).max // scaled.shape[1]
        tiles, lock = Tiles((scaled * steps).astype(np.int32)), threading.Lock()

        def search(start: int) -> None:
            distances = tiles.distances(start, start)
            with lock:
                _offer_stripe(distances, start, labels, neighbours)

        map_threads(search, range(0, len(labels), STRIPE), self.threads)
        # The low bits of nobody read as -1.
        neighbours <<= _INDEX_BITS
        neighbours >>= _INDEX_BITS
        return neighbours


@kernel
def _offer_stripe(
    distances: NDArray[np.int32], start: int, labels: Integers, neighbours: Integers
) -> None:
    last = np.uint64(neighbours.shape[2] - 1)
    for row in range(len(distances)):
        i = np.uint64(start + row)
        own = np.uint64(labels[i])
        for column in range(row + 1, len(labels) - start):
            j = np.uint64(start + column)
            other = np.uint64(labels[j])
            distance = int(distances[row, np.uint64(column)]) << _INDEX_BITS
            if distance + start + column < neighbours[other, i, last]:
                _insert(distance + start + column, neighbours[other, i])
            if distance + start + row < neighbours[own, j, last]:
                _insert(distance + start + row, neighbours[own, j])


@subroutine
def _insert(neighbour: int, nearest_first: Integers) -> None:
    for slot in range(len(nearest_first)):
        held = nearest_first[slot]
        nearest_first[slot] = neighbour if neighbour < held else held
        neighbour = held if neighbour < held else neighbour
