import contextlib
import csv
import io
import zipfile

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.errors import InputError, ParameterError
from earmark.io import tables, workbooks
from earmark.io.tables import read_grids, read_table, read_tables, write_csv
from earmark.io.text import read_text

COLUMNS = ("model", "size", "note")
ROWS = [("Café 1", "Ø110 × 81,5 mm", '1/3" CMOS'), ("B", "", "-30 °C; dry")]


def delimited(separator=",", rows=(COLUMNS, *ROWS), **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def codes(read):
    return [caveat.code for caveat in read.caveats]


def saved(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(tmp_path, **sheets):
    path = tmp_path / "table.xlsx"
    with xlsxwriter.Workbook(path) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for address, row in cells.items():
                sheet.write_row(address, row)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_separators_and_encodings(tmp_path, separator, encoding):
    table = read_table(saved(tmp_path, delimited(separator).encode(encoding)))
    assert (table.columns, table.rows, table.line_numbers) == (COLUMNS, ROWS, [2, 3])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("path,device\nзапись.wav,телефон Ивана\n", "cp1251"),
        ("型号,重量,尺寸\nA,1,110 毫米\n", "gbk"),
        ("型番,重さ\nA,1\n", "cp932"),
        ("Size: Ø111 x 82 mm\n", "cp1252"),
        ("model,size\nA,Ø 70 mm\n", "cp1252"),
    ],
)
def test_other_scripts(tmp_path, text, encoding):
    assumed = read_text(saved(tmp_path, text.encode(encoding)))
    assert (assumed, codes(assumed)) == (text, ["encoding-assumed"])
    assert not read_text(saved(tmp_path, text)).caveats


def test_a_stated_encoding_overrules_the_guess(tmp_path):
    path = saved(tmp_path, "site;n\nŁódź;1\n".encode("cp1250"))
    assert "Windows-1252" in read_table(path).caveats[0].text
    stated = read_table(path, encoding="Windows-1250")
    assert (stated.rows, stated.caveats) == ([("Łódź", "1")], ())
    with pytest.raises(InputError, match="is not utf-8"):
        read_table(path, encoding="utf-8")
    for name in ("klingon", "hex"):
        with pytest.raises(ParameterError, match=name):
            read_table(path, encoding=name)


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + delimited(";"),
        "Cameras, by site\n\n" + delimited(";"),
        "Exported,today\nmodel,any\n\n" + delimited(),
        delimited(lineterminator="\r"),
        delimited().replace("\r\n", ",\n,,,\n  \n"),
        delimited(rows=[("", *row) for row in (COLUMNS, *ROWS)]),
        "```csv\n" + delimited() + "```\n",
    ],
)
def test_clutter_is_skipped(tmp_path, text):
    table = read_table(saved(tmp_path, text), expected=["MODEL"])
    assert (table.columns, table.rows) == (COLUMNS, ROWS)


def test_line_numbers_count_empty_and_continued_lines(tmp_path):
    table = read_table(saved(tmp_path, 'title\n\na,b\n1,"x\ny"\n\n2\n'))
    assert (table.rows, table.line_numbers) == ([("1", "x\ny"), ("2", "")], [4, 7])


def test_one_column_keeps_its_decimal_commas(tmp_path):
    table = read_table(saved(tmp_path, "weight\n1,5 kg\n2 kg\n"), expected=["weight"])
    assert table.rows == [("1,5 kg",), ("2 kg",)]


def test_rows_without_a_header(tmp_path):
    (grid,) = read_grids(saved(tmp_path, "1,5;2,5\n\n3,5;4,5\n"))
    assert (grid.rows, grid.separator) == ([("1,5", "2,5"), ("3,5", "4,5")], ";")


