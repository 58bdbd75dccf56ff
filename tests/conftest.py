import json
import os
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import settings

from benchmarks.data import DATA
from earmark import case
from earmark.cli import cli

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def skip_without(what):
    """Skip with a reason, except where everything is meant to be present."""
    if os.environ.get("EARMARK_REQUIRE_ALL"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not DATA.is_dir():
        skip_without("the public data sets (set EARMARK_DATA)")
    return DATA


@pytest.fixture(scope="session")
def program():
    """`program("sox")` is that program's path."""
    return lambda name: shutil.which(name) or skip_without(f"the program {name}")


@pytest.fixture(scope="session")
def run():
    """`run("inspect", path, "--json", status=0)` runs a command; `.records` holds its JSON."""

    def invoke(*arguments, status=0):
        arguments = [str(argument) for argument in arguments]
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments:
            result.records = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return invoke


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demonstration: its results, and its evidence in `case/`. Tests leave it as it is."""
    case.demo(out := tmp_path_factory.mktemp("demo"))
    return out
