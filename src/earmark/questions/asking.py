"""Putting questions to files: the one loop behind the commands, `case` and the page."""

import functools
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any

from earmark.errors import EarmarkError, InputError
from earmark.findings import Finding, Input, Refusal
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.exhibit import Exhibit
from earmark.io.files import PathLike
from earmark.parallel import KILLS_WORKERS, SERIAL, Workers
from earmark.questions.question import Question

# One file's answers, by question. Most questions give one, but an inventory lists many cameras.
Answers = dict[str, Sequence[Finding | Refusal]]
# For each question to put to a file, the answers that are already known, or None.
Plan = Mapping[str, Sequence[Finding | Refusal] | None]
_Task = tuple[Exhibit, list[str]]


def ask(
    question: Question[Any],
    paths: Sequence[PathLike],
    *,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Iterator[Any]:
    """Yield one question's findings and refusals for these files, in order."""
    planned = [(Exhibit(path, audio), {question.name: None}) for path in paths]
    for answers in ask_all([question], planned, workers=workers):
        yield from answers[question.name]


def ask_all(
    questions: Sequence[Question[Any]],
    planned: Sequence[tuple[Exhibit, Plan]],
    *,
    workers: Workers = SERIAL,
    on_question: Callable[[str], None] | None = None,
) -> Generator[Answers]:
    """Yield each file's answers, in order. A file is opened once, and only if one is missing.

    `on_question` is told each question's name as work on it starts, in the process that does it.
    """
    by_name = {question.name: question for question in questions}
    tasks = [
        (exhibit, missing)
        for exhibit, plan in planned
        if (missing := [name for name, known in plan.items() if known is None])
    ]
    measurers = {name: question.measurer() for name, question in by_name.items()}
    results = workers.map(
        functools.partial(_measure, measurers, on_question), tasks, "Examining", lost=_lost
    )
    try:
        for exhibit, plan in planned:
            measured = next(results) if None in plan.values() else {}
            answers: Answers = {}
            for name, known in plan.items():
                answers[name] = (
                    known
                    if known is not None
                    else _conclude(by_name[name], exhibit, measured, answers, workers)
                )
            exhibit.release()
            yield answers
    finally:
        results.close()


def _measure(
    measurers: Mapping[str, Callable[[Exhibit], Any]],
    on_question: Callable[[str], None] | None,
    task: _Task,
) -> dict[str, Any]:
    exhibit, names = task
    measured = {}
    for name in names:
        if on_question:
            on_question(name)
        measured[name] = or_refusal(functools.partial(measurers[name], exhibit), exhibit)
    return measured


def _lost(task: _Task) -> dict[str, Any]:
    exhibit, names = task
    return dict.fromkeys(names, Refusal(Input(str(exhibit)), KILLS_WORKERS))


def _conclude(
    question: Question[Any],
    exhibit: Exhibit,
    measured: Mapping[str, Any],
    earlier: Answers,
    workers: Workers,
) -> Sequence[Finding | Refusal]:
    found = measured[question.name]
    if not isinstance(found, Refusal):
        found = or_refusal(lambda: question.conclude(found, earlier, workers), exhibit)
    return [found] if isinstance(found, Refusal) else list(found)


def or_refusal(work: Callable[[], Any], path: PathLike) -> Any:
    """Return `work()`, or the refusal of the file that it failed on."""
    try:
        return work()
    except InputError as error:
        return Refusal.of(error)
    except EarmarkError:
        raise
    except MemoryError:
        return Refusal(Input(str(path)), "there was not enough memory to examine it")
    except Exception as error:  # a fault on one odd file must not lose the answers to the others
        detail = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        return Refusal(Input(str(path)), f"earmark failed on this file ({detail})")
