import contextlib
import os
import signal
import subprocess
import time

import httpx
import pytest

from benchmarks.timing import EARMARK


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """`with serving(*arguments) as address` runs `earmark serve`, which must leave no file."""

    @contextlib.contextmanager
    def serve(*arguments, ending=signal.SIGTERM):
        scratch = tmp_path_factory.mktemp("scratch")
        with subprocess.Popen(
            [EARMARK, "serve", *arguments, "--port", "0"],
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "TMPDIR": str(scratch)},
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        ) as server:
            try:
                yield server.stdout.readline().split()[3]
                assert any(scratch.iterdir())
            finally:
                server.send_signal(ending)
        wait_until(lambda: not any(scratch.iterdir()))

    return serve


@pytest.fixture(scope="module")
def address(serving):
    with serving() as address:
        yield address


class Tab(httpx.Client):
    """What the page's script does, without a browser."""

    def __init__(self, address):
        base, _, key = address.partition("#")
        super().__init__(base_url=base, trust_env=False, timeout=120)
        self.work = f"/tab/{self.post('/tab', params={'key': key}).json()}"

    def act(self, action, argument=None):
        body = {"content": b"null"} if argument is None else {"json": argument}
        return self.post(f"{self.work}/{action}", **body)

    def upload(self, name, content, **options):
        return self.post(f"{self.work}/upload", params={"name": name, **options}, content=content)

    def fetch(self, what, name=""):
        return self.get(f"{self.work}/{what}", params={"name": name})

    def settled(self):
        def idle():
            update = self.act("update", -1).json()
            states = {item["state"] for item in (update["preparation"], *update["items"])}
            return not states & {"waiting", "working"} and update

        return wait_until(idle)


@pytest.fixture
def open_tab():
    with contextlib.ExitStack() as tabs:
        yield lambda address: tabs.enter_context(contextlib.closing(Tab(address)))
