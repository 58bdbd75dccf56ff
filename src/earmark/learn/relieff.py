"""ReliefF (Kononenko, 1994) for continuous features and any number of classes."""

import threading

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats, Integers
from earmark.errors import ParameterError
from earmark.jit.arguments import whole
from earmark.jit.compiler import kernel, subroutine
from earmark.jit.lanes import LANES, greater, lesser, load, store
from earmark.jit.threads import map_threads
from earmark.learn.manhattan import STRIPE, Strips, Tiles, aligned_zeros
from earmark.learn.selector import WeighingSelector

# Samples x classes x neighbours; their list then takes 0.8 GB.
_MOST_NEIGHBOURS = 10**8
_FLOAT_BITS = 53
# Fewer neighbours than this are visited for several classes at once.
_LEAST_TOGETHER = 10
_WEIGHED_TOGETHER = 256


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
        sizes = np.bincount(labels)
        count = int(min(self.n_neighbors, sizes.max()))
        if (listed := len(sizes) * len(labels) * count) > _MOST_NEIGHBOURS:
            raise ParameterError(
                f"classes x samples x n_neighbors is {listed:,}; the limit is {_MOST_NEIGHBOURS:,}"
            )
        # A neighbour is one float, its distance above its index, so that a tie goes to the
        # earlier sample in whatever order the stripes arrive.
        index_bits = len(labels).bit_length()
        steps = (2 ** min(31, _FLOAT_BITS - index_bits) - 1) // samples.shape[1]
        # With a class's samples together, far less memory is touched for each stripe.
        by_class = labels.argsort(kind="stable")
        samples, labels = samples[by_class], labels[by_class]
        tiles, strips, lock = Tiles(samples, steps), Strips(samples), threading.Lock()
        stripes = range(0, len(labels), STRIPE)
        shape = (len(stripes) * STRIPE // LANES, len(sizes), count, LANES)
        nearest = aligned_zeros(shape, samples.dtype)
        nearest.fill(np.inf)

        def search(start: int) -> None:
            distances = tiles.distances(start, start)
            with lock:
                _offer_stripe(distances, start, labels, index_bits, nearest)

        def weigh_block(start: int) -> Floats:
            shape = (min(_WEIGHED_TOGETHER, len(labels) - start), len(sizes) * count)
            partners, weights = np.empty(shape, np.int64), np.empty(shape)
            _list_partners(nearest, start, labels, sizes, index_bits, partners, weights)
            together = count if count >= _LEAST_TOGETHER else shape[1]
            counts = np.full(*shape)
            return strips.weighted_gaps(start, partners, counts, weights, together)

        map_threads(search, stripes, self.threads)
        blocks = range(0, len(labels), _WEIGHED_TOGETHER)
        gaps = np.sum(map_threads(weigh_block, blocks, self.threads), axis=0)
        return np.asarray(gaps / tiles.spans / len(labels))


@kernel
def _offer_stripe(
    distances: NDArray[np.int32], start: int, labels: Integers, index_bits: int, nearest: Floats
) -> None:
    """Offer the stripe's samples to all from `start` on, and later ones to the stripe's.

    `nearest` is (samples / 8, classes, neighbours, 8), so that eight samples choose at once.
    """
    rows, columns, unit = len(distances), len(labels) - start, float(1 << index_bits)
    offered = np.empty((STRIPE, LANES))
    for column in range(0, columns, LANES):
        for row in range(rows):
            for lane in range(LANES):
                offered[row, lane] = distances[row, np.uint64(column + lane)] * unit + (start + row)
            if column <= row < column + LANES:
                offered[row, row - column] = np.inf
        _choose(offered, labels[start : start + rows], nearest[(start + column) // LANES])
    for row in range(0, STRIPE, LANES):
        for first in range(STRIPE, columns, STRIPE):
            others = labels[start + first : start + first + STRIPE]
            for lane in range(LANES):
                found = distances[row + lane, first:]
                for k in range(len(others)):
                    offered[k, lane] = found[k] * unit + (start + first + k)
            _choose(offered, others, nearest[(start + row) // LANES])


@subroutine
def _choose(offered: Floats, labels: Integers, nearest: Floats) -> None:
    """Each slot in turn takes the least of its class's offers, and passes on the rest."""
    first = 0
    for end in range(1, len(labels) + 1):
        if end < len(labels) and labels[end] == labels[first]:
            continue
        for slot in range(labels[first] * nearest.shape[1], (labels[first] + 1) * nearest.shape[1]):
            held = load(nearest, slot * LANES)
            for k in range(first, end):
                offer = load(offered, k * LANES)
                store(offered, k * LANES, greater(offer, held))
                held = lesser(offer, held)
            store(nearest, slot * LANES, held)
        first = end


@kernel
def _list_partners(
    nearest: Floats,
    start: int,
    labels: Integers,
    sizes: Integers,
    index_bits: int,
    partners: Integers,
    weights: Floats,
) -> None:
    """Where a class runs out, a sample is its own partner, which adds nothing."""
    count = nearest.shape[2]
    for row in range(len(partners)):
        i = start + row
        held, lane = nearest[i // LANES], np.uint64(i % LANES)
        for label in range(len(sizes)):
            is_hit = label == labels[i]
            found = min(sizes[label] - is_hit, count)
            share = -1.0 if is_hit else sizes[label] / (len(labels) - sizes[labels[i]])
            for slot in range(count):
                index = np.int64(held[label, slot, lane]) & ((1 << index_bits) - 1)
                partners[row, np.uint64(label * count + slot)] = index if slot < found else i
                weights[row, np.uint64(label * count + slot)] = share / max(found, 1)
