"""Readers of values that are words: shapes, brands, formats, yes and no."""

import re

from earmark.camera.catalog.vocabulary import NAMES, Feature, terms_of
from earmark.camera.reading.quantities import NO

_YES = r"(?:yes|y|true|1|ja|oui|on|wahr|supported|support|available|built.?in|with)\b|[○✓✔x]$"
_ABSENT = rf"{NO}|(?:n|0|non|off|falsch|optional|tiff|eye-?fi.*)$|not\b|[✗✘]"
_COMPANY = (
    r"\b(?:inc|corp|corporation|co|company|ltd|limited|llc|gmbh|ag|imaging|optical|electronics|"
    r"digital|technology|technologies|communications|security|systems|cameras?|computer)\b"
)
_DISTINCT_MAKERS = frozenset(NAMES["makers"]) - frozenset(NAMES["ordinary_words"])
ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8"}


def phrase(text: str, feature: Feature, unit: str) -> str | None:
    """Keep any words, without the punctuation between them."""
    return " ".join(re.findall(r"[^\W_]+(?:[./+][^\W_]+)*\+*", text)) or None


def items(text: str, feature: Feature, unit: str) -> tuple[str, ...] | None:
    """Read a list of any words."""
    found = {phrase(item, feature, unit) for item in re.split(r"[,;|\n]|/(?!\d)", text)}
    return tuple(sorted(filter(None, found))) or None


def term(text: str, feature: Feature, unit: str) -> str | None:
    """Read the first of the feature's terms that the text mentions."""
    return next((name for name, cue in terms_of(feature.terms) if cue.search(text)), None)


def terms(text: str, feature: Feature, unit: str) -> tuple[str, ...] | None:
    """Read all of the feature's terms that the text mentions."""
    return _listed({name for name, cue in terms_of(feature.terms) if cue.search(text)}, text)


def codes(text: str, feature: Feature, unit: str) -> tuple[str, ...] | None:
    """Read designations such as "IP67" or "NP-BX1"."""
    found = re.findall(feature.pattern, text)
    return _listed({re.sub("[ -]", "", code).upper() for code in found}, text)


def _listed(found: set[str], text: str) -> tuple[str, ...] | None:
    return tuple(sorted(found)) or (("none",) if re.fullmatch(NO, text) else None)


def flag(text: str, feature: Feature, unit: str) -> str | None:
    """Read yes or no. Naming the thing, as "mini HDMI" does, is a yes."""
    if re.match(_ABSENT, text):
        return "no"
    if "optional" in text and not text.startswith("yes"):
        return None
    named = any(cue and cue in text for cue in feature.names) or re.match(_YES, text)
    return "yes" if named or (feature.cue and re.search(feature.cue, text)) else None


def brand(text: str, feature: Feature, unit: str) -> str | None:
    """Read a maker's name, without "Corporation" and the like."""
    text = re.split("[;\n]", text)[0]
    name = phrase(re.sub(_COMPANY, "", text), feature, unit) or phrase(text, feature, unit)
    # "Seiko Epson", "Eastman Kodak": a legal name holds the name that the maker goes by.
    makers = (word for word in (name or "").split() if word in _DISTINCT_MAKERS)
    name = next(makers, name)
    return term(text, feature, unit) or (name and name.title())


def year(text: str, feature: Feature, unit: str) -> str | None:
    """Read the year of a date."""
    found = re.search(r"\b(?:19|20)\d\d\b", text)
    return found[0] if found else None


def processor(text: str, feature: Feature, unit: str) -> str | None:
    """Read "DIGIC IV image processor" as "digic 4"."""
    text = re.split(r"[;\n]| with ", text)[0]
    text = re.sub(r"\(r\)|\b(?:image|imaging|processor|processing|engine|yes|no)\b", "", text)
    found = re.findall(r"[a-z]+|\d+\+?", text)
    return " ".join(ROMAN.get(word, word) for word in found) or None
