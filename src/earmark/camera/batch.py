"""Many files and inventories, answered in order."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import TypeVar

from earmark.camera.catalog.models import Catalog
from earmark.camera.findings import CameraFinding, Verification
from earmark.camera.identification import LIKELIHOOD, Method, identify
from earmark.camera.reading.observations import (
    Known,
    Observation,
    merge,
    observe,
    read_observations,
)
from earmark.camera.verification import verify
from earmark.errors import InputError
from earmark.findings import Refusal
from earmark.io.files import PathLike
from earmark.io.tables import TABLE_SUFFIXES
from earmark.parallel import SERIAL, Workers, answer_or_refuse

Answer = TypeVar("Answer")
_Task = Sequence[PathLike] | Observation | Refusal


def identify_files(
    catalog: Catalog,
    paths: Sequence[PathLike],
    *,
    known: Known | None = None,
    combine: bool = False,
    method: Method = LIKELIHOOD,
    workers: Workers = SERIAL,
) -> Iterator[CameraFinding | Refusal]:
    """Yield a finding for each camera in the files: one for a datasheet, one a row for a table.

    `known` adds to every camera, and overrides what its file says. With `combine`, all files
    describe one camera; so do different responses of one device that are saved in one folder.
    """
    answer = functools.partial(identify, catalog, method=method)
    return _answers(catalog, answer, paths, known, combine, workers)


def verify_files(
    catalog: Catalog,
    paths: Sequence[PathLike],
    *,
    model: str | None = None,
    known: Known | None = None,
    combine: bool = False,
    workers: Workers = SERIAL,
) -> Iterator[Verification | Refusal]:
    """As `identify_files`, but check each camera against `model` or the one that it names."""
    answer = functools.partial(verify, catalog, model=model)
    return _answers(catalog, answer, paths, known, combine, workers)


def _answers(
    catalog: Catalog,
    answer: Callable[[Observation], Answer],
    paths: Sequence[PathLike],
    known: Known | None,
    combine: bool,
    workers: Workers,
) -> Iterator[Answer | Refusal]:
    typed = observe(catalog, known or {})
    tasks: list[_Task] = [] if paths else [Observation({})]
    if combine and paths:
        tasks = _combined(catalog, paths)
    for (_, suffix), neighbours in itertools.groupby(() if combine else paths, _folder_and_suffix):
        if suffix in TABLE_SUFFIXES:
            # An inventory is read here, so that its rows can be shared among the workers.
            tasks += _read(catalog, list(neighbours))
        else:
            tasks += [list(neighbours)] if suffix == ".xml" else [[path] for path in neighbours]
    work = functools.partial(_answer_task, catalog, answer, typed)
    return itertools.chain.from_iterable(workers.map(work, tasks, "Matching"))


def _folder_and_suffix(path: PathLike) -> tuple[PurePath, str]:
    name = PurePath(str(path))
    return name.parent, name.suffix.lower()


def _read(catalog: Catalog, paths: Sequence[PathLike]) -> list[Observation | Refusal]:
    found: list[Observation | Refusal] = []
    for path in paths:
        cameras = answer_or_refuse(functools.partial(read_observations, catalog), path)
        found += [cameras] if isinstance(cameras, Refusal) else cameras
    return found


def _combined(catalog: Catalog, paths: Sequence[PathLike]) -> list[_Task]:
    found = _read(catalog, paths)
    cameras = [one for one in found if isinstance(one, Observation)]
    if row := next(
        (camera for camera in cameras if camera.label and len(cameras) > len(paths)), None
    ):
        raise InputError(row.input.path, "it lists several cameras, which cannot be combined")
    refusals = [one for one in found if isinstance(one, Refusal)]
    return [*refusals, merge(cameras, " + ".join(map(str, paths)))] if cameras else [*refusals]


def _answer_task(
    catalog: Catalog, answer: Callable[[Observation], Answer], typed: Observation, task: _Task
) -> list[Answer | Refusal]:
    found = [task] if isinstance(task, Observation | Refusal) else _read(catalog, task)
    responses = [one for one in found if isinstance(one, Observation) and one.request]
    requests = {response.request for response in responses}
    if len(requests) == len(responses) > 1 and sum(bool(one.claim) for one in responses) == 1:
        folder = str(PurePath(responses[0].input.path).parent)
        others = [one for one in found if not any(one is response for response in responses)]
        found = [merge(responses, folder), *others]
    return [
        one if isinstance(one, Refusal) else answer_or_refuse(answer, one.updated(typed))
        for one in found
    ]
