"""Any array of series as checked rows of float64, and work spread over those rows."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmark.errors import ParameterError
from earmark.jit.threads import map_threads

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Points per task: enough to hide Python's share, few enough for scratch to stay in the cache.
_CHUNK_POINTS = 16_384


class UndefinedEntropyWarning(RuntimeWarning):
    """A measure has no finite value for some series. The message says why."""


def as_series(x: ArrayLike, needed: int, measure: str) -> Floats:
    """Return `x` in the one layout that the kernels are compiled for."""
    if isinstance(x, np.ma.MaskedArray):
        x = x.astype(np.float64).filled(np.nan)
    try:
        series = np.asarray(x)
        if series.dtype.kind not in "biufO":
            raise TypeError(f"its values are {series.dtype}")
        series = np.asarray(series, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ParameterError(f"{measure} needs an array of real numbers: {error}") from error
    length = series.shape[-1] if series.ndim else 0
    if length < needed:
        raise ParameterError(f"{measure} needs at least {needed} points; the series has {length}")
    finite = np.isfinite(series)
    if np.count_nonzero(finite) < finite.size:
        position = np.argwhere(~finite)[0].tolist()
        raise ParameterError(
            f"{measure} needs finite values; position {position} holds {series[*position]}"
        )
    return series if series.flags.carray else series.copy()


def over_rows(measure: Callable[[Floats], Floats], series: Floats, threads: int | None) -> Floats:
    """Apply `measure`, which maps (rows, length) to (rows, ...), over the last axis."""
    rows = series.reshape(-1, series.shape[-1])
    step = max(1, _CHUNK_POINTS // rows.shape[1])
    if len(rows) <= step:
        values = measure(rows)
    else:
        chunks = [rows[start : start + step] for start in range(0, len(rows), step)]
        values = np.concatenate(map_threads(measure, chunks, threads))
    return values.reshape(series.shape[:-1] + values.shape[1:])


def warn_undefined(affected: NDArray[np.bool_], reason: str) -> None:
    """Warn the caller of a public function, if any series is `affected`."""
    if count := np.count_nonzero(affected):
        share = f" ({count} of {affected.size} series)" if affected.size > 1 else ""
        warnings.warn(reason + share, UndefinedEntropyWarning, stacklevel=3)
