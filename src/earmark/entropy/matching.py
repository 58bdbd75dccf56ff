"""The kernel that counts matching templates: approximate and sample entropy.

Pincus (1991); Richman and Moorman (2000). Points are known by their rank, and a template by the
rank of its first point. The points within the tolerance of one point are then a window of ranks.
Templates are taken a block at a time. For each coordinate, a table of prefix bitsets says which
of the block's templates have their k smallest values there, so those inside a window are the XOR
of two entries. ANDing over coordinates gives the matches at each length, 512 pairs at once, and
only templates whose first window meets the block are visited.
"""

import math

import numpy as np
from numpy.typing import NDArray

from earmark.entropy.rows import Floats, Integers
from earmark.jit.compiler import kernel, subroutine
from earmark.jit.lanes import LANES, bit_count, load, spread, store

Ranks = NDArray[np.uint32]

APPROXIMATE, SAMPLE = range(2)
_BLOCK = 64 * LANES
_SINGLE_BITS = np.packbits(np.eye(_BLOCK, dtype=np.uint8), axis=1).view(np.int64)


def match_entropies(rows: Floats, tolerances: Floats, lowest: int, m: int, delay: int) -> Floats:
    """Return (rows, measure, dimension, tolerance) for dimensions `lowest` to `m`.

    `tolerances` is (rows, tolerances), absolute. Sample entropy is +inf with no match at the
    longer length, and NaN with none at the shorter.
    """
    values = np.empty((len(rows), 2, m - lowest + 1, tolerances.shape[1]))
    _match(rows, rows.argsort(), tolerances, m + 1, delay, values)
    return values


@kernel
def _match(
    rows: Floats, orders: Integers, tolerances: Floats, longest: int, delay: int, values: Floats
) -> None:
    length, radii = rows.shape[1], tolerances.shape[1]
    ordered = np.empty(length + 1)
    ranks = np.empty(length, np.uint32)
    templates = np.empty((length, longest), np.uint32)
    members = np.empty((longest, length + _BLOCK), np.uint32)
    windows = np.empty((radii, length + 1, 2), np.uint32)
    counts = np.empty((radii, values.shape[2] + 1, length), np.uint32)
    below = np.empty((longest, length + 1 + LANES), np.uint16)
    prefixes = np.empty((longest, _BLOCK + 1, LANES), np.int64)
    for row in range(len(rows)):
        _rank_templates(orders[row], delay, ranks, templates, members)
        for rank in range(rows.shape[1]):
            ordered[rank] = rows[row, np.uint64(orders[row, rank])]
        ordered[-1] = np.inf
        _find_windows(ordered, tolerances[row], windows)
        flat = counts.reshape(counts.size)
        for i in range(len(flat)):
            flat[i] = 0
        for start in range(0, rows.shape[1], _BLOCK):
            _index_block(start, templates, members, below, prefixes)
            _count_block(start, templates, windows, below, prefixes, counts)
        _summarise(delay, ranks, templates, windows, counts, values[row])


@subroutine
def _rank_templates(
    order: Integers, delay: int, ranks: Ranks, templates: Ranks, members: Ranks
) -> None:
    """Fill in each template's ranks, and list each block's templates by each coordinate.

    A coordinate past the end of the series has the rank `length`, which no window holds.
    """
    length = len(order)
    for rank in range(length):
        ranks[order[rank]] = rank
    for k in range(templates.shape[1]):
        # The last entry of a block counts its members, until its last member takes that place.
        for start in range(0, length, _BLOCK):
            members[k, start + _BLOCK - 1] = 0
        for rank in range(length + k * delay):
            position = order[rank] - k * delay if rank < length else rank - k * delay
            if position >= 0:
                template = ranks[position]
                templates[template, k] = rank if rank < length else length
                last = template | (_BLOCK - 1)
                slot = members[k, last]
                members[k, last] = slot + 1
                members[k, last - (_BLOCK - 1) + slot] = template


