"""Kernels that ignore the order of the points: moments, Shannon and Rényi entropy."""

import math
import sys

import numpy as np

from earmark._typing import Floats
from earmark.jit.compiler import kernel, summing_kernel
from earmark.jit.elementary import exp, log

MEAN, DEVIATION, SKEWNESS, KURTOSIS = range(4)
_SMALLEST_NORMAL = sys.float_info.min
# A summing kernel may not handle a NaN as a float.
_NAN_BITS = int(np.float64(np.nan).view(np.int64))


def moments(rows: Floats) -> Floats:
    """Return (4, rows): mean, standard deviation (ddof 0), skewness and kurtosis (not excess)."""
    values = np.empty((4, len(rows)))
    _moments(rows, values)
    return values


def renyi_entropies(rows: Floats, orders: Floats) -> Floats:
    """Return (rows, orders) for p = magnitude over its sum; NaN for a row of zeros."""
    values = np.empty((len(rows), len(orders)))
    _renyi(rows, orders, values)
    return values


@kernel
def _moments(rows: Floats, values: Floats) -> None:
    length = rows.shape[1]
    for row in range(len(rows)):
        x = rows[row]
        total = reach = 0.0
        for i in range(length):
            total += x[i]
            step = abs(x[i] - x[0])
            reach = step if step > reach else reach
        # A rounded mean would give a constant series a tiny deviation.
        mean = total / length if reach > 0 else x[0]
        # A power of two changes no digit, and keeps fourth powers from overflowing.
        unit = math.ldexp(1.0, -math.frexp(reach + 1e-300)[1])
        second = third = fourth = 0.0
        for i in range(length):
            offset = (x[i] - mean) * unit
            square = offset * offset
            second += square
            third += square * offset
            fourth += square * square
        variance = second / length
        values[MEAN, row] = mean
        values[DEVIATION, row] = math.sqrt(variance) / unit
        values[SKEWNESS, row] = third / (second * math.sqrt(variance))
        values[KURTOSIS, row] = fourth / (second * variance)


@summing_kernel
def _renyi(rows: Floats, orders: Floats, values: Floats) -> None:
    for row in range(len(rows)):
        x = rows[row]
        total, highest = 0.0, np.int64(0)
        for i in range(len(x)):
            total += abs(x[i])
            # Magnitudes sort as their bits do, and a maximum of integers vectorises everywhere.
            bits = np.float64(abs(x[i])).view(np.int64)
            highest = bits if bits > highest else highest
        peak = np.int64(highest).view(np.float64)
        if peak < _SMALLEST_NORMAL:
            for column in range(len(orders)):
                values.view(np.int64)[row, column] = _NAN_BITS
            continue
        # Shares of the peak, so that a high order cannot underflow every term.
        unit = 1 / peak
        log_total = math.log(total / peak)
        for column in range(len(orders)):
            order = orders[column]
            terms = 0.0
            if order == np.inf:
                values[row, column] = log_total
                continue
            if order == 1:
                for i in range(len(x)):
                    share = abs(x[i]) * unit
                    terms += share * log(share)
                values[row, column] = log_total - terms * peak / total
                continue
            if order == 2 or order == 3 or order == 4:
                for i in range(len(x)):
                    share = abs(x[i]) * unit
                    square = share * share
                    terms += square * (square if order == 4 else share if order == 3 else 1.0)
            else:
                for i in range(len(x)):
                    share = abs(x[i]) * unit
                    terms += exp(order * log(share)) * (share > 0)
            values[row, column] = (order * log_total - math.log(terms)) / (order - 1)
