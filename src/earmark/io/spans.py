"""A stretch of an open file, to be read or searched as if it were a file of its own."""

import io
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

_FIRST_SEARCH_BYTES, _MOST_SEARCH_BYTES = 2**12, 2**16
_LONGEST_MATCH = 64


class _Span(io.RawIOBase):
    def __init__(self, file: BinaryIO, start: int, end: int, prefix: bytes) -> None:
        self._file, self._prefix, self._position = file, prefix, 0
        self._shift, self._size = start - len(prefix), end - start + len(prefix)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self._size - self._position))
        data = self._prefix[self._position : self._position + wanted]
        if len(data) < wanted:
            data += read_at(
                self._file, self._shift + self._position + len(data), wanted - len(data)
            )
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def span(file: BinaryIO, start: int, end: int, prefix: bytes = b"") -> BinaryIO:
    """Return `prefix` and the bytes from `start` to `end` as a file."""
    return cast(BinaryIO, _Span(file, start, end, prefix))


def read_at(file: BinaryIO, position: int, count: int) -> bytes:
    """Return up to `count` bytes from `position`."""
    file.seek(position)
    return file.read(count)


def find_all(file: BinaryIO, pattern: re.Pattern[bytes], start: int, end: int) -> Iterator[int]:
    """Yield each place from `start` to `end` where a short pattern matches."""
    size = _FIRST_SEARCH_BYTES
    while start < end:
        for found in pattern.finditer(
            read_at(file, start, min(size + _LONGEST_MATCH, end - start))
        ):
            if found.start() < size:
                yield start + found.start()
        start, size = start + size, min(2 * size, _MOST_SEARCH_BYTES)
