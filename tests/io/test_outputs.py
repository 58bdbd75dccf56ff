import shutil
import subprocess
import sys
import threading

import pytest

import earmark
from earmark import InputError, microphone, voice
from earmark.io.outputs import Kind, atomic_write, beginning_with, check_output, exclusive

ANY = Kind("file", lambda _: True)
SPEECH = voice.sample_paths()[0]
PHOTO = b"\xff\xd8\xff\xe0 a photo"
CAMERA = ("camera", "identify", "--catalog", "demo", "--set", "weight=500g")
WRITERS = {
    "report.html": ("inspect", SPEECH, "--report"),
    "table.csv": (*CAMERA, "--csv"),
    "sound.wav": ("mic", "stimulus", "--repeats", 1, "-o"),
    "sound.aiff": ("mic", "stimulus", "--repeats", 1, "-o"),
    "copy.flac": ("voice", "disguise", SPEECH, "-s", 4, "-o"),
}


@pytest.mark.parametrize(("name", "command"), WRITERS.items(), ids=WRITERS)
def test_only_our_own_output_is_replaced_unless_asked(run, tmp_path, name, command):
    (target := tmp_path / name).write_bytes(PHOTO)
    refused = run(*command, target, status=1)
    assert "--overwrite" in refused.stderr
    assert refused.stdout == ""
    assert target.read_bytes() == PHOTO
    run(*command, target, "--overwrite")
    assert target.read_bytes() != PHOTO
    run(*command, target)


def test_our_own_output_of_another_kind_is_kept(run, tmp_path):
    run(*WRITERS["copy.flac"], copy := tmp_path / "copy.flac")
    before = copy.read_bytes()
    run("mic", "stimulus", "-o", copy, status=1)
    run(*CAMERA, "--csv", copy, status=1)
    assert copy.read_bytes() == before


def test_a_model_replaces_a_model_and_nothing_else(tmp_path):
    voice.shipped_model().save(model := tmp_path / "model.npz")
    voice.shipped_model().save(model)
    microphone.write_stimulus(sound := tmp_path / "a.wav", repeats=1)
    with pytest.raises(InputError, match="voice model"):
        voice.shipped_model().save(sound)
    with earmark.overwriting():
        voice.shipped_model().save(sound)
    assert sound.read_bytes() == model.read_bytes()


def test_an_input_is_never_replaced_under_any_name(run, tmp_path):
    shutil.copy(SPEECH, evidence := tmp_path / "a.flac")
    (tmp_path / "link").symlink_to(evidence)
    result = run("inspect", evidence, "--report", tmp_path / "link", "--overwrite", status=1)
    assert "never overwritten" in result.stderr
    assert evidence.read_bytes() == SPEECH.read_bytes()


def test_an_output_that_cannot_be_written_stops_the_work_before_it_starts(run, tmp_path):
    (tmp_path / "file").write_text("x")
    result = run("inspect", SPEECH, "--report", tmp_path / "file/report.html", status=1)
    assert (result.stdout, "cannot be written" in result.stderr) == ("", True)


def test_checking_leaves_nothing_behind_and_an_empty_file_may_be_filled(tmp_path):
    check_output(tmp_path / "new/folder/out", ANY)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "empty").touch()
    check_output(tmp_path / "empty", beginning_with("note", b"ours"))


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (target := tmp_path / "out").write_text("old")

    def write():
        with atomic_write(target, ANY) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_kill_during_a_write_leaves_the_old_file(tmp_path):
    (target := tmp_path / "out").write_text("old")
    script = (
        "import os, sys; from earmark.io.outputs import Kind, atomic_write\n"
        "with atomic_write(sys.argv[1], Kind('file', bool)) as file:\n"
        "    file.write(b'new'); file.flush(); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, target], check=False).returncode == -9
    assert target.read_text() == "old"


def test_waiting_for_another_writer_is_announced(tmp_path):
    announced = threading.Event()

    def second_writer():
        with exclusive(tmp_path / "library", lambda _: announced.set()):
            pass

    with exclusive(tmp_path / "library"):
        (waiting := threading.Thread(target=second_writer)).start()
        assert announced.wait(30)
    waiting.join()
