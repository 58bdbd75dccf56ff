"""A case does only the missing work, and ends with the findings of a fresh run."""

import shutil
import subprocess
import sys

import pytest

from earmark import case, voice
from earmark.io import exhibit
from earmark.io.audio import AudioOptions
from earmark.questions.voice import VoiceQuestion

KILLED = """
import os, sys
from earmark import case
from earmark.case.journal import Journal

keep, left = Journal.keep, iter(range(int(sys.argv[3])))
Journal.keep = lambda *given: os.kill(os.getpid(), 9) if next(left, None) is None else keep(*given)
case.examine(sys.argv[1], out=sys.argv[2])
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "case/questioned").mkdir(parents=True)
    for name, sample in zip("abc", voice.sample_paths(), strict=False):
        shutil.copy(sample, tmp_path / f"case/questioned/{name}.flac")
    return tmp_path / "case"


@pytest.fixture
def opened(monkeypatch):
    """The name of each recording, each time that it is opened."""
    names, original = [], AudioOptions.open
    monkeypatch.setattr(
        AudioOptions, "open", lambda self, path: names.append(str(path)) or original(self, path)
    )
    return names


def findings(folder, out):
    case.write_case(case.examine(folder, out=out), out)
    return (out / "findings.jsonl").read_bytes()


def test_each_file_is_hashed_and_opened_once_for_all_questions(demo, opened, monkeypatch, tmp_path):
    hashed, original = [], exhibit.describe_input
    monkeypatch.setattr(
        exhibit, "describe_input", lambda path: hashed.append(str(path)) or original(path)
    )
    shutil.copytree(demo / "earmark-working", tmp_path / "earmark-working")
    next(tmp_path.rglob("answers.sqlite")).unlink()
    assert findings(demo / "case", tmp_path) == (demo / "findings.jsonl").read_bytes()
    for names in (opened, hashed):
        assert names.count("questioned/shifted-voice.flac") == 1
        assert names.count("questioned/from-phone-03.flac") == 1


def test_only_added_and_changed_files_are_examined_again(folder, opened, tmp_path):
    findings(folder, tmp_path / "out")
    (folder / "questioned/a.flac").replace(folder / "questioned/b.flac")
    shutil.copy(folder / "questioned/c.flac", folder / "questioned/d.flac")
    opened.clear()
    resumed = findings(folder, tmp_path / "out")
    assert opened == ["questioned/b.flac", "questioned/d.flac"]
    assert resumed == findings(folder, tmp_path / "fresh")


def test_a_rerun_enrols_nothing_but_changed_references_are_noticed(demo, opened, tmp_path):
    shutil.copytree(demo, out := tmp_path / "demo")
    assert findings(out / "case", out) == (demo / "findings.jsonl").read_bytes()
    assert opened == []
    (out / "case/case.json").write_text('{"devices": {"phone-03": {"name": "seized"}}}')
    resumed = findings(out / "case", out)
    assert b'"name":"seized"' in resumed
    assert b'"name":"phone-03"' not in resumed


@pytest.mark.parametrize("kept", [0, 4])
def test_a_killed_case_ends_with_the_same_findings(folder, opened, tmp_path, kept):
    command = [sys.executable, "-c", KILLED, folder, tmp_path / "out", str(kept)]
    assert subprocess.run(command, check=False).returncode == -9
    resumed = findings(folder, tmp_path / "out")
    assert ("questioned/a.flac" in opened) == (not kept)
    assert resumed == findings(folder, tmp_path / "fresh")


def test_torn_progress_is_worked_out_again(folder, tmp_path):
    first = findings(folder, tmp_path / "out")
    journal = next(tmp_path.rglob("answers.sqlite"))
    journal.write_bytes(journal.read_bytes()[:5000])
    assert findings(folder, tmp_path / "out") == first


def test_a_fault_on_one_file_loses_nothing_else_and_is_tried_again(folder, monkeypatch, tmp_path):
    def faulty(exhibit):
        return 1 / 0 if str(exhibit).endswith("b.flac") else voice.detect(exhibit)

    with monkeypatch.context() as patched:
        patched.setattr(VoiceQuestion, "measurer", lambda _: faulty)
        (refusal,) = case.examine(folder, out=tmp_path / "out").refusals
    assert refusal.input.path == "questioned/b.flac"
    assert "ZeroDivisionError" in refusal.error
    assert findings(folder, tmp_path / "out") == findings(folder, tmp_path / "fresh")
