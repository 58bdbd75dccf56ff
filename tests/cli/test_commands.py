import subprocess
import sys
from pathlib import Path

import click
import pytest

from benchmarks.timing import EARMARK
from earmark import camera, voice
from earmark.cli import cli

FIXTURES = Path(__file__).parents[1] / "fixtures"
SLOW_IMPORTS = {"numba", "sklearn", "scipy.signal", "matplotlib"}


def commands(command=cli):
    yield command
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name))


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", EARMARK, *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_every_help_has_an_example(command):
    assert "Example" in command.help


def test_help_imports_no_numpy():
    modules = imported_by("--help")
    assert "click" in modules
    assert "numpy" not in modules


@pytest.mark.parametrize(
    "arguments",
    [
        ("voice", "detect", voice.sample_paths()[0]),
        ("mic", "identify", FIXTURES / "library-v1.earmark", FIXTURES / "from-phone-02.flac"),
        ("camera", "identify", "--catalog", camera.DEMO_CATALOG, "--set", "weight=500g"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_verdict_imports_nothing_slow(arguments):
    modules = imported_by(*arguments)
    assert "numpy" in modules
    assert not modules & SLOW_IMPORTS


def test_a_closed_pipe_ends_quietly():
    command = [EARMARK, "inspect", *voice.sample_paths() * 100, "--json", "-j", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_file_name_cannot_drive_the_terminal(run, tmp_path):
    (path := tmp_path / "[red]a\x1b[2J.flac").write_bytes(voice.sample_paths()[0].read_bytes())
    assert r"[red]a\x1b[2J.flac" in run("inspect", path).stdout


def test_a_missing_file_is_one_line_and_the_batch_goes_on(run):
    result = run("inspect", "missing.wav", voice.sample_paths()[0], status=1)
    assert result.stderr == "earmark: missing.wav: no such file or directory\n"
    assert "SHA-256" in result.stdout


@pytest.mark.parametrize("command", [("photo", "enroll"), ("voice", "calibrate")], ids="-".join)
def test_a_table_of_files_is_read_in_the_stated_encoding(run, tmp_path, command):
    (table := tmp_path / "list.csv").write_text("path,device\nпётр.jpg,a\n", encoding="koi8-r")
    (listed := tmp_path / "пётр.jpg").write_bytes(b"evidence")
    result = run(*command, table, "-o", listed, "--encoding", "koi8-r", status=1)
    assert "one of the inputs" in result.stderr
