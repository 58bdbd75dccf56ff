"""Any array of series as checked rows of float64, and work spread over those rows."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmark._typing import Floats
from earmark.errors import ParameterError
from earmark.jit.compiler import kernel
from earmark.jit.threads import map_threads

# Points per task: enough to hide Python's share, few enough for scratch to stay in the cache.
_CHUNK_POINTS = 16_384
# Beyond this a sum may overflow, and kernels trust their tolerances to be numbers.
_LARGEST = 1e300
_FLOAT64 = np.dtype(np.float64)
_reasons: ContextVar[list[str] | None] = ContextVar("reasons", default=None)


class SeriesError(ParameterError):
    """A series has too few points for a measure, or a value that it cannot take."""


class UndefinedEntropyWarning(RuntimeWarning):
    """A measure has no finite value for some series. The message says why."""


def as_series(x: ArrayLike, needed: int, measure: str) -> Floats:
    """Return `x` in the one layout that the kernels are compiled for."""
    ready = type(x) is np.ndarray and x.dtype is _FLOAT64 and x.flags.carray
    series = cast(Floats, x) if ready else _converted(x, measure)
    length = series.shape[-1] if series.ndim else 0
    if length < needed:
        raise SeriesError(f"{measure} needs at least {needed} points; the series has {length}")
    if not _all_finite(series.ravel()):
        position = np.argwhere(~(np.abs(series) < _LARGEST))[0].tolist()
        raise SeriesError(
            f"{measure} needs finite values below {_LARGEST:g}; "
            f"position {position} holds {series[*position]}"
        )
    return series


def _converted(x: ArrayLike, measure: str) -> Floats:
    try:
        values = np.asanyarray(x)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"its values are {values.dtype}")
        return np.asarray(np.ma.filled(values.astype(np.float64, order="C"), np.nan))
    except (TypeError, ValueError) as error:
        raise ParameterError(f"{measure} needs an array of real numbers: {error}") from error


@kernel
def _all_finite(values: Floats) -> bool:
    finite = True
    for i in range(len(values)):
        finite &= abs(values[i]) < _LARGEST
    return finite


def over_rows(
    measure: Callable[[Floats], Floats],
    series: Floats,
    threads: int | None,
    chunk: int = _CHUNK_POINTS,
) -> Floats:
    """Apply `measure`, which maps (rows, length) to (rows, ...), over the last axis."""
    if series.ndim == 1:
        return cast(Floats, measure(series[None])[0])
    rows = series.reshape(-1, series.shape[-1])
    step = max(1, chunk // rows.shape[1])
    if len(rows) <= step:
        values = measure(rows)
    else:
        chunks = [rows[start : start + step] for start in range(0, len(rows), step)]
        values = np.concatenate(map_threads(measure, chunks, threads))
    return values.reshape(series.shape[:-1] + values.shape[1:])


def warn_undefined(affected: NDArray[np.bool_] | np.bool_, reason: str) -> None:
    """Warn the caller of a public function, if any series is `affected`."""
    if count := np.count_nonzero(affected) if affected.ndim else bool(affected):
        share = f" ({count} of {affected.size} series)" if affected.size > 1 else ""
        if (reasons := _reasons.get()) is not None:
            reasons.append(reason)
        else:
            warnings.warn(reason + share, UndefinedEntropyWarning, stacklevel=3)


@contextmanager
def undefined_reasons() -> Iterator[list[str]]:
    """Collect this thread's reasons in place of warnings, whose filters all threads share."""
    reasons: list[str] = []
    token = _reasons.set(reasons)
    try:
        yield reasons
    finally:
        _reasons.reset(token)
