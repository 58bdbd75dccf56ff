"""A folder for uploads that is removed however the server ends."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input ends when the server does, even if that is killed. The second pass is for whatever an
# examining process was still writing.
_JANITOR = """
import os, shutil, sys, time
sys.stdin.read()
for wait in (0.2, 2):
    if os.path.exists(sys.argv[1]):
        time.sleep(wait)
        shutil.rmtree(sys.argv[1], ignore_errors=True)
"""
# Apart from the terminal, so that closing that does not end the janitor as well.
_DETACHED = getattr(subprocess, "DETACHED_PROCESS", 0)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a new folder that only this user can read."""
    folder = tempfile.mkdtemp(prefix="earmark-")
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_DETACHED,
    ):
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
