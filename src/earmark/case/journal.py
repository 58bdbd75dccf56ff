"""Answers kept as they come, so that a crash or a changed file costs only the missing work."""

import functools
import hashlib
import shutil
import sqlite3
from collections.abc import Collection
from pathlib import Path

import earmark
from earmark.errors import InputError
from earmark.io.files import cause
from earmark.report.record import software

_FOLDER_PREFIX = "version-"
# Another process of the page holds the lock only while it adds one row.
_LOCK_WAIT_S = 60


@functools.cache
def _software_digest() -> str:
    """Anything that could change an answer: our code and weights, and the libraries' versions."""
    digest = hashlib.sha256(repr(software()).encode())
    for path in sorted(Path(earmark.__file__).parent.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


class Journal:
    """One answer for each question and file, valid while its `stamp` is unchanged.

    `folder` is emptied when the software changes. Several processes may share it.
    """

    def __init__(self, working: Path) -> None:
        self.folder = working / f"{_FOLDER_PREFIX}{_software_digest()}"
        try:
            for outdated in set(working.glob(_FOLDER_PREFIX + "?" * 12)) - {self.folder}:
                shutil.rmtree(outdated)
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(working, f"cannot be written: {cause(error)}") from error
        self._path = self.folder / "answers.sqlite"
        if not self._open():
            # A power cut can tear the file, and all that it held can be worked out again.
            self.close()
            self._path.unlink()
            self._open()

    def _open(self) -> bool:
        self._store = sqlite3.connect(self._path, timeout=_LOCK_WAIT_S, isolation_level=None)
        try:
            self._store.executescript(
                "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS answers"
                " (question, name, stamp, json, PRIMARY KEY (question, name))"
            )
            return bool(self._store.execute("PRAGMA quick_check").fetchone() == ("ok",))
        except sqlite3.DatabaseError:
            return False

    def find(self, question: str, name: str, stamp: str) -> bytes | None:
        """Return what was kept, unless it is outdated."""
        query = "SELECT json FROM answers WHERE question = ? AND name = ? AND stamp = ?"
        row = self._store.execute(query, (question, name, stamp)).fetchone()
        return row[0] if row else None

    def keep(self, question: str, name: str, stamp: str, json: bytes) -> None:
        try:
            self._store.execute(
                "REPLACE INTO answers VALUES (?, ?, ?, ?)", (question, name, stamp, json)
            )
        except sqlite3.OperationalError as error:
            raise InputError(self._path, f"cannot be written: {error}") from error

    def forget_all_but(self, names: Collection[str]) -> None:
        """Drop the answers about files that have left the case."""
        held = self._store.execute("SELECT DISTINCT name FROM answers").fetchall()
        gone = [row for row in held if row[0] not in names]
        self._store.executemany("DELETE FROM answers WHERE name = ?", gone)

    def close(self) -> None:
        self._store.close()
