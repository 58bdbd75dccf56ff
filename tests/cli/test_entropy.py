import numpy as np
import pytest
import soundfile

from earmark import entropy
from earmark.questions import series as entropy_files

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 2500).astype(np.float32).astype(float)


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "a.wav", NOISE, 8000, "FLOAT")
    columns = np.c_[np.arange(len(NOISE)), NOISE]
    np.savetxt(tmp_path / "b.csv", columns, delimiter=",", header="t,<b>x", comments="")
    np.savetxt(tmp_path / "c.txt", NOISE)
    return tmp_path


def test_audio_tables_and_text_give_the_librarys_values(run, folder):
    expected = {name: getattr(entropy, f"{name}_entropy")(NOISE) for name in entropy.MEASURES}
    records = run("entropy", folder, "--json").records
    assert [len(record["series"]) for record in records] == [1, 2, 1]
    for record in records:
        assert record["series"][-1]["values"] == pytest.approx(expected, rel=1e-11)


def test_options_reach_the_measures(run, folder):
    options = "--column 2 --measure sample --measure bank -m 3 -r 0.3 --delay 2 --bits --json"
    values = run("entropy", folder / "b.csv", *options.split()).records[0]["series"][0]["values"]
    assert len(values) == 42
    assert values["sample"] == pytest.approx(entropy.sample_entropy(NOISE, 3, 0.3, delay=2, base=2))
    assert values["bank_std"] == pytest.approx(NOISE.std())


def test_a_long_recording_is_measured_in_windows(run, folder, monkeypatch):
    monkeypatch.setattr(entropy_files, "LONGEST_WHOLE_RECORDING", 2000)
    monkeypatch.setattr(entropy_files, "RECORDING_WINDOW", 1000)
    (record,) = run("entropy", folder / "a.wav", "--json").records
    expected = entropy.fuzzy_entropy(NOISE[:2000].reshape(2, -1))
    assert record["series"][0]["by_window"]["fuzzy"] == pytest.approx(expected)
    assert record["series"][0]["values"]["fuzzy"] == pytest.approx(expected.mean())
    assert record["caveats"][0]["code"] == "windowed"
    (whole,) = run("entropy", folder / "a.wav", "--window", 0, "--json").records
    assert (whole["series"][0]["points"], whole["caveats"]) == (2500, [])


def test_bad_files_are_refused_and_undefined_values_explained(run, tmp_path):
    (tmp_path / "a.txt").write_text("1\n2\n3\n")
    (tmp_path / "b.txt").write_text("1\n2\n3\n4\n5\n")
    (tmp_path / "c.txt").write_text("1e308\n1e308\n3\n4\n5\n")
    short, ramp, huge = run("entropy", tmp_path, "--json", status=1).records
    assert "holds 1e+308" in huge["error"]
    assert "needs at least 4 points" in short["error"]
    assert ramp["series"][0]["values"]["sample"] is None
    assert ramp["caveats"][0]["code"] == "undefined"
    assert "no two templates" in ramp["caveats"][0]["text"]


def test_a_short_column_is_named_and_a_stated_encoding_is_used(run, tmp_path):
    text = "Łódź,short\n" + "".join(f"{x},{'1' * (k < 2)}\n" for k, x in enumerate(NOISE[:200]))
    (tmp_path / "a.csv").write_bytes(text.encode("cp1250"))
    (record,) = run("entropy", tmp_path, "--encoding", "cp1250", "--json").records
    assert [series["name"] for series in record["series"]] == ["Łódź"]
    assert "Left out: short" in record["caveats"][0]["text"]
    (record,) = run("entropy", tmp_path, "--json").records
    assert record["caveats"][0]["code"] == "encoding-assumed"


def test_table_and_report(run, folder, tmp_path_factory):
    report = tmp_path_factory.mktemp("out") / "entropy.html"
    assert (
        "permutation"
        in run("entropy", folder / "b.csv", "--window", 500, "--report", report).stdout
    )
    page = report.read_text()
    assert "<svg" in page
    assert "<b>x" not in page
