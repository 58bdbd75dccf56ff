"""The features of Baldini and Amerini, "An Evaluation of Entropy Measures for Microphone
Identification" (2020), Tables 4 and 5.
"""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from earmark.entropy.distribution import DEVIATION, moments, renyi_entropies
from earmark.entropy.matching import APPROXIMATE, SAMPLE, match_entropies
from earmark.entropy.names import MATCH_RADII, RADII, feature_names
from earmark.entropy.patterns import dispersion_entropies, permutation_entropies
from earmark.entropy.rows import Floats, as_series, over_rows, warn_undefined
from earmark.entropy.similarity import membership_sums, project

SHORTEST = 5
_ORDERS = np.array([2.0, 3.0, 4.0, 1.0])
_MATCH_RADII = np.array(MATCH_RADII)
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
    features = over_rows(_table_4, series, threads)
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
    length = rows.shape[1]
    shape = moments(rows)
    features = np.empty((len(rows), len(_NAMES)))
    features[:, :3] = shape[DEVIATION:].T
    features[:, 3:7] = renyi_entropies(rows, _ORDERS)
    # The rest of the table is the same 17 measures for m = 2 and for m = 3.
    by_dimension = features[:, 7:].reshape(len(rows), 2, 17)
    for index, m in enumerate((2, 3)):
        by_dimension[:, index, 0] = dispersion_entropies(rows, shape, m, 1, classes=3)
        by_dimension[:, index, 1] = permutation_entropies(rows, m, 1)
        by_dimension[:, index, 16] = dispersion_entropies(rows, shape, m, 1, classes=4)
    matched = match_entropies(rows, shape[DEVIATION, :, None] * _MATCH_RADII, 2, 3, 1)
    by_dimension[..., 2:8] = matched[:, APPROXIMATE]
    by_dimension[..., 8:12] = matched[:, SAMPLE, :, -len(RADII) :]

    tolerances = shape[DEVIATION] * RADII[0]
    two = membership_sums(project(rows, shape, tolerances, 2, length - 2), length - 2)
    three = membership_sums(project(rows, shape, tolerances, 3, length - 2), length - 3)
    four = membership_sums(project(rows, shape, tolerances, 4, length - 3), length - 3)
    by_dimension[:, 0, 12:16] = np.log(two[0] / three[1])
    by_dimension[:, 1, 12:16] = np.log(three[0] / four[0])
    return features


@functools.lru_cache
def _stand_ins(length: int, table: int) -> Floats:
    def stand_in(name: str) -> float:
        if name.startswith("sample"):
            return math.log(math.comb(length - (2 if "m2" in name else 3), 2))
        return math.log(length) if name.startswith(("renyi", "shannon")) else 0.0

    return np.array([stand_in(name) for name in feature_names(table)])
