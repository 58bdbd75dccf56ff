"""Finished pieces of a study, kept under a name that says what they were made from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray

import earmark
from earmark.errors import InputError
from earmark.io.archive import Arrays, Header, load_archive, save_archive

_KIND = "piece of a study"


def fingerprint(*ingredients: object) -> str:
    """Return a name that changes with any ingredient, and with earmark's version."""
    described = msgspec.msgpack.encode([earmark.__version__, *ingredients])
    return hashlib.sha256(described).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """A folder that may be deleted between runs."""

    folder: Path

    def save(self, name: str, header: msgspec.Struct, arrays: Mapping[str, NDArray[Any]]) -> None:
        save_archive(self.folder / f"{name}.npz", _KIND, header, arrays)

    def load(self, name: str, header_type: type[Header]) -> tuple[Header, Arrays]:
        return load_archive(self.folder / f"{name}.npz", _KIND, header_type)

    def find(self, name: str, header_type: type[Header]) -> Header | None:
        """Return a piece's header, or None if it is missing or damaged and must be made again."""
        try:
            return self.load(name, header_type)[0]
        except InputError:
            return None
