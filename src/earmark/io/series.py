"""Columns of numbers, from a text file or a table."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import PurePath
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from earmark.errors import InputError
from earmark.findings import Caveat
from earmark.io.files import PathLike
from earmark.io.tables import TABLE_SUFFIXES, Rows, read_rows

DecimalMark = Literal["point", "comma"]
_Row = tuple[str, ...]

SERIES_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".dat")
MOST_COLUMNS = 1000

_TYPOGRAPHY = str.maketrans("−", "-", "'’")
# Each decimal mark, with what may then group thousands.
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ", "), "comma": (",", ". ")}
_NUMBERS: dict[DecimalMark, re.Pattern[str]] = {
    name: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for name, (mark, group) in _MARKS.items()
}
_MISSING = re.compile(r"n/?a|nan|null|none|[+-]?inf|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand )?total:?|sum:?|mean:?|average:?", re.IGNORECASE)
# Rows that are enough to tell a column of numbers from one of text.
_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Series:
    """A column's header, or "column N", and its values."""

    name: str
    values: NDArray[np.float64]


def holds_series(path: PathLike) -> bool:
    """Whether a file is named as text or a table, and not as a recording."""
    return PurePath(path).suffix.casefold() in SERIES_SUFFIXES


def read_series(
    path: PathLike, *, columns: Sequence[str] = (), decimal: DecimalMark | None = None
) -> tuple[list[Series], list[Caveat]]:
    """Read every column of numbers, or the `columns` given by name or by number from 1.

    A header is optional, and one row of numbers is one series. Columns may end early; a gap
    inside one raises `InputError`, since skipping it would join points that were apart.
    """
    lines, rows = _cells(path, read_rows(path), decimal)
    sample = list(zip_longest(*rows[:_SAMPLE_ROWS], fillvalue=""))
    if len(sample) > MOST_COLUMNS:
        raise InputError(path, f"more than {MOST_COLUMNS:,} columns; put each series in a column")
    numeric = [i for i, cells in enumerate(sample) if _mostly_numbers(cells)]
    if not numeric:
        raise InputError(path, "no column holds numbers")
    start = next(k for k, row in enumerate(rows) if _holds_data(row, numeric))
    # Titles above a header are narrower than it, and a row of units may follow it.
    above = rows[:start] if len(sample) > 1 else rows[:start][-1:]
    header = max(above, key=lambda row: sum(map(bool, row)), default=())
    caveats = []
    if len(rows) > start + 1 and _is_summary(rows[-1]) and not _is_summary(rows[-2]):
        caveats.append(Caveat("summary-skipped", f"Line {lines[-1]}, a summary, was left out."))
        lines, rows = lines[:-1], rows[:-1]
    for line, row in zip(lines[start:], rows[start:], strict=True):
        if any(row[len(header or sample) :]):
            raise InputError(path, f"line {line} has more cells than the table has columns")
    names = [name or f"column {i + 1}" for name, i in zip_longest(header, range(len(sample)))]
    chosen = [_find_column(path, names, column) for column in columns] or numeric
    texts = [_column(rows[start:], i) for i in chosen]
    decimal = decimal or _decimal_mark(path, texts)
    series = [
        Series(names[i], _numbers(path, names[i], cells, lines[start:], decimal))
        for i, cells in zip(chosen, texts, strict=True)
    ]
    passed = [names[i] for i, cells in enumerate(sample) if i not in numeric and any(cells[start:])]
    if passed and not columns:
        text = f"Columns that do not hold numbers were left out: {', '.join(passed)}."
        caveats.append(Caveat("columns-skipped", text))
    if lines[-1] - lines[start] >= len(lines) - start:
        text = "Empty or comment lines were passed over, and the values around them joined."
        caveats.append(Caveat("lines-skipped", text))
    return series, caveats


