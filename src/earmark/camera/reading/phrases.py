"""Words without labels, such as "Hikvision / dome / 8MP": the values that can be nothing else."""

import functools
import itertools
import re
from typing import NamedTuple

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.models import Catalog
from earmark.camera.catalog.names import is_designation
from earmark.camera.catalog.vocabulary import FEATURES, NAMES
from earmark.camera.reading.numerals import plain

_N = r"(?:\d+(?:[.,]\d+)*|\.\d+)"
_GAP = re.compile(r"[\s,;|/()\[\]:@&+*•·\"'!?=-]+|\.(?!\d)")
_WORD = re.compile(r"(?:[^\s,;|/()]|(?<=\d)[,/](?=\d))+")
# A model's name may hold what otherwise parts two words: "DS-2CD2346G2-I(U)/SL".
_NAME_WORD = re.compile(r" ?[^\s,;|]+")
_AMOUNT = rf"[-+ø]? ?{_N}(?: ?(?:x|-|~|to|/) ?{_N})*"
_LABELLED = re.compile(
    rf"((?:[^\W\d_]+\.? ){{0,3}}?[^\W\d_]+) ?(?:(?:is|of|about|approx\.?|around) )*({_AMOUNT})",
    re.IGNORECASE,
)
_UNIT = re.compile(r' ?([^\W\d_]+|°[cf]?|["%])', re.IGNORECASE)
_SIDE = re.compile(rf"({_N} ?(?:[mc]m|in(?:ch(?:es)?)?)) (?:in )?([a-z]+)", re.IGNORECASE)
_SIDES = {
    **dict.fromkeys(("high", "tall", "height"), "height"),
    **dict.fromkeys(("wide", "width"), "width"),
    **dict.fromkeys(("long", "deep", "length"), "depth"),
    **dict.fromkeys(("across", "diameter"), "diameter"),
}
_LONGEST_NAME_WORDS = 5
# An unlisted word is taken for a model's name after a brand, or if it is as long as most are.
_SHORTEST_LONE_NAME = 8


class Phrases(NamedTuple):
    """What a line holds: fields that name themselves, bare values by feature, and the rest."""

    fields: list[tuple[str, str]]
    mentions: list[tuple[str, str]]
    left_over: list[str]

    def features(self) -> set[str]:
        """Return the keys of the features that were found."""
        named = (m.feature.key for name, _ in self.fields for m in vocabulary.meanings(name))
        return {*named, *(key for key, _ in self.mentions)}


class _Item(NamedTuple):
    """`name` is a field's or a feature's, and empty for a word that was not understood."""

    name: str
    value: str
    start: int
    end: int
    is_field: bool = False


@functools.cache
def _alone() -> tuple[re.Pattern[str], list[str]]:
    keys = [key for key, feature in FEATURES.items() if feature.alone]
    # Of two patterns that start alike, "2.8-12 mm" and "1/2.8", the longer must be tried first.
    keys.sort(key=lambda key: key not in ("size", "ir_range", "digital_zoom", "temperature"))
    choices = (f"(?P<f{n}>{FEATURES[key].alone.replace('N', _N)})" for n, key in enumerate(keys))
    return re.compile(rf"(?:{'|'.join(choices)})(?![^\W_]|-\d|\.\d)", re.IGNORECASE), keys


def mentions_of(key: str, text: str) -> list[str]:
    """Return where a text has a value that can only be this feature's."""
    alone = FEATURES[key].alone.replace("N", _N)
    return [found[0] for found in re.finditer(rf"(?i)(?<![^\W_])(?:{alone})(?![^\W_])", text)]


def phrases_in(catalog: Catalog, line: str, *, names: bool = True) -> Phrases:
    """Read a line of plain typing. Without `names`, no brand or model is sought."""
    text = " ".join(plain(line).split())
    items: list[_Item] = []
    place = 0
    while place < len(text):
        item = _value_at(catalog, text, place)
        if not item and (gap := _GAP.match(text, place)):
            place += 1 if "-" in gap[0] else len(gap[0])
            continue
        after_brand = bool(items) and items[-1].name == "brand" and items[-1].end + 1 == place
        item = item or (_name_at(catalog, text, place, after_brand) if names else None)
        end = item.end if item else _WORD.match(text, place).end()  # type: ignore[union-attr]
        items.append(item or _Item("", text[place:end].rstrip(".:!?\"'"), place, end))
        place = end
    return _sorted(text, items)


