import os
import subprocess
import sys
from pathlib import Path

import pytest

from earmark import InputError
from earmark.io.files import atomic_write, describe_input, expand, refuse_overwrite


def test_folders_expand_in_natural_order_without_system_files_or_loops(tmp_path):
    for name in ("take10.wav", "take2.wav", "._take2.wav", "Thumbs.db", "sub/a.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    skipped = []
    files = expand([tmp_path], on_skip=skipped.append)
    assert [Path(file).name for file in files] == ["a.wav", "take2.wav", "take10.wav"]
    assert {Path(file).name for file in skipped} == {"._take2.wav", "Thumbs.db"}


def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    with pytest.raises(InputError, match="a pipe or device"):
        describe_input(tmp_path / "pipe.wav")


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (tmp_path / "evidence").write_text("x")
    (tmp_path / "link").symlink_to(tmp_path / "evidence")
    with pytest.raises(InputError, match="never overwritten"):
        refuse_overwrite(tmp_path / "link", [tmp_path / "evidence"])


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (target := tmp_path / "out").write_text("old")

    def write():
        with atomic_write(target) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_kill_during_a_write_leaves_the_old_file(tmp_path):
    (target := tmp_path / "out").write_text("old")
    script = (
        "import os, sys; from earmark.io.files import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file:\n"
        "    file.write(b'new'); file.flush(); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, target], check=False).returncode == -9
    assert target.read_text() == "old"
