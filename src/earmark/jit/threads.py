"""Plain threads over kernels that release the GIL. Unlike Numba's pool, they survive a fork."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

from earmark.jit.arguments import whole

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


def thread_count(threads: int | None) -> int:
    """Return `threads`, or for None every core that `OMP_NUM_THREADS` leaves this process."""
    if threads is None:
        allowed = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, int(allowed if allowed.isdecimal() else numba.config.NUMBA_NUM_THREADS))
    return whole("threads", threads)


def map_threads(
    function: Callable[[_Task], _Result], tasks: Sequence[_Task], threads: int | None
) -> list[_Result]:
    """Return `function` of each task, in order."""
    workers = min(thread_count(threads), len(tasks))
    if workers <= 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, tasks))
