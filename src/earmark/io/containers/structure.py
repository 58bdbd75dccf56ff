"""What every container's parser fills in, and the bounded reading that they share."""

import itertools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO

MOST_PARTS = 20_000
DEEPEST = 8
_LARGEST_READ = 2**20
_MOST_TAGS = 40
_LONGEST_TEXT = 200
_MOST_LISTED = 24


class BeyondLimitsError(Exception):
    """A container has more parts or levels than any real one."""


@dataclass
class Structure:
    """`traces` are what the writer did, by name, and `tags` are what the file says of itself.

    `faults` are sentences on where the container contradicts itself. `splices` are the times at
    which it tells a player to jump.
    """

    traces: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    dates: dict[str, datetime] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    splices: list[float] = field(default_factory=list)
    may_have_tags: bool = True

    def note(self, **traces: object) -> None:
        """Record traces. Underscores in their names stand for spaces."""
        for name, value in traces.items():
            self.traces[name.replace("_", " ")] = _shortened(str(value))

    def tag(self, name: str, value: str) -> None:
        """Record a tag, unless it is empty. A second value of one name is kept beside the first."""
        name, value = _shortened(name), _shortened(value.strip())
        if value and len(self.tags) < _MOST_TAGS and self.tags.setdefault(name, value) != value:
            self.tags.setdefault(f"{name} (another)", value)


class Source:
    """A file, read at any place but never much at once."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self._parts = file, 0
        self.size = file.seek(0, os.SEEK_END)

    def read(self, start: int, length: int) -> bytes:
        """Return up to `length` bytes, and at most a mebibyte."""
        if not 0 <= start < self.size:
            return b""
        self.file.seek(start)
        return self.file.read(max(0, min(length, _LARGEST_READ)))

    def count_part(self, depth: int = 0) -> None:
        self._parts += 1
        if self._parts > MOST_PARTS or depth > DEEPEST:
            raise BeyondLimitsError


def text(raw: bytes) -> str:
    """Return a field's text, up to its first zero byte."""
    return raw.split(b"\0")[0].decode(errors="replace").strip()


def code(raw: bytes) -> str:
    """Return a part's four-letter name as one printable word."""
    return re.sub(r"[^!-~©]", "_", raw.decode("latin-1").rstrip()) or "_"


def listed(names: Iterable[str]) -> str:
    """Return names in order, with runs of one name given once."""
    distinct = (name for name, _ in itertools.groupby(names))
    return " ".join(itertools.islice(distinct, _MOST_LISTED)) or "none"


def encoder_mark(frames: bytes) -> str:
    """Return the name that some encoders put in the padding of their frames."""
    mark = re.search(rb"Lavc\d+\.\d+|Lavf lame|Lavf|libfaac [\d.]+|LAME ?\d\.\d+", frames)
    return mark[0].decode() if mark else "none"


def _shortened(value: str) -> str:
    return value if len(value) <= _LONGEST_TEXT else value[: _LONGEST_TEXT - 1] + "…"
