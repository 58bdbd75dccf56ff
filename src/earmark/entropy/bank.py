"""The features of Baldini and Amerini, "An Evaluation of Entropy Measures for Microphone
Identification" (2020), Tables 4 and 5.
"""

import functools
import math
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from earmark._typing import Floats
from earmark.entropy.distribution import DEVIATION, moments, renyi_entropies
from earmark.entropy.matching import APPROXIMATE, SAMPLE
from earmark.entropy.names import MATCH_RADII, RADII, feature_names
from earmark.entropy.neighbours import LONGEST, match_all
from earmark.entropy.patterns import append_digits, classify, normal_quantiles, tally
from earmark.entropy.rows import as_series, over_rows, warn_undefined
from earmark.entropy.similarity import faces_of, project, sum_pairs
from earmark.errors import ParameterError
from earmark.jit.compiler import kernel
from earmark.jit.sorting import sorting_orders

SHORTEST = 5
# The bank keeps twenty numbers a point, which should stay in the cache.
_CHUNK_POINTS = 4096
_ORDERS = np.array([2.0, 3.0, 4.0, 1.0])
# Numba would compile a kernel anew for each literal that it is called with.
_ZERO, _ONE = cast(int, np.int64(0)), cast(int, np.int64(1))
# The key of a template that takes no part in a sort.
_LAST = 1e300
# No point reaches the cut that pads the first row, which is NaN for a constant series.
_QUANTILES = np.array([[*normal_quantiles(3), np.inf], normal_quantiles(4)])
_MATCH_RADII = np.array(MATCH_RADII)
# For templates of 2, 3 and 4 points: their faces, and how many fewer than the points are
# projected and are sorted. Those of 3 points serve both m = 2 and, less the last, m = 3.
_FUZZY_SIZES = ((faces_of(2, True), 2, 2), (faces_of(3, True), 2, 3), (faces_of(4, True), 3, 3))
# After seven features, the table is the same 17 measures for m = 2 and for m = 3.
_FIRST, _EACH = 7, 17
_DISPERSION_3, _PERMUTATION, _APPROXIMATE, _SAMPLE, _FUZZY, _DISPERSION_4 = 0, 1, 2, 8, 12, 16
_NAMES = feature_names(4)
_TABLE_5 = [_NAMES.index(name) for name in feature_names(5)]


def feature_bank(
    x: ArrayLike, *, table: int = 4, finite: bool = False, threads: int | None = None
) -> Floats:
    """Return the paper's features of each series along the last axis, in nats.

    Args:
        x: shape (..., N), with N at least 5. Time grows with N squared, memory with N.
        table: 4 for the 41 features of Table 4, or 5 for the 39 of Table 5.
            `feature_names(table)` names them.
        finite: give a classifier a number, and no warning, where a feature is undefined.
            Sample entropy becomes its upper bound, ln of the number of pairs of templates.
            A constant series gets skewness and kurtosis 0, and zeros count as a flat spectrum.
        threads: how many threads share the series. By default, every core for a large array.

    Returns:
        Shape (..., 41) or (..., 39).

    >>> feature_bank(np.random.default_rng(0).random((3, 110)), finite=True).shape
    (3, 41)
    """
    names = feature_names(table)
    series = as_series(x, SHORTEST, "the feature bank")
    if series.shape[-1] > LONGEST:
        raise ParameterError(f"the feature bank takes at most {LONGEST:,} points a series")
    features = over_rows(_table_4, series, threads, _CHUNK_POINTS)
    if len(names) < len(_NAMES):
        features = features.take(_TABLE_5, axis=-1)
    defined = np.isfinite(features)
    if np.count_nonzero(defined) == defined.size:
        return features
    if finite:
        return np.where(defined, features, _stand_ins(series.shape[-1], table))
    warn_undefined(
        ~defined.all(axis=-1),
        "some features are undefined, because no templates match or the series is constant "
        "(finite=True replaces them)",
    )
    return features


def _table_4(rows: Floats) -> Floats:
    # On a short series, a call or a slice costs as much as a measure, so kernels do the chores.
    count, length = rows.shape
    features, keys = np.empty((count, len(_NAMES))), np.empty((4, count, length))
    shape = moments(rows)
    _count_patterns(rows, shape, _QUANTILES, np.zeros((2, count, length)), features)
    widths, keys[0] = shape[DEVIATION] * RADII[0], rows
    projections = [np.zeros((count, len(faces), length - less)) for faces, less, _ in _FUZZY_SIZES]
    keys[1:, :, -3:] = _LAST
    for k, (faces, _, less) in enumerate(_FUZZY_SIZES):
        project(rows, shape, widths, 1.0, faces, 1, projections[k])
        keys[k + 1, :, :-less] = projections[k][:, 0, : length - less]
    orders = sorting_orders(keys.reshape(-1, length)).reshape(keys.shape)
    matched, sums = np.empty((count, 2, 2, len(MATCH_RADII))), np.zeros((3, 2, count, len(RADII)))
    match_all(rows, orders[0], shape[DEVIATION, :, None] * _MATCH_RADII, matched)
    for k, (_, _, less) in enumerate(_FUZZY_SIZES):
        sum_pairs(projections[k], orders[k + 1], length - less, k > 0, 1.0, sums[k])
    _assemble(shape, renyi_entropies(rows, _ORDERS), matched, sums, features)
    return features


@kernel
def _count_patterns(
    rows: Floats, shape: Floats, quantiles: Floats, labels: Floats, features: Floats
) -> None:
    """Fill in permutation and dispersion entropy. `labels` is zeros, (2, rows, length)."""
    count, length = rows.shape
    values, counts = np.empty(count), np.zeros(4**3, np.int64)
    for column, classes in ((_PERMUTATION, 0), (_DISPERSION_3, 3), (_DISPERSION_4, 4)):
        if classes:
            classify(rows, shape, quantiles[classes - 3], labels[classes - 3])
        for m in range(2, 4):
            codes = np.zeros((count, length - m + 1), np.int64)
            append_digits(
                labels[classes - 3] if classes else rows, m, _ONE, classes, _ZERO, m, codes
            )
            tally(codes, counts, values)
            for row in range(count):
                features[row, _FIRST + (m - 2) * _EACH + column] = values[row]


@kernel
def _assemble(
    shape: Floats, renyi: Floats, matched: Floats, sums: Floats, features: Floats
) -> None:
    for row in range(len(features)):
        for k in range(_FIRST):
            features[row, k] = shape[DEVIATION + k, row] if k < 3 else renyi[row, k - 3]
        for index in range(2):
            first = _FIRST + index * _EACH
            for t in range(len(MATCH_RADII)):
                features[row, first + _APPROXIMATE + t] = matched[row, APPROXIMATE, index, t]
            for t in range(len(RADII)):
                features[row, first + _SAMPLE + t] = matched[row, SAMPLE, index, t - len(RADII)]
                ratio = sums[index, 0, row, t] / sums[index + 1, 1, row, t]
                features[row, first + _FUZZY + t] = math.log(ratio)


@functools.lru_cache
def _stand_ins(length: int, table: int) -> Floats:
    def stand_in(name: str) -> float:
        if name.startswith("sample"):
            return math.log(math.comb(length - (2 if "m2" in name else 3), 2))
        return math.log(length) if name.startswith(("renyi", "shannon")) else 0.0

    return np.array([stand_in(name) for name in feature_names(table)])
