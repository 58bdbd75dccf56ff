"""A process that examines for the page, so that work never blocks it and can be stopped at once."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.case.examination import Examination
from earmark.case.findings import Case, Examined
from earmark.case.folder import Details, sort_files
from earmark.case.journal import Journal
from earmark.errors import EarmarkError, InputError
from earmark.findings import Input
from earmark.io.exhibit import Exhibit
from earmark.io.files import NamedPath
from earmark.parallel import Workers, available_cores
from earmark.questions.inspection import inspect
from earmark.questions.material import Enrolled
from earmark.report.parts import clock

_LEAST_S_BETWEEN_STEPS = 0.1


@dataclass(frozen=True)
class Setup:
    """All that answers depend on besides the questioned file."""

    version: int
    files: Sequence[NamedPath]
    details: Details
    working: Path
    table_is_local: bool


@dataclass(frozen=True)
class Prepared:
    """The case without its questioned files, and its libraries by kind."""

    case: Case
    libraries: dict[str, Enrolled]


@dataclass(frozen=True)
class Result:
    examined: list[Examined]
    input: Input | None = None


@dataclass(frozen=True)
class Step:
    """What is being done, and the `share` of the job that is finished."""

    text: str
    share: float = 0.0


class Examiner:
    """One process, started when it is needed. `run` belongs to one thread."""

    def __init__(self) -> None:
        self._process: multiprocessing.process.BaseProcess | None = None

    def start(self) -> None:
        if self._process is None or not self._process.is_alive():
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,))
            self._process.start()
            theirs.close()

    def run(self, setup: Setup, file: NamedPath | None, on_step: Callable[[Step], None]) -> Any:
        """Return a file's `Result`, or without a file `Prepared`. Raises `EarmarkError`."""
        try:
            self._pipe.send((setup, file))
            while isinstance(message := self._pipe.recv(), Step):
                on_step(message)
        except (EOFError, OSError) as error:
            raise EarmarkError(
                "the examination ended suddenly, perhaps for want of memory"
            ) from error
        if isinstance(message, str):
            raise EarmarkError(message)
        return message

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    progress, version = _Progress(pipe.send), None
    with suppress(EOFError, OSError):
        while True:
            setup, file = pipe.recv()
            try:
                if setup.version != version:
                    examination, version = _set_up(setup, progress), setup.version
                if file:
                    pipe.send(progress.examine(examination, Exhibit(file, setup.details.audio())))
                else:
                    pipe.send(Prepared(examination.case(examination.own()), examination.libraries))
            except EarmarkError as error:
                pipe.send(str(error))


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _set_up(setup: Setup, progress: "_Progress") -> Examination:
    # A process that is stopped cannot tidy up, so its temporary files go where the uploads lie.
    tempfile.tempdir = os.environ["TMPDIR"] = str(setup.working.parent)
    evidence = sort_files(setup.files, setup.details, table_may_name_others=setup.table_is_local)
    workers = Workers(jobs=available_cores(), progress=progress.counted)
    return Examination(evidence, Journal(setup.working), workers)


class _Progress:
    """Turns what the analyses pass by into steps."""

    def __init__(self, send: Callable[[Step], None]) -> None:
        self._send, self._sent_at = send, 0.0

    def counted(self, results: Iterable[Any], label: str, total: int) -> Iterator[Any]:
        for done, result in enumerate(results, start=1):
            if total > 1:
                self._now_and_then(Step(f"{label}: {done:,} of {total:,}", done / total))
            yield result

    def examine(self, examination: Examination, exhibit: Exhibit) -> Result:
        asked = [name for name, each in examination.questions.items() if each.accepts(exhibit)]

        def on_question(name: str) -> None:
            title, place = examination.questions[name].title, asked.index(name)
            self._send(Step(title, place / len(asked)))
            if exhibit.medium == "recording":
                with suppress(InputError):
                    self._follow(exhibit, title, place, len(asked))

        examined = list(examination.answer([exhibit], on_question))
        with suppress(InputError):
            return Result(examined, exhibit.input)
        return Result(examined)

    def _follow(self, exhibit: Exhibit, title: str, place: int, questions: int) -> None:
        # A recording's length is known once the first question has read it through.
        length_s = inspect(exhibit).duration_s if place else None

        def on_read(seconds: float) -> None:
            reached = clock(round(seconds)) + (f" of {clock(round(length_s))}" if length_s else "")
            share = (place + (min(1, seconds / length_s) if length_s else 0)) / questions
            self._now_and_then(Step(f"{title} {reached}", share))

        exhibit.stream.on_read = on_read

    def _now_and_then(self, step: Step) -> None:
        if time.monotonic() - self._sent_at > _LEAST_S_BETWEEN_STEPS:
            self._sent_at = time.monotonic()
            self._send(step)
