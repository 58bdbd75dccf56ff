"""Kernels check no index, so every count is checked before it reaches one."""

import numpy as np

from earmark.errors import ParameterError


def whole(name: str, value: int, least: int = 1) -> int:
    """Return `value` as the one integer type that kernels are compiled for."""
    if not isinstance(value, (int, np.integer)) or value < least:
        raise ParameterError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)