def test_workbook_sheet_and_header_are_found(tmp_path):
    cells = {"B1": ["Stock"], "B3": ["Model", "g"], "B5": ["A", 0.1 + 0.2], "B6": [7, 670]}
    path = workbook(tmp_path, About={"A1": ["Read me"]}, Data=cells)
    table = read_table(path, expected=["model"])
    assert table.columns == ("Model", "g")
    assert (table.rows, table.line_numbers) == ([("A", "0.3"), ("7", "670")], [5, 6])
    assert (codes(table), "'About'" in table.caveats[0].text) == (["sheets-skipped"], True)


def test_no_sheet_is_lost_in_silence(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "sites.xlsx") as book:
        for name in ("North", "South", "Old"):
            sheet = book.add_worksheet(name)
            sheet.write_row("A1", ["model", "g"]), sheet.write_row("A2", [name, 1])
        sheet.hide()
        book.add_worksheet("Notes").write_row("A1", ["model", "means the type"])
        book.add_worksheet("Empty")
    north, south = read_tables(path, expected=["model", "g"])
    assert (north.sheet, south.sheet, south.rows) == ("North", "South", [("South", "1")])
    assert [caveat.text.rpartition(": ")[2] for caveat in north.caveats] == ["'Old'.", "'Notes'."]
    assert read_table(path, expected=["model", "g"]).caveats[1].text.endswith("'South', 'Notes'.")


def test_merged_cells_errors_and_uncalculated_formulas(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:D1", "Stock")
        sheet.write_row("A2", ["brand", "model", "g", "kg"])
        sheet.merge_range("A3:A5", "Heron")
        sheet.write_column("B3", ["A1", "A2", "A3"])
        sheet.merge_range("C3:D3", "unknown")
        sheet.write_formula("C4", "=NA()", value="#N/A")
        sheet.write_formula("D4", "=C4/1000")
        sheet.write_formula("C5", "=1+1", value=2)
        sheet.write_formula("D5", "=C5/1000", value="")
    table = read_table(path)
    assert table.rows == [
        ("Heron", "A1", "unknown", "unknown"),
        ("Heron", "A2", "", ""),
        ("Heron", "A3", "2", ""),
    ]
    assert codes(table) == ["cells-unread"]
    assert "g in row 4 (#N/A), kg in row 4 (#UNCALCULATED!), kg in row 5" in table.caveats[0].text


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b",,\n", "empty"),
        (b"a,b\n1,2\n1,2,5\n3,4\n", "line 3 has 3 cells"),
        (b'a,b\n1,"2\n3,4\n', "line 2 has an unmatched quotation mark"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, reason):
    with pytest.raises(InputError, match=reason):
        read_table(saved(tmp_path, content), expected=["a", "b"])


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="spans more than"):
        read_table(workbook(tmp_path, Far={"A1": ["a"], "XFD1048576": ["b"]}))
    path = workbook(tmp_path, Near={"A1": ["a"]})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**21))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(path)
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_table(saved(tmp_path, "a,b\n" * 2**19))


def test_written_text_cannot_run_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "out.csv", ["=name", "x"], [["=1+1", -2.5], [" @A1", None], ["a;=1", 3]])
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines == ['"\'=name","x"', '"\'=1+1",-2.5', '"\' @A1",""', '"a;=1",3']


cell = st.text('ab1é°,;"| \n', min_size=1, max_size=6).map(lambda text: f"x{text}x")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=5))
def test_any_cells_survive(tmp_path_factory, rows):
    path = saved(tmp_path_factory.mktemp("t"), delimited(rows=[COLUMNS, *rows]))
    assert read_table(path, expected=COLUMNS).rows == rows


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_an_altered_file_is_read_or_refused(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("t")
    book = workbook(folder, Data={"A1": COLUMNS, "A2": ROWS[0]}).read_bytes()
    content = bytearray(data.draw(st.sampled_from([book, delimited().encode()])))
    place = data.draw(st.integers(0, 6000)) % len(content)
    content[place : place + data.draw(st.sampled_from([1, 10_000]))] = data.draw(
        st.binary(max_size=1)
    )
    with contextlib.suppress(InputError):
        table = read_table(saved(folder, bytes(content)))
        assert all(len(row) == len(table.columns) for row in table.rows)
