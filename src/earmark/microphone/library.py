"""A library of enrolled devices: making one, changing it, and its file."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar

import msgspec
import numpy as np

from earmark.findings import Caveat, Input, Refusal
from earmark.io.archive import Arrays, archive_kind, damage_reported, load_archive, save_archive
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.files import PathLike, describe_input
from earmark.io.outputs import check_output
from earmark.microphone.conditions.channel import Condition
from earmark.microphone.conditions.setup_check import Profile
from earmark.microphone.fitting import Fit, Validation
from earmark.microphone.methods.classifiers import CLASSIFIERS, PaperScorer
from earmark.microphone.methods.entropy import PaperSettings
from earmark.microphone.methods.method import Method, MethodName, Scorer
from earmark.microphone.methods.spectrum import Discriminant
from earmark.microphone.methods.speech import CosineScorer
from earmark.microphone.references import TAKES_KEPT, References
from earmark.microphone.source import Source, read_source
from earmark.microphone.takes.alignment import KnownSound
from earmark.microphone.takes.reading import Origin, Take
from earmark.microphone.validation.error_rates import ErrorRates
from earmark.parallel import SERIAL, Workers

Built = TypeVar("Built")

_KIND = "microphone library"
# Refits are a megabyte or so each; a long-lived library forgets the oldest beyond this many.
_MOST_REFITS_KEPT = 256


class Device(msgspec.Struct, frozen=True):
    """An enrolled device, and how much of it the library holds."""

    name: str
    model: str | None
    sessions: int
    takes: int
    seconds: float


class Contents(msgspec.Struct, frozen=True):
    """What a library holds."""

    method: MethodName
    devices: list[Device]
    error_rates: ErrorRates


class _Header(msgspec.Struct):
    method: Method
    models: dict[str, str]
    keep: int
    origins: list[Origin]
    condition: Condition
    validation: Validation
    refused: tuple[Refusal, ...]
    repairs: tuple[Caveat, ...]


@dataclass(frozen=True)
class Library:
    """Enrolled devices: their references, and the method fitted to them as they are.

    The references' audio is kept, so that it can be put through what a questioned file has been.
    `file` names the file the library was loaded from, if any.
    """

    references: References
    condition: Condition
    fit: Fit
    file: Input | None = None
    _refits: dict[Condition, Fit] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, references: References, workers: Workers = SERIAL) -> Self:
        condition = references.condition
        return cls(references, condition, references.fit(condition, workers))

    @property
    def method(self) -> MethodName:
        return self.references.method.name

    @property
    def error_rates(self) -> ErrorRates:
        """What cross-validation of the references gave."""
        return self.fit.validation.rates

    @property
    def devices(self) -> list[Device]:
        references, grouping = self.references, self.references.grouping
        seconds = [len(take.pcm) / references.method.rate for take in references.takes]
        columns = (
            grouping.sessions_per_device.tolist(),
            np.bincount(grouping.labels).tolist(),
            np.bincount(grouping.labels, seconds).round(1).tolist(),
        )
        rows = zip(references.models.items(), *columns, strict=True)
        return [Device(name, model or None, *counts) for (name, model), *counts in rows]

    @property
    def contents(self) -> Contents:
        return Contents(self.method, self.devices, self.error_rates)

    def fit_under(self, condition: Condition, workers: Workers = SERIAL) -> Fit:
        """Return the method fitted to the references put through a condition, fitting it once."""
        if condition == self.condition:
            return self.fit
        if condition not in self._refits:
            if len(self._refits) >= _MOST_REFITS_KEPT:
                del self._refits[next(iter(self._refits))]
            self._refits[condition] = self.references.fit(condition, workers)
        return self._refits[condition]

    def add(
        self, source: Source, *, audio: AudioOptions = DEFAULT_AUDIO, workers: Workers = SERIAL
    ) -> Self:
        """Return a library that also holds the references in `source`, validated afresh."""
        return self.of(self.references.extended(read_source(source), audio, workers), workers)

    def remove(self, devices: Iterable[str], *, workers: Workers = SERIAL) -> Self:
        """Return a library without these devices, validated afresh."""
        return self.of(self.references.without(devices), workers)

    def save(self, path: PathLike) -> None:
        """Write one file, atomically."""
        references = self.references
        check_output(
            path, archive_kind(_KIND), {take.origin.file.path for take in references.takes}
        )
        header = _Header(
            references.method,
            references.models,
            references.keep,
            [take.origin for take in references.takes],
            self.condition,
            self.fit.validation,
            references.refused,
            references.repairs,
        )
        arrays = {
            "pcm": np.concatenate([take.pcm for take in references.takes]),
            "lengths": np.array([len(take.pcm) for take in references.takes]),
            **_flatten(references.sound, "sound"),
            **_flatten(self.fit.scorer, "scorer"),
            **_flatten(self.fit.broad, "broad"),
            **_flatten(self.fit.profile, "profile"),
        }
        save_archive(path, _KIND, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a library, or raise `InputError` if it is damaged or from a newer earmark."""
        header, arrays = load_archive(path, _KIND, _Header)
        with damage_reported(path, _KIND):
            method = header.method
            pieces = np.split(arrays["pcm"], np.cumsum(arrays["lengths"])[:-1])
            references = References(
                method,
                _build(KnownSound, "sound", arrays, rate=method.rate) if method.sound_s else None,
                header.models,
                [Take(origin, pcm) for origin, pcm in zip(header.origins, pieces, strict=True)],
                header.keep,
                header.refused,
                header.repairs,
            )
            fit = Fit(
                _build_scorer(method, arrays),
                _build(CosineScorer, "broad", arrays) if header.validation.elsewhere else None,
                _build(Profile, "profile", arrays),
                header.validation,
                references.model_codes,
            )
            if not references.grouping.devices == len(header.models) == len(fit.profile.means):
                raise ValueError("its parts disagree on the number of devices")
        return cls(references, header.condition, fit, describe_input(path))


def enroll(
    source: Source,
    *,
    method: MethodName | Literal["auto"] = "auto",
    paper: PaperSettings | None = None,
    keep: int = TAKES_KEPT,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Library:
    """Enrol the devices in a folder `DEVICE/[SESSION/]FILE`, a table, or a list of references.

    `auto` is `spectrum` when the references repeat one sound, and `speech` otherwise. `paper`
    sets up the `entropy` method. Up to `keep` takes of each device are used. Files that cannot
    be used are listed in `library.references.refused`.
    """
    references = References.read(
        read_source(source), method=method, paper=paper, keep=keep, audio=audio, workers=workers
    )
    return Library.of(references, workers)


def _flatten(value: Any, name: str) -> Arrays:
    if isinstance(value, np.ndarray):
        return {name: value}
    parts = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    return {
        key: array
        for part in parts
        for key, array in _flatten(getattr(value, part.name), f"{name}.{part.name}").items()
    }


def _build(kind: type[Built], name: str, arrays: Arrays, **others: Any) -> Built:
    wanted = [part.name for part in dataclasses.fields(kind) if part.name not in others]  # type: ignore[arg-type]
    return kind(**{part: arrays[f"{name}.{part}"] for part in wanted}, **others)


def _build_scorer(method: Method, arrays: Arrays) -> Scorer:
    if method.name == "speech":
        return _build(CosineScorer, "scorer", arrays)
    if method.paper is None:
        return _build(Discriminant, "scorer", arrays)
    classifier = _build(CLASSIFIERS[method.paper.classifier], "scorer.classifier", arrays)
    return _build(PaperScorer, "scorer", arrays, classifier=classifier)
