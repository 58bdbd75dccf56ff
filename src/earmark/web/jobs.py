"""The work on one case, as a queue on the server that outlives any page that shows it."""

import functools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from earmark.case.findings import Examined
from earmark.errors import EarmarkError
from earmark.findings import Input, Refusal
from earmark.io.files import NamedPath
from earmark.parallel import available_cores
from earmark.web.examiner import Examiner, Prepared, Result, Setup, Step

State = Literal["waiting", "working", "stopped", "done"]

# At least two, so that one long file holds up no other; more than four would crowd memory.
_EXAMINERS = min(4, max(2, available_cores()))
# References arrive one file at a time, and enrolment waits for the last.
_SETTLING_S = 0.5
_LONGEST_IDLE_S = 300


@dataclass(eq=False)
class Job:
    """The examination of a file or, without one, enrolment and the reading of the catalogue."""

    file: NamedPath | None
    revision: int
    state: State = "waiting"
    step: Step = Step("")  # noqa: RUF009 - it is frozen
    result: Any = None
    examiner: Examiner | None = None


class Jobs:
    """Callers hold `changed`. `revision` counts changes, so a page can ask for what is new."""

    def __init__(self, make_setup: Callable[[int], Setup]) -> None:
        self.changed = threading.Condition()
        self.revision = self.version = 0
        self.files: dict[str, Job] = {}
        self.preparation = Job(None, 0)
        self.problem = ""
        self._make_setup, self._setup = make_setup, make_setup(0)
        self._waiting: dict[Job, None] = {}
        self._settled_at, self._holds, self._threads, self._closed = 0.0, 0, 0, False
        self._examiners: set[Examiner] = set()

    @property
    def prepared(self) -> Prepared | None:
        result: Prepared | None = self.preparation.result
        return result

    def add(self, file: NamedPath) -> None:
        self.files[file.name] = job = Job(file, self.revision)
        self._queue(job)

    def remove(self, name: str) -> None:
        if job := self.files.pop(name, None):
            self._move(job, "stopped")

    def start_afresh(self, *, wait_for_more: bool = True) -> None:
        """Withdraw every answer, because the references or the catalogue have changed."""
        self.version += 1
        self._settled_at, self.problem = time.monotonic() + _SETTLING_S * wait_for_more, ""
        self._queue(self.preparation)
        for job in self.files.values():
            if job.state in ("working", "done"):
                self._queue(job)

    def hold(self, change: int) -> None:
        """Count an upload of references that has begun (1) or ended (-1)."""
        self._holds += change
        self.changed.notify_all()

    def stop(self, name: str | None = None) -> None:
        """Stop work on one file, or on all."""
        for job in self._chosen(name):
            if job.state in ("waiting", "working"):
                self._move(job, "stopped")

    def resume(self, name: str | None = None) -> None:
        for job in (self.preparation, *self._chosen(name)):
            if job.state == "stopped":
                self._queue(job)

    def close(self) -> None:
        self._closed = True
        self.stop()
        for examiner in self._examiners:
            examiner.stop()
        self.changed.notify_all()

    def _chosen(self, name: str | None) -> list[Job]:
        if name is None:
            return [self.preparation, *self.files.values()]
        return [self.files[name]] if name in self.files else []

    def _move(self, job: Job, state: State, result: Any = None) -> None:
        if job.examiner and state != "done":
            job.examiner.stop()
        self._waiting.pop(job, None)
        job.state, job.result, job.examiner = state, result, None
        self._show(job, Step(""))
        self.changed.notify_all()

    def _show(self, job: Job, step: Step) -> None:
        self.revision += 1
        job.step, job.revision = step, self.revision

    def _queue(self, job: Job) -> None:
        self._move(job, "waiting")
        if job.file:
            self._waiting[job] = None
        while self._threads < _EXAMINERS:
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        examiner = Examiner()
        while taken := self._take(examiner):
            job, setup = taken
            try:
                on_step = functools.partial(self._on_step, job, examiner)
                outcome = examiner.run(setup, job.file, on_step)
            except EarmarkError as error:
                outcome = error
            with self.changed:
                if job.examiner is examiner:
                    self._finish(job, outcome)

    def _take(self, examiner: Examiner) -> tuple[Job, Setup] | None:
        with self.changed:
            self._examiners.add(examiner)
            idle_until = time.monotonic() + _LONGEST_IDLE_S
            while not self._closed and time.monotonic() < idle_until:
                if job := self._next():
                    if job is self.preparation:
                        self._setup = self._make_setup(self.version)
                    examiner.start()
                    self._move(job, "working")
                    job.examiner = examiner
                    return job, self._setup
                is_settling = self.preparation.state == "waiting"
                idle_until += _SETTLING_S * is_settling
                self.changed.wait(_SETTLING_S / 5 if is_settling else _LONGEST_IDLE_S)
            examiner.stop()
            self._examiners.discard(examiner)
            self._threads -= 1
            return None

    def _next(self) -> Job | None:
        if self.preparation.state == "done":
            return next(iter(self._waiting), None)
        is_settled = not self._holds and time.monotonic() >= self._settled_at
        return self.preparation if self.preparation.state == "waiting" and is_settled else None

    def _on_step(self, job: Job, examiner: Examiner, step: Step) -> None:
        with self.changed:
            if job.examiner is examiner:
                self._show(job, step)

    def _finish(self, job: Job, outcome: Prepared | Result | EarmarkError) -> None:
        if not isinstance(outcome, EarmarkError):
            self._move(job, "done", outcome)
        elif job.file:
            refusal = Refusal(Input(job.file.name), str(outcome))
            self._move(job, "done", Result([Examined(job.file.name, {"inspect": [refusal]})]))
        else:
            self.problem = f"The references and the catalogue could not be prepared: {outcome}."
            self.stop()
