"""Numba's cache of machine code, made safe to lose.

Numba's own raises on a full disk or an empty file, runs damaged code, and notices a change only
in the kernel's own source file. Here anything amiss means that the kernel is compiled afresh.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):
    """A kernel may call anything in its own package, and in this one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _sources(Path(inspect.getfile(function)).parent) + _sources(Path(__file__).parent)
        self._cache_file = _CheckedFile(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFile(IndexDataCacheFile):
    """Unpickling a damaged file can raise any error at all."""

    def save(self, key: Any, data: Any) -> None:
        content = self._dump(data)
        super().save(key, (self._digest(key, content), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):
            digest, content = super().load(key)
            if digest == self._digest(key, content):
                return pickle.loads(content)
        return None

    def _load_index(self) -> Any:
        with contextlib.suppress(Exception):
            return super()._load_index()
        return {}

    def _digest(self, key: Any, content: bytes) -> bytes:
        # With the key, because two processes may give one file name to different signatures.
        return hashlib.sha256(f"{self._source_stamp}{key}".encode() + content).digest()


@functools.cache
def _sources(package: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(package.glob("*.py"))))).hexdigest()
