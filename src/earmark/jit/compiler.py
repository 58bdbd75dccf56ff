"""Compile kernels on first use, say so, and keep the machine code on disk."""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from earmark.jit.cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _Function, fastmath: set[str] | bool = False) -> _Function:
    """Compile a function that Python calls. It runs without the GIL."""
    compiled = numba.njit(fastmath=fastmath, **_OPTIONS)(function)
    # Numba tries the package's folder, then the user's cache folder. With neither writable,
    # each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(_Function, compiled)


def fusing_kernel(function: _Function) -> _Function:
    """As `kernel`, but free to round a product and a sum as one."""
    return kernel(function, {"contract"})


def summing_kernel(function: _Function) -> _Function:
    """As `kernel`, but free to reorder sums so that they vectorise. It must never meet a NaN."""
    return kernel(function, {"reassoc", "contract", "nnan", "nsz"})


def subroutine(function: _Function) -> _Function:
    """Compile a function that only kernels call, and that is cached as a part of them."""
    compiler = numba.njit(no_cpython_wrapper=True, fastmath={"contract"}, **_OPTIONS)
    return cast(_Function, compiler(function))


@functools.cache
def _announce() -> None:
    logging.getLogger("earmark").warning(
        "earmark: compiling numerical kernels for this machine (a few seconds, first use only)"
    )


class _Announcer(event.Listener):
    def on_start(self, compilation: Any) -> None:
        if str(compilation.data["dispatcher"].py_func.__module__).startswith("earmark."):
            _announce()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
