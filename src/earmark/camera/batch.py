"""Many files and inventories, answered in order."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from earmark.camera.catalog.models import Catalog
from earmark.camera.findings import CameraFinding, Verification
from earmark.camera.identification import LIKELIHOOD, Method, identify_all
from earmark.camera.reading.merging import gathered, merge
from earmark.camera.reading.observations import Known, Observation, observe
from earmark.camera.reading.sources import read_observations
from earmark.camera.verification import verify_all
from earmark.errors import InputError
from earmark.findings import Refusal
from earmark.io.files import PathLike
from earmark.parallel import SERIAL, Workers

Answer = TypeVar("Answer")

# Enough to compare values in bulk, and few enough for steady progress.
_CAMERAS_AT_ONCE = 1000


def identify_files(
    catalog: Catalog,
    paths: Sequence[PathLike],
    *,
    known: Known | None = None,
    combine: bool = False,
    method: Method = LIKELIHOOD,
    encoding: str | None = None,
    workers: Workers = SERIAL,
) -> Iterator[CameraFinding | Refusal]:
    """Identify each camera in the files: one for a datasheet, one a row for a table.

    Args:
        catalog: From `load_catalog`.
        paths: Files of any kind that `read_observations` reads. Those that share a serial
            number or hardware address make one camera, as do "gate_info.xml" and
            "gate_profiles.xml" in one folder.
        known: Adds to every camera, and overrides what its file says.
        combine: All files describe one camera.
        method: Likelihood ratios, or the paper's FSCS.
        encoding: That of text files, if it is not to be guessed.
        workers: Where the work runs.

    Yields:
        A finding for each camera and a refusal for each unusable file, in order.
    """
    cameras = _cameras(catalog, paths, known, combine, encoding, workers)
    return _answers(functools.partial(identify_all, catalog, method=method), cameras, workers)


def verify_files(
    catalog: Catalog,
    paths: Sequence[PathLike],
    *,
    model: str | None = None,
    known: Known | None = None,
    combine: bool = False,
    encoding: str | None = None,
    workers: Workers = SERIAL,
) -> Iterator[Verification | Refusal]:
    """As `identify_files`, but check each camera against `model` or the one that it names."""
    cameras = _cameras(catalog, paths, known, combine, encoding, workers)
    return _answers(functools.partial(verify_all, catalog, model=model), cameras, workers)


def _cameras(
    catalog: Catalog,
    paths: Sequence[PathLike],
    known: Known | None,
    combine: bool,
    encoding: str | None,
    workers: Workers,
) -> list[Observation | Refusal]:
    read = functools.partial(read_observations, catalog, encoding=encoding)
    found: list[Observation | Refusal] = [] if paths else [Observation({})]
    for cameras in workers.answer(read, paths, "Reading"):
        found += [cameras] if isinstance(cameras, Refusal) else cameras
    places = [place for place, one in enumerate(found) if isinstance(one, Observation)]
    sources = [one for one in found if isinstance(one, Observation)]
    joined = dict(_combined(catalog, sources) if combine else gathered(catalog, sources))
    kept = {places[first]: camera for first, camera in joined.items()}
    if known:
        typed = observe(catalog, known)
        kept = {place: camera.updated(typed) for place, camera in kept.items()}
    return [
        one if isinstance(one, Refusal) else kept[place]
        for place, one in enumerate(found)
        if isinstance(one, Refusal) or place in kept
    ]


def _combined(catalog: Catalog, sources: list[Observation]) -> Iterator[tuple[int, Observation]]:
    per_file = Counter(one.input.path for one in sources if one.label)
    for path in (path for path, count in per_file.items() if count > 1):
        raise InputError(path, "it lists several cameras, which cannot be combined")
    if sources:
        yield 0, merge(catalog, sources, " + ".join(one.input.path for one in sources))


def _answers(
    answer_all: Callable[[list[Observation]], Sequence[Answer | Refusal]],
    cameras: list[Observation | Refusal],
    workers: Workers,
) -> Iterator[Answer | Refusal]:
    usable = [one for one in cameras if isinstance(one, Observation)]
    pieces = [usable[at : at + _CAMERAS_AT_ONCE] for at in range(0, len(usable), _CAMERAS_AT_ONCE)]
    answers = itertools.chain.from_iterable(workers.map(answer_all, pieces, "Matching"))
    return (one if isinstance(one, Refusal) else next(answers) for one in cameras)
