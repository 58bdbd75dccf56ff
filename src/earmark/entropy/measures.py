"""The public entropy measures. Each checks its arguments; the kernels compute.

All work over the last axis: shape (..., N) gives shape (...), and one series gives a number.
They share these keywords:

    delay: the step between the points of a template or pattern.
    base: of the logarithm; natural by default, 2 for bits.
    threads: how many threads share the series. By default, every core for a large array.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark._typing import Floats
from earmark.entropy.distribution import DEVIATION, moments, renyi_entropies
from earmark.entropy.matching import APPROXIMATE, SAMPLE, match_entropies
from earmark.entropy.patterns import dispersion_entropies, permutation_entropies
from earmark.entropy.rows import as_series, over_rows, warn_undefined
from earmark.entropy.similarity import total_membership
from earmark.errors import ParameterError
from earmark.jit.arguments import whole

# A float for one series and an array for several, which a type checker cannot tell apart.
Entropy = Any

_MOST_CLASSES = 4096


def shannon_entropy(
    x: ArrayLike, *, bins: int | None = None, base: float = math.e, threads: int | None = None
) -> Entropy:
    """Return the Shannon entropy of p = |x| / sum |x|, or of a histogram with `bins` equal bins.

    >>> round(float(shannon_entropy([1, 1, 1, 1], base=2)), 4)
    2.0
    """
    entropies = _of_distribution(as_series(x, 1, "Shannon entropy"), 1, bins, threads)
    warn_undefined(entropies != entropies, "Shannon entropy is NaN: every value is zero")
    return entropies / _nats_per(base)


def renyi_entropy(
    x: ArrayLike,
    alpha: float = 2,
    *,
    bins: int | None = None,
    base: float = math.e,
    threads: int | None = None,
) -> Entropy:
    """Return the Rényi entropy of order `alpha`, from 0 to infinity; p is as for Shannon entropy.

    >>> round(float(renyi_entropy([2, 0, 2], alpha=3, base=2)), 4)
    1.0
    """
    if not alpha >= 0:
        raise ParameterError(f"alpha must not be negative, not {alpha}")
    entropies = _of_distribution(as_series(x, 1, "Rényi entropy"), alpha, bins, threads)
    warn_undefined(entropies != entropies, "Rényi entropy is NaN: every value is zero")
    return entropies / _nats_per(base)


def permutation_entropy(
    x: ArrayLike,
    m: int = 3,
    *,
    delay: int = 1,
    normalize: bool = False,
    base: float = math.e,
    threads: int | None = None,
) -> Entropy:
    """Return the entropy of the orderings of `m` points. Ties are ordered by position.

    `normalize` divides by the largest possible value, log m!.

    >>> round(float(permutation_entropy([4, 7, 9, 10, 6, 11, 3], base=2)), 3)
    1.522
    """
    m, delay = whole("m", m, 2), whole("delay", delay)
    series = as_series(x, (m - 1) * delay + 1, "permutation entropy")
    entropies = over_rows(lambda rows: permutation_entropies(rows, m, delay), series, threads)
    return entropies / (math.lgamma(m + 1) if normalize else _nats_per(base))


def dispersion_entropy(
    x: ArrayLike,
    m: int = 2,
    classes: int = 3,
    *,
    delay: int = 1,
    normalize: bool = False,
    base: float = math.e,
    threads: int | None = None,
) -> Entropy:
    """Return the entropy of runs of `m` class labels, given through the normal CDF.

    `normalize` divides by the largest possible value, log classes ** m.

    >>> round(float(dispersion_entropy([0, 9, 0, 9, 0], base=2)), 4)
    1.0
    """
    m, delay, classes = whole("m", m), whole("delay", delay), whole("classes", classes, 2)
    if classes > _MOST_CLASSES:
        raise ParameterError(f"classes must be at most {_MOST_CLASSES}, not {classes}")
    series = as_series(x, (m - 1) * delay + 1, "dispersion entropy")
    entropies = over_rows(
        lambda rows: dispersion_entropies(rows, moments(rows), m, delay, classes), series, threads
    )
    return entropies / (m * math.log(classes) if normalize else _nats_per(base))


def approximate_entropy(
    x: ArrayLike,
    m: int = 2,
    r: float = 0.2,
    *,
    tolerance: float | None = None,
    delay: int = 1,
    ddof: int = 0,
    base: float = math.e,
    threads: int | None = None,
) -> Entropy:
    """Return the approximate entropy, signed. Arguments are as for `sample_entropy`.

    >>> round(float(approximate_entropy([0, 1, 2, 3, 4], tolerance=0.5)), 4)
    -0.2877
    """
    m, delay = whole("m", m), whole("delay", delay)
    series = as_series(x, m * delay + 1, "approximate entropy")
    tolerances = _tolerances(r, tolerance, ddof, series.shape[-1])
    return _of_matches(APPROXIMATE, series, m, delay, tolerances, threads) / _nats_per(base)


def sample_entropy(
    x: ArrayLike,
    m: int = 2,
    r: float = 0.2,
    *,
    tolerance: float | None = None,
    delay: int = 1,
    ddof: int = 0,
    base: float = math.e,
    threads: int | None = None,
) -> Entropy:
    """Return -log of the share of matching templates of `m` points that match at one more.

    Templates match if no coordinate differs by more than `r` standard deviations (computed with
    `ddof`) or, if it is given, by more than `tolerance` in the series' own units. The result is
    +inf with no match at m + 1 points and NaN with none at m; a warning says which.

    >>> round(float(sample_entropy([0, 1, 0, 1, 0, 2], tolerance=1)), 4)
    0.4055
    """
    m, delay = whole("m", m), whole("delay", delay)
    series = as_series(x, m * delay + 2, "sample entropy")
    tolerances = _tolerances(r, tolerance, ddof, series.shape[-1])
    entropies = _of_matches(SAMPLE, series, m, delay, tolerances, threads)
    warn_undefined(
        entropies == np.inf, f"sample entropy is +inf: no two templates of {m + 1} points match"
    )
    warn_undefined(
        entropies != entropies, f"sample entropy is NaN: no two templates of {m} points match"
    )
    return entropies / _nats_per(base)


def fuzzy_entropy(
    x: ArrayLike,
    m: int = 2,
    r: float = 0.2,
    *,
    tolerance: float | None = None,
    delay: int = 1,
    remove_mean: bool = True,
    power: float = 1,
    ddof: int = 0,
    base: float = math.e,
    threads: int | None = None,
) -> Entropy:
    """Return sample entropy with a match graded as exp(-distance ** power / tolerance).

    `remove_mean` takes each template's own mean away first, as Chen and others do; Azami and
    others keep it. Other arguments are as for `sample_entropy`.

    >>> round(float(fuzzy_entropy([0, 1, 0, 1, 0, 2], tolerance=1)), 4)
    0.3615
    """
    m, delay = whole("m", m), whole("delay", delay)
    series = as_series(x, m * delay + 2, "fuzzy entropy")
    tolerances = _tolerances(r, tolerance, ddof, series.shape[-1])
    if not (0 < power < math.inf and (r if tolerance is None else tolerance) > 0):
        raise ParameterError("fuzzy entropy needs a positive tolerance and a positive power")
    count, power = series.shape[-1] - m * delay, float(power)

    def measure(rows: Floats) -> Floats:
        shape = moments(rows)
        widths = tolerances(rows)
        shorter, longer = (
            total_membership(rows, shape, widths, size, count, delay, bool(remove_mean), power)
            for size in (m, m + 1)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(shorter) - np.log(longer)

    entropies = over_rows(measure, series, threads)
    warn_undefined(
        ~np.isfinite(entropies), "fuzzy entropy is undefined: the tolerance is far too small"
    )
    return entropies / _nats_per(base)


def _of_distribution(series: Floats, alpha: float, bins: int | None, threads: int | None) -> Floats:
    if bins is not None:
        count = whole("bins", bins)
        counts = np.apply_along_axis(lambda row: np.histogram(row, count)[0], -1, series)
        series = np.ascontiguousarray(counts, np.float64)
    orders = np.array((float(alpha),))
    return over_rows(lambda rows: renyi_entropies(rows, orders)[:, 0], series, threads)


def _of_matches(
    measure: int,
    series: Floats,
    m: int,
    delay: int,
    tolerances: Callable[[Floats], Floats],
    threads: int | None,
) -> Floats:
    def entropies(rows: Floats) -> Floats:
        return match_entropies(measure, rows, tolerances(rows), m, delay)

    return over_rows(entropies, series, threads)


def _tolerances(
    r: float, tolerance: float | None, ddof: int, length: int
) -> Callable[[Floats], Floats]:
    """Return a function that gives each row's absolute tolerance."""
    name, value = ("r", r) if tolerance is None else ("tolerance", tolerance)
    if not 0 <= value < math.inf:
        raise ParameterError(f"{name} must be finite and not negative, not {value}")
    if ddof not in (0, 1):
        raise ParameterError(f"ddof must be 0 or 1, not {ddof}")
    if tolerance is not None:
        return lambda rows: np.full(len(rows), tolerance, np.float64)
    deviations = float(r) * math.sqrt(length / (length - ddof))
    return lambda rows: moments(rows)[DEVIATION] * deviations


def _nats_per(base: float) -> float:
    if not 1 < base < math.inf:
        raise ParameterError(f"base must be above 1, not {base}")
    return math.log(base)