def _value_at(catalog: Catalog, text: str, place: int) -> _Item | None:
    if (side := _SIDE.match(text, place)) and side[2].lower() in _SIDES:
        return _Item(_SIDES[side[2].lower()], side[1], *side.span(), is_field=True)
    pattern, keys = _alone()
    if found := pattern.match(text, place):
        return _Item(keys[int(str(found.lastgroup)[1:])], found[0], *found.span())
    labelled = _LABELLED.match(text, place)
    if not labelled or not (
        meanings := [m for m in catalog.meanings(labelled[1]) if not m.incidental]
    ):
        return None
    keys_meant = {meaning.feature.key for meaning in meanings}
    start, end = labelled.span(2)
    if found := pattern.match(text, start + (text[start] == " ")):
        is_meant = keys[int(str(found.lastgroup)[1:])] in keys_meant
        if not is_meant and not any(m.part or m.feature.units == "length" for m in meanings):
            return None
        end = found.end()
    elif (unit := _UNIT.match(text, end)) and vocabulary.table_of_unit(unit[1].lower()):
        end = unit.end()
    if text[end:][:1].isalnum():
        return None
    return _Item(labelled[1], text[start:end].strip(), place, end, is_field=True)


def _name_at(catalog: Catalog, text: str, place: int, after_brand: bool) -> _Item | None:
    if brand := catalog.index.brand_pattern.match(text, place):
        opens_phrase = not text[:place].rstrip()[-1:].isalnum()
        if opens_phrase or brand[0].lower() not in NAMES["ordinary_words"]:
            return _Item("brand", brand[0], *brand.span(), is_field=True)
    words = list(itertools.islice(_NAME_WORD.finditer(text, place), _LONGEST_NAME_WORDS))
    if not words or re.fullmatch(NAMES["small_talk"], words[0][0].lower()):
        return None
    ends = sorted({*(w.end() for w in words), *_slashes(text, place, words[-1].end())})
    # "H8c Pro 4K" is a name as written. A looser form must not swallow the values after it.
    values = (word.start() for word in words[1:] if _alone()[0].match(text, word.start() + 1))
    first_value = next(values, len(text))
    for end in reversed(ends):
        name = text[place:end].rstrip(".?!")
        is_telling = re.search(r"[A-Za-z]", name) and re.search(r"[\d ]", name)
        is_whole = not re.search(r"[,;|]| /", name) and not _is_variant(text[end:])
        if is_telling and is_whole and catalog.index.named(name, loosely=end <= first_value):
            return _Item("model", name, place, end, is_field=True)
    end = next(end for end in ends if end == ends[-1] or not _is_variant(text[end:]))
    name = text[place:end].rstrip(".?!")
    is_long = "-" in name and len(name) >= _SHORTEST_LONE_NAME
    if name and is_designation(name.split()[0]) and (after_brand or is_long):
        return _Item("model", name, place, end, is_field=True)
    return None


def _slashes(text: str, start: int, end: int) -> list[int]:
    return [place for place in range(start + 1, end) if text[place] == "/"]


def _is_variant(rest: str) -> bool:
    """Tell whether the next word makes another model of the name before it."""
    word = re.match(r"[ /]([^\W_]+)\b(?![.,]\d)", rest.lower())
    if not word or _alone()[0].match(rest, 1) or re.fullmatch(NAMES["small_talk"], word[1]):
        return False
    return word[1] not in ("or", "no") and bool(re.fullmatch(NAMES["variants"], word[1]))


def _named_by(word: str) -> list[str]:
    features = [meaning.feature.key for meaning in vocabulary.meanings(word)]
    return features + ["model"] * (vocabulary.role(word)[0] == "model")


def _sorted(text: str, items: list[_Item]) -> Phrases:
    """Set aside what "not" or "or" puts in doubt, and join neighbouring unknown words."""
    items = [i for i in items if i.name or not re.fullmatch(NAMES["small_talk"], i.value.lower())]
    # "brand Hikvision" and "shape dome" would be understood without their labels.
    items = [
        item
        for item, after in itertools.pairwise([*items, _Item("", "", 0, 0)])
        if item.name or after.name not in _named_by(item.value)
    ]
    doubted = set()
    for place, item in enumerate(items):
        if not item.name and re.fullmatch(NAMES["doubts"], word := item.value.lower()):
            for other in (place + 1, place - 1)[: 1 + (word == "or")]:
                first, last = sorted((place, other))
                between = text[items[first].end : items[last].start] if last < len(items) else ","
                doubted |= {other} if first >= 0 and not re.search("[,;|/]", between) else set()
    found = Phrases([], [], [])
    unknown: list[list[int]] = []
    for place, item in enumerate(items):
        if item.name and place not in doubted:
            (found.fields if item.is_field else found.mentions).append((item.name, item.value))
            unknown.append([])
        elif (
            unknown and unknown[-1] and not re.search("[,;|]| /", text[unknown[-1][1] : item.start])
        ):
            unknown[-1][1] = item.end
        else:
            unknown.append([item.start, item.end])
    words = (text[slice(*span)].strip(" .:") for span in unknown if span)
    found.left_over.extend(filter(None, words))
    return found
