"""Pasted or typed text as named fields."""

import re
from collections.abc import Callable

from earmark.camera.catalog.vocabulary import FEATURES, NAMES, Feature, meanings, words
from earmark.camera.reading.numerals import clean
from earmark.camera.reading.readers import MAX_VALUE_LENGTH

_BULLET = re.compile(r"^[\s|]*(?:[-*•·▪#>]+\s+)?|\*\*|[\s|]+$")
# A colon between digits belongs to a value: "16:9".
_SEPARATOR = re.compile(
    r"\s*(?:(?<!\d)[:：]|[:：](?!\d)|[=\t|]|\.{4,}|\s{3})[\s:=.]*?(?=\.\d|[^\s:=.]|$)"
)
_NEXT_FIELD = re.compile(r"(?:[,;]\s*|\s+)(?=([^\W\d][\w. ]{1,30}?)(\s*[:=]))")
_LONG_RUN = re.compile(r"([\s|.])\1{4,}")
_LONGEST_NAME_WORDS = 5


def fields_in(text: str, is_known: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Return the fields of lines such as "name: value", "name = value" or "name<tab>value".

    A value may be on the line after its name, or go on over several lines. A line that is not
    a field is returned as a name with no value.
    """
    fields: list[tuple[str, str]] = []
    for line in text.splitlines():
        # What is cut off here would make the value too long to be read, and it is reported so.
        content = _BULLET.sub("", _LONG_RUN.sub(r"\1\1\1\1", line)[: 2 * MAX_VALUE_LENGTH])
        if not re.search(r"\w", content) or content.startswith("```"):
            continue
        name, value = _split(content, is_known)
        last_name, last_value = fields[-1] if fields else ("", "")
        key = _lone_value(content) if last_value or not last_name else None
        if key and not any(_are_alike(FEATURES[key], m.feature) for m in meanings(last_name)):
            fields.append((key, content))
        elif is_known(last_name) and _goes_on(line, name, value, last_value, is_known):
            fields[-1] = (last_name, f"{last_value}\n{content}".strip())
        else:
            fields += _on_one_line(name, value, is_known)
    return fields


def _lone_value(line: str) -> str | None:
    """Return the feature of a line such as "500 g" or "dome"."""
    text = clean(line[:100])
    return next((f.key for f in FEATURES.values() if f.alone and re.fullmatch(f.alone, text)), None)


def _are_alike(one: Feature, other: Feature) -> bool:
    return (one.reader, one.units, one.terms) == (other.reader, other.units, other.terms)


def _split(line: str, is_known: Callable[[str], bool]) -> tuple[str, str]:
    name, *rest = _SEPARATOR.split(line, maxsplit=1)
    if is_known(name):
        return name, rest[0] if rest else ""
    # "Weight 500 g", as text copied from a PDF has it.
    line_words = line.split(maxsplit=_LONGEST_NAME_WORDS)
    for count in range(1, len(line_words)):
        start, value = " ".join(line_words[:count]), " ".join(line_words[count:])
        is_value = not value[0].isalpha() or value[0] in "ΦφØøFf" or len(line_words) == count + 1
        is_name = is_known(start) and not is_known(" ".join(line_words[: count + 1]))
        if is_value and is_name and (not rest or re.search(r"\d", name)):
            return start, value
    return name, rest[0] if rest else ""


def _goes_on(
    line: str, name: str, value: str, last_value: str, is_known: Callable[[str], bool]
) -> bool:
    """Tell whether a line carries on the value of the field before it."""
    if value and _is_continuation(name):
        return bool(re.search(r"\d", value))
    if is_known(name):
        return False
    return not value and (not last_value or line[0].isspace() or not words(name)[0].isalpha())


def _is_continuation(name: str) -> bool:
    return bool(re.search(NAMES["continuations"], clean(name)))


def _on_one_line(name: str, value: str, is_known: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Split "weight=500g, shape=dome" into its fields."""
    fields, start = [], 0
    # In "Size: Height: 58 mm, Width: 97 mm" the labels are part of the value.
    for gap in () if re.match(r"[^\W\d]+ ?:", value) else _NEXT_FIELD.finditer(value[:2000]):
        if gap.start() > start and is_known(gap[1]) and not _is_continuation(gap[1]):
            fields.append((name, value[start : gap.start()]))
            name, start = gap[1], gap.end(2)
    return [*fields, (name, value[start:].strip())]
