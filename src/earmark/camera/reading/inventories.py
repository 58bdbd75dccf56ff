"""Lists of cameras: one in each row or column of a table, or on each line of a text."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.models import Catalog
from earmark.camera.catalog.names import are_variants
from earmark.camera.reading import records
from earmark.camera.reading.lines import knows
from earmark.camera.reading.observations import Fields, Observation, interpret, is_at_odds, observe
from earmark.findings import Caveat
from earmark.io.files import PathLike
from earmark.io.tables import Rows, read_grids, read_tables

_TOP_ROWS = 30


def from_table(catalog: Catalog, path: PathLike, encoding: str | None) -> list[Observation]:
    """Return the cameras on every sheet of a workbook, or in delimited text."""
    grids = read_grids(path, encoding=encoding)
    is_known = functools.partial(knows, catalog)
    tops = [grid.rows[:_TOP_ROWS] for grid in grids]
    across = max(sum(map(is_known, set(row) - {""})) for top in tops for row in top)
    down = [len({row[0] for row in top if is_known(row[0])}) for top in tops]
    cameras: list[tuple[str, Observation]] = []
    if max(down) > across:
        for grid in grids:
            cameras += _noting(grids[0].caveats, _in_columns(catalog, grid))
        return labelled(cameras, always=False)
    tables = read_tables(path, expected=is_known, encoding=encoding)
    for table in map(records.from_table, tables):
        for row, place in enumerate(table.places):
            fields = [(name, texts[row]) for name, texts in table.columns if texts[row]]
            cameras.append((place, _in_a_row(catalog, fields, table.decimal_mark)))
    caveats = [caveat for table in tables for caveat in table.caveats]
    return labelled(_noting(caveats, cameras), always=True)


def _in_a_row(catalog: Catalog, fields: Fields, mark: str) -> Observation:
    """Read a row's columns or, where they specify nothing, its description."""
    camera = interpret(catalog, fields, mark, is_row=True)
    if camera.values.keys() - {"brand"}:
        return camera
    texts = [text for name, text in fields if vocabulary.is_among(name, "described")]
    if not texts or not ((typed := observe(catalog, "\n".join(texts))).values or typed.claim):
        return camera
    return replace(typed.updated(camera), label=camera.label, identifiers=camera.identifiers)


def from_pieces(catalog: Catalog, text: str) -> list[Observation]:
    """Return the cameras of a text that has one in each paragraph, or on each line; else none.

    Every piece must describe a camera by itself, and two of them must disagree.
    """
    for unit, between in (("paragraph", r"\n\s*\n"), ("line", r"\n")):
        pieces = [piece for piece in re.split(between, text) if piece.strip()]
        read = (observe(catalog, piece) for piece in pieces if len(pieces) > 1)
        cameras = list(itertools.takewhile(lambda one: one.claim or len(one.values) > 1, read))
        if len(cameras) == len(pieces) and any(
            _differ(catalog, cameras[0], c) for c in cameras[1:]
        ):
            return labelled(((f"{unit} {n}", c) for n, c in enumerate(cameras, 1)), always=True)
    return []


def _differ(catalog: Catalog, one: Observation, other: Observation) -> bool:
    if one.claim and other.claim:
        return not are_variants(one.claim, other.claim)
    shared = one.values.keys() & other.values.keys() & {"brand", "shape", "megapixels", "weight"}
    return any(is_at_odds(catalog.feature(k), one.values[k], other.values[k]) for k in shared)


def _in_columns(catalog: Catalog, grid: Rows) -> list[tuple[str, Observation]]:
    """Names run down the first column: a datasheet, with one camera in each further column."""
    rows = grid.rows
    widths = [len(row) for row in rows[:_TOP_ROWS] if len(row) > 1]
    if grid.separator == "," and min(widths, default=0) == 2:
        rows = [(row[0], ",".join(row[1:])) for row in rows]
    sheet = f"{grid.sheet}, " if grid.sheet else ""
    found = (
        (
            f"{sheet}column {place + 1}",
            interpret(catalog, [(row[0], row[place]) for row in rows if row[place : place + 1]]),
        )
        for place in range(1, min(max(map(len, rows)), records.MAX_COLUMNS))
    )
    return [(place, camera) for place, camera in found if camera.values or camera.unread]


def _noting(
    caveats: Sequence[Caveat], cameras: list[tuple[str, Observation]]
) -> list[tuple[str, Observation]]:
    return (
        [(place, replace(one, caveats=caveats)) for place, one in cameras] if caveats else cameras
    )


def labelled(cameras: Iterable[tuple[str, Observation]], *, always: bool) -> list[Observation]:
    """Call each camera by its identifier or, where it has none of its own, by its place too."""
    placed = list(cameras)
    if len(placed) == 1 and not always:
        return [replace(placed[0][1], label=None)]
    counts = Counter(camera.label for _, camera in placed)
    return [
        camera
        if camera.label and counts[camera.label] == 1
        else replace(camera, label=f"{camera.label} ({place})" if camera.label else place)
        for place, camera in placed
    ]
