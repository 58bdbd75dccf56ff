"""Tables as people save them: delimited text with any common separator, and Excel workbooks."""

import csv
import io
import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from earmark.errors import InputError
from earmark.findings import Caveat
from earmark.io.files import PathLike, read_bytes
from earmark.io.outputs import Kind, atomic_write, beginning_with
from earmark.io.text import decode_text
from earmark.io.workbooks import MAX_CELLS, is_workbook, read_sheets

MAX_TABLE_BYTES = 128 * 2**20
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")
ERROR_CELL = re.compile(r"#N/A|#(?:DIV/0|NAME|NULL|NUM|REF|VALUE|SPILL|CALC|UNCALCULATED)[!?]")

# On a tie the earlier wins: a comma is the likeliest of these to be part of a value.
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[^\S\r\n]*(?=[\r\n])', re.IGNORECASE)
# A quoted cell left inside another shows that the row was cut at the wrong separator.
_UNSPLIT_QUOTE = re.compile(rf'[{_SEPARATORS}]"\w')
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_ERRORS_NAMED = 5

_Expected = Collection[str] | Callable[[str], bool]


@dataclass(frozen=True)
class Table:
    """Cells as stripped text. Every row is as wide as `columns`, and none is empty.

    `line_numbers` gives each row's line in the file, or row in the sheet, counted from 1.
    `separator` is None for a workbook, whose numbers are always written with a decimal point.
    `sheet` is None unless the workbook has several. `caveats`, which belong in the finding, name
    an assumed encoding, sheets that were not read, and error cells, which are left empty.
    """

    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    line_numbers: list[int]
    separator: str | None
    sheet: str | None = None
    caveats: tuple[Caveat, ...] = ()


@dataclass(frozen=True)
class Rows:
    """The non-empty rows of a file, with no header assumed. Their lengths may differ.

    The other fields are as in `Table`, but error cells keep their text, such as #N/A.
    """

    rows: list[tuple[str, ...]]
    line_numbers: list[int]
    separator: str | None
    sheet: str | None = None
    caveats: tuple[Caveat, ...] = ()


def read_grids(path: PathLike, *, encoding: str | None = None) -> list[Rows]:
    """Read delimited text, or every visible sheet that holds anything, without seeking a header.

    The caveats about the whole file are with the first. Raises `InputError`, also for a file of
    more than 128 MiB or 20 million cells.
    """
    data = read_bytes(path, limit=MAX_TABLE_BYTES)
    if is_workbook(data):
        sheets = [sheet for sheet in read_sheets(path, data) if any(map(any, sheet.cells))]
        shown = [sheet for sheet in sheets if not sheet.hidden]
        grids = [
            replace(_filled(enumerate(cells, 1), None), sheet=name if len(shown) > 1 else None)
            for name, _, cells in shown
        ]
        caveats = _unread(path, [sheet.name for sheet in sheets if sheet.hidden], "Hidden sheets")
    else:
        text = decode_text(path, data, encoding)
        grids, caveats = [_split_text(path, text)], text.caveats
    grids = [grid for grid in grids if grid.rows]
    if not grids:
        raise InputError(path, "the table is empty")
    return [replace(grids[0], caveats=caveats), *grids[1:]]


def read_tables(
    path: PathLike, *, expected: _Expected = (), encoding: str | None = None
) -> list[Table]:
    """As `read_table`, but of a workbook every sheet whose header is about as apt as the best."""
    return _read_tables(path, expected, encoding, every_sheet=True)


def read_table(path: PathLike, *, expected: _Expected = (), encoding: str | None = None) -> Table:
    """Read a table with a header, skipping titles above it and empty rows and columns.

    `expected` holds column names, matched without case, or is a test for one. It helps to find
    the header, and the sheet in a workbook; the names need not be present. A column that has
    values and no name is called "column N". Raises `InputError`, as `read_grids` does.
    """
    return _read_tables(path, expected, encoding, every_sheet=False)[0]


def table_kind(columns: Sequence[str]) -> Kind:
    """Return the kind of the tables that `write_csv` writes with these columns."""
    _write_rows(header := io.BytesIO(), [columns])
    return beginning_with("table", header.getvalue())


def write_csv(
    path: PathLike,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    kind: Kind | None = None,
) -> None:
    """Write a CSV file atomically. Text that a spreadsheet would run gets a leading apostrophe."""
    with atomic_write(path, kind or table_kind(columns)) as file:
        _write_rows(file, itertools.chain([columns], rows))


