"""What is known about one camera, from typed values or from a file of any supported kind."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.derivation import OF_OBSERVATIONS
from earmark.camera.catalog.models import Catalog
from earmark.camera.catalog.values import Value
from earmark.camera.catalog.vocabulary import Meaning
from earmark.camera.findings import Unread
from earmark.camera.matching.comparisons import AGREES, CLOSE, kernel_for
from earmark.camera.reading import datasheets, devices, records
from earmark.camera.reading.numerals import decimal_mark
from earmark.camera.reading.readers import NO_VALUE, combine, problem_in, read_all
from earmark.errors import InputError
from earmark.findings import Input
from earmark.io.documents import MAX_DOCUMENT_BYTES, parse_documents, syntax_of
from earmark.io.files import PathLike, describe_input
from earmark.io.images import read_footage
from earmark.io.tables import TABLE_SUFFIXES, read_rows, read_table
from earmark.io.text import read_text

MAX_DATASHEET_CHARACTERS = 100_000
TYPED = Input("typed values")

_TOO_LONG = (
    f"it is longer than the limit of {MAX_DATASHEET_CHARACTERS:,} characters for a datasheet"
)
_PERHAPS_MODEL = frozenset(map(vocabulary.name_key, vocabulary.NAMES["perhaps_model"]))


@dataclass(frozen=True)
class Observation:
    """Canonical values by feature, and what could not be used.

    `settings` names the values that a camera was merely set to, such as a stream's resolution.
    `claim` is the model that the source names; it is checked, and never used as evidence.
    """

    values: Mapping[str, Value]
    input: Input = TYPED
    label: str | None = None
    claim: str | None = None
    settings: frozenset[str] = frozenset()
    unread: Sequence[Unread] = ()
    unrecognised: Sequence[str] = ()
    also_read: Sequence[Input] = ()
    request: str = field(default="", repr=False)

    def updated(self, other: "Observation") -> "Observation":
        """Return this observation with the values of `other` added, or in place of its own."""
        return replace(
            self,
            values={**self.values, **other.values},
            claim=other.claim or self.claim,
            settings=self.settings - other.values.keys() | other.settings,
            unread=(*self.unread, *other.unread),
            unrecognised=(*self.unrecognised, *other.unrecognised),
        )

    def comparable(self, catalog: Catalog) -> list[tuple[str, Value, bool]]:
        """Return each value that the catalogue has a column for, and whether it is a setting."""
        values, settings = dict(self.values), set(self.settings)
        for key, origin, derive in OF_OBSERVATIONS:
            usable = origin in values and (origin not in settings or origin == "resolution")
            if key not in values and usable and (value := derive(values[origin])):
                values[key] = value
                settings |= {key} if origin in settings else set()
        keys = filter(values.__contains__, catalog.columns)
        return [(key, values[key], key in settings) for key in keys]


Known = Observation | Mapping[str, Any] | str


def observe(catalog: Catalog, known: Known) -> Observation:
    """Read a mapping of names to values, or text with one "name: value" on each line.

    Nothing is refused: what cannot be read is listed in `unread` and `unrecognised`.
    """
    if isinstance(known, Observation):
        return known
    if isinstance(known, str):
        if len(known) > MAX_DATASHEET_CHARACTERS:
            return Observation({}, unread=[Unread("text", known[:200], _TOO_LONG)])
        fields = datasheets.fields_in(known, _knows(catalog))
    else:
        fields = list(records.flatten(known).items())
    return interpret(catalog, fields)


def interpret(
    catalog: Catalog, fields: Sequence[tuple[str, str]], mark: str | None = None
) -> Observation:
    """Read named fields of text. Without a decimal `mark`, it is inferred from the fields."""
    mark = decimal_mark(text for _, text in fields) if mark is None else mark
    found: dict[str, list[tuple[Meaning, Value]]] = {}
    origins: dict[tuple[Meaning, Value], tuple[str, str]] = {}
    naming: dict[str, list[tuple[int, str]]] = {"model": [], "id": []}
    unread, unrecognised = [], []
    for name, text in fields:
        role, rank = vocabulary.role(name)
        if vocabulary.name_key(name) in _PERHAPS_MODEL and not catalog.find(text):
            role, rank = "id", len(vocabulary.NAMES["id"])
        meanings = catalog.meanings(name)
        found_here = read_all(meanings, text, mark) if meanings else []
        if role in naming and text:
            naming[role].append((rank, text.split("; ")[0]))
        elif not meanings and not role:
            unrecognised.append(name)
        elif problem := problem_in(found_here):
            if problem == NO_VALUE and all(meaning.incidental for meaning in meanings):
                unrecognised.append(name)
            else:
                unread.append(Unread(name, text[:200], problem))
        for meaning, (value, _) in zip(meanings, found_here, strict=True):
            if value is not None:
                found.setdefault(meaning.feature.key, []).append((meaning, value))
                origins[meaning, value] = (name, text)
    values = {}
    for key, readings in found.items():
        if (value := combine(readings[0][0].feature, readings)) is not None:
            values[key] = value
        unread += [Unread(*origins[pair], why) for pair, why in _overruled(readings, value)]
    claim, label = (min(naming[role], default=(0, None))[1] for role in ("model", "id"))
    return Observation(values, label=label, claim=claim, unread=unread, unrecognised=unrecognised)


def _overruled(
    readings: list[tuple[Meaning, Value]], value: Value | None
) -> Iterator[tuple[tuple[Meaning, Value], str]]:
    """Yield the fields whose values were read but lost to another's."""
    for meaning, other in readings if len(readings) > 1 or value is None else ():
        feature = meaning.feature
        if value is None:
            yield (meaning, other), f"it gives only part of the {feature.label}"
        elif other != value and feature.kind in ("number", "phrase") and meaning.is_direct:
            kernel = kernel_for(feature, [value])
            tolerated = AGREES if feature.kind == "number" else CLOSE
            if kernel.agreement(kernel.compare([other])[0])[0] > tolerated:
                yield (meaning, other), f"another field gives a different {feature.label}"