@subroutine
def _find_windows(ordered: Floats, tolerances: Floats, windows: Ranks) -> None:
    """For each rank, find the first rank within the tolerance and the first beyond it.

    `ordered` ends with infinity. Each step either widens the window or moves on a point, without
    a branch, and the tolerances take their steps in turn so that none waits for its last result.
    """
    length = len(ordered) - 1
    for t in range(len(tolerances)):
        windows[t, length, 1] = 0
    for step in range(2 * length):
        for t in range(len(tolerances)):
            high = windows[t, np.uint64(length), 1]
            low = np.uint64(step - high)
            windows[t, high, 0] = low
            windows[t, low, 1] = high
            near = ordered[high] - ordered[low] <= tolerances[t]
            windows[t, np.uint64(length), 1] = high + near
    for t in range(len(tolerances)):
        windows[t, length, 0] = windows[t, length, 1] = 0


@subroutine
def _index_block(
    start: int, templates: Ranks, members: Ranks, below: NDArray[np.uint16], prefixes: Integers
) -> None:
    """Build the block's prefix bitsets and, for each rank, how many members lie below it."""
    length = len(templates)
    size = _BLOCK if start + _BLOCK < length else length - start
    for k in range(templates.shape[1]):
        table, counted = prefixes[k], below[k]
        bits = store(table, 0, spread(np.int64(0)))
        done = 0
        for slot in range(size + 1):
            reach = length
            if slot < size:
                member = members[k, start + slot]
                reach = int(templates[member, k])
                bits = bits ^ load(_SINGLE_BITS, (member - start) * LANES)
                store(table, (slot + 1) * LANES, bits)
            # Each store overshoots, and the next member's stores put that right.
            while done <= reach:
                store(counted, done, spread(np.uint16(slot)))
                done += LANES
            done = reach + 1


@subroutine
def _count_block(
    start: int,
    templates: Ranks,
    windows: Ranks,
    below: NDArray[np.uint16],
    prefixes: Integers,
    counts: Ranks,
) -> None:
    length, longest = templates.shape
    uncounted = longest - counts.shape[1]
    last = (start + _BLOCK if start + _BLOCK < length else length) - 1
    for t in range(len(windows)):
        window, count = windows[t], counts[t]
        for template in range(window[start, 0], window[last, 1]):
            matches = spread(np.int64(-1))
            for k in range(longest):
                rank = templates[template, k]
                table = k * (_BLOCK + 1)
                low = load(prefixes, (table + below[k, window[rank, 0]]) * LANES)
                high = load(prefixes, (table + below[k, window[rank, 1]]) * LANES)
                matches = matches & (low ^ high)
                if k >= uncounted:
                    count[np.uint64(k - uncounted), template] += bit_count(matches)


@subroutine
def _summarise(
    delay: int, ranks: Ranks, templates: Ranks, windows: Ranks, counts: Ranks, values: Floats
) -> None:
    """Turn each template's count of matches (itself included) into the two entropies."""
    length, longest = templates.shape
    for t in range(len(windows)):
        shorter_phi, shorter_pairs = 0.0, 0
        for level in range(counts.shape[1]):
            count = counts[t, level]
            size = longest - counts.shape[1] + level + 1
            whole = length - (size - 1) * delay
            logs, product, pairs = 0.0, 1.0, -whole
            for template in range(length):
                pairs += count[template]
                product *= count[template] + (count[template] == 0)
                if product > 1e290:
                    logs += math.log(product)
                    product = 1.0
            phi = (logs + math.log(product)) / whole - math.log(whole)
            if level:
                values[APPROXIMATE, level - 1, t] = shorter_phi - phi
                values[SAMPLE, level - 1, t] = math.log(shorter_pairs / pairs)
            if size == longest:
                break
            # Sample entropy leaves out the last templates, which cannot be lengthened. That
            # takes a pair of two such templates away twice, so it is put back.
            for i in range(whole - delay, whole):
                pairs -= 2 * (np.int64(count[ranks[i]]) - 1)
                for j in range(i + 1, whole):
                    near = True
                    for k in range(size):
                        window = windows[t, templates[ranks[i], k]]
                        near &= window[0] <= templates[ranks[j], k] < window[1]
                    pairs += 2 * near
            shorter_phi, shorter_pairs = phi, pairs
