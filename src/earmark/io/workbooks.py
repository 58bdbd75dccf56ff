"""The sheets of an Excel workbook as rows of text."""

import io
import re
import zipfile
import zlib

from earmark.errors import InputError
from earmark.io.files import PathLike

MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 512 * 2**20

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# The address of a cell that holds something. A merely formatted cell closes itself.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d{1,9})["'][^>/]*>""")


def is_workbook(data: bytes) -> bool:
    """Tell a workbook from text by its first bytes, whatever the file is called."""
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_sheets(path: PathLike, data: bytes) -> list[list[list[str]]]:
    """Return the visible sheets of the workbook in `data`, which was read from `path`."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if data.startswith(_OLD_EXCEL):
        reason = "this is an old or password-protected Excel file; save it as .xlsx or CSV"
        raise InputError(path, reason)
    try:
        _check_size(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = (
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        )
        return [
            [[_as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
            for sheet in sheets
        ]
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(path, f"the workbook is damaged ({error})") from error


def _check_size(path: PathLike, data: bytes) -> None:
    """Refuse what would not fit: the reader allocates every cell up to the farthest one."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(path, "this is not an .xlsx workbook; save it as .xlsx or CSV")
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**20
            raise InputError(path, f"the workbook unpacks to more than the limit of {limit} MiB")
        cells = 0
        for name in archive.namelist():
            last_row, letters = 0, set()
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                letters.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            cells += last_row * max(map(_column_number, letters), default=0)
        if cells > MAX_CELLS:
            raise InputError(path, f"the workbook spans more than the limit of {MAX_CELLS:,} cells")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[-4:])))


def _as_text(cell: object) -> str:
    # Excel itself shows 15 digits; more would turn 0.3 into 0.30000000000000004.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
