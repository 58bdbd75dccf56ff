"""Finding, opening and hashing inputs, and writing outputs atomically."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from earmark.errors import InputError
from earmark.findings import Input
from earmark.io.signatures import HEAD_BYTES, has_header

PathLike = str | os.PathLike[str]

_SYSTEM_FILES = frozenset({".ds_store", "thumbs.db", "desktop.ini", "__macosx"})


@dataclass(frozen=True)
class NamedPath:
    """A file that findings call `name` (its `str`) and that lies at `location`.

    Names survive uploads, case folders that move, and workers with another working directory.
    """

    name: str
    location: Path

    def __str__(self) -> str:
        return self.name

    def __fspath__(self) -> str:
        return os.fspath(self.location)

    def __truediv__(self, child: PathLike) -> "NamedPath":
        return named(self.location / child, str(Path(self.name, child)))


def named(path: PathLike, name: str | None = None) -> NamedPath:
    """Return `path` made absolute, still called what it was (or `name`)."""
    label = str(path) if name is None else name
    # Names that are not valid Unicode could not be printed or written as JSON.
    return NamedPath(os.fsencode(label).decode(errors="backslashreplace"), Path(path).absolute())


def cause(error: OSError) -> str:
    """Return an operating-system error as a lower-case clause."""
    return (error.strerror or str(error)).lower()


@contextmanager
def open_input(path: PathLike) -> Iterator[BinaryIO]:
    """Open a regular, non-empty file for reading, or raise `InputError` with the cause."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
            raise InputError(path, f"this is {kind}, not a file")
        if status.st_size == 0:
            raise InputError(path, "the file is empty")
        file = Path(path).open("rb")  # noqa: SIM115 - closed below, outside the except clause
    except OSError as error:
        raise InputError(path, cause(error)) from error
    with file:
        yield file


def read_bytes(path: PathLike, *, limit: int) -> bytes:
    """Return a file's content, refusing one of more than `limit` bytes."""
    with open_input(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise InputError(path, f"the file is larger than the limit of {limit / 2**20:g} MiB")
        return file.read()


def describe_input(path: PathLike) -> Input:
    """Return a file's name and SHA-256."""
    with open_input(path) as file:
        return Input(str(path), hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Sort key that puts `take2` before `take10`."""
    pieces = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def expand(
    paths: Iterable[PathLike], *, on_skip: Callable[[NamedPath], None] = lambda _: None
) -> list[NamedPath]:
    """Replace each folder by the files below it, in order of name.

    Files that operating systems leave in folders are passed to `on_skip` instead.
    """

    def walk(path: NamedPath, above: frozenset[Path]) -> Iterator[NamedPath]:
        try:
            children = sorted(os.listdir(path), key=natural_order)  # noqa: PTH208
        except OSError:
            # A file, or something whose fault `open_input` will name in its turn.
            yield path
            return
        here = path.location.resolve()
        for child in children if here not in above else ():
            if child.startswith("._") or child.casefold() in _SYSTEM_FILES:
                on_skip(path / child)
            else:
                yield from walk(path / child, above | {here})

    return [file for path in paths for file in walk(named(path), frozenset())]


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise `InputError` if writing `output` would replace one of `inputs`."""
    target = Path(output)
    if target.exists() and any(Path(path).exists() and target.samefile(path) for path in inputs):
        raise InputError(output, "this is one of the inputs, and evidence is never overwritten")


def refuse_replacing_audio(output: PathLike) -> None:
    """Protect a recording named as a report or model by mistake, as `--report *.wav` does."""
    if Path(output).is_file() and Path(output).stat().st_size:
        with open_input(output) as file:
            if has_header(file.read(HEAD_BYTES)):
                raise InputError(output, "this is a recording, and evidence is never overwritten")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only once it is complete and on disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".earmark-{os.urandom(6).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise InputError(path, "cannot be written: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb+")
        try:
            with file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(path, f"cannot be written: {cause(error)}") from error


@contextmanager
def exclusive(path: PathLike) -> Iterator[None]:
    """Wait for, and hold, the right to change `path`, so that no one's change is lost."""
    from filelock import FileLock

    target = Path(path).resolve()
    try:
        held = FileLock(target.with_name(f".{target.name}.lock")).acquire()
    except OSError as error:
        raise InputError(path, f"cannot be written: {cause(error)}") from error
    with held:
        yield
