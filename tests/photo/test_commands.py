import json

import pytest

from earmark import photo


@pytest.fixture(scope="module")
def case(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("case")
    photo.simulate(folder, devices=2, references=4, shape=(384, 512))
    run("photo", "enroll", folder / "references", "-o", folder.parent / "cameras.earmark", "-j", 1)
    return folder, folder.parent / "cameras.earmark"


def test_identify_answers_in_order_and_refuses_in_one_line(run, case, tmp_path):
    folder, library = case
    (notes := tmp_path / "notes.jpg").write_text("not a picture")
    arguments = ("photo", "identify", library, folder / "questioned", notes, "-j", 1)
    records = run(*arguments, "--json", status=1).records
    assert [r.get("verdict") for r in records] == ["identified", "identified", "inconclusive", None]
    assert [r["candidates"][0]["name"] for r in records[:2]] == ["camera-2", "camera-1"]
    assert len(json.dumps(records[0])) < 3000
    result = run(*arguments, "--report", tmp_path / "report.html", status=1)
    assert (
        result.stderr == f"earmark: {notes}: this is not a JPEG, HEIC, PNG, TIFF or WebP picture\n"
    )
    assert "sensor pattern of camera-1" in result.stdout
    assert "Named wrongly" in (tmp_path / "report.html").read_text()


def test_verify(run, case):
    folder, library = case
    arguments = ("photo", "verify", library, folder / "questioned", "-j", 1, "--device")
    records = run(*arguments, "camera-1", "--json").records
    assert [r["verdict"] for r in records] == ["inconclusive", "supported", "inconclusive"]
    assert "does not rule it out" in run(*arguments, "camera-1").stdout
    assert "no device 'other'" in run(*arguments, "other", status=2).stderr


def test_a_case_gives_the_same_findings(run, case, tmp_path):
    folder, library = case
    run("case", folder, "--out", tmp_path / "out", "-j", 1)
    lines = (tmp_path / "out" / "findings.jsonl").read_text().splitlines()
    in_case = [json.loads(line) for line in lines if '"bar":' in line]
    alone = run("photo", "identify", library, folder / "questioned", "--json", "-j", 1).records
    assert len(in_case) == 3
    for ours, theirs in zip(in_case, alone, strict=True):
        assert ours.get("photo", ours)["candidates"] == theirs["candidates"]


def test_add_list_and_remove(run, case, tmp_path):
    library = tmp_path / "copy.earmark"
    library.write_bytes(case[1].read_bytes())
    photo.simulate(tmp_path / "more", devices=["late"], references=3, shape=(200, 300), seed=1)
    (tmp_path / "more/references/late/take.wav").write_bytes(b"RIFF")
    (tmp_path / "more/references/late/empty.jpg").touch()
    added = run("photo", "add", library, tmp_path / "more", "-j", 1, status=1)
    assert added.stderr.endswith("empty.jpg: the file is empty\n")
    assert added.stderr.count("\n") == 1
    run("photo", "remove", library, "camera-1")
    (contents,) = run("photo", "list", library, "--json").records
    assert [each["name"] for each in contents["devices"]] == ["camera-2", "late"]


def test_outputs_never_replace_a_picture(run, case):
    folder, library = case
    picture = folder / "questioned" / "simulated-photo.jpg"
    before = picture.read_bytes()
    run("photo", "enroll", folder, "-o", picture, status=1)
    run("photo", "identify", library, picture, "--report", library, "--overwrite", status=1)
    run("photo", "link", picture, "--report", picture, "--overwrite", status=1)
    assert picture.read_bytes() == before


def test_link(run, case, tmp_path):
    arguments = ("photo", "link", case[0] / "references", "-j", 1)
    assert [r["group"] for r in run(*arguments, "--json").records] == [1] * 4 + [2] * 4
    assert (
        "8 of 8 pictures fall into 2 groups"
        in run(*arguments, "--report", tmp_path / "r.html").stdout
    )


def test_evaluation_counts_cameras(run, case, tmp_path):
    arguments = ("photo", "evaluate", case[0], "-j", 1, "--report", tmp_path / "r.html")
    (found,) = run(*arguments, "--json").records
    original = found["error_rates"]["named_rightly"]["original"]
    assert (original["value"], original["trials"], original["sources"]) == (1, 8, 2)
    assert original["low"] < 0.2
    assert found["error_rates"]["strangers_named"]["value"] == 0
    assert "one session" in (tmp_path / "r.html").read_text()


def test_evaluation_keeps_sessions_apart_and_sees_wrong_names(studio):
    sessions = [
        ("a", "a", "monday"),
        ("a", "b", "friday"),
        ("b", "b", "monday"),
        ("b", "a", "friday"),
    ]
    swapped = [
        photo.Reference(studio.take(sensor), called, session=session)
        for called, sensor, session in sessions
        for _ in range(2)
    ]
    evaluation = photo.evaluate(swapped)
    assert evaluation.grouped_by == "session"
    assert evaluation.error_rates.named_wrongly.value == 1


def test_a_cluster_gives_the_same_library_and_findings(run, case, tmp_path):
    distributed = pytest.importorskip("distributed")
    folder, library = case
    local = run("photo", "identify", library, folder / "questioned", "--json", "-j", 1).records
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        there = ("--scheduler", cluster.scheduler_address)
        run("photo", "enroll", folder / "references", "-o", tmp_path / "there.earmark", *there)
        found = run("photo", "identify", library, folder / "questioned", "--json", *there).records
    assert found == local
    assert (tmp_path / "there.earmark").read_bytes() == library.read_bytes()
