"""The bank's approximate and sample entropy: two dimensions at several tolerances at once.

The points near one point are a window of ranks, so as a bitset they are the XOR of two prefixes.
Two templates match if their first points are near and the shorter templates after them match, so
a row of matches is its point's bitset AND the next row, shifted by one. Unlike `matching`, this
visits every pair, but with so little to look up that it is quicker up to about 1,000 points.
"""

import math

import numpy as np

from earmark._typing import Floats, Integers
from earmark.entropy.matching import APPROXIMATE, SAMPLE, Ranks, find_windows, mean_log_share
from earmark.jit.compiler import kernel, subroutine
from earmark.jit.lanes import bit_counts, load_half, store, total

# Templates have two, three or four points.
_SIZES = 3
# A word's last three bits repeat the next word's first, so that no shift crosses words.
_WORDS, _STARTS = 4, 64 - _SIZES
_COLUMNS = _WORDS * _STARTS + _SIZES
_PLACES = np.arange(_COLUMNS + 1)[:, None] - _STARTS * np.arange(_WORDS)
# Each column's bits; the last row, of none, is for the points outside a block.
_BITS = np.where((_PLACES >= 0) & (_PLACES < 64), 1 << _PLACES % 64, 0).astype(np.int64)
# A row's three counts share one number.
_COUNT_BITS = 21
LONGEST = 2**_COUNT_BITS - 1
_CONSTANTS = np.repeat([0, 1, 2**_STARTS - 1, _COUNT_BITS], _WORDS).astype(np.int64)


@kernel
def match_all(rows: Floats, orders: Integers, tolerances: Floats, values: Floats) -> None:
    """Fill in `values` (rows, measure, m - 2, tolerance) for m = 2 and 3, at a delay of 1."""
    length, radii = rows.shape[1], tolerances.shape[1]
    ordered, ranks = np.empty(length + 1), np.empty(length, np.uint32)
    windows = np.empty((radii, length + 1, 2), np.uint32)
    packed, counts = np.empty((radii, length), np.int64), np.empty(length, np.uint32)
    prefixes = np.empty((length + 1, _WORDS), np.int64)
    for row in range(len(rows)):
        for rank in range(length):
            position = np.uint64(orders[row, rank])
            ordered[rank], ranks[position] = rows[row, position], rank
        find_windows(ordered, tolerances[row], windows)
        flat = packed.reshape(packed.size)
        for i in range(len(flat)):
            flat[i] = 0
        for start in range(0, length - 1, _WORDS * _STARTS):
            _index_columns(start, orders[row], prefixes)
            for t in range(radii):
                _count_columns(ranks, windows[t], prefixes, packed[t])
        for t in range(radii):
            shorter_phi, shorter_pairs = 0.0, 0
            for level in range(_SIZES):
                whole = length - level - 1
                for i in range(length):
                    counts[i] = packed[t, i] >> level * _COUNT_BITS & 2**_COUNT_BITS - 1
                phi, matches = mean_log_share(counts, whole)
                if level:
                    values[row, APPROXIMATE, level - 1, t] = shorter_phi - phi
                    values[row, SAMPLE, level - 1, t] = math.log(shorter_pairs / (matches - whole))
                # Sample entropy leaves out the last template, which cannot be lengthened.
                last_pairs = 2 * (np.int64(counts[whole - 1]) - 1)
                shorter_phi, shorter_pairs = phi, matches - whole - last_pairs


@subroutine
def _index_columns(start: int, order: Integers, prefixes: Integers) -> None:
    """For each rank, find which of the block's columns lie below it."""
    bits = store(prefixes, 0, load_half(_CONSTANTS, 0))
    for rank in range(len(order)):
        column = min(np.uint64(order[rank] - start), np.uint64(_COLUMNS))
        bits = bits ^ load_half(_BITS, np.int64(column) * _WORDS)
        store(prefixes, (rank + 1) * _WORDS, bits)


@subroutine
def _count_columns(ranks: Ranks, window: Ranks, prefixes: Integers, packed: Integers) -> None:
    single = double = triple = load_half(_CONSTANTS, 0)
    one, starts = load_half(_CONSTANTS, _WORDS), load_half(_CONSTANTS, 2 * _WORDS)
    width = load_half(_CONSTANTS, 3 * _WORDS)
    for step in range(len(ranks)):
        i = np.uint64(len(ranks) - 1 - step)
        low, high = np.int64(window[ranks[i], 0]), np.int64(window[ranks[i], 1])
        near = load_half(prefixes, low * _WORDS) ^ load_half(prefixes, high * _WORDS)
        counts = bit_counts(near & triple >> one) << width
        single, double, triple = near, near & single >> one, near & double >> one
        counts = (counts + bit_counts(triple & starts)) << width
        packed[i] += total(counts + bit_counts(double & starts))
