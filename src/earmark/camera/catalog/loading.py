"""Reading a catalogue from a table, from JSON or YAML, from datasheets, or from a folder."""

import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, Literal, get_args
from unicodedata import normalize

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.derivation import DERIVATIONS
from earmark.camera.catalog.files import read_file, read_files, texts_in_role
from earmark.camera.catalog.kinds import infer
from earmark.camera.catalog.models import Catalog, Column
from earmark.camera.catalog.values import Value
from earmark.camera.catalog.vocabulary import FEATURES, Feature, Kind, Meaning
from earmark.camera.findings import Unread
from earmark.camera.reading import records
from earmark.camera.reading.readers import Reading, combine, problem_in, read, read_all
from earmark.errors import InputError, ParameterError
from earmark.io.files import PathLike, expand, named
from earmark.parallel import SERIAL, Workers

MAX_MODELS = 1_000_000
DEMO_CATALOG = named(vocabulary.DATA / "fictional_catalog.csv", "fictional_catalog.csv")

Declared = Literal[Kind, "ignore"]
_DECLARED_IN_HEADER = re.compile(rf"(.+?)\s*[:(\[]\s*({'|'.join(get_args(Declared))})[)\]]?", re.I)
_Source = tuple[Meaning, list[Value | None]]


def load_catalog(
    path: PathLike,
    *,
    kinds: Mapping[str, Declared] | None = None,
    encoding: str | None = None,
    files: Sequence[PathLike] | None = None,
    workers: Workers = SERIAL,
) -> Catalog:
    """Read a catalogue of camera models.

    Args:
        path: CSV, xlsx, JSON, YAML or XML with a column of model names; a PDF datasheet; or a
            folder of these, which may also hold datasheets as text or Markdown.
        kinds: Declares a column to be a "phrase", "number", "interval" or "collection", or to
            "ignore" it; so does a header such as "LEDs [number]". Other columns that the
            vocabulary does not know become features of an inferred kind.
        encoding: That of text files, if it is not to be guessed.
        files: The files of the folder, if `path` is only its name.
        workers: Where datasheets are read.

    Returns:
        The catalogue. `survey` tells what was read from each datasheet, and what was not.

    Example:
        >>> load_catalog(DEMO_CATALOG).names[0]
        'Heron D210'
    """
    if files is not None or Path(path).is_dir() or str(path).lower().endswith(".pdf"):
        read_in = read_files(path, expand([path]) if files is None else files, encoding, workers)
    else:
        read_in = read_file(path, encoding)
    source, table, caveats, sheets = read_in
    if not 0 < len(table.places) <= MAX_MODELS or len(table.columns) > records.MAX_COLUMNS:
        limits = f"the limit of {MAX_MODELS:,} models or {records.MAX_COLUMNS:,} columns"
        reason = f"has more than {limits}" if table.places else "lists no models"
        why = [f" ({PurePath(one.input.path).name}: {one.left_out})" for one in sheets[:1]]
        raise InputError(path, f"the catalogue {reason}{'' if table.places else ''.join(why)}")
    ids, aliases = texts_in_role(table, "id"), texts_in_role(table, "aliases")
    names = [name or id_ for name, id_ in zip(texts_in_role(table, "model"), ids, strict=True)]
    if not any(names):
        found = ", ".join(name for name, _ in table.columns[:8])
        raise InputError(
            path, f'no model names were found under a heading such as "model", among: {found}'
        )
    unread = [
        Unread("model", "", "the model has no name, and is called by its place", place)
        for name, place in zip(names, table.places, strict=True)
        if not name
    ]
    names = [
        normalize("NFC", " ".join(name.split())) or at
        for name, at in zip(names, table.places, strict=True)
    ]
    fields, own_names, ignored = _interpret(table, kinds or {})
    sources: dict[Feature, list[_Source]] = {}
    for name, meanings, texts in fields:
        readings = {
            text: read_all(meanings, text, table.decimal_mark) for text in dict.fromkeys(texts)
        }
        unread += _unreadable(name, readings, texts, table.places)
        for place, meaning in enumerate(meanings):
            values = {text: found[place].value for text, found in readings.items()}
            sources.setdefault(meaning.feature, []).append((meaning, [values[t] for t in texts]))
    columns = _columns(sources, names)
    if not columns.keys() - {"brand"}:
        raise InputError(path, "the catalogue has no specification that earmark can read")
    return Catalog(
        source, names, ids, aliases, columns, own_names, unread, ignored, sheets, caveats
    )


