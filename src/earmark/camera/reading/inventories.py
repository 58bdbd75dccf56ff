"""Tables of cameras: one in each row, or one in each column."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from earmark.camera.catalog.models import Catalog
from earmark.camera.reading import records
from earmark.camera.reading.lines import knows
from earmark.camera.reading.observations import Observation, interpret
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
            cameras.append((place, interpret(catalog, fields, table.decimal_mark, is_row=True)))
    caveats = [caveat for table in tables for caveat in table.caveats]
    return labelled(_noting(caveats, cameras), always=True)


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
