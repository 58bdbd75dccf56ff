"""One browser tab's case: every change to it, and the work that the change calls for."""

import dataclasses
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Annotated

import msgspec

from earmark import camera
from earmark.case.findings import Case
from earmark.case.folder import REFERENCE_TABLE, Details, Device, in_order, role
from earmark.errors import EarmarkError
from earmark.io.audio import RawFormat
from earmark.io.exhibit import Exhibit
from earmark.io.files import NamedPath, read_bytes
from earmark.io.text import encoding_named
from earmark.questions.camera import CameraQuestion, is_catalog
from earmark.questions.material import Material
from earmark.report.parts import Section
from earmark.web.case_files import CaseFiles
from earmark.web.examiner import Prepared, Setup
from earmark.web.jobs import Jobs


class Heading(msgspec.Struct, frozen=True):
    name: str
    examiner: str
    date: str


class Reading(msgspec.Struct, frozen=True):
    """How to read files that do not say."""

    encoding: str
    raw: str
    channel: Annotated[int, msgspec.Meta(ge=1)] | None


class Relabelling(msgspec.Struct, frozen=True):
    """A device's new name and model. An empty name leaves it out."""

    device: str
    name: str
    model: str = ""


class Workspace:
    """Callers hold `lock`, except where a method says that it takes its time."""

    def __init__(self, scratch: Path, folder: Path | None = None) -> None:
        self.scratch = scratch
        self.case = CaseFiles(scratch / "uploads", folder)
        self.case.uploads.mkdir(parents=True)
        self.jobs = Jobs(self._setup)
        self.lock = self.jobs.changed
        self._cameras: tuple[int, CameraQuestion | None] = (-1, None)
        with self.lock:
            for file in self.case.files.values():
                if role(file) == "questioned" and file.name not in self.case.details.left_out:
                    self.jobs.add(file)
            # Even with nothing to prepare, so that a process is ready for the first file.
            self.jobs.start_afresh(wait_for_more=False)

    @property
    def material(self) -> list[NamedPath]:
        """Every file that is not questioned."""
        return [file for file in self.case.files.values() if role(file) != "questioned"]

    @property
    def table_is_local(self) -> bool:
        """Whether `references.csv` is the opened folder's own, and so may name files elsewhere."""
        return not any(
            self.case.is_upload(f.name) for f in self.material if role(f) == REFERENCE_TABLE
        )

    def _setup(self, version: int) -> Setup:
        working = self.scratch / "working"
        return Setup(version, self.material, self.case.details, working, self.table_is_local)

    @contextmanager
    def arriving(self, name: str) -> Iterator[None]:
        """Put enrolment off while a file is on its way. This takes the lock itself."""
        held = int(not name.casefold().startswith("questioned/"))
        with self.lock:
            self.jobs.hold(held)
        try:
            yield
        finally:
            with self.lock:
                self.jobs.hold(-held)

    def add(self, name: str, location: Path) -> str:
        """Take a stored upload into the case. A catalogue's table replaces the catalogue."""
        if name.casefold().startswith("cameras/") and is_catalog(name):
            is_table = len(PurePath(name).parts) == 2
            for file in self.material:
                was_table = len(PurePath(file.name).parts) == 2
                if role(file) == "cameras" and is_catalog(file.name) and (is_table or was_table):
                    self.case.remove(file.name)
            if is_table and name in self.case.files:  # the opened folder's own, now left out
                name = f"cameras/catalog/{PurePath(name).name}"
        name = self.case.add(name, location)
        self._changed(name)
        return name

    def remove(self, names: list[str]) -> None:
        for name in names:
            self.jobs.remove(name)
            self.case.remove(name)
            self._changed(name)

    def put_back(self, name: str) -> None:
        self.case.put_back(name)
        self._changed(name)

    def _changed(self, name: str) -> None:
        self.jobs.revision += 1
        if role(name) != "questioned":
            self.jobs.start_afresh()
        elif name in self.case.files and name not in self.case.details.left_out:
            self.jobs.remove(name)
            self.jobs.add(self.case.files[name])

    def relabel(self, change: Relabelling) -> None:
        self.case.relabel(change.device, Device(change.name.strip(), change.model.strip()))
        self.jobs.start_afresh()

    def put_device_back(self, device: str) -> None:
        devices = self.case.details.devices
        self.case.change(devices={key: each for key, each in devices.items() if key != device})
        self.jobs.start_afresh()

    def describe(self, heading: Heading) -> None:
        self.case.change(**msgspec.structs.asdict(heading))

    def read_as(self, reading: Reading) -> None:
        encoding, raw = reading.encoding.strip(), reading.raw.strip()
        if raw:
            RawFormat.parse(raw)
        encoding = encoding_named(encoding) if encoding else ""
        self.case.change(encoding=encoding, raw=raw, channel=reading.channel)
        shutil.rmtree(self.scratch / "sound", ignore_errors=True)
        self.jobs.start_afresh()

    def stop(self, name: str | None) -> None:
        self.jobs.stop(name)

    def resume(self, name: str | None) -> None:
        self.jobs.resume(name)

    def use_fictional_catalog(self, _: None) -> None:
        location = self.case.new_location("catalog.csv")
        location.write_bytes(read_bytes(camera.DEMO_CATALOG, limit=2**20))
        self.add("cameras/catalog.csv", location)

    def keep_typed(self, text: str) -> None:
        """Add what was typed about a camera to the case, as a file like any other."""
        location = self.case.new_location("typed.txt")
        location.write_text(text, encoding="utf-8")
        self.add("cameras/typed.txt", location)

    def identify_typed(self, text: str) -> Section | None:
        """Describe the camera that is being typed. This takes its time, and the lock itself."""
        with self.lock:
            version, left_out = self.jobs.version, self.case.details.left_out
            files = [f for f in self.material if role(f) == "cameras" and f.name not in left_out]
        if self._cameras[0] != version:
            material = Material(
                working=self.scratch,
                cameras=list(map(Exhibit, files)),
                encoding=self.case.details.encoding or None,
            )
            self._cameras = version, CameraQuestion.for_case(material)
        if (question := self._cameras[1]) is None or not text.strip():
            return None
        return question.section(question.typed(text)).titled("As typed")

    def prepared(self) -> Prepared:
        if self.jobs.prepared is None:
            raise EarmarkError("the references and the catalogue are not ready yet")
        return self.jobs.prepared

    def found(self) -> Case:
        """Return the case as far as it has been examined. The rest is listed as not examined."""
        questioned = [file for file in self.case.files.values() if role(file) == "questioned"]
        details = self.case.details
        case = self.prepared().case if questioned or self.material else Case(details=Details())
        results, unused = [], []
        for file in sorted(questioned, key=in_order):
            if (job := self.jobs.files.get(file.name)) and job.result:
                results.append(job.result)
            else:
                why = "Its examination was not finished." if job else "The examiner left it out."
                unused.append((file.name, why))
        return dataclasses.replace(
            case,
            details=details,
            examined=[*(each for result in results for each in result.examined), *case.examined],
            unused=[*unused, *case.unused],
            inputs=[*(result.input for result in results if result.input), *case.inputs],
        )

    def close(self) -> None:
        self.jobs.close()
        shutil.rmtree(self.scratch, ignore_errors=True)