def _cells(path: PathLike, grid: Rows, decimal: DecimalMark | None) -> tuple[list[int], list[_Row]]:
    """Drop comments, and mend rows that a table reader cannot cut rightly without the numbers."""
    kept = [k for k, row in enumerate(grid.rows) if row[0][:1] != "#" or _MISSING.fullmatch(row[0])]
    lines, rows = [grid.line_numbers[k] for k in kept], [grid.rows[k] for k in kept]
    sample = rows[:_SAMPLE_ROWS]
    if grid.separator == "," and _cut_at_decimal_commas(path, sample, decimal):
        rows = [(",".join(row),) for row in rows]
    if all(len(row) == 1 for row in rows) and _mostly_spaced(rows[:_SAMPLE_ROWS]):
        rows = [tuple(row[0].split()) for row in rows]
    if rows and len(rows[-1]) > 2 and (len(rows) == 1 or len(rows[0]) == len(rows) - 1 == 1):
        across = [*rows[:-1], *((cell,) for cell in rows[-1])]
        return [lines[-1]] * len(across), across
    return lines, rows


def _cut_at_decimal_commas(path: PathLike, rows: list[_Row], decimal: DecimalMark | None) -> bool:
    pairs = [row for row in rows if len(row) == 2 and _is_number(",".join(row))]
    if len(pairs) < sum(len(row) > 1 for row in rows) or not pairs:
        return False
    if decimal:
        return decimal == "comma" or any(len(row) == 1 for row in rows)
    if len(pairs) < len(rows) or any(re.match(r"0\d", row[1]) for row in pairs):
        return True
    if any("." in "".join(row) for row in pairs):
        return False
    raise InputError(
        path,
        f"{','.join(pairs[0])!r} may be one number or two; "
        "add a header, or use --decimal comma or --decimal point",
    )


def _mostly_spaced(rows: list[_Row]) -> bool:
    pieces = [row[0].split(" ") for row in rows]
    return 2 * sum(len(row) > 1 and _is_number(row[-1]) for row in pieces) > len(rows)


def _plain(cell: str) -> str:
    if cell.isascii() and "'" not in cell:
        return cell
    return unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(_plain(cell)) for pattern in _NUMBERS.values())


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell and not _MISSING.fullmatch(cell)]
    return 2 * sum(map(_is_number, filled)) > len(filled)


def _is_summary(row: _Row) -> bool:
    return any(map(_SUMMARY.fullmatch, row))


def _holds_data(row: _Row, numeric: list[int]) -> bool:
    cells = [row[i] for i in numeric if i < len(row) and row[i]]
    return any(_is_number(cell) or _MISSING.fullmatch(cell) for cell in cells)


def _find_column(path: PathLike, names: list[str], wanted: str) -> int:
    matches = [i for i, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    if len(matches) > 1:
        raise InputError(path, f"the column {wanted!r} appears twice; give its number")
    if matches:
        return matches[0]
    if wanted in map(str, range(1, len(names) + 1)):
        return int(wanted) - 1
    raise InputError(path, f"no column {wanted!r}; found {', '.join(names)[:200]}")


def _column(rows: list[_Row], index: int) -> list[str]:
    cells = [row[index] if index < len(row) else "" for row in rows]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _decimal_mark(path: PathLike, columns: list[list[str]]) -> DecimalMark:
    """Return the mark of the first number that only one mark can explain."""
    doubtful = next((cell for cells in columns for cell in cells if "," in cell), None)
    if doubtful is None or not _is_number(doubtful):
        return "point"
    for cells in columns:
        for cell in cells:
            plain = _plain(cell)
            marks = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(plain)]
            if len(marks) == 1:
                return marks[0]
    raise InputError(
        path,
        f"the comma in {doubtful!r} may mark decimals or thousands; "
        "use --decimal comma or --decimal point",
    )


def _numbers(
    path: PathLike, name: str, cells: list[str], lines: list[int], decimal: DecimalMark
) -> NDArray[np.float64]:
    pattern = _NUMBERS[decimal]
    mark, group = _MARKS[decimal]
    to_python = str.maketrans(mark, ".", group)

    def parse(cell: str) -> float:
        plain = _plain(cell)
        return float(plain.translate(to_python)) if pattern.fullmatch(plain) else np.nan

    values = np.fromiter(map(parse, cells), np.float64, len(cells))
    for k in np.flatnonzero(~np.isfinite(values))[:1]:
        fault = f"holds {cells[k][:40]!r}, not a finite number" if cells[k] else "has no value"
        raise InputError(path, f"line {lines[k]}: {name} {fault}")
    return values
