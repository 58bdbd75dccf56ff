import os
import signal
import subprocess

import pytest

from benchmarks.timing import EARMARK


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A running `earmark serve`, which must leave no file behind."""
    scratch = tmp_path_factory.mktemp("scratch")
    command = [EARMARK, "serve", "--port", "0"]
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        yield server.stdout.readline().split()[3]
        was_used = any(scratch.iterdir())
        server.send_signal(signal.SIGTERM)
    assert was_used
    assert not list(scratch.iterdir())
