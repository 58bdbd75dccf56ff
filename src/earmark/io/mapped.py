"""Arrays that stay on disk and are mapped only while in use, so that memory does not hold them."""

import hashlib
import math
import mmap
import os
import struct
import tempfile
import weakref
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import EarmarkError, InputError
from earmark.io.archive import Header, open_archive
from earmark.io.files import NamedPath, PathLike, cause, named, open_input

# The end of a zip member's local header: the lengths of its name and of its extra field.
_LOCAL_HEADER = struct.Struct("<26xHH")


class _OpenFile:
    """Kept open, so that its arrays outlive a library that is replaced or deleted meanwhile."""

    def __init__(self, file: IO[bytes], path: NamedPath | None = None) -> None:
        self.descriptor, self.path = os.dup(file.fileno()), path
        weakref.finalize(self, os.close, self.descriptor)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.path,)


def _reopened(path: NamedPath) -> _OpenFile:
    with open_input(path) as file:
        return _OpenFile(file, path)


class Mapped:
    """An array in a file. Sent to another process, one in a saved file travels as its place."""

    def __init__(
        self,
        file: _OpenFile,
        offset: int,
        shape: tuple[int, ...],
        dtype: Any,
        sha256: str | None = None,
    ) -> None:
        self._file, self._offset, self.shape, self.dtype = file, offset, shape, np.dtype(dtype)
        self._sha256, self._checked = sha256, sha256 is None

    def __reduce__(self) -> tuple[Any, ...]:
        if self._file.path is None:
            return _spooled, (self.read(),)
        return Mapped, (self._file, self._offset, self.shape, self.dtype, self._sha256)

    def expect(self, sha256: str) -> None:
        """Have the next `read` check the content."""
        self._sha256, self._checked = sha256, False

    def read(self) -> NDArray[Any]:
        """Return the array, read-only. It occupies memory only until it is dropped."""
        count, skipped = math.prod(self.shape), self._offset % mmap.ALLOCATIONGRANULARITY
        damaged = EarmarkError(f"{self._file.path}: the file is damaged, or changed while in use")
        try:
            memory = mmap.mmap(
                self._file.descriptor,
                skipped + count * self.dtype.itemsize,
                access=mmap.ACCESS_READ,
                offset=self._offset - skipped,
            )
        except ValueError:
            raise damaged from None
        array = np.frombuffer(memory, self.dtype, count, skipped).reshape(self.shape)
        if not self._checked and sha256_of(array) != self._sha256:
            raise damaged
        self._checked = True
        return array


def sha256_of(array: NDArray[Any]) -> str:
    """Return the hash of an array's bytes."""
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()


class Spool:
    """A nameless temporary file of arrays, which disappears with the last of them."""

    def __init__(self) -> None:
        with tempfile.TemporaryFile() as file:
            self._file = _OpenFile(file)

    def put(self, array: NDArray[Any]) -> Mapped:
        """Move an array to disk."""
        try:
            with open(self._file.descriptor, "r+b", closefd=False) as file:
                offset = file.seek(0, os.SEEK_END)
                file.write(np.ascontiguousarray(array).data)
        except OSError as error:
            raise EarmarkError(f"{tempfile.gettempdir()}: {cause(error)}") from error
        return Mapped(self._file, offset, array.shape, array.dtype)


def _spooled(array: NDArray[Any]) -> Mapped:
    return Spool().put(array)


class ReadInTurn(Mapping[str, NDArray[Any]]):
    """Arrays for `save_archive`, each mapped only while it is written."""

    def __init__(self, arrays: Mapping[str, Mapped]) -> None:
        self._arrays = arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name].read()

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def map_archive(
    path: PathLike, kind: str, *header_types: type[Header]
) -> tuple[Header, dict[str, Mapped]]:
    """As `load_archive`, but read no array, and so check none: see `Mapped.expect`."""
    with (
        open_input(path) as file,
        open_archive(file, path, kind, *header_types) as (header, archive),
    ):
        held = _OpenFile(file, named(path))
        return header, {
            member.filename.removesuffix(".npy"): _located(path, file, held, member)
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        }


def _located(path: PathLike, file: IO[bytes], held: _OpenFile, member: zipfile.ZipInfo) -> Mapped:
    file.seek(member.header_offset)
    start = file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
    np.lib.format.read_magic(file)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
    size = file.tell() - start + math.prod(shape) * dtype.itemsize
    if by_columns or dtype.hasobject or size != member.file_size:
        raise InputError(path, "the file is damaged: an array is not as its header says")
    return Mapped(held, file.tell(), shape, dtype)
