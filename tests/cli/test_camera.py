import csv
import subprocess
import sys

import pytest

from earmark.camera import DEMO_CATALOG

IDENTIFY = ("camera", "identify", "--catalog", "demo")
T430 = ("--set", "weight=1.5lb", "--set", "size=Ø127 x 97 mm", "--set", "resolution=4MP")


def test_typed_values(run):
    (finding,) = run(*IDENTIFY, *T430, "--json").records
    assert (finding["verdict"], finding["candidates"][0]["name"]) == ("identified", "Heron T430")
    assert "The camera is Heron T430" in run(*IDENTIFY, *T430).stdout
    assert "Similarity" in run(*IDENTIFY, *T430, "--method", "fscs").stdout


def test_an_inventory_with_a_broken_neighbour(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text("{")
    (tmp_path / "in/b.csv").write_text("id,weight,shape\n=<b>1,230 g,cube\n2,25 kg,odd\n3,heavy,\n")
    outputs = ("--csv", tmp_path / "out.csv", "--report", tmp_path / "out.html")
    result = run(*IDENTIFY, tmp_path / "in", "--json", *outputs, status=1)
    assert "not valid JSON" in result.records[0]["error"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["camera"], row["verdict"], row["best_model"]) for row in csv.DictReader(file)]
    assert rows == [
        ("", "refused", ""),
        ("'=<b>1", "shortlist", "Quillon Q1"),
        ("2", "not-in-catalog", ""),
        ("3", "inconclusive", ""),
    ]
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "=&lt;b&gt;1" in page
    assert "Evidence for (right)" in page


def test_plain_words_and_a_stated_model(run):
    (finding,) = run(*IDENTIFY, "Heron / dome / 4MP", "--model", "D210", "--json").records
    assert finding["observed"] == {"brand": "Heron", "shape": "dome", "megapixels": 4}
    assert finding["claim"]["verdict"] == "contradicted"
    assert (
        run(*IDENTIFY, *["Heron", "/", "dome", "/", "4MP"], "--json").records[0]["observed"]
        == finding["observed"]
    )
    assert "no such file" in run(*IDENTIFY, "dome.txt", status=1).stderr


def test_an_inventory_is_one_table_with_the_doubtful_first(run, tmp_path):
    rows = ["id,model,weight,megapixels"] + [f"ok{n},D410,530 g,4" for n in range(40)]
    (tmp_path / "i.csv").write_text("\n".join([*rows, "swapped,D410,4.5 kg,2", "new,Z9,,"]))
    for command in ("identify", "verify"):
        arguments = ("-c", "demo", tmp_path / "i.csv", "--report", tmp_path / "r.html")
        lines = run("camera", command, *arguments).stdout.splitlines()
        assert [line.split()[0] for line in lines[3:6]] == ["swapped", "new", "ok0"]
        assert len(lines) < 50
        assert "Validation of camera models" in (tmp_path / "r.html").read_text("utf-8")


def test_a_catalogue_from_datasheets_is_not_replaced_once_written(run, tmp_path):
    (tmp_path / "sheets").mkdir()
    (tmp_path / "sheets/a.txt").write_text(
        "Model: A1\nWeight: 500 g\nShape: dome\nLens: huge\n4 MP"
    )
    (tmp_path / "sheets/b.docx").write_text("?")
    command = ("camera", "catalog", tmp_path / "sheets", "-o", tmp_path / "c.csv")
    shown = run(*command).stdout
    assert all(words in shown for words in ("weight: 500 g", "Lens: huge", "b.docx"))
    assert '"A1","dome","500 g"' in (tmp_path / "c.csv").read_text("utf-8")
    assert "left alone" in run(*command, status=1).stderr


def test_no_input_is_overwritten(run, tmp_path):
    catalog = tmp_path / "accuracy.csv"
    catalog.write_bytes(before := DEMO_CATALOG.location.read_bytes())
    run("camera", "identify", "--catalog", catalog, *T430, "--csv", catalog, status=1)
    run(*IDENTIFY, catalog, "--csv", catalog, status=1)
    run("camera", "evaluate", catalog, "--out", tmp_path, status=1)
    assert catalog.read_bytes() == before


@pytest.mark.parametrize(
    "arguments",
    [
        IDENTIFY,
        (*IDENTIFY, "--set", "weight"),
        (*IDENTIFY, *T430, "--threshold", "0.5"),
        ("camera", "verify", "--catalog", "demo", *T430),
        ("camera", "catalog"),
        ("camera", "evaluate", "demo", "--feature", "smell"),
    ],
)
def test_usage_errors(run, arguments):
    assert run(*arguments, status=2).stderr


def test_verify_names_the_contradictions(run, tmp_path):
    outputs = ("--report", tmp_path / "out.html", "--csv", tmp_path / "out.csv")
    result = run("camera", "verify", "-c", "demo", "--model", "Heron T230", *T430, *outputs)
    assert "It differs from the catalogue in megapixels." in result.stdout
    assert "contradicted" in (tmp_path / "out.csv").read_text("utf-8")


def test_catalog_and_evaluate(run, tmp_path):
    assert "Heron D210 and Heron D210-EU" in run("camera", "catalog", "demo").stdout
    result = run(
        "camera", "evaluate", "--catalog", "demo", "--repeats", 5, "--out", tmp_path, "--json"
    )
    assert result.records[0]["accuracy"]["ceiling"][0] == pytest.approx(23 / 24, abs=1e-4)
    assert (tmp_path / "report.html").read_text("utf-8").count("<svg") == 3
    assert len((tmp_path / "accuracy.csv").read_text("utf-8").splitlines()) == 22


def test_a_verdict_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-c", "from earmark.cli import main; main()"]
    imported = subprocess.run([*command, *IDENTIFY, *T430], capture_output=True, check=True).stderr
    assert b"earmark.camera.matching.likelihood" in imported
    assert not [
        name for name in (b"numba", b"sklearn", b"scipy", b"matplotlib") if name in imported
    ]
