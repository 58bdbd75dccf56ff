"""Kernels that ignore the order of the points: moments, Shannon and Rényi entropy."""

import math

import numpy as np

from earmark.entropy.rows import Floats
from earmark.jit.compiler import kernel

MEAN, DEVIATION, SKEWNESS, KURTOSIS = range(4)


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


@kernel
def _renyi(rows: Floats, orders: Floats, values: Floats) -> None:
    for row in range(len(rows)):
        x = rows[row]
        total = peak = 0.0
        for i in range(len(x)):
            size = abs(x[i])
            total += size
            peak = size if size > peak else peak
        # Shares of the peak, so that a high order cannot underflow every term.
        log_total = math.log(total / peak)
        for column in range(len(orders)):
            order = orders[column]
            terms = 0.0
            if order == 1:
                for i in range(len(x)):
                    share = abs(x[i]) / peak
                    terms += share * math.log(share) if share > 0 else 0.0
                values[row, column] = log_total - terms * peak / total
            elif order == np.inf:
                values[row, column] = log_total
            else:
                for i in range(len(x)):
                    share = abs(x[i]) / peak
                    if order == 2:
                        terms += share * share
                    elif order == 3:
                        terms += share * share * share
                    elif order == 4:
                        terms += (share * share) * (share * share)
                    elif share > 0:
                        terms += share**order
                values[row, column] = (order * log_total - math.log(terms)) / (order - 1)
