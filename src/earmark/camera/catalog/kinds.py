"""Features that the vocabulary does not know: their kind, inferred from a column or declared."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from earmark.camera.catalog.vocabulary import FEATURES, Feature, Kind, Meaning, table_of_unit, words
from earmark.camera.reading.numerals import clean
from earmark.camera.reading.readers import read

READER_OF_KIND: dict[Kind, str] = {
    "number": "number",
    "interval": "interval",
    "collection": "items",
    "phrase": "phrase",
}
_SAMPLE = 60
# The share of a column's values that a kind must explain; the rest are reported as unreadable.
_MOST = 0.66
_UNIT = re.compile(r"[-+±\d.,~/ ]*?(?:to[-+\d., ]+)?\d ?([^\W\d]+|°[cf]?|%|\")$")
_UNIT_IN_NAME = re.compile(r"[(\[]\s*(\S+?)\s*[)\]]$")


def infer(name: str, texts: Iterable[str], mark: str, kind: Kind | None = None) -> Meaning:
    """Return the feature that a column of this name and these values stands for."""
    sample = list(islice(filter(None, dict.fromkeys(texts)), _SAMPLE))
    written = Counter(found[1] for text in sample if (found := _UNIT.match(clean(text))))
    in_name = _UNIT_IN_NAME.search(clean(name))
    unit = in_name[1] if in_name else next((u for u, _ in written.most_common(1)), "")
    name_words = words(re.sub(r"(?i)^specs?\.", "", _UNIT_IN_NAME.sub("", name))) or [name]
    key = "_".join(name_words)
    numeric = Feature(
        f"{key}_column" if key in FEATURES else key,
        " ".join(name_words),
        units=table_of_unit(unit),
        unit=unit,
        near_zero=1e-3,
    )

    def meaning(reader: str) -> Meaning:
        has_unit = reader in ("number", "interval")
        return Meaning(replace(numeric, reader=reader, unit=unit if has_unit else ""), 0)

    if kind:
        return meaning(READER_OF_KIND[kind])
    for reader in ("number", "interval", "flag"):
        candidate = meaning(reader)
        readings = [read(candidate, text, mark) for text in sample]
        failed = [text for text, (_, problem) in zip(sample, readings, strict=True) if problem]
        has_range = reader == "number" and any(
            read(meaning("interval"), t, mark)[0] for t in failed
        )
        has_values = any(value is not None for value, _ in readings)
        if has_values and not has_range and len(failed) <= (1 - _MOST) * len(sample):
            return candidate
    lists = sum(bool(re.search(r"[,;|\n]| / ", text)) for text in sample)
    return meaning("items" if lists > 0.2 * len(sample) else "phrase")
