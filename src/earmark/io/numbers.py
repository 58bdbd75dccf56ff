"""Numbers as they are written in tables, with either decimal mark."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

import numpy as np

from earmark._typing import Floats
from earmark.errors import InputError
from earmark.io.files import PathLike

DecimalMark = Literal["point", "comma"]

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
MISSING = re.compile(r"n/?a|nan|null|none|[+-]?inf|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)


def _plain(cell: str) -> str:
    if cell.isascii() and "'" not in cell:
        return cell
    return unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)


def is_number(cell: str) -> bool:
    """Whether either decimal mark makes a number of the cell."""
    return any(pattern.fullmatch(_plain(cell)) for pattern in _NUMBERS.values())


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether most cells that hold a value hold a number."""
    filled = [cell for cell in cells if cell and not MISSING.fullmatch(cell)]
    return 2 * sum(map(is_number, filled)) > len(filled)


def decimal_mark(path: PathLike, columns: list[list[str]]) -> DecimalMark:
    """Return the mark of the first number that only one mark can explain."""
    doubtful = next((cell for cells in columns for cell in cells if "," in cell), None)
    if doubtful is None or not is_number(doubtful):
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


def as_numbers(cells: Sequence[str], decimal: DecimalMark) -> Floats:
    """Return each cell's value, or NaN where it has none."""
    pattern = _NUMBERS[decimal]
    mark, group = _MARKS[decimal]
    to_python = str.maketrans(mark, ".", group)

    def parse(cell: str) -> float:
        plain = _plain(cell)
        return float(plain.translate(to_python)) if pattern.fullmatch(plain) else np.nan

    return np.fromiter(map(parse, cells), np.float64, len(cells))
