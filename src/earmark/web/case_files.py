"""The files of a case on the page, and the examiner's changes to them.

A name that a request gives is only ever a label. Files of an opened folder are never changed.
"""

import itertools
import re
import secrets
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from earmark.case.folder import (
    DETAILS_FILE,
    EVIDENCE_FOLDERS,
    REFERENCE_TABLE,
    Details,
    Device,
    list_files,
    read_details,
    role,
)
from earmark.errors import EarmarkError, InputError
from earmark.io.files import NamedPath

MOST_FILES = 20_000
_DEEPEST = 16
# File systems take 255 bytes, and a name may gain a number.
_LONGEST_PART_BYTES = 240
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*/\\\ud800-\udfff]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))")


class CaseFiles:
    """`files` maps each name in the case to where its content lies."""

    def __init__(self, uploads: Path, folder: Path | None = None) -> None:
        self.uploads, self.folder = uploads, folder
        found = list(list_files(folder)) if folder and folder.exists() else []
        self.details = self.saved_details = read_details(found)
        self.files = {file.name: file for file in found if role(file) != DETAILS_FILE}
        self.downloaded = self.state()
        self._taken = {name.casefold() for name in self.files}

    def new_location(self, name: str = "") -> Path:
        """Return a place to store an upload. It keeps the suffix, by which tables are told."""
        suffix = re.search(r"\.[A-Za-z0-9]{1,10}$", name)
        return self.uploads / f"{secrets.token_hex(8)}{suffix[0] if suffix else ''}"

    def is_upload(self, name: str) -> bool:
        return self.files[name].location.parent == self.uploads

    @property
    def has_unsaved_changes(self) -> bool:
        if self.folder is None:
            return self.state() != self.downloaded
        return self.details != self.saved_details or any(map(self.is_upload, self.files))

    def state(self) -> object:
        return self.details, list(self.files.values())

    def find(self, name: str) -> NamedPath:
        if name not in self.files:
            raise EarmarkError(f"{name} is not in this case")
        return self.files[name]

    def add(self, name: str, location: Path) -> str:
        """Take an upload into the case, and return its name there, which no other file has."""
        parts = [_safe(part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
        if [part.casefold() for part in parts] == [DETAILS_FILE]:
            self._adopt(read_details([NamedPath(DETAILS_FILE, location)]))
            location.unlink()
            return DETAILS_FILE
        is_table = [part.casefold() for part in parts] == [REFERENCE_TABLE]
        if not (
            is_table or (1 < len(parts) <= _DEEPEST and parts[0].casefold() in EVIDENCE_FOLDERS)
        ):
            raise InputError(name, "it lies outside questioned/, references/ and cameras/")
        if is_table and REFERENCE_TABLE in self._taken:
            raise InputError(name, "the case has one already")
        if len(self.files) >= MOST_FILES:
            raise InputError(name, f"a case on the page holds at most {MOST_FILES:,} files")
        is_reference = parts[0].casefold() == "references" and len(parts) > 2
        if is_reference:
            parts[1] = self._folder_of(parts[1])
        name = self._free(PurePosixPath(*parts))
        self.files[name] = NamedPath(name, location)
        self._taken.add(name.casefold())
        if is_reference and REFERENCE_TABLE in self._taken:
            self.change(also_enrolled=(*self.details.also_enrolled, name))
        return name

    def remove(self, name: str) -> None:
        """Discard an upload. A file of the opened folder stays there, and is left out."""
        file = self.find(name)
        if self.is_upload(name):
            del self.files[name]
            self._taken.discard(name.casefold())
            self.put_back(name)
            file.location.unlink(missing_ok=True)
        elif name not in self.details.left_out:
            self.change(left_out=(*self.details.left_out, name))

    def put_back(self, name: str) -> None:
        self.change(left_out=tuple(each for each in self.details.left_out if each != name))

    def relabel(self, shown: str, device: Device) -> None:
        """Rename the device that is now called `shown`, or leave it out if the name is empty."""
        devices = self.details.devices
        keys = [key for key, each in devices.items() if each.name == shown]
        keys += [shown] * (shown not in devices)
        self.change(devices=devices | dict.fromkeys(keys, device))

    def check_details_are_ours(self) -> None:
        """Refuse to save over changes that another tab or program made to the opened folder."""
        found = list(list_files(self.folder)) if self.folder and self.folder.exists() else []
        if read_details(found) != self.saved_details:
            raise InputError(DETAILS_FILE, "it was changed elsewhere; download this case instead")

    def change(self, **fields: Any) -> None:
        self.details = msgspec.structs.replace(self.details, **fields)

    def _adopt(self, details: Details) -> None:
        ours = self.details
        self.change(
            name=ours.name or details.name,
            examiner=ours.examiner or details.examiner,
            date=ours.date or details.date,
            encoding=ours.encoding or details.encoding,
            raw=ours.raw or details.raw,
            channel=ours.channel or details.channel,
            left_out=(*ours.left_out, *details.left_out),
            devices=details.devices | ours.devices,
            also_enrolled=(*ours.also_enrolled, *details.also_enrolled),
        )

    def _folder_of(self, shown: str) -> str:
        """Return the folder for a device's new files, which differs once it has been renamed."""
        devices = self.details.devices
        if key := next((key for key, each in devices.items() if each.name == shown), None):
            return _safe(key)
        if shown not in devices:
            return shown
        key = next(f"{shown} ({n})" for n in itertools.count(2) if f"{shown} ({n})" not in devices)
        self.change(devices=devices | {key: Device(shown)})
        return key

    def _free(self, name: PurePosixPath) -> str:
        numbered = (name.with_stem(f"{name.stem} ({n})") for n in itertools.count(2))
        names = map(str, itertools.chain([name], numbered))
        return next(each for each in names if each.casefold() not in self._taken)


def _safe(part: str) -> str:
    """Return a name that every file system takes, since a case may be saved as a folder."""
    safe = _WINDOWS_DEVICE.sub("_", _UNSAFE.sub("_", part))
    return safe.encode()[-_LONGEST_PART_BYTES:].decode(errors="ignore")
