import json
import pickle
import re

import pytest
import xlsxwriter
import yaml

from earmark.camera import identify, load_catalog, survey, write_catalog
from earmark.errors import InputError, ParameterError
from earmark.io.tables import read_table

CLEAN = """model,weight (kg),size,temperature,LED count,tilt,modes,finish,heated
Café 1,0.5,Ø111 × 82.5 mm,-30 °C ~ 60 °C,12,0-75°,day / night,matt,yes
B2,1.25,70 × 66 × 160 mm,-10 °C ~ 50 °C,24,0-90°,day,gloss,no
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, *ROWS = (line.split(",") for line in CLEAN.splitlines())
ENTRIES = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def contents(catalog):
    return [(name, catalog.specifications(model)) for model, name in enumerate(catalog.names)]


def test_further_columns_become_features_of_an_inferred_kind(saved):
    catalog = load_catalog(saved("c.csv", CLEAN))
    kinds = {key: column.feature.kind for key, column in catalog.columns.items()}
    assert [kinds[key] for key in ("led_count", "tilt", "modes", "finish", "heated")] == [
        *("number", "interval", "collection", "phrase", "phrase")
    ]
    assert identify(catalog, {"LED Count": 24, "finish": "Gloss"}).candidates[0].name == "B2"


def test_kinds_can_be_declared(saved):
    path = saved("c.csv", CLEAN.replace("modes", "modes [phrase]"))
    catalog = load_catalog(path, kinds={"led count": "phrase", "tilt": "ignore"})
    assert (catalog.columns["led_count"][0], catalog.columns["modes"][0]) == ("12", "day night")
    assert catalog.ignored == ["tilt"]
    with pytest.raises(ParameterError, match="not a column"):
        load_catalog(path, kinds={"absent": "number"})


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("c.csv", EUROPEAN, "cp1252"),
        ("c.txt", CLEAN.replace(",", "\t"), "utf-16"),
        ("c.csv", "Our cameras\n\n" + EUROPEAN.replace("\n", "\n;;\n") + "Total;1,75\n", "utf-8"),
        ("c.csv", CLEAN.replace(" (kg)", "").replace("\n", "\n,kg,,,-\n", 1), "utf-8"),
        ("c.json", json.dumps({"version": 1, "cameras": ENTRIES}), "utf-8"),
        ("c.jsonl", "\n".join(map(json.dumps, ENTRIES)), "utf-8"),
        ("c.json", json.dumps({e["model"]: dict(list(e.items())[1:]) for e in ENTRIES}), "utf-8"),
        ("c.yaml", yaml.safe_dump_all(ENTRIES), "utf-8"),
    ],
    ids=range(8),
)
def test_every_form_gives_the_same_catalogue(saved, name, text, encoding):
    expected = contents(load_catalog(saved("clean.csv", CLEAN)))
    assert contents(load_catalog(saved(name, text, encoding))) == expected


def test_workbooks_and_folders(saved, tmp_path):
    expected = contents(load_catalog(saved("clean.csv", CLEAN)))
    with xlsxwriter.Workbook(tmp_path / "c.xlsx", {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([HEADER, *ROWS], 2):
            sheet.write_row(line, 1, row)
    assert contents(load_catalog(tmp_path / "c.xlsx")) == expected
    for number, entry in enumerate(ENTRIES):
        saved(f"folder/{number}.yaml", yaml.safe_dump(entry))
    assert contents(load_catalog(tmp_path / "folder")) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("weight,size\n5 g,1 mm\n", "no model names"),
        ("model,weight\n", "lists no models"),
        ("model,weight\nA,heavy\n", "no specification"),
    ],
)
def test_refusals(saved, text, reason):
    with pytest.raises(InputError, match=reason):
        load_catalog(saved("c.csv", text))


def test_survey_lists_unread_values_and_identical_models(saved):
    found = survey(
        load_catalog(saved("c.csv", "model,weight\nA,500 g\nB,0.5 kg\n\nC,heavy\nD,1 kg"))
    )
    assert [(one.place, one.text) for one in found.unread] == [("line 5", "heavy")]
    assert (found.indistinguishable, found.ceiling) == ([["A", "B"]], 0.75)
    assert [(one.feature, one.coverage, one.weight) for one in found.features] == [
        ("weight", 0.75, 1)
    ]


def test_merged_cells_hold_for_every_row_that_they_span(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "c.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([["model", "weight", "shape"], ["A1", "500 g"], ["A2", "7 kg"]]):
            sheet.write_row(line, 0, row)
        sheet.merge_range("C2:C3", "dome")
    assert load_catalog(tmp_path / "c.xlsx").specifications(1)["shape"] == "dome"


def test_a_written_catalogue_reads_back(demo, saved, tmp_path):
    for number, catalog in enumerate((demo, load_catalog(saved("c.csv", CLEAN)))):
        write_catalog(catalog, table := tmp_path / f"{number}.csv")
        assert contents(load_catalog(table)) == contents(catalog)


@pytest.mark.parametrize(("name", "brand"), [("FujiFilm X20", "Fujifilm"), ("Dome 200", None)])
def test_a_brand_is_taken_from_a_name_only_if_it_is_a_maker(saved, name, brand):
    assert load_catalog(saved("c.csv", f"model,weight\n{name},350 g\n")).brand(0) == brand


def test_a_catalogue_can_be_sent_to_a_worker(demo):
    text = "weight: 500 g\nshape: dome"
    before = identify(demo, text)
    assert identify(pickle.loads(pickle.dumps(demo)), text) == before


def test_the_published_formats(data, cctv):
    stills = load_catalog(data / "camera/catalogues/still_cameras/sigma.yaml")
    assert {"brand", "size", "weight", "iso", "shutter"} <= stills.specifications(0).keys()
    (model,) = cctv.find("abus-ppic42520")
    values = cctv.specifications(model)
    assert (len(cctv), values["resolution"], values["ir_range"]) == (1032, ((2048, 1536),), 12)


def test_a_real_catalogue_saved_with_decimal_commas(data, saved):
    path = data / "camera/catalogue_ten_features.csv"
    table = read_table(path)
    rows = [
        (*row[:4], *(re.sub(r"(?<=\d)\.(?=\d)", ",", cell) for cell in row[4:]))
        for row in table.rows
    ]
    lines = (
        ";".join('"' + cell.replace('"', '""') + '"' for cell in row)
        for row in [table.columns, *rows]
    )
    assert contents(load_catalog(saved("c.csv", "\n".join(lines)))) == contents(load_catalog(path))
