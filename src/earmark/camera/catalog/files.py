"""The files that a catalogue is read from, as one table of text."""

import functools
import hashlib
import itertools
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from earmark.camera.catalog import building, vocabulary
from earmark.camera.catalog.display import listing
from earmark.camera.findings import SheetSummary
from earmark.camera.reading import records
from earmark.errors import InputError
from earmark.findings import Caveat, Input
from earmark.io.documents import MAX_DOCUMENT_BYTES, input_of, parse_documents, syntax_of
from earmark.io.files import PathLike
from earmark.io.tables import TABLE_SUFFIXES, read_tables
from earmark.io.text import read_text
from earmark.parallel import Workers


class Contents(NamedTuple):
    """A catalogue as text, before its columns are understood."""

    source: Input
    table: records.Records
    caveats: tuple[Caveat, ...] = ()
    sheets: Sequence[SheetSummary] = ()


def read_file(path: PathLike, encoding: str | None) -> Contents:
    """Read a table, or a JSON, YAML or XML file."""
    source = input_of(path)
    if syntax_of(path):
        text = read_text(path, limit=MAX_DOCUMENT_BYTES, encoding=encoding)
        entries = records.entries_in(parse_documents(path, text))
        return Contents(source, records.from_entries(path, entries), text.caveats)
    tables = read_tables(path, expected=vocabulary.is_known, encoding=encoding)
    caveats = tuple(caveat for table in tables for caveat in table.caveats)
    parts = [("", records.from_table(table)) for table in tables]
    return Contents(source, parts[0][1] if len(parts) == 1 else _stacked(path, parts), caveats)


def read_files(
    path: PathLike, files: Sequence[PathLike], encoding: str | None, workers: Workers
) -> Contents:
    """Read the tables and datasheets of a folder."""
    is_table = [bool(syntax_of(f)) or str(f).lower().endswith(TABLE_SUFFIXES) for f in files]
    others = [file for file, is_one in zip(files, is_table, strict=True) if not is_one]
    read_sheets = functools.partial(building.read_sheets, encoding=encoding)
    found = list(itertools.chain(*workers.map(read_sheets, others, "Reading datasheets")))
    tables = []
    for file in itertools.compress(files, is_table):
        # Among datasheets may lie a price list or an index, which must not end the work.
        if any(sheet.read for sheet in found):
            try:
                tables.append(_of_cameras(file, read_file(file, encoding)))
            except InputError as error:
                found.append(SheetSummary(Input(str(file)), left_out=error.reason))
        else:
            tables.append(read_file(file, encoding))
    sheets = building.without_repeats(found, _listed_in(tables))
    used = [sheet for sheet in sheets if not sheet.left_out]
    parts = [(f"{PurePath(one.source.path).name}, ", one.table) for one in tables]
    for sheet in used:
        columns = [
            (name, [text]) for name, text in {"model": sheet.model or "", **sheet.read}.items()
        ]
        parts.append(("", records.Records(columns, [PurePath(sheet.input.path).name], ".")))
    hashes = [*(one.source.sha256 for one in tables), *(sheet.input.sha256 for sheet in used)]
    digest = hashlib.sha256("".join(map(str, hashes)).encode()).hexdigest()
    caveats = tuple(caveat for one in tables for caveat in one.caveats)
    if used:
        left_out = [PurePath(one.input.path).name for one in sheets if not one.model]
        text = "The catalogue was read from datasheets by machine, and a value may be misread."
        text += f" Nothing was taken from {listing(left_out, 4)}." if left_out else ""
        caveats += (Caveat("catalog-from-sheets", text),)
    return Contents(Input(str(path), digest), _stacked(path, parts), caveats, sheets)


def _of_cameras(path: PathLike, read_in: Contents) -> Contents:
    meanings = (m for name, _ in read_in.table.columns for m in vocabulary.meanings(name))
    is_specified = any(m.is_direct and m.feature.key != "brand" for m in meanings)
    if not (is_specified and any(texts_in_role(read_in.table, "model"))):
        raise InputError(path, "it lists no models with their specifications")
    return read_in


def _listed_in(tables: Sequence[Contents]) -> dict[str, str]:
    """Map the models in tables to their files: a corrected table overrules its sheets."""
    return {
        name: PurePath(one.source.path).name
        for one in tables
        for name in texts_in_role(one.table, "model")
    }


def _stacked(path: PathLike, parts: Sequence[tuple[str, records.Records]]) -> records.Records:
    entries = (
        {name: texts[row] for name, texts in table.columns if texts[row]}
        for _, table in parts
        for row in range(len(table.places))
    )
    stacked = records.from_entries(path, entries)
    places = [prefix + place for prefix, table in parts for place in table.places]
    marks = {table.decimal_mark for _, table in parts}
    mark = marks.pop() if len(marks) == 1 else ""
    return records.Records(stacked.columns, places, mark or stacked.decimal_mark)


def texts_in_role(table: records.Records, role: str) -> list[str]:
    """Return each model's entry in the best column that gives its name, identifier or aliases."""
    columns = [column for column in table.columns if vocabulary.role(column[0])[0] == role]
    columns.sort(key=lambda column: vocabulary.role(column[0])[1])
    rows = zip(*(texts for _, texts in columns), [""] * len(table.places), strict=True)
    return [next(filter(None, row), "") for row in rows]
