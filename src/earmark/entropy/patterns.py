"""Kernels that count patterns: permutation and dispersion entropy.

Bandt and Pompe (2002); Rostaghi and Azami (2016). A pattern is a number with one digit per
point: the point's class, or how many later points of the pattern lie below it (a Lehmer code,
which breaks ties by position).
"""

import functools
import math
from statistics import NormalDist

import numpy as np

from earmark._typing import Floats, Integers
from earmark.entropy.distribution import DEVIATION, MEAN, renyi_entropies
from earmark.jit.compiler import kernel

# With more possible patterns than this per point, sorting beats a table of counts.
_TABLE_PER_POINT = 16
_SHANNON = np.ones(1)


def permutation_entropies(rows: Floats, m: int, delay: int) -> Floats:
    """Return the permutation entropy of each row."""
    return _pattern_entropies(rows, m, delay, classes=0)


def dispersion_entropies(rows: Floats, moments: Floats, m: int, delay: int, classes: int) -> Floats:
    """Return the dispersion entropy of each row, with classes equally likely under a normal."""
    labels = np.zeros(rows.shape)
    classify(rows, moments, normal_quantiles(classes), labels)
    return _pattern_entropies(labels, m, delay, classes)


@functools.lru_cache
def normal_quantiles(classes: int) -> Floats:
    """Return the cuts between classes, in standard deviations."""
    return np.array([NormalDist().inv_cdf(k / classes) for k in range(1, classes)])


def _pattern_entropies(rows: Floats, m: int, delay: int, classes: int) -> Floats:
    """`classes` is 0 for ordinal patterns; otherwise `rows` holds each point's class."""
    codes = np.zeros((len(rows), rows.shape[1] - (m - 1) * delay), np.int64)
    possible = classes**m if classes else math.factorial(m)
    if possible <= _TABLE_PER_POINT * rows.shape[1]:
        append_digits(rows, m, delay, classes, 0, m, codes)
        values = np.empty(len(rows))
        tally(codes, np.zeros(possible, np.int64), values)
        return values
    for digit in range(m):
        if codes.max(initial=0) >= 2**62 // (classes or m):
            codes = np.unique(codes, return_inverse=True)[1].astype(np.int64)
        append_digits(rows, m, delay, classes, digit, digit + 1, codes)
    counts = [np.unique(row, return_counts=True)[1].astype(np.float64) for row in codes]
    return np.array([renyi_entropies(count[None], _SHANNON)[0, 0] for count in counts])


@kernel
def classify(rows: Floats, moments: Floats, quantiles: Floats, labels: Floats) -> None:
    """Add to `labels` the number of `quantiles` that each point reaches."""
    for row in range(len(rows)):
        mean = moments[MEAN, row]
        for k in range(len(quantiles)):
            cut = quantiles[k] * moments[DEVIATION, row]
            for i in range(rows.shape[1]):
                labels[row, i] += rows[row, i] - mean >= cut


@kernel
def append_digits(
    rows: Floats, m: int, delay: int, classes: int, first: int, last: int, codes: Integers
) -> None:
    """Lengthen the `codes` of patterns by their digits from `first` to `last`."""
    for row in range(len(rows)):
        code = codes[row]
        for digit in range(first, last):
            point = rows[row, digit * delay :]
            if classes:
                for i in range(len(code)):
                    code[i] = code[i] * classes + np.int32(point[i])
                continue
            for i in range(len(code)):
                code[i] *= m - digit
            for step in range(1, m - digit):
                later = point[step * delay :]
                for i in range(len(code)):
                    code[i] += later[i] < point[i]


@kernel
def tally(codes: Integers, counts: Integers, values: Floats) -> None:
    """Give each row's entropy of `codes`. `counts` holds zeros, before and after."""
    for row in range(len(codes)):
        for i in range(codes.shape[1]):
            counts[np.uint64(codes[row, i])] += 1
        entropy = 0.0
        for pattern in range(len(counts)):
            if counts[pattern]:
                share = counts[pattern] / codes.shape[1]
                entropy -= share * math.log(share)
                counts[pattern] = 0
        values[row] = entropy
