import hashlib
import json
import re
import shutil

import pytest

from earmark import case, voice

AWKWARD = "Tom & Ana <b>call.flac"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    case.demo(out := tmp_path_factory.mktemp("demo"))
    return out


def findings(out):
    records = map(json.loads, (out / "findings.jsonl").read_text(encoding="utf-8").splitlines())
    return {
        (record["input"]["path"].split("/")[-1], record["question"]): record for record in records
    }


def hashes(folder):
    return {p: hashlib.sha256(p.read_bytes()).hexdigest() for p in folder.rglob("*") if p.is_file()}


def test_the_demo_answers_all_three_questions_and_says_it_is_simulated(demo):
    verdicts = {key: record.get("verdict") for key, record in findings(demo).items()}
    assert verdicts["from-phone-03.flac", "microphone"] == "identified"
    assert verdicts["from-phone-03.flac", "voice"] == "inconclusive"
    assert verdicts["from-stranger-1.flac", "microphone"] == "none-of-these"
    assert verdicts["natural-voice.flac", "voice"] == "not-detected"
    assert verdicts["shifted-voice.flac", "voice"] == "disguised"
    assert verdicts["unlabelled-dome.txt", "camera"] == "identified"
    assert "simulated" in (demo / "report.html").read_text(encoding="utf-8")


def test_a_disguised_voice_is_not_compared_with_microphones(demo):
    compared = findings(demo)["shifted-voice.flac", "microphone"]
    assert (compared["verdict"], compared["caveats"][0]["code"]) == ("inconclusive", "disguised")


def test_an_awkward_case_is_complete_repeatable_and_leaves_the_evidence_alone(demo, run, tmp_path):
    shutil.copytree(demo / "case", folder := tmp_path / "case")
    shutil.copy(voice.sample_paths()[2], folder / "questioned" / AWKWARD)
    (folder / "questioned/broken.wav").write_bytes(b"RIFF\0\0\0\0WAVEjunk")
    before = hashes(folder)
    result = run("case", folder, "--out", tmp_path / "first", "-j", 1, status=1)
    assert "questioned/broken.wav: the header is damaged" in result.stderr
    assert hashes(folder) == before

    report = (tmp_path / "first/report.html").read_text(encoding="utf-8")
    assert "Tom &amp; Ana &lt;b&gt;call.flac" in report
    assert "<b>" not in report
    assert not re.search(r'(src|href)="(?!#|data:)', report)
    assert "broken.wav" in report
    read = [p for p in before if p.parent != folder and p.name != "broken.wav"]
    assert [p for p in read if before[p] not in report] == []

    run("case", folder.rename(tmp_path / "moved"), "--out", tmp_path / "second", status=1)
    first, second = (
        (tmp_path / out / "findings.jsonl").read_bytes() for out in ("first", "second")
    )
    assert first == second


def test_unusable_references_and_catalogues_do_not_stop_the_rest(tmp_path):
    for name in ("questioned/a.flac", "references/only/a.flac", "cameras/a.flac"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(voice.sample_paths()[0], tmp_path / name)
    examined = case.examine(tmp_path)
    assert examined.recordings[0].voice.verdict == "not-detected"
    assert {r.input.path for r in examined.refusals} == {"references", "cameras", "cameras/a.flac"}


def test_nothing_is_written_over_or_among_evidence(demo, run, tmp_path):
    result = run("case", demo / "case", "--out", demo / "case/questioned/out", status=1)
    assert "inside the evidence" in result.stderr
    (tmp_path / "case").mkdir()
    assert "never overwritten" in run("demo", "--out", tmp_path, status=1).stderr
