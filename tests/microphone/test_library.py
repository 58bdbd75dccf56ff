import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.timing import EARMARK
from earmark import EarmarkError, InputError, microphone
from earmark.microphone import Library, Reference

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = FIXTURES / "library-v1.earmark"


def test_a_library_of_format_version_1_opens_whole():
    library = Library.load(SAVED)
    assert [(d.name, d.model, d.takes) for d in library.devices] == [
        ("phone-01", "model-A", 4),
        ("phone-02", "model-A", 4),
        ("phone-03", "model-C", 4),
    ]
    for each in (library, library.remove(["phone-03"])):
        finding = microphone.identify(each, FIXTURES / "from-phone-02.flac")
        assert (finding.verdict, finding.candidates[0].name) == ("identified", "phone-02")


@given(place=st.floats(0, 0.99999), flip=st.integers(0, 255), header=st.booleans())
def test_a_cut_or_altered_library_is_refused_or_unchanged(tmp_path_factory, place, flip, header):
    content = bytearray(SAVED.read_bytes())
    at = -1 - int(place * 900) if header else int(place * len(content))
    if flip:
        content[at] ^= flip
    else:
        del content[at:]
    (path := tmp_path_factory.getbasetemp() / "altered.earmark").write_bytes(content)
    try:
        Library.load(path).save(path)
    except InputError as error:
        harmless = "\n" not in error.reason
    else:
        harmless = Library.load(path).contents == Library.load(SAVED).contents
    assert harmless


def rewritten(path, change=lambda envelope: None, compression=zipfile.ZIP_STORED, extra=b""):
    with zipfile.ZipFile(SAVED) as old, zipfile.ZipFile(path, "w", compression) as new:
        envelope = json.loads(old.read("earmark.json"))
        change(envelope)
        for name in old.namelist():
            new.writestr(
                name, json.dumps(envelope) if name == "earmark.json" else old.read(name) + extra
            )
    return path


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ({"change": lambda e: e.update(format_version=2, header=None)}, "upgrade earmark"),
        ({"change": lambda e: e.update(kind="voice model")}, "this is a voice model"),
        ({"change": lambda e: e["header"]["origins"].pop()}, "damaged"),
        ({"compression": zipfile.ZIP_DEFLATED, "extra": bytes(10**6)}, "expands"),
    ],
)
def test_a_newer_foreign_or_expanding_file_is_named_as_such(tmp_path, how, reason):
    with pytest.raises(InputError, match=reason):
        Library.load(rewritten(tmp_path / "library", **how))


def test_devices_are_added_listed_and_removed(fleet, library, run, tmp_path):
    library.remove(["phone-05", "phone-06"]).save(path := tmp_path / "library")
    questioned = fleet / "questioned/from-phone-05.flac"
    assert run("mic", "identify", path, questioned, "--json").records[0]["verdict"] != "identified"
    # Two processes at once: neither's device may be lost.
    for name in ("phone-05", "phone-06"):
        shutil.copytree(fleet / "references" / name, tmp_path / f"new-{name}" / name)
    adding = [
        subprocess.Popen([EARMARK, "mic", "add", path, new]) for new in tmp_path.glob("new-*")
    ]
    assert [process.wait() for process in adding] == [0, 0]
    assert run("mic", "identify", path, questioned, "--json").records[0]["verdict"] == "identified"
    run("mic", "remove", path, "phone-01")
    listed = run("mic", "list", path, "--json").records[0]["devices"]
    assert sorted(device["name"] for device in listed) == [f"phone-0{n}" for n in range(2, 7)]
    assert "no device 'phone-01'" in run("mic", "remove", path, "phone-01", status=2).stderr


def test_a_broken_reference_is_reported_and_the_rest_enrol(fleet, run, tmp_path):
    shutil.copytree(fleet / "references", source := tmp_path / "references")
    (source / "phone-01/session-1/empty.wav").touch()
    result = run("mic", "enroll", source, "-o", tmp_path / "library", status=1)
    assert "empty.wav: the file is empty" in result.stderr
    assert len(Library.load(tmp_path / "library").devices) == 6
    evidence = source / "phone-01/session-1/burst.flac"
    assert "never overwritten" in run("mic", "enroll", source, "-o", evidence, status=1).stderr


def test_references_that_cannot_be_validated_are_explained(fleet):
    long = fleet / "references/phone-01/session-1/burst.flac"
    with pytest.raises(EarmarkError, match="at least two devices"):
        microphone.enroll([Reference(long, "a")])
    with pytest.raises(EarmarkError, match="is the same file as"):
        microphone.enroll([Reference(long, "a"), Reference(long, "b")])
    with pytest.raises(EarmarkError, match="b: validation needs at least 2 repeats"):
        microphone.enroll(
            [Reference(long, "a"), Reference(fleet / "questioned/from-phone-02.flac", "b")]
        )


def test_a_full_disk_is_one_line_and_keeps_the_old_file(fleet, tmp_path):
    (target := tmp_path / "library").write_text("old")
    limited = ["sh", "-c", 'ulimit -f 200; exec "$@"', "sh", EARMARK]
    result = subprocess.run(
        [*limited, "mic", "enroll", fleet, "-o", target], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (
        1,
        f"earmark: {target}: cannot be written: file too large\n",
    )
    assert target.read_text() == "old"
    assert not list(tmp_path.glob("*.tmp"))
