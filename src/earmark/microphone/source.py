"""Reference recordings, from a folder `DEVICE/[SESSION/]FILE` or from a table."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from earmark.errors import InputError
from earmark.io.files import NamedPath, PathLike, expand, named
from earmark.io.tables import read_table

_COLUMNS = ("path", "device", "model", "session")


@dataclass(frozen=True)
class Reference:
    """A recording whose device is known. An empty `model` or `session` is not stated."""

    path: PathLike
    device: str
    model: str = ""
    session: str = ""


Source = PathLike | Sequence[Reference]


def listed(source: Source) -> Sequence[Reference]:
    """Return the references of a folder or a table, or a list of them as it is."""
    return read_source(source) if isinstance(source, str | os.PathLike) else source


def read_source(
    source: PathLike, *, on_skip: Callable[[NamedPath], None] = lambda _: None
) -> list[Reference]:
    """List the references in a folder, a table (`path,device[,model,session]`) or a case folder."""
    place = named(source)
    if (place.location / "references").is_dir() and (place.location / "questioned").is_dir():
        table = place / "references.csv"
        place = table if table.location.is_file() else place / "references"
    references = _from_folder(place, on_skip) if place.location.is_dir() else _from_table(place)
    if not references:
        raise InputError(
            place, "no references: expected DEVICE/[SESSION/]FILE, or path,device rows"
        )
    return references


def _from_folder(folder: NamedPath, on_skip: Callable[[NamedPath], None]) -> list[Reference]:
    references = []
    for file in expand([folder], on_skip=on_skip):
        parts = Path(file.name).relative_to(folder.name).parts
        if len(parts) < 2 or parts[0].startswith("."):
            on_skip(file)
        else:
            references.append(Reference(file, parts[0], session=parts[1] if len(parts) > 2 else ""))
    return references


def _from_table(path: NamedPath) -> list[Reference]:
    table = read_table(path, expected=_COLUMNS)
    header = [column.strip().casefold() for column in table.columns]
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise InputError(path, f"the column {name!r} appears twice")
        if name in ("path", "device") and name not in header:
            raise InputError(path, f"no column {name!r}; found {', '.join(table.columns)[:200]}")
    folder = named(path.location.parent, str(Path(path.name).parent))
    spellings: dict[tuple[str, str], str] = {}
    models: dict[str, str] = {}
    references: dict[Path, Reference] = {}
    for line, row in zip(table.line_numbers, table.rows, strict=True):
        cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
        # "Pixel 7" and "pixel  7" are one label, spelt as it first appears.
        device, model, session = (
            spellings.setdefault((name, " ".join(label.casefold().split())), label)
            for name in _COLUMNS[1:]
            for label in [cells.get(name, "")]
        )
        if not cells.get("path") or not device or "\0" in cells["path"]:
            raise InputError(path, f"line {line} needs both a path and a device")
        if model and models.setdefault(device, model) != model:
            raise InputError(path, f"line {line}: {device} is both {models[device]} and {model}")
        file = folder / cells["path"].replace("\\", "/")
        first = references.setdefault(file.location, Reference(file, device, model, session))
        if first.device != device:
            raise InputError(
                path, f"line {line}: {cells['path']} is also listed for {first.device}"
            )
    return list(references.values())
