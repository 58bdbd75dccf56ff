"""Putting all three questions to a folder of evidence."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from earmark import camera, microphone, voice
from earmark.errors import EarmarkError, InputError
from earmark.findings import Caveat, Finding, Input, Refusal
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.files import NamedPath, PathLike, describe_input, expand, named
from earmark.io.inspection import Inspection, inspect
from earmark.microphone.identification import withhold
from earmark.parallel import SERIAL, Workers, answer_or_refuse

EVIDENCE_FOLDERS = ("questioned", "references", "cameras")

# A microphone is told by detail far finer than the error of an estimated shift, so comparing a
# restored copy would only look like evidence.
_DISGUISED = Caveat(
    "disguised",
    "The voice appears to be pitch-shifted, which moves the microphone's traces with it. The shift "
    "is not known precisely enough to put them back, so no comparison is offered.",
)


@dataclass(frozen=True)
class Examined:
    """What was found in one recording. `microphone` is None if there are no references."""

    path: PathLike
    inspection: Inspection
    voice: "voice.VoiceFinding | Refusal"
    microphone: "microphone.Identification | Refusal | None" = None


@dataclass
class Case:
    """Everything found in a case. `refused` lists references and catalogues that were unusable."""

    title: str
    recordings: list[Examined | Refusal] = field(default_factory=list)
    library: "microphone.Library | None" = None
    cameras: "list[camera.CameraFinding | Refusal]" = field(default_factory=list)
    catalogs: list[Input] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    audio: AudioOptions = DEFAULT_AUDIO
    note: str = ""

    def answers(self) -> Iterator[tuple[str, Finding | Refusal]]:
        """Yield each finding or refusal, with the question that it answers."""
        for recording in self.recordings:
            if isinstance(recording, Refusal):
                yield "inspect", recording
                continue
            yield "inspect", recording.inspection
            yield "voice", recording.voice
            if recording.microphone:
                yield "microphone", recording.microphone
        yield from (("camera", answer) for answer in self.cameras)
        yield from (("reference", refusal) for refusal in self.refused)

    @property
    def refusals(self) -> list[Refusal]:
        return [answer for _, answer in self.answers() if isinstance(answer, Refusal)]


def examine(
    folder: PathLike,
    *,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
    on_skip: Callable[[NamedPath], None] = lambda _: None,
) -> Case:
    """Examine `questioned/`, against `references/` if it is there, and `cameras/`.

    Files are named relative to the folder, so findings do not depend on where it lies.
    """
    root = named(folder, ".")
    questioned, references, cameras = (
        expand([root / name], on_skip=on_skip) if Path(folder, name).is_dir() else []
        for name in EVIDENCE_FOLDERS
    )
    if not (questioned or cameras):
        raise InputError(folder, "a case folder needs files in questioned/ or in cameras/")
    case = Case(f"Case {root.location.resolve().name}", audio=audio)
    if references and questioned:
        try:
            listed = microphone.read_source(root, on_skip=on_skip)
            case.library = microphone.enroll(listed, audio=audio, workers=workers)
            case.refused += case.library.references.refused
        except EarmarkError as error:
            case.refused.append(_refusal(error, "references"))
    case.recordings += examine_recordings(questioned, case.library, audio=audio, workers=workers)
    if cameras:
        _identify_cameras(case, cameras, workers)
    return case


def examine_recordings(
    paths: Sequence[PathLike],
    library: "microphone.Library | None" = None,
    *,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> list[Examined | Refusal]:
    """Inspect recordings, check them for disguise, and compare the undisguised with a library."""
    found = list(workers.answer(functools.partial(_listen, audio=audio), paths, "Examining"))
    if library is None:
        return found
    usable = {index: each for index, each in enumerate(found) if isinstance(each, Examined)}
    files = [each.path for each in usable.values()]
    compared = microphone.identify_all(library, files, audio=audio, workers=workers)
    for (index, each), answer in zip(usable.items(), compared, strict=True):
        disguised = not isinstance(each.voice, Refusal) and each.voice.verdict == "disguised"
        if disguised and not isinstance(answer, Refusal):
            answer = withhold(answer, _DISGUISED)
        found[index] = dataclasses.replace(each, microphone=answer)
    return found


def _listen(path: PathLike, audio: AudioOptions) -> Examined:
    inspection = inspect(path, audio=audio)
    return Examined(
        path, inspection, answer_or_refuse(functools.partial(voice.detect, audio=audio), path)
    )


def _identify_cameras(case: Case, files: list[NamedPath], workers: Workers) -> None:
    catalogs = [
        file
        for file in files
        if Path(file.name).with_suffix("").as_posix().casefold() == "cameras/catalog"
    ]
    observations = [file for file in files if file not in catalogs]
    try:
        if len(catalogs) != 1:
            raise EarmarkError(f"there must be one catalog.* file, and there are {len(catalogs)}")
        catalog = camera.load_catalog(catalogs[0])
    except EarmarkError as error:
        case.refused.append(_refusal(error, "cameras"))
        case.cameras += [
            Refusal(Input(file.name), "there is no usable catalogue") for file in observations
        ]
        return
    case.catalogs.append(describe_input(catalogs[0]))
    case.cameras += camera.identify_files(catalog, observations, workers=workers)


def _refusal(error: EarmarkError, folder: str) -> Refusal:
    if isinstance(error, InputError):
        return Refusal(Input(error.path), error.reason)
    return Refusal(Input(folder), str(error))
