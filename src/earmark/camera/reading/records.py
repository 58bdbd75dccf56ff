"""Tables and documents as named fields of text, one record to a camera."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from earmark.camera.catalog import vocabulary
from earmark.camera.reading.numerals import clean, decimal_mark
from earmark.errors import InputError
from earmark.io.files import PathLike
from earmark.io.tables import Table

MAX_COLUMNS = 1000
MAX_CELLS = 20_000_000

_TOTALS = re.compile(r"(?:grand |sub)?totals?:?|sum(?:me)?:?|gesamt:?", re.IGNORECASE)
_NO_UNIT = re.compile(r"[-/$€£¥]?|units?|text|count|pcs|eur|usd|gbp|n/a")
_SAMPLE_ROWS = 300


@dataclass(frozen=True)
class Records:
    """Columns of text. `places` says where each record is, such as "line 3"."""

    columns: list[tuple[str, list[str]]]
    places: list[str]
    decimal_mark: str


def from_table(table: Table) -> Records:
    """Return a table's rows, without a row of units under the header or of totals at the foot."""
    names = [unicodedata.normalize("NFKC", name) for name in table.columns]
    rows, lines = table.rows, table.line_numbers
    cells = [clean(cell).strip("()[] ") for cell in rows[0]] if rows else []
    units = [cell if vocabulary.table_of_unit(cell) else "" for cell in cells]
    if any(units) and all(
        unit or _NO_UNIT.fullmatch(c) for unit, c in zip(units, cells, strict=True)
    ):
        names = [
            f"{n} ({unit})" if unit and f"({unit})" not in n.lower() else n
            for n, unit in zip(names, units, strict=True)
        ]
        rows, lines = rows[1:], lines[1:]
    if rows and any(map(_TOTALS.fullmatch, rows[-1])):
        rows, lines = rows[:-1], lines[:-1]
    mark = decimal_mark(cell for row in rows[:_SAMPLE_ROWS] for cell in row)
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    usual = "." if table.separator in (",", None) else ""
    columns = [(name, [row[place] for row in rows]) for place, name in enumerate(names)]
    place = "line" if table.separator else f"{table.sheet}, row" if table.sheet else "row"
    return Records(columns, [f"{place} {line}" for line in lines], mark or usual)


def from_entries(path: PathLike, entries: Iterable[Mapping[str, Any]]) -> Records:
    """Return nested records, whose fields may differ, as columns."""
    columns: dict[str, list[str]] = {}
    count = 0
    for count, entry in enumerate(entries, 1):
        for name, text in flatten(entry).items():
            column = columns.setdefault(name, [])
            if len(column) < count - 1:
                column += [""] * (count - 1 - len(column))
            column.append(text)
        if len(columns) > MAX_COLUMNS or len(columns) * count > MAX_CELLS:
            limits = f"{MAX_COLUMNS:,} field names or {MAX_CELLS:,} values"
            raise InputError(path, f"the entries have more than the limit of {limits}")
    for column in columns.values():
        column += [""] * (count - len(column))
    mark = decimal_mark(cell for column in columns.values() for cell in column[:_SAMPLE_ROWS])
    return Records(list(columns.items()), [f"entry {n + 1}" for n in range(count)], mark)


def entries_in(documents: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """Yield the records of documents: alone, in a list, or in a list under some key."""
    for document in documents:
        if isinstance(document, list):
            yield from entries_in(document)
        elif isinstance(document, dict):
            nested = [part for part in document.values() if isinstance(part, dict | list)]
            if any(vocabulary.meanings(name) for name in document) or not nested:
                yield document
            elif len(nested) == len(document) > 1 and _are_keyed_by_model(document):
                yield from ({"model": name} | entry for name, entry in document.items())
            elif len(nested) == 1 and _holds_records(nested[0]):
                yield from entries_in(nested)
            else:
                yield document


def _holds_records(part: Any) -> bool:
    if isinstance(part, dict):
        return _are_keyed_by_model(part) or any(map(_holds_records, part.values()))
    return isinstance(part, list) and all(
        isinstance(entry, dict) and any(map(vocabulary.meanings, flatten(entry)))
        for entry in part[:3]
    )


def _are_keyed_by_model(document: dict[str, Any]) -> bool:
    """Tell {"A1": {...}, "B2": {...}}, whose entries share fields, from a sheet's sections."""
    entries = list(document.values())
    if len(entries) < 2 or not all(isinstance(entry, dict) for entry in entries):
        return False
    return any(map(vocabulary.meanings, entries[0].keys() & entries[1].keys()))


def flatten(entry: Mapping[str, Any]) -> dict[str, str]:
    """Return the non-empty fields of a nested record, named like "lens.aperture"."""
    fields: dict[str, str] = {}
    _gather(entry, "", fields)
    return fields


def _gather(node: Any, name: str, fields: dict[str, str]) -> None:
    if isinstance(node, str):
        text = node.strip()
    elif isinstance(node, Mapping):
        lowered = {str(key).lower(): child for key, child in node.items()} if len(node) == 2 else {}
        if lowered.keys() == {"name", "value"}:
            _gather(lowered["value"], f"{name}.{lowered['name']}".lstrip("."), fields)
        elif lowered.keys() == {"value", "unit"}:
            _gather(f"{_as_text(lowered['value'])} {lowered['unit']}", name, fields)
        else:
            for key, child in node.items():
                _gather(child, f"{name}.{key}" if name else str(key), fields)
        return
    elif isinstance(node, list | tuple):
        if all(isinstance(item, int | float) for item in node):
            text = _joined_numbers(name, [_as_text(item) for item in node])
        else:
            for item in node:
                _gather(item, name, fields)
            return
    else:
        text = _as_text(node)
    if text and name not in fields:
        fields[name] = text
    elif text and text != fields[name] and len(fields[name]) < 10_000:
        fields[name] += "; " + text


def _joined_numbers(name: str, numbers: list[str]) -> str:
    """Write [70, 66, 160] as a size, and [-30, 60] as a range, according to the field's name."""
    features = [meaning.feature for meaning in vocabulary.meanings(name)]
    if any(feature.reader in ("size", "resolutions") for feature in features):
        return " x ".join(numbers)
    is_range = len(numbers) == 2 and any(feature.kind == "interval" for feature in features)
    return (" to " if is_range else "; ").join(numbers)


def _as_text(scalar: Any) -> str:
    if scalar is None or isinstance(scalar, bool):
        return {None: "", True: "yes", False: "no"}[scalar]
    # A fourth decimal keeps a true number from being taken for "1.250" with a thousands point.
    return re.sub(r"\.\d{3}$", r"\g<0>0", str(scalar)) if isinstance(scalar, float) else str(scalar)
