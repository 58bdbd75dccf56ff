"""The kernel that counts matching templates: approximate and sample entropy.

Pincus (1991); Richman and Moorman (2000). Points are known by their rank, and a template by the
rank of its first point. The points within the tolerance of one point are then a window of ranks.
Templates are taken a block at a time. For each coordinate, a table of prefix bitsets says which
of the block's templates have their k smallest values there, so those inside a window are the XOR
of two entries. ANDing over coordinates gives the matches at each length, 512 pairs at once, and
only templates whose first window meets the block are visited.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats, Integers
from earmark.jit.compiler import kernel, subroutine
from earmark.jit.lanes import LANES, bit_count, bit_counts, load, spread, store, total
from earmark.jit.sorting import sorting_orders

Ranks = NDArray[np.uint32]

APPROXIMATE, SAMPLE = range(2)
_BLOCK = 64 * LANES
_SINGLE_BITS = np.packbits(np.eye(_BLOCK, dtype=np.uint8), axis=1).view(np.int64)
# So many counts, each below 2 ** 31, can be multiplied without overflow.
_COUNTS_PER_LOG = 32


def match_entropies(measure: int, rows: Floats, tolerances: Floats, m: int, delay: int) -> Floats:
    """Return each row's `APPROXIMATE` or `SAMPLE` entropy, at its absolute tolerance.

    Sample entropy is +inf with no match at the longer length, and NaN with none at the shorter.
    """
    values = np.empty(len(rows))
    _match(rows, sorting_orders(rows), tolerances, m + 1, delay, measure == SAMPLE, values)
    return values


@kernel
def _match(
    rows: Floats,
    orders: Integers,
    tolerances: Floats,
    longest: int,
    delay: int,
    is_sample: bool,
    values: Floats,
) -> None:
    length = rows.shape[1]
    ordered, ranks = np.empty(length + 1), np.empty(length, np.uint32)
    templates = np.empty((length, longest), np.uint32)
    members = np.empty((longest, length + _BLOCK), np.uint32)
    windows = np.empty((1, length + 1, 2), np.uint32)
    reaches = np.empty((length, longest, 2), np.uint32)
    counts = np.empty((2, 0 if is_sample else length), np.uint32)
    below = np.empty((longest, length // 64 + 1, 2), np.int64)
    prefixes = np.empty((longest, _BLOCK + 1, LANES), np.int64)
    for row in range(len(rows)):
        _rank_templates(orders[row], delay, ranks, templates, members)
        for rank in range(length):
            ordered[rank] = rows[row, np.uint64(orders[row, rank])]
        find_windows(ordered, tolerances[row : row + 1], windows)
        # Each template's windows side by side, or a long series would be read at random.
        for template in range(length):
            for k in range(longest):
                rank = templates[template, k]
                reaches[template, k, 0] = windows[0, rank, 0]
                reaches[template, k, 1] = windows[0, rank, 1]
        for template in range(counts.shape[1]):
            counts[0, template] = counts[1, template] = 0
        shorter = longer = 0
        for start in range(0, length, _BLOCK):
            _index_block(start, templates, members, below, prefixes)
            pairs = _count_block(start, is_sample, reaches, below, prefixes, counts)
            shorter, longer = shorter + pairs[0], longer + pairs[1]
        if is_sample:
            values[row] = math.log(shorter / longer)
        else:
            whole = length - (longest - 1) * delay
            longer_phi = mean_log_share(counts[1], whole)[0]
            values[row] = mean_log_share(counts[0], whole + delay)[0] - longer_phi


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
def find_windows(ordered: Floats, tolerances: Floats, windows: Ranks) -> None:
    """For each rank, find the first rank within the tolerance and the first beyond it.

    `ordered` has a spare last place. Each step either widens the window or moves on a point,
    without a branch, and the tolerances take turns so that none waits for its last result.
    """
    length = len(ordered) - 1
    ordered[length] = np.inf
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
    start: int, templates: Ranks, members: Ranks, below: Integers, prefixes: Integers
) -> None:
    """Build the block's prefix bitsets, and the means to tell how many members lie below a rank.

    For each 64 ranks, `below` has a bit for each member's, and the count of members before them.
    """
    length = len(templates)
    size = _BLOCK if start + _BLOCK < length else length - start
    for k in range(templates.shape[1]):
        for word in range(below.shape[1]):
            below[k, word, 0] = 0
        bits = store(prefixes[k], 0, spread(np.int64(0)))
        for slot in range(size):
            member = members[k, np.uint64(start + slot)]
            rank = templates[member, k]
            below[k, np.uint64(rank >> 6), 0] |= 1 << (rank & 63)
            bits = bits ^ load(_SINGLE_BITS, (member - start) * LANES)
            store(prefixes, (k * (_BLOCK + 1) + slot + 1) * LANES, bits)
        before = 0
        for word in range(below.shape[1]):
            below[k, word, 1] = before
            before += bit_count(below[k, word, 0])


@subroutine
def _count_block(
    start: int,
    is_sample: bool,
    reaches: Ranks,
    below: Integers,
    prefixes: Integers,
    counts: Ranks,
) -> tuple[int, int]:
    """Count matches with the block's members, one point short of full length and at it.

    Approximate entropy needs each template's `counts`. Sample entropy needs only the totals, of
    templates that can be lengthened, so each pair is visited once.
    """
    length, longest, _ = reaches.shape
    last = (start + _BLOCK if start + _BLOCK < length else length) - 1
    first, partners = np.int64(reaches[start, 0, 0]), spread(np.int64(-1))
    if is_sample:
        first, partners = np.int64(start), _lower(longest - 1, length, below, prefixes)
    shorter = longer = spread(np.int64(0))
    for template in range(np.uint64(first), np.uint64(reaches[last, 0, 1])):
        if is_sample and not reaches[template, np.uint64(longest - 1), 1]:
            continue
        # The members' first ranks are consecutive, so they need no looking up.
        low = np.int64(reaches[template, 0, 0]) - start
        high = (np.int64(template) if is_sample else np.int64(reaches[template, 0, 1])) - start
        low, high = max(low, np.int64(0)), min(high, np.int64(last - start + 1))
        before = matches = partners & (load(prefixes, low * LANES) ^ load(prefixes, high * LANES))
        for k in range(1, longest):
            inside = _lower(k, reaches[template, np.uint64(k), 0], below, prefixes)
            inside = inside ^ _lower(k, reaches[template, np.uint64(k), 1], below, prefixes)
            before, matches = matches, matches & inside
        if is_sample:
            shorter, longer = shorter + bit_counts(before), longer + bit_counts(matches)
        else:
            counts[0, template] += total(bit_counts(before))
            counts[1, template] += total(bit_counts(matches))
    return total(shorter), total(longer)


@subroutine
def _lower(k: int, rank: int, below: Integers, prefixes: Integers) -> Any:
    """Return the bitset of the members whose coordinate `k` is below `rank`."""
    table, word = np.uint64(k), np.uint64(rank >> 6)
    members = below[table, word, 1] + bit_count(below[table, word, 0] & ((1 << (rank & 63)) - 1))
    return load(prefixes, (k * (_BLOCK + 1) + members) * LANES)


@subroutine
def mean_log_share(counts: Ranks, whole: int) -> tuple[float, int]:
    """Return Pincus's phi for `whole` templates, and the sum of their counts; others count 0."""
    logs, matches = 0.0, 0
    for start in range(0, len(counts), _COUNTS_PER_LOG):
        product = 1.0
        for count in counts[start : start + _COUNTS_PER_LOG]:
            matches += count
            product *= count + (count == 0)
        logs += math.log(product)
    return logs / whole - math.log(whole), matches
