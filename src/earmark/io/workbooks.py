"""The sheets of an Excel workbook as rows of text."""

import io
import re
import zipfile
import zlib
from typing import NamedTuple

from earmark.errors import InputError
from earmark.io.files import PathLike

MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 512 * 2**20
# Stands for a formula that no spreadsheet has calculated, spelt like Excel's own errors.
UNCALCULATED = "#UNCALCULATED!"

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# The address of a cell that holds something. A merely formatted cell closes itself.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d{1,9})["'][^>/]*>""")
# A cell's formula, and its stored value if it has one.
_FORMULA = re.compile(
    rb"\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v\b[^>/]*>([^<]*))?"
)
_TEXT_RESULT = re.compile(rb"""\bt=["'](?:str|inlineStr)["']""")

_Cells = list[list[str]]


class Sheet(NamedTuple):
    """Rows from the sheet's first cell. Errors are spelt as Excel shows them, such as #N/A."""

    name: str
    hidden: bool
    cells: _Cells


def is_workbook(data: bytes) -> bool:
    """Tell a workbook from text by its first bytes, whatever the file is called."""
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_sheets(path: PathLike, data: bytes) -> list[Sheet]:
    """Return the worksheets of the workbook in `data`, which was read from `path`."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(_OLD_EXCEL):
        reason = "this is an old or password-protected Excel file; save it as .xlsx or CSV"
        raise InputError(path, reason)
    sheets = []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            uncalculated = _survey(path, archive)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for listed in workbook.sheets_metadata:
                if listed.typ != SheetTypeEnum.WorkSheet:
                    continue
                sheet = workbook.get_sheet_by_name(listed.name, load_merged_cells=True)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                cells = [[_as_text(cell) for cell in row] for row in rows]
                _mark(cells, uncalculated.get(listed.name, []))
                _unmerge(path, cells, sheet.merged_cell_ranges)
                sheets.append(Sheet(listed.name, listed.visible != SheetVisibleEnum.Visible, cells))
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        RuntimeError,
        SyntaxError,
        ValueError,
    ) as error:
        raise InputError(path, f"the workbook is damaged ({error})") from error
    return sheets


def _survey(path: PathLike, archive: zipfile.ZipFile) -> dict[str, list[tuple[int, int]]]:
    """Return each sheet's uncalculated formulas, which calamine gives as empty cells.

    Refuse what would not fit: calamine allocates every cell up to the farthest one.
    """
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(path, "this is not an .xlsx workbook; save it as .xlsx or CSV")
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // 2**20
        raise InputError(path, f"the workbook unpacks to more than the limit of {limit} MiB")
    # Programs that cannot calculate store 0, and ask the spreadsheet to do it on opening.
    stale = re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", archive.read("xl/workbook.xml"))
    unstored = (None, b"", b"0") if stale else (None, b"")
    spanned, formulas = 0, dict[str, list[tuple[int, int]]]()
    for part in archive.namelist():
        content, last_row, letters = archive.read(part), 0, set()
        has_formulas = b"f>" in content
        for cell in _FILLED_CELL.finditer(content):
            letters.add(cell[1])
            last_row = max(last_row, int(cell[2]))
            formula = has_formulas and _FORMULA.match(content, cell.end())
            if formula and formula[1] in unstored and not _TEXT_RESULT.search(cell[0]):
                place = (int(cell[2]) - 1, _column_number(cell[1]) - 1)
                formulas.setdefault(part, []).append(place)
        spanned += last_row * max(map(_column_number, letters), default=0)
    _check_span(path, spanned)
    return {name: formulas.get(part, []) for name, part in _parts(archive)} if formulas else {}


def _parts(archive: zipfile.ZipFile) -> list[tuple[str, str]]:
    """Return each sheet's name, with the member of the archive that holds it."""
    from defusedxml.ElementTree import fromstring

    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    return [
        (sheet.get("name", ""), "xl/" + targets[link].removeprefix("/xl/"))
        for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    ]


def _check_span(path: PathLike, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(path, f"the workbook spans more than the limit of {MAX_CELLS:,} cells")


def _mark(cells: _Cells, uncalculated: list[tuple[int, int]]) -> None:
    for row, column in uncalculated:
        cells += [[] for _ in range(row + 1 - len(cells))]
        cells[row] += [""] * (column + 1 - len(cells[row]))
        cells[row][column] = UNCALCULATED


def _unmerge(
    path: PathLike, cells: _Cells, ranges: list[tuple[tuple[int, int], tuple[int, int]]]
) -> None:
    """Give each cell of a merged range the value that is shown across it."""
    filled = 0
    for (top, left), (bottom, right) in ranges:
        if not (top <= bottom and top < len(cells) and left < len(cells[top])):
            continue
        rows = cells[top : bottom + 1]
        filled += len(rows) * len(rows[0][left : right + 1])
        _check_span(path, filled)
        # Alone in its row and merged across, it is a title, which must not pass for a header.
        if right > left and sum(map(bool, cells[top])) == 1:
            continue
        for row in rows:
            row[left : right + 1] = [cells[top][left]] * len(row[left : right + 1])


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[-4:])))


def _as_text(cell: object) -> str:
    # Excel itself shows 15 digits; more would turn 0.3 into 0.30000000000000004.
    return f"{cell:.15g}" if isinstance(cell, float) else str(getattr(cell, "value", cell))
