"""Saved libraries and models: a zip of `.npy` arrays and one versioned JSON header. No pickle."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from earmark.errors import InputError
from earmark.io.files import PathLike, open_input
from earmark.io.outputs import Kind, atomic_write

Header = TypeVar("Header", bound=msgspec.Struct)
Arrays = dict[str, NDArray[Any]]

_HEADER_NAME = "earmark.json"


class _Envelope(msgspec.Struct):
    kind: str
    format_version: int
    header: msgspec.Raw


def archive_kind(kind: str) -> Kind:
    """Return the kind of output that `save_archive` writes, in any format version."""

    def recognises(file: BinaryIO) -> bool:
        # The header is the first member and is stored uncompressed, so it lies in plain view.
        head = file.read(256)
        return head.startswith(b"PK") and f'{_HEADER_NAME}{{"kind":"{kind}"'.encode() in head

    return Kind(kind, recognises)


def save_archive(
    path: PathLike,
    kind: str,
    header: msgspec.Struct,
    arrays: Mapping[str, NDArray[Any]],
    *,
    version: int = 1,
) -> None:
    """Write atomically. `kind` is what users call the file, such as "microphone library".

    Each kind counts its own format `version`.
    """
    envelope = _Envelope(kind, version, msgspec.Raw(msgspec.json.encode(header)))
    # A bare ZipInfo has a fixed date, so equal content gives an equal file.
    with atomic_write(path, archive_kind(kind)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER_NAME), msgspec.json.encode(envelope))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def load_archive(path: PathLike, kind: str, *header_types: type[Header]) -> tuple[Header, Arrays]:
    """Read what `save_archive` wrote, or raise `InputError` saying why it cannot be used.

    `header_types` gives the header of each format version of this kind, from 1 upward.
    """
    with (
        open_input(path) as file,
        open_archive(file, path, kind, *header_types) as (header, archive),
    ):
        return header, {
            member.filename.removesuffix(".npy"): _read_array(archive, member)
            for member in archive.infolist()
            if member.filename != _HEADER_NAME
        }


@contextmanager
def open_archive(
    file: BinaryIO, path: PathLike, kind: str, *header_types: type[Header]
) -> Iterator[tuple[Header, zipfile.ZipFile]]:
    """Yield the header and the members of an archive. Any failure in the block is its damage."""
    if file.read(2) != b"PK":
        raise InputError(path, f"this is not an earmark {kind}")
    with damage_reported(path, kind), zipfile.ZipFile(file) as archive:
        if _HEADER_NAME not in archive.namelist():
            raise InputError(path, f"this is not an earmark {kind}")
        # earmark stores members uncompressed, so nothing in a true archive expands.
        if sum(member.file_size for member in archive.infolist()) > Path(path).stat().st_size:
            raise InputError(path, f"the {kind} is damaged: it expands beyond its own size")
        envelope = msgspec.json.decode(archive.read(_HEADER_NAME), type=_Envelope)
        if envelope.kind != kind:
            raise InputError(path, f"this is a {envelope.kind}, not a {kind}")
        if not 1 <= envelope.format_version <= len(header_types):
            raise InputError(
                path,
                f"the {kind} has format version {envelope.format_version}, and this earmark "
                f"reads up to {len(header_types)}: upgrade earmark",
            )
        header_type = header_types[envelope.format_version - 1]
        yield msgspec.json.decode(envelope.header, type=header_type), archive


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as stream:
        array: NDArray[Any] = np.lib.format.read_array(stream, allow_pickle=False)
        # Reading to the end is what makes zipfile verify the checksum.
        if stream.read(1):
            raise ValueError("an array is longer than its header says")
    return array


@contextmanager
def damage_reported(path: PathLike, kind: str) -> Iterator[None]:
    """Report whatever goes wrong while a saved file is taken apart as damage to that file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen types on altered bytes
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(path, f"the {kind} is damaged ({detail})") from error