def read_observations(catalog: Catalog, path: PathLike) -> list[Observation]:
    """Read the cameras in a file: a datasheet, listing, inventory, picture, clip or response."""
    source = describe_input(path)
    if str(path).lower().endswith((".pdf", ".docx", ".doc")):
        raise InputError(path, "PDF and Word files are not read; paste the text into a .txt file")
    if footage := read_footage(path):
        found = [_from_device(catalog, devices.Response("", devices.footage_fields(footage)))]
    elif PurePath(str(path)).suffix.lower() in (*TABLE_SUFFIXES, ".xls"):
        found = _from_table(catalog, path)
    else:
        found = _from_text(catalog, path, read_text(path, limit=MAX_DOCUMENT_BYTES))
    if not any(one.values or one.unread or one.claim or one.request for one in found):
        raise InputError(path, "no camera specification was found in it")
    return [replace(observation, input=source) for observation in found]


def merge(observations: Sequence[Observation], name: str) -> Observation:
    """Return one observation of a camera that several sources describe. Earlier ones prevail."""
    merged = observations[-1]
    for earlier in reversed(observations[:-1]):
        values, settings = dict(earlier.values), set(earlier.settings)
        for key in earlier.values.keys() & merged.values.keys():
            if key in earlier.settings and key in merged.settings:
                values[key] = _all_settings(key, [values[key], merged.values[key]])
            elif key in earlier.settings:
                del values[key]
                settings.remove(key)
        merged = merged.updated(replace(earlier, values=values, settings=frozenset(settings)))
    sources = tuple(dict.fromkeys(i for one in observations for i in one.also_read or [one.input]))
    return replace(merged, input=Input(name), label=None, also_read=sources)


def _all_settings(key: str, values: list[Value]) -> Value:
    feature = vocabulary.FEATURES[key]
    if feature.kind == "number":
        return max(values)
    return combine(feature, [(Meaning(feature, 0), value) for value in values])


def _knows(catalog: Catalog) -> Callable[[str], bool]:
    return lambda name: vocabulary.is_known(name) or bool(catalog.meanings(name))


def _from_device(catalog: Catalog, response: devices.Response) -> Observation:
    observation = interpret(catalog, response.fields, ".")
    settings = devices.SETTINGS & observation.values.keys()
    return replace(observation, settings=frozenset(settings), request=response.request)


def _from_text(catalog: Catalog, path: PathLike, text: str) -> list[Observation]:
    if syntax_of(path, text):
        documents = parse_documents(path, text)
        if len(documents) == 1 and (response := devices.response_in(documents[0])):
            return [_from_device(catalog, response)]
        entries = [observe(catalog, entry) for entry in records.entries_in(documents)]
        return _labelled(entries, (f"entry {n + 1}" for n in range(len(entries))), len(entries) > 1)
    if text.lstrip().startswith("root."):
        parameters = dict(line.partition("=")[::2] for line in text.splitlines())
        if response := devices.response_in(parameters):
            return [_from_device(catalog, response)]
    for line in text[:5000].splitlines()[:10]:
        cells = [cell.strip(' "') for cell in re.split(r"[\t;,]", line)]
        if sum(map(_knows(catalog), cells)) >= max(2, 0.6 * len(cells)):
            return _from_table(catalog, path)
    if len(text) > MAX_DATASHEET_CHARACTERS:
        raise InputError(path, _TOO_LONG)
    return [observe(catalog, text)]


def _from_table(catalog: Catalog, path: PathLike) -> list[Observation]:
    knows = _knows(catalog)
    grid = read_rows(path)
    top = grid.rows[:30]
    across = max(sum(map(knows, set(row) - {""})) for row in top)
    if len({row[0] for row in top if knows(row[0])}) > across:
        # Names run down the first column: a datasheet, with one camera in each further column.
        if grid.separator == ",":
            width = min(len(row) for row in top if len(row) > 1)
            rows = [(row[0], ",".join(row[1:])) if width == 2 else row for row in grid.rows]
        else:
            rows = grid.rows
        sheets = [
            interpret(catalog, [(row[0], row[place]) for row in rows if row[place : place + 1]])
            for place in range(1, min(max(map(len, rows)), records.MAX_COLUMNS))
        ]
        sheets = [sheet for sheet in sheets if sheet.values or sheet.unread]
        return _labelled(sheets, (f"column {n + 2}" for n in range(len(sheets))), len(sheets) > 1)
    table = records.from_table(read_table(path, expected=knows))
    cameras = [
        interpret(
            catalog,
            [(n, texts[row]) for n, texts in table.columns if texts[row]],
            table.decimal_mark,
        )
        for row in range(len(table.places))
    ]
    return _labelled(cameras, table.places, True)


def _labelled(cameras: list[Observation], places: Iterable[str], needed: bool) -> list[Observation]:
    """Call each camera by its identifier or, where it has none, by its place in the file."""
    return [
        replace(camera, label=camera.label or place if needed else None)
        for camera, place in zip(cameras, places, strict=True)
    ]
