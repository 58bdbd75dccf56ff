"""Run a function over many inputs: here, on this machine's cores, or on a Dask cluster."""

import functools
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import ThreadpoolController

from earmark.errors import EarmarkError, InputError
from earmark.findings import Input, Refusal

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
_Submit = Callable[[Sequence[Any]], "Future[list[Any]]"]

# Starting workers costs about half a second, so less work than this is done in place.
_WORTH_A_POOL_S = 2.0
# Long enough to hide the cost of sending a task, short enough for steady progress.
_CHUNK_S = 0.2
_CHUNKS_AHEAD_PER_WORKER = 4
_CONNECT_TIMEOUT_S = 10

_installed: Callable[[Any], Any]


def available_cores() -> int:
    """Return the number of cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where a batch runs: in `jobs` processes, or on the Dask scheduler at `scheduler`.

    `progress(results, label, total)` may wrap the results, to show a bar. With more than one
    job, a script needs the usual `if __name__ == "__main__":` guard.
    """

    jobs: int = 1
    scheduler: str | None = None
    progress: Progress | None = None

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str = "Working"
    ) -> Generator[Result]:
        """Yield `function(item)` in input order, holding only a few results at a time.

        `function` is a module-level function, a `partial` of one or a bound method. Each worker
        receives it once, so it may carry a model.
        """
        results = self._run(function, items)
        try:
            yield from self.progress(results, label, len(items)) if self.progress else results
        finally:
            results.close()

    def answer(
        self, function: Callable[[Item], Result], paths: Sequence[Item], label: str = "Working"
    ) -> Generator[Result | Refusal]:
        """As `map`, but a file that cannot be used becomes a `Refusal` and the batch goes on."""
        return self.map(functools.partial(answer_or_refuse, function), paths, label)

    def _run(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result]:
        if self.scheduler is not None:
            with _cluster(self.scheduler, function) as (submit, workers):
                size = min(16, max(1, len(items) // (workers * _CHUNKS_AHEAD_PER_WORKER * 4)))
                yield from _in_order(submit, items, size, workers)
            return
        spent = 0.0
        for done, item in enumerate(items, start=1):
            started = time.perf_counter()
            (result,) = _apply(function, [item])
            elapsed = time.perf_counter() - started
            yield result
            spent += elapsed
            # A quick first item is mostly imports, and says little about the rest.
            telling = done > 1 or elapsed > _WORTH_A_POOL_S / 2
            each, left = min(elapsed, spent / done), len(items) - done
            if self.jobs > 1 and left > 1 and telling and each * left > _WORTH_A_POOL_S:
                workers = min(self.jobs, left)
                size = max(1, int(_CHUNK_S / each))
                with _pool(workers, function) as submit:
                    yield from _in_order(submit, items[done:], size, workers)
                return


SERIAL = Workers()


def answer_or_refuse(function: Callable[[Item], Result], path: Item) -> Result | Refusal:
    """Return `function(path)`, or the reason the file cannot be used."""
    try:
        return function(path)
    except InputError as error:
        return Refusal(Input(error.path), error.reason)


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS: no oversubscription, and the same digits however a batch is run."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1)
    return limit


def _apply(function: Callable[[Item], Result], chunk: Sequence[Item]) -> list[Result]:
    with one_blas_thread():
        return [function(item) for item in chunk]


def _in_order(submit: _Submit, items: Sequence[Any], size: int, workers: int) -> Iterator[Any]:
    pending: deque[Future[list[Any]]] = deque()
    for start in range(0, len(items), size):
        pending.append(submit(items[start : start + size]))
        if len(pending) >= workers * _CHUNKS_AHEAD_PER_WORKER:
            yield from pending.popleft().result()
    while pending:
        yield from pending.popleft().result()


def _start_worker(function: Callable[[Any], Any], lifeline: Any) -> None:
    global _installed
    _installed = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def leave_with_parent() -> None:
        lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _apply_installed(chunk: Sequence[Any]) -> list[Any]:
    return _apply(_installed, chunk)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers started in here inherit the mask, so Ctrl-C cannot catch one half started."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _pool(workers: int, function: Callable[[Any], Any]) -> Iterator[_Submit]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Workers exit when this pipe closes: on Ctrl-C, and also if this process is killed outright.
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (function, lifeline))

    def submit(chunk: Sequence[Any]) -> "Future[list[Any]]":
        with _interrupts_held():
            return pool.submit(_apply_installed, chunk)

    try:
        yield submit
        pool.shutdown()
    except BrokenProcessPool as error:
        raise EarmarkError("a worker process died; try fewer --jobs") from error
    finally:
        held.close()
        pool.shutdown()


@contextmanager
def _cluster(address: str, function: Callable[[Any], Any]) -> Iterator[tuple[_Submit, int]]:
    try:
        from dask.delayed import delayed
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise EarmarkError("a scheduler needs earmark's `cluster` extra") from error
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EarmarkError(f"no Dask scheduler answers at {address}") from error
    with client:
        # As a task, not scattered data, so that the scheduler can resend it if a worker is lost.
        shared = client.compute(delayed(function, traverse=False))
        try:
            yield (
                lambda chunk: client.submit(_apply, shared, chunk, pure=False),
                max(1, sum(client.nthreads().values())),
            )
        except KilledWorker as error:
            raise EarmarkError(f"workers of {address} died repeatedly on one input") from error
