"""exp and log without a call or a branch, so that a loop around them vectorises.

Both are good to about two units in the last place.
"""

import math

import numpy as np

from earmark.jit.compiler import subroutine

# ln 2 in two parts; a whole number times the first is exact.
_LN2_HIGH = math.ldexp(round(math.ldexp(math.log(2), 32)), -32)
_LN2_LOW = -4.2009150726810846e-11
_LOG2_E = math.log2(math.e)
# Adding this leaves a small number rounded to a whole one, in the last bits of the sum.
_ROUNDER = 1.5 * 2**52
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(19, 0, -2))


@subroutine
def exp(x: float) -> float:
    """Return e to the `x` for `x` below 709. Below -708 it stays at about 3e-308."""
    x = x if x > -708.0 else -708.0
    shifted = np.float64(x * _LOG2_E + _ROUNDER)
    twos = shifted - _ROUNDER
    rest = (x - twos * _LN2_HIGH) - twos * _LN2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    return series * np.int64((shifted.view(np.int64) + 1023) << 52).view(np.float64)


@subroutine
def log(x: float) -> float:
    """Return the natural logarithm of a positive `x`. For zero it is about -709."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return series * ratio + np.float64(np.int32(twos)) * math.log(2)
