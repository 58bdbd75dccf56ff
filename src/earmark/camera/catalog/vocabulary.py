"""The features earmark knows, loaded from `data/vocabulary.toml`, and the names they go by."""

import functools
import re
import tomllib
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

Kind = Literal["phrase", "number", "interval", "collection"]

DATA = Path(__file__).parents[1] / "data"
_SOURCE: dict[str, Any] = tomllib.loads((DATA / "vocabulary.toml").read_text("utf-8"))
NAMES: dict[str, Any] = _SOURCE["names"]

_KINDS: dict[Kind, tuple[str, ...]] = {
    "phrase": ("term", "brand", "flag", "sensor", "year", "processor", "phrase"),
    "number": ("number", "size", "illumination", "nearest", "either_way", "frame_rate"),
    "collection": ("terms", "codes", "resolutions", "focal_lengths", "items"),
}
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z][a-zA-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_WORD = re.compile(r'°[cf]?|[^\W_]+|["%]')
# "Angle of View (H)", where a lone letter would otherwise be filler, as in "Size (W x H)".
_DIRECTION = re.compile(r"(?:(?<=view)|(?<=fov)|(?<=angle)) ?\(([hvdo])\)", re.IGNORECASE)
_DIRECTIONS = {"h": "horizontal", "v": "vertical", "d": "diagonal", "o": "diagonal"}
_FILLER = frozenset(NAMES["filler"])
_RANK_OF_GUESS = 100
# That of a value found without a label, which yields to every field.
RANK_OF_MENTION = 1000
_LONGEST_NAME = 120


@dataclass(frozen=True, eq=False)
class Feature:
    """One specification. The fields are described at the top of `data/vocabulary.toml`."""

    key: str
    label: str
    reader: str = "number"
    units: str = ""
    unit: str = ""
    fallback_unit: str = ""
    range: tuple[float, float] = (-1e15, 1e15)
    near_zero: float = 0.0
    names: list[str] = field(default_factory=list)
    also: list[str] = field(default_factory=list)
    cue: str = ""
    alone: str = ""
    parts: dict[str, list[str]] = field(default_factory=dict)
    terms: str = ""
    open: bool = False
    pattern: str = ""
    avoid: str = ""
    varies: bool = False
    gathers: bool = False
    largest: bool = False
    none: float | None = None
    group: str = ""
    part_of: str = ""
    how: str = ""
    on_paper: bool = False

    @functools.cached_property
    def kind(self) -> Kind:
        """Return which of the paper's four kinds this is."""
        return next((kind for kind, of in _KINDS.items() if self.reader in of), "interval")


class Meaning(NamedTuple):
    """A feature that a field may hold. Of several fields, the lowest `rank` is trusted."""

    feature: Feature
    rank: int
    unit: str = ""
    part: str = ""
    incidental: bool = False

    @property
    def is_direct(self) -> bool:
        """Tell whether the field is there to give this feature, and all of it."""
        return not self.part and not self.incidental


FEATURES = {key: Feature(key, **entry) for key, entry in _SOURCE["features"].items()}


@functools.cache
def units_of(table: str) -> dict[str, tuple[float, bool]]:
    """Map each unit in a table to its size, and whether it is a first choice."""
    systems = _SOURCE["units"].get(table, {})
    return {
        name.lower(): (float(size), system == "metric")
        for system, sizes in systems.items()
        for name, size in sizes.items()
    }


def table_of_unit(unit: str) -> str:
    """Return the first table that has this unit, or ""."""
    return next((table for table in _SOURCE["units"] if unit in units_of(table)), "")


@functools.cache
def terms_of(table: str) -> list[tuple[str, re.Pattern[str]]]:
    """Return each term of a table with the pattern that finds it."""
    return [
        (term.partition("/")[0], re.compile(pattern))
        for term, pattern in _SOURCE["terms"].get(table, {}).items()
    ]


@functools.cache
def _families(table: str) -> dict[str, frozenset[str]]:
    terms = (term.split("/") for term in _SOURCE["terms"].get(table, {}))
    return {names[0]: frozenset(names) for names in terms}


def kin_of(table: str, term: str) -> frozenset[str]:
    """Return a term and the words that people use for it too: "turret" and "dome"."""
    return _families(table).get(term) or frozenset([term])


def words(name: str) -> list[str]:
    """Split a field name into lower-case words without accents."""
    name = _WORD_BREAK.sub(" ", name).lower()
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name.replace("º", "°"))
        name = "".join(letter for letter in name if not unicodedata.combining(letter))
    return _WORD.findall(name.replace("35 mm", "35mm"))


def _keys(name_words: list[str]) -> tuple[str, str, str]:
    """Return a name as written, run together, and in any order."""
    stems = []
    for word in name_words:
        singular = word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word
        stem = _SOURCE["spellings"].get(word) or _SOURCE["spellings"].get(singular, singular)
        if word not in _FILLER and singular not in _FILLER and stem not in stems:
            stems.append(stem)
    return "=" + " ".join(name_words), "".join(stems), " ".join(sorted(stems))


