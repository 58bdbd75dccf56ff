"""One field's text to one feature's value, and several fields' values to one."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from earmark.camera.catalog.values import Cylinder, Value, numbers_in
from earmark.camera.catalog.vocabulary import NAMES, RANK_OF_MENTION, Feature, Meaning, kin_of
from earmark.camera.reading import categories, optics, quantities
from earmark.camera.reading.numerals import clean, spellings

MAX_VALUE_LENGTH = 2000

_Reader = Callable[[str, Feature, str], Value | None]
# These read commas as the separators of a list, or read no numbers at all.
_VERBATIM: dict[str, _Reader] = {
    reader.__name__: reader
    for reader in (
        *(optics.resolutions, optics.iso, categories.phrase, categories.items, categories.term),
        *(categories.terms, categories.codes, categories.flag, categories.brand, categories.year),
        categories.processor,
    )
}
_NUMERIC: dict[str, _Reader] = {
    reader.__name__: reader
    for reader in (
        *(quantities.number, quantities.nearest, quantities.either_way, quantities.interval),
        *(quantities.size, quantities.temperature, quantities.bit_rate, optics.sensor),
        *(optics.illumination, optics.focal_lengths, optics.equivalent_focal_length),
        *(optics.aperture, optics.horizontal_angle, optics.diagonal_angle, optics.shutter),
        optics.frame_rate,
    )
}
_BLANK = re.compile(
    r"[-?./ ]*|n/?a|n\.a\.?|nan|null|unknown|unbekannt|tb[acd]\.?|not (?:specified|known).*"
)
_SPREADSHEET_ERROR = re.compile(r"#(?:n/a|[a-z/0]+[!?])")
_LONG_NUMERAL = re.compile(r"(?<![\d.])\d{16}")
NO_VALUE = "no value of this kind was found in it"


class Reading(NamedTuple):
    """A value, or the reason there is none. A blank field has neither."""

    value: Value | None = None
    problem: str = ""


def read(meaning: Meaning, text: str, mark: str = "") -> Reading:
    """Read one field. `mark` is the decimal mark of the file it is from, if that is known."""
    return read_all((meaning,), text, mark)[0]


@functools.lru_cache(maxsize=2**14)
def read_all(meanings: tuple[Meaning, ...], text: str, mark: str) -> list[Reading]:
    """Read one field as each of the features that it may hold."""
    if len(text) > MAX_VALUE_LENGTH:
        return [Reading(problem=f"it is longer than {MAX_VALUE_LENGTH} characters")] * len(meanings)
    text = clean(text)
    if _BLANK.fullmatch(text):
        return [Reading()] * len(meanings)
    if _SPREADSHEET_ERROR.fullmatch(text):
        return [Reading(problem="it is a spreadsheet error")] * len(meanings)
    return [_read_clean(meaning, text, mark) for meaning in meanings]


def _read_clean(meaning: Meaning, text: str, mark: str) -> Reading:
    feature = _number_of(meaning.feature) if meaning.part else meaning.feature
    if meaning.incidental and meaning.rank < RANK_OF_MENTION and not re.search(feature.cue, text):
        return Reading(problem=NO_VALUE)
    if feature.reader == "brand" and re.fullmatch(NAMES["placeholder"], text):
        return Reading(problem="it is a placeholder, not a maker's name")
    if feature.reader in _VERBATIM:
        value = _VERBATIM[feature.reader](text, feature, meaning.unit)
        if value is None and feature.open and not meaning.incidental:
            value = categories.phrase(re.split("[,;\n]", text)[0], feature, "")
        return _checked(value, feature)
    if _LONG_NUMERAL.search(text):
        return Reading(problem=NO_VALUE)
    spelt = spellings(text)
    reader = _NUMERIC[feature.reader]
    point = _checked(reader(spelt["."], feature, meaning.unit), feature)
    if spelt["."] == spelt[","]:
        return point
    comma = _checked(reader(spelt[","], feature, meaning.unit), feature)
    if point.problem or comma.problem or point == comma:
        return point if comma.problem else comma
    ambiguous = Reading(problem="its comma or point could mark either decimals or thousands")
    return {".": point, ",": comma}.get(mark, ambiguous)


def problem_in(readings: Sequence[Reading]) -> str:
    """Return why a field gives none of the features it may hold, or "" if it gives one."""
    problems = [reading.problem for reading in readings] or [""]
    return max(problems, key=lambda problem: problem != NO_VALUE) if all(problems) else ""


@functools.cache
def _number_of(feature: Feature) -> Feature:
    return replace(feature, reader="number", units=feature.units or "dots")


def _checked(value: Value | None, feature: Feature) -> Reading:
    if value is None:
        return Reading(problem=NO_VALUE)
    low, high = feature.range
    numbers = numbers_in(value)
    if not numbers or (low <= min(numbers) and max(numbers) <= high):
        return Reading(value)
    limits = f"{low:g} to {high:g} {feature.unit}".strip()
    return Reading(problem=f"it is outside the plausible {limits}; is a unit missing?")


def combine(feature: Feature, found: Sequence[tuple[Meaning, Value]]) -> Value | None:
    """Return the one value that several fields give, such as a minimum and a maximum."""
    found = sorted(found, key=lambda pair: pair[0].rank)
    whole = [value for meaning, value in found if meaning.is_direct]
    parts = {meaning.part: value for meaning, value in reversed(found) if meaning.part}
    if parts and (assembled := _assemble(feature, parts)):
        whole.append(assembled)
    hinted = [value for m, value in found if m.incidental and m.rank < RANK_OF_MENTION]
    whole += [value for meaning, value in found if meaning.incidental and feature.gathers]
    values = whole or hinted or [value for meaning, value in found if meaning.incidental]
    if len(values) < 2:
        return values[0] if values else None
    if feature.kind == "interval":
        return quantities.span([end for value in values for end in value])
    if feature.reader == "resolutions":
        return optics.by_area(set().union(*values))
    # The two ends of a zoom come in two fields; lenses that are merely mentioned are options.
    is_named = bool(whole or hinted)
    if is_named and feature.reader == "focal_lengths" and all(map(_is_one_length, values)):
        return (quantities.span([value[0][0] for value in values]),)
    if feature.kind == "collection":
        return tuple(sorted(set().union(*values)))
    # "BSI CMOS" says more than "CMOS", and does not contradict it.
    finer = (v for v in values if v != values[0] and values[0] in kin_of(feature.terms, v))
    return next(finer, values[0])


def _is_one_length(lenses: Value) -> bool:
    return len(set(numbers_in(lenses))) == 1


def _assemble(feature: Feature, parts: dict[str, float]) -> Value | None:
    lengths = [parts[part] for part in feature.parts if part in parts]
    if feature.reader == "resolutions":
        return ((int(max(lengths)), int(min(lengths))),) if len(lengths) == 2 else None
    if "diameter" in parts and len(lengths) == 2:
        return Cylinder(parts["diameter"], lengths[0])
    return tuple(lengths[:3])