def _write_rows(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    # The byte-order mark is what makes Excel read UTF-8.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="backslashreplace", newline="")
    try:
        # Quoting all text keeps a cell whole where a spreadsheet splits at semicolons too.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    finally:
        text.detach()


def _inert(cell: object) -> object:
    if isinstance(cell, os.PathLike):
        cell = str(cell)
    if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return "'" + cell
    return cell


def _read_tables(
    path: PathLike, expected: _Expected, encoding: str | None, every_sheet: bool
) -> list[Table]:
    if callable(expected):
        is_expected = expected
    else:
        wanted = {name.casefold() for name in expected}

        def is_expected(cell: str, /) -> bool:
            return cell.casefold() in wanted

    grids = read_grids(path, encoding=encoding)
    headers, matches = zip(*(_find_header(grid, is_expected) for grid in grids), strict=True)
    # One known name may be a chance word on a sheet of notes.
    apt = [k for k, count in enumerate(matches) if count >= min(2, max(matches))]
    kept = apt if every_sheet else [matches.index(max(matches))]
    first, *others = (_below_header(path, grids[k], headers[k]) for k in kept)
    unread = _unread(path, [grid.sheet for k, grid in enumerate(grids) if k not in kept])
    return [replace(first, caveats=grids[0].caveats + unread + first.caveats), *others]


def _unread(
    path: PathLike, sheets: Sequence[str | None], kind: str = "Other sheets"
) -> tuple[Caveat, ...]:
    text = f"{kind} of {path} were not read: {', '.join(map(repr, sheets))}."
    return (Caveat("sheets-skipped", text),) if sheets else ()


def _filled(numbered: Iterable[tuple[int, Sequence[str]]], separator: str | None) -> Rows:
    rows, line_numbers = [], []
    for line, cells in numbered:
        row = tuple(map(str.strip, cells))
        if any(row) and not row[0].startswith("```"):
            rows.append(row)
            line_numbers.append(line)
    return Rows(rows, line_numbers, separator)


def _split_text(path: PathLike, text: str) -> Rows:
    declared = _SEPARATOR_LINE.match(text)
    if declared:
        text = text[declared.end() :]
    separator = declared[1] if declared else _find_separator(text)
    if text.count(separator) + text.count("\n") > MAX_CELLS:
        raise InputError(path, f"the table has more than the limit of {MAX_CELLS:,} cells")
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    start = 1

    def numbered() -> Iterable[tuple[int, list[str]]]:
        nonlocal start
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1

    try:
        return _filled(numbered(), separator)
    except csv.Error as error:
        reason = f"line {start} has an unmatched quotation mark or an overlong cell ({error})"
        raise InputError(path, reason) from error


def _find_separator(text: str) -> str:
    """Return the separator that cuts the most rows into the same number of cells."""
    sample = text[: csv.field_size_limit()]

    def agreeing_rows(separator: str) -> tuple[int, int]:
        reader = csv.reader(
            io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True
        )
        rows = itertools.islice(reader, _SAMPLE_ROWS)
        widths = [1 if _UNSPLIT_QUOTE.search("\n".join(row)) else len(row) for row in rows]
        counts = Counter(width for width in widths if width > 1).items()
        # On a tie, the one that also cuts the header.
        return max(((count, -widths.index(width)) for width, count in counts), default=(0, 0))

    return max(_SEPARATORS, key=agreeing_rows)


def _find_header(grid: Rows, is_expected: Callable[[str], bool]) -> tuple[int, int]:
    """Return the header's index, and how many expected names it holds."""
    top = grid.rows[:_MAX_TITLE_ROWS]
    filled = [sum(map(bool, row)) for row in top]
    # Titles and export details fill fewer cells than the table below them.
    wide = [2 * count > max(filled) for count in filled]
    matches = [len({cell for cell in row if cell and is_expected(cell)}) for row in top]
    index = max(
        range(len(top)), key=lambda row: (matches[row], (filled if matches[row] else wide)[row])
    )
    return index, matches[index]


def _below_header(path: PathLike, grid: Rows, header_index: int) -> Table:
    header = grid.rows[header_index]
    rows, line_numbers = grid.rows[header_index + 1 :], grid.line_numbers[header_index + 1 :]
    width = len(header)
    if width * len(rows) > MAX_CELLS:
        raise InputError(path, f"the table has more than the limit of {MAX_CELLS:,} cells")
    for index, row in enumerate(rows):
        if len(row) == width:
            continue
        if width == 1:
            # One column has no separator: what looked like one is part of the value.
            rows[index] = ((grid.separator or "").join(row).rstrip(grid.separator),)
        elif any(row[width:]):
            raise InputError(
                path,
                f"line {line_numbers[index]} has {len(row)} cells but the header has {width}; "
                f"put quotation marks around values that contain {grid.separator!r}",
            )
        else:
            rows[index] = row[:width] + ("",) * (width - len(row))
    kept = [i for i, name in enumerate(header) if name or any(row[i] for row in rows)]
    if len(kept) < width:
        rows = [tuple(row[i] for i in kept) for row in rows]
    columns = tuple(header[i] or f"column {i + 1}" for i in kept)
    return _without_errors(path, Table(columns, rows, line_numbers, grid.separator, grid.sheet))


def _without_errors(path: PathLike, table: Table) -> Table:
    errors = []
    for index, row in enumerate(table.rows):
        if "#" in "".join(row):
            faulty = [i for i, cell in enumerate(row) if ERROR_CELL.fullmatch(cell)]
            line = table.line_numbers[index]
            errors += [f"{table.columns[i]} in row {line} ({row[i]})" for i in faulty]
            table.rows[index] = tuple("" if i in faulty else cell for i, cell in enumerate(row))
    if not errors:
        return table
    more = f" and {len(errors) - _ERRORS_NAMED:,} more" if len(errors) > _ERRORS_NAMED else ""
    text = (
        f"Cells of {path}{f', sheet {table.sheet!r},' if table.sheet else ''} that hold an error "
        f"or an uncalculated formula were taken as empty: {', '.join(errors[:_ERRORS_NAMED])}"
    )
    return replace(table, caveats=(Caveat("cells-unread", f"{text}{more}."),))
