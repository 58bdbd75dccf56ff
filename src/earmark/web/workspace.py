"""What one browser tab has uploaded and found: a case, built up a file at a time."""

import dataclasses
import secrets
import shutil
from pathlib import Path

import msgspec

from earmark import camera, microphone, voice
from earmark.case import Case, Examined, examine_recordings
from earmark.case.writing import case_sections, recording_section
from earmark.errors import EarmarkError
from earmark.findings import Refusal
from earmark.io.audio import open_audio, write_audio
from earmark.io.files import NamedPath, describe_input, natural_order
from earmark.report.html import render_section, write_report
from earmark.report.parts import Section, refusal_section
from earmark.report.sections.camera import camera_section
from earmark.report.sections.microphone import library_section


class Shown(msgspec.Struct):
    """HTML for the page; for a recording, also its upload's id and what can be played."""

    html: str
    file: str = ""
    audio: tuple[str, ...] = ()


class Labelled(msgspec.Struct):
    """An uploaded reference."""

    file: str
    device: str
    session: str = ""


class Workspace:
    """Requests refer to uploads by id. A file's name is only ever a label, never a path."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self._uploads: dict[str, NamedPath] = {}
        self._case = Case("Findings")
        self._recordings: dict[str, Examined | Refusal] = {}
        self._catalog: camera.Catalog | None = None
        self._typed: list[camera.CameraFinding] = []
        self._camera_files: list[camera.CameraFinding | Refusal] = []
        self.shown: dict[str, Shown] = {}

    def new_upload(self, name: str) -> tuple[str, NamedPath]:
        """Return an id, and the place to store an upload."""
        file = secrets.token_hex(8)
        self._uploads[file] = NamedPath(name, self.folder / file)
        return file, self._uploads[file]

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _upload(self, file: str) -> NamedPath:
        if file not in self._uploads:
            raise EarmarkError("that file has not been uploaded")
        return self._uploads[file]

    def _show(self, place: str, shown: Shown) -> Shown:
        """Remember what is on the page, for when it is reloaded."""
        self.shown[place] = shown
        return shown

    def examine(self, file: str) -> Shown:
        """Check a recording, and compare it with the library if there is one."""
        (found,) = examine_recordings([self._upload(file)], self._case.library)
        self._recordings[file] = found
        if isinstance(found, Refusal):
            return self._show(file, Shown(render_section(refusal_section(found)), file))
        disguised = not isinstance(found.voice, Refusal) and found.voice.verdict == "disguised"
        html = render_section(recording_section(found, self._case))
        return self._show(file, Shown(html, file, ("original", "restored")[: 1 + disguised]))

    def playable(self, file: str, version: str) -> Path:
        """Return a recording, or its restored copy, as WAV, which every browser plays."""
        found = self._recordings.get(file)
        if not isinstance(found, Examined) or version not in self.shown[file].audio:
            raise EarmarkError("there is no such audio")
        target = self.folder / f"{file}-{version}.wav"
        if target.exists():
            return target
        if version == "restored" and not isinstance(found.voice, Refusal):
            voice.restore(found.path, target, finding=found.voice)
        else:
            stream = open_audio(found.path)
            write_audio(target, stream.all_channels(), stream.rate, channels=stream.channels)
        return target

    def enroll(self, references: list[Labelled]) -> Shown:
        """Make a library of uploaded references."""
        listed = [
            microphone.Reference(
                self._upload(each.file), each.device.strip(), session=each.session.strip()
            )
            for each in sorted(
                references,
                key=lambda each: natural_order(each.device + self._upload(each.file).name),
            )
        ]
        return self._use(microphone.enroll(listed), "Enrolled devices")

    def load_library(self, file: str) -> Shown:
        path = self._upload(file)
        return self._use(microphone.Library.load(path), path.name)

    def _use(self, library: "microphone.Library", title: str) -> Shown:
        self._case.library, self._case.refused = library, list(library.references.refused)
        # Comparisons with the library that this replaces would be misattributed to it.
        for file, found in self._recordings.items():
            if isinstance(found, Examined):
                self._recordings[file] = dataclasses.replace(found, microphone=None)
        sections = [library_section(library, title), *map(refusal_section, self._case.refused)]
        return self._show("library", Shown("".join(map(render_section, sections))))

    def library_file(self) -> Path:
        if self._case.library is None:
            raise EarmarkError("no devices are enrolled")
        self._case.library.save(target := self.folder / "devices.earmark")
        return target

    def load_catalog(self, file: str | None) -> Shown:
        """Load an uploaded catalogue, or the fictional one."""
        path = self._upload(file) if file else camera.DEMO_CATALOG
        self._catalog = camera.load_catalog(path)
        self._case.catalogs.append(describe_input(path))
        kind = "" if file else " They are fictional."
        summary = f"{len(self._catalog.names):,} models.{kind}"
        return self._show("catalog", Shown(render_section(Section(str(path), summary))))

    def _loaded_catalog(self) -> "camera.Catalog":
        if self._catalog is None:
            raise EarmarkError("load a catalogue first")
        return self._catalog

    def camera_from_text(self, text: str) -> Shown:
        """Identify what is typed. Pictures are left to the report, to keep up with the keys."""
        self._typed = [camera.identify(self._loaded_catalog(), text)] if text.strip() else []
        sections = (dataclasses.replace(camera_section(found), details=()) for found in self._typed)
        return self._show("camera", Shown("".join(map(render_section, sections))))

    def camera_from_file(self, file: str) -> Shown:
        self._camera_files += camera.identify_files(self._loaded_catalog(), [self._upload(file)])
        sections = (
            refusal_section(found)
            if isinstance(found, Refusal)
            else dataclasses.replace(camera_section(found), details=())
            for found in self._camera_files
        )
        return self._show("camera-files", Shown("".join(map(render_section, sections))))

    def report(self) -> Path:
        """Write the report of everything found so far."""
        self._case.recordings = list(self._recordings.values())
        self._case.cameras = [*self._typed, *self._camera_files]
        write_report(
            target := self.folder / "report.html", self._case.title, case_sections(self._case)
        )
        return target
