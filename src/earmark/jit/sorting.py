"""An argsort by way of NumPy's plain sort, which is three times as quick."""

import numpy as np

from earmark._typing import Floats, Integers
from earmark.jit.compiler import kernel

# Values that differ only in their last digits need mending; past this much, argsort is quicker.
_MOST_MOVES_PER_VALUE = 8
_MAGNITUDE = 2**63 - 1


def sorting_orders(rows: Floats) -> Integers:
    """Return the indices that sort each row of finite values."""
    orders, index_mask = np.empty(rows.shape, np.int64), 2 ** rows.shape[1].bit_length() - 1
    _pack(rows, index_mask, orders)
    orders.sort()
    return orders if _unpack(rows, index_mask, orders) else rows.argsort()


@kernel
def _pack(rows: Floats, index_mask: int, keys: Integers) -> None:
    """A key is a whole number that sorts as its value does, with the index for its last bits."""
    for row in range(len(rows)):
        for i in range(rows.shape[1]):
            bits = np.float64(rows[row, i]).view(np.int64)
            keys[row, i] = ((bits ^ (bits >> 63 & _MAGNITUDE)) & ~index_mask) | i


@kernel
def _unpack(rows: Floats, index_mask: int, keys: Integers) -> bool:
    moves_left = _MOST_MOVES_PER_VALUE * rows.size
    for row in range(len(rows)):
        x, order, highest = rows[row], keys[row], -np.inf
        for rank in range(len(order)):
            order[rank] = index = order[rank] & index_mask
            value = x[np.uint64(index)]
            if value >= highest:
                highest = value
                continue
            place = rank
            while place and x[order[place - 1]] > value:
                order[place], order[place - 1] = order[place - 1], index
                place -= 1
            moves_left -= rank - place
            if moves_left < 0:
                return False
    return True
