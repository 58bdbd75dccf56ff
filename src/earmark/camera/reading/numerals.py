"""Typography and numerals: one plain spelling for text that people write in many."""

import functools
import html
import re
import unicodedata
from collections.abc import Iterable

NUMBER = r"(?:\d+\.?\d*(?:e[-+]?\d{1,2}(?!\d))?|\.\d+)"
TO = r"\s*(?:-+|~|to|bis|à|\.{2,3})\s*"

_BEFORE_NFKC = str.maketrans(
    {
        **dict.fromkeys("‐‑‒–—―−", "-"),
        **dict.fromkeys("″“”„", '"'),
        **dict.fromkeys("′‘’", "'"),
        **dict.fromkeys("×✕✖*´", "x"),
        **dict.fromkeys("ΦφϕØø⌀∅Ф", "ø"),
        **dict.fromkeys("º˚", "°"),
        **dict.fromkeys("〜∼", "~"),
        **dict.fromkeys("™®\u200b\u200e\u200f\ufeff\u00ad", ""),
        "½": " 1/2",
        "¼": " 1/4",
        "¾": " 3/4",
        "⁄": "/",
        "\r": "\n",
        "\t": " ",
    }
)
_MOJIBAKE_LETTERS = frozenset("ÂÃâÎ")
_ABBREVIATED = re.compile(r"(?<=[a-z]{3})\.(?=\d)")
_PROSE = re.compile(r"(?:[a-z',.]+ ){9}")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[ ']\d{3})+(?![\d/]|\s*[xp]\b)")
_NEEDS_REWRITING = re.compile(r"\d(?:,\d|, 000|[. ']\d{3}|\. \d|\.\d+\.\d)")
_SPLIT_DECIMAL = re.compile(r"(?<![\d.])0\. (?=\d)")
_PUNCTUATED = re.compile(r"\d+(?:[.,]\d+)+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_CLEAR_DECIMAL = re.compile(r"(?<![\w.,])(?:\d+([.,])\d{1,2}|0([.,])\d+)(?![\d.,])")
_SAMPLE = 5000


def plain(text: str) -> str:
    """Return text with plain dashes, quotes and signs."""
    if "&" in text:
        text = html.unescape(text)
    if not text.isascii():
        # Shops serve "Â°C" for "°C". Text without these letters spares the import.
        if not _MOJIBAKE_LETTERS.isdisjoint(text):
            import ftfy

            text = ftfy.fix_encoding(text)
        return unicodedata.normalize("NFKC", text.translate(_BEFORE_NFKC))
    return text.translate(_BEFORE_NFKC)


def clean(text: str) -> str:
    """Return `plain` text in lower case, without explanatory prose."""
    # A spreadsheet shows "'-30 °C" without the apostrophe that keeps it from being a formula.
    text = plain(text).lower().replace("''", '"').strip().removeprefix("'")
    # "Max.62W" is no fraction.
    text = _ABBREVIATED.sub(". ", text) if "." in text else text
    if "\n" in text:
        first, *others = (line.strip() for line in text.split("\n"))
        text = "\n".join([first, *(line for line in others if line and not _PROSE.search(line))])
    return re.sub(r"  +", " ", text) if "  " in text else text


@functools.lru_cache(maxsize=16)
def spellings(text: str) -> dict[str, str]:
    """Rewrite numerals with a decimal point and no grouping, for each possible decimal mark.

    The results differ only where a numeral such as "1,250" can be read both ways.
    """
    if not _NEEDS_REWRITING.search(text):
        return {".": text, ",": text}
    text = re.sub(r"(?<=\d), (?=000)", ",", text)
    text = _SPACED_THOUSANDS.sub(lambda found: re.sub("[ ']", "", found[0]), text)
    text = _SPLIT_DECIMAL.sub("0.", text)
    return {mark: _with_mark(text, mark) for mark in ".,"}


def _with_mark(text: str, mark: str) -> str:
    def rewrite(found: re.Match[str]) -> str:
        numeral = found[0]
        if grouped := _GROUPED.fullmatch(numeral):
            separator = grouped[1]
            is_denominator = text[: found.start()].endswith("1/")
            if separator != mark or len(numeral) > 7 or grouped[2] or is_denominator:
                return numeral.replace(separator, "").replace(",", ".")
        is_list = numeral.count(",") + numeral.count(".") > 1
        return numeral.replace(",", ", " if is_list else ".")

    return _PUNCTUATED.sub(rewrite, text)


def decimal_mark(texts: Iterable[str]) -> str:
    """Return the decimal mark of a file's unambiguous numerals, or "" if they do not agree."""
    marks: list[str] = []
    for text in texts:
        # Version numbers and optical formats keep their point in any language.
        plain = re.sub(r"1/\d\.\d+|802\.\d+", "", text) if "." in text else text
        marks += (first or second for first, second in _CLEAR_DECIMAL.findall(plain))
        if len(marks) > _SAMPLE:
            break
    return next((mark for mark in ".," if marks.count(mark) > 0.75 * len(marks)), "")


def outside_brackets(text: str) -> str:
    """Return `text` without what is in brackets."""
    return re.sub(r"\([^()]*\)?|\[[^\[\]]*\]", " ", text) if "(" in text or "[" in text else text


def clauses(text: str) -> list[str]:
    """Split at commas, semicolons, line ends and spaced slashes that are outside brackets."""
    return re.split(r"(?:[,;\n|]| / )(?![^()]*\))", text)