@functools.lru_cache(maxsize=8192)
def name_key(name: str) -> str:
    """Return what is left of a name when case, punctuation and filler words are gone."""
    name_words = words(name)
    return _keys(name_words)[1] or "".join(name_words) or name


@functools.cache
def _index() -> dict[str, list[Meaning]]:
    index: dict[str, list[Meaning]] = {}
    for feature in FEATURES.values():
        entries = [(name, Meaning(feature, rank)) for rank, name in enumerate(feature.names)]
        entries.append((feature.key, Meaning(feature, 0)))
        entries.append((feature.label, Meaning(feature, 0)))
        for part, names in feature.parts.items():
            entries += [(name, Meaning(feature, _RANK_OF_GUESS, part=part)) for name in names]
        for rank, name in enumerate(feature.also, _RANK_OF_GUESS):
            entries.append((name, Meaning(feature, rank, incidental=True)))
        for name, meaning in entries:
            keys = _keys(words(name))
            # "specs resolutions" is one published format's own name, and means nothing looser.
            for key in keys[:1] if name.startswith("specs ") else keys[1:]:
                known = index.setdefault(key, [])
                if all(other.feature is not feature for other in known):
                    known.append(meaning)
    return index


def _look_up(name_words: list[str]) -> list[Meaning]:
    return next((_index()[key] for key in _keys(name_words) if key in _index()), [])


def _without_qualifiers(name_words: list[str]) -> list[Meaning]:
    """Look a name up as it is, then without "max", then without "min" if it names a range."""
    if found := _look_up(name_words):
        return found
    spelt = [_SOURCE["spellings"].get(word, word) for word in name_words]
    upper = [word for word in spelt if word not in NAMES["upper"]]
    if found := _look_up(upper):
        return found
    either = _look_up([word for word in upper if word not in NAMES["lower"]])
    return [
        m for m in either if m.feature.kind == "interval" or m.feature.reader == "focal_lengths"
    ]


def _with_unit(name_words: list[str]) -> list[Meaning]:
    """Look up a name that may hold a unit, such as "Weight (kg)" or "height inches"."""
    plain = _without_qualifiers(name_words)
    for place in reversed(range(1, len(name_words))):
        unit = name_words[place]
        # "Screen dots" is a name in itself, but in "Height (in)" the filler word is a unit.
        if table_of_unit(unit) and (not plain or (unit in _FILLER and unit == name_words[-1])):
            found = _without_qualifiers(name_words[:place] + name_words[place + 1 :])
            fitting = [m._replace(unit=unit) for m in found if unit in units_of(m.feature.units)]
            if unit in ("px", "pixel", "pixels"):
                fitting += [m for m in found if m.feature.reader == "resolutions"]
            if fitting:
                return fitting
    return plain


def _tails(name: str) -> list[str]:
    """Return a nested name such as "Specs.Weight", then its tails while they mean the same."""
    steps = re.split(r"(?<=\w)\.(?=[^\W\d])", name)
    tails = [name]
    for place in range(1, len(steps)):
        if re.search(NAMES["foreign"], " ".join(words(steps[place - 1]))):
            break
        tails.append(".".join(steps[place:]))
    return tails


@functools.lru_cache(maxsize=8192)
def meanings(name: str) -> tuple[Meaning, ...]:
    """Return the known features that a field of this name may hold."""
    name = _DIRECTION.sub(lambda found: f" {_DIRECTIONS[found[1].lower()]}", name)
    tails = _tails(name) if len(name) <= _LONGEST_NAME else []
    return tuple(next(filter(None, (_with_unit(words(tail)) for tail in tails)), ()))


@functools.cache
def _roles() -> dict[str, tuple[str, int]]:
    return {
        name_key(name): (role, rank)
        for role in ("model", "id", "aliases")
        for rank, name in reversed(list(enumerate(NAMES[role])))
    }


@functools.lru_cache(maxsize=8192)
def role(name: str) -> tuple[str, int]:
    """Return whether a field is the "model", an "id", "aliases", "ignored" or "", and its rank."""
    if found := _roles().get(name_key(name)):
        return found
    ignored = not meanings(name) and re.search(NAMES["ignored"], " ".join(words(name)))
    return ("ignored" if ignored else ""), 0


def is_known(name: str) -> bool:
    """Tell whether a name is that of a feature, of the model or of an identifier."""
    return len(name) <= _LONGEST_NAME and bool(
        meanings(name) or role(name)[0] not in ("", "ignored")
    )


@functools.lru_cache(maxsize=8192)
def is_among(name: str, names: str) -> bool:
    """Tell whether a field's name is in one of the lists under [names]."""
    return name_key(name) in _keys_of(names)


@functools.cache
def _keys_of(names: str) -> frozenset[str]:
    return frozenset(map(name_key, NAMES[names]))


@functools.lru_cache(maxsize=8192)
def says(name: str, pattern: str) -> bool:
    """Tell whether a field's name matches one of the patterns under [names]."""
    return bool(re.search(NAMES[pattern], " ".join(words(name[:_LONGEST_NAME]))))