def _interpret(
    table: records.Records, kinds: Mapping[str, Declared]
) -> tuple[
    list[tuple[str, tuple[Meaning, ...], list[str]]], dict[str, tuple[Meaning, ...]], list[str]
]:
    """Return what each column means, the catalogue's own features, and the columns left out."""
    if wrong := set(kinds.values()) - set(get_args(Declared)):
        raise ParameterError(f"{wrong.pop()!r} is not one of {', '.join(get_args(Declared))}")
    declared = {vocabulary.name_key(name): kind for name, kind in kinds.items()}
    if absent := declared.keys() - {vocabulary.name_key(name) for name, _ in table.columns}:
        raise ParameterError(f"a kind is declared for {absent.pop()!r}, which is not a column")
    fields, ignored = [], []
    own_names: dict[str, tuple[Meaning, ...]] = {}
    for name, texts in table.columns:
        kind: Any = declared.get(vocabulary.name_key(name))
        if in_header := _DECLARED_IN_HEADER.fullmatch(name):
            name, kind = in_header[1], kind or in_header[2].lower()
        role = "" if kind else vocabulary.role(name)[0]
        if "ignore" in (kind, role.removesuffix("d")) or not any(texts):
            ignored.append(name)
            continue
        meanings = vocabulary.meanings(name)
        if kind:
            meanings = tuple(meaning for meaning in meanings if meaning.feature.kind == kind)
        is_talk = not kind and vocabulary.is_among(name, "sales_talk")
        ignored += [name] if is_talk and not meanings else []
        if not (role or is_talk) and not _explains(meanings, texts, table.decimal_mark):
            own = infer(name, texts, table.decimal_mark, kind)
            # Two columns of one name, perhaps in different units, are one feature.
            twin = own_names.setdefault(vocabulary.name_key(own.feature.label), (*meanings, own))
            meanings = (*meanings, twin[-1]._replace(unit=own.feature.unit))
            own_names[vocabulary.name_key(name)] = meanings
        fields.append((name, meanings, texts))
    return fields, own_names, ignored


def _explains(meanings: tuple[Meaning, ...], texts: list[str], mark: str) -> bool:
    """Tell whether known features account for a column. One called "type" may hold anything."""
    if not all(meaning.incidental for meaning in meanings):
        return True
    sample = [text for text in texts[:: len(texts) // 200 + 1] if text]
    readable = (
        sum(not problem_in(read_all(meanings, text, mark)) for text in sample) if meanings else 0
    )
    return readable > 0.9 * len(sample)


def _unreadable(
    name: str, readings: dict[str, list[Reading]], texts: list[str], places: list[str]
) -> list[Unread]:
    problems = {text: why for text, found in readings.items() if (why := problem_in(found))}
    first_places = dict(zip(reversed(texts), reversed(places), strict=True)) if problems else {}
    return [Unread(name, text[:200], why, first_places[text]) for text, why in problems.items()]


def _columns(sources: dict[Feature, list[_Source]], names: list[str]) -> dict[str, Column]:
    stated = {feature.key: _combined(feature, found) for feature, found in sources.items()}
    features = FEATURES | {feature.key: feature for feature in sources}
    if "brand" not in stated:
        stated["brand"] = _brands_in(names)
    values = {key: found for key, found in stated.items() if any(v is not None for v in found)}
    derived = {key for key, _, _ in DERIVATIONS} - values.keys()
    for key, origin, derive in DERIVATIONS:
        if origin in values:
            pairs = zip(values.get(key, [None] * len(names)), values[origin], strict=True)
            values[key] = [known or (basis and derive(basis)) for known, basis in pairs]
    columns = (
        Column.of(features[key], values[key], derived=key in derived)
        for key in features
        if key in values
    )
    return {column.feature.key: column for column in columns if column.values}


def _combined(feature: Feature, sources: list[_Source]) -> list[Value | None]:
    meanings, columns = zip(*sources, strict=True)
    if len(sources) == 1 and not meanings[0].part:
        return columns[0]  # type: ignore[no-any-return]

    @functools.cache
    def value(*row: Value | None) -> Value | None:
        return combine(
            feature, [pair for pair in zip(meanings, row, strict=True) if pair[1] is not None]
        )

    return list(map(value, *columns))


def _brands_in(names: list[str]) -> list[Value | None]:
    """Take brands from names such as "Sony Cyber-shot DSC-H300", if most begin with a maker."""
    brand = Meaning(FEATURES["brand"], 0)
    starts = [re.match(r"(Konica Minolta|[^\W\d_]{2,}) ", name) for name in names]
    makers = set(vocabulary.NAMES["makers"])
    if sum(start[1].split()[0].lower() in makers for start in starts if start) <= len(names) / 2:
        return []
    return [start and read(brand, start[1]).value for start in starts]
