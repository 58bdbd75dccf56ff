"""What a datasheet says: its fields, its unlabelled values, and whose model it describes."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.models import Catalog
from earmark.camera.catalog.names import is_code
from earmark.camera.catalog.vocabulary import NAMES
from earmark.camera.reading.lines import fields_in, knows
from earmark.camera.reading.numerals import outside_brackets, plain
from earmark.camera.reading.phrases import mentions_of, phrases_in
from earmark.camera.reading.readers import problem_in, read_all

_MOST_WORDS_IN_A_BULLET, _MOST_WORDS_IN_A_LABEL = 12, 6
_LONGEST_LABEL, _LONGEST_TITLE, _LONGEST_NAME = 60, 90, 40
_INNER_LABEL = re.compile(r"(?:^|[,;\n] *)([A-Za-z][A-Za-z. -]{3,40}?) ?[:：] *")
_OF_THE_PACKAGE = re.compile(
    r"(?<!without )(?<!w/o )\b(?:pack|gross|ship|carton|box|bracket)", re.I
)
_MAIN_STREAM = re.compile(r"main ?stream[^;\n]{0,12}?(\d{3,4} ?[x×*] ?\d{3,4})", re.IGNORECASE)
_NOT_ALWAYS = re.compile(
    r"\b(?:optional|not?|unsupported|n/a|none|external|without)\b", re.IGNORECASE
)
# These stand under any label, such as "Compliance" or "Connectors".
_UNDER_ANY_LABEL = ("ip_rating", "protocols", "connectivity", "microphone", "speaker")
_AS_LABELS = (*_UNDER_ANY_LABEL, "power", "wifi", "codec")
_OF_STILL_CAMERAS = ("iso", "screen_size", "viewfinder", "builtin_flash")
_APPENDIX = re.compile(
    r"accessor(?:y|ies)|accesorios|ordering information|available models?|.*in the box", re.I
)
# Outside the title, these words are as likely to be about a bracket or a lamp.
_ONLY_IN_TITLES = (
    "shape",
    "color",
    "material",
    "power",
    "varifocal",
    "size",
    "weight",
    "min_illumination",
)

Fields = list[tuple[str, str]]


class Sheet(NamedTuple):
    """What a text says about one camera. `mentions` are values without a label, by feature."""

    fields: Fields
    mentions: Fields
    left_over: list[str]
    is_note: bool = False
    # What to call a sheet and its maker where it states neither: its title and its web address.
    title: str = ""
    site: str = ""


def is_label(catalog: Catalog, text: str) -> bool:
    """Tell whether a cell names a feature or the model."""
    if len(text) >= _LONGEST_LABEL or re.search(r":.|\d{3}", text):
        return False
    # "Camera" heads a section more often than it names one.
    return any(vocabulary.role(name)[0] != "id" for name in _names_in(catalog, text))


def is_pair(catalog: Catalog, label: str, value: str) -> bool:
    """Tell whether a text can be read as the value of a label."""
    return any(_is_readable(catalog, name, value) for name in _names_in(catalog, label))


def _names_in(catalog: Catalog, label: str) -> list[str]:
    """Return the known names in a label such as "Ingress Protection & Vandal Resistance"."""
    return catalog.kept(
        _names_in, lambda: functools.lru_cache(4096)(functools.partial(_names, catalog))
    )(label)


def _names(catalog: Catalog, label: str) -> list[str]:
    if knows(catalog, label := label.strip(" :*")):
        return [label]
    if _OF_THE_PACKAGE.search(label) or re.search(r"(?i)\((?:v|vertical)\)", label):
        return []
    if knows(catalog, bare := outside_brackets(label).strip()):
        return [bare]
    name = re.sub(NAMES["idle_words"], "", bare.lower()).strip()
    if len(name) > 4 and any(meaning.is_direct for meaning in catalog.meanings(name)):
        return [name]
    parts = re.split(r"\s*[&/,]\s*| and ", bare)
    is_other = vocabulary.says(parts[0], "foreign") and parts[0].lower() not in ("lens", "power")
    return [] if is_other else [p for p in parts[:3] if len(p) > 3 and catalog.meanings(p)]


def sheet_from(
    catalog: Catalog, name: str, text: str, title: list[str], paired: Fields, loose: list[str]
) -> Sheet:
    """Read a sheet from its file's name, its whole text, its title, its tables and other lines."""
    fields, mentions = [], list(_in_title(catalog, title))
    endings: Fields = []
    for label, value in paired:
        hints = list(_under_any_label(catalog, label, value))
        names = _names_in(catalog, label)
        guessed = [] if names else _by_ending(catalog, label, value)
        fields += [
            (one, _with_diameter(label, value))
            for one in names or [label] * (not hints and not guessed)
        ]
        mentions += hints
        endings += guessed
    # Prose has colons too, so a feature is first sought beside its label in a table.
    for others in (
        _inner_fields(paired),
        fields_in(catalog, loose).fields,
        endings,
    ):
        found = _features_in(catalog, fields)
        fields += [
            (label, value)
            for label, value in others
            if _is_readable(catalog, label, value)
            and _features_in(catalog, [(label, value)]).isdisjoint(found)
        ]
    for line in loose:
        if _APPENDIX.fullmatch(line.strip("#*: ")):
            break
        mentions += _in_a_bullet(catalog, line)
    if _features_in(catalog, fields).isdisjoint(_OF_STILL_CAMERAS):
        mentions += _picture_sizes(catalog, fields)
    stated = [value for label, value in fields if vocabulary.role(label)[0] == "model"]
    coded = [word for line in (*stated, *title) for word in _coded(line)]
    heading = next((line for line in title if len(line) < _LONGEST_NAME), "")
    listed = [
        one for one in (heading, re.sub("[-_]", " ", name)) if not coded and catalog.find(one)
    ]
    if listed:
        fields.append(("model", listed[0]))
    elif (coded := coded or _coded(name.replace("_", " "))) and not any(map(_coded, stated)):
        fields.append(("model", coded[0]))
    if "brand" not in _features_in(catalog, fields):
        fields += [("brand", b) for b in _brands(catalog, [*stated, *title, name], coded, text)[:1]]
    site = re.search(r"(?:www\.|@)([a-z][a-z0-9-]{2,})\.[a-z]{2}", text)
    return Sheet(fields, mentions, [], title=heading, site=site[1] if site else "")


def _picture_sizes(catalog: Catalog, fields: Fields) -> Iterator[tuple[str, str]]:
    """A surveillance camera's largest picture is that of its video, and uses its whole sensor."""
    for name, value in fields:
        given = _features_in(catalog, [(name, value)])
        if "video_resolution" in given or ("frame_rate" in given and re.search("[x×*]", value)):
            yield "resolution", value
        if "total_megapixels" in given:
            yield "megapixels", value


def _features_in(catalog: Catalog, fields: Fields) -> set[str]:
    """Return the features that these fields give a value for."""
    return {
        meaning.feature.key
        for name, text in fields
        if (meanings := catalog.meanings(name))
        for meaning, reading in zip(meanings, read_all(meanings, text, ""), strict=True)
        if reading.value is not None
    }


def _inner_fields(paired: Fields) -> Fields:
    """Return fields inside values, as in "Zoom | Optical zoom: 30x, Digital zoom: 16x"."""
    found = []
    for label, value in paired:
        if not vocabulary.says(label, "beside_the_point"):
            _, *pieces = _INNER_LABEL.split(value[:2000])
            inner = zip(pieces[::2], pieces[1::2], strict=True)
            found += [(name, text) for name, text in inner if len(name.split()) > 1]
    return found


def _by_ending(catalog: Catalog, label: str, value: str) -> Fields:
    """Return the field whose unknown label ends in a known one: "Main Stream Frame Rate"."""
    words = label.split()[-_MOST_WORDS_IN_A_LABEL:]
    if vocabulary.says(label, "beside_the_point"):
        return []
    endings = (" ".join(words[start:]) for start in range(1, len(words)))
    named = (one for one in endings if _is_telling(one) and _is_readable(catalog, one, value))
    return [(name, value) for name in itertools.islice(named, 1)]


def _is_telling(name: str) -> bool:
    """A "Pixel Size" is no size and a "Mount Type" no shape, but two words seldom mislead."""
    return " " in name or name.lower() in ("power", "illuminance", "shutter", "aperture")


def _in_title(catalog: Catalog, title: list[str]) -> Iterator[tuple[str, str]]:
    heading = " ".join(line for line in title if len(line) < _LONGEST_TITLE)
    yield "shape", heading
    found = phrases_in(catalog, heading, names=False).mentions
    yield from (one for one in found if one[0] in ("megapixels", "wifi", "varifocal"))


def _under_any_label(catalog: Catalog, label: str, value: str) -> Iterator[tuple[str, str]]:
    """Yield the values that show what they are, whatever their label."""
    if re.search(r"\d ?lux", value, re.IGNORECASE):
        yield "min_illumination", value
    if found_size := _MAIN_STREAM.search(value):
        yield "resolution", found_size[1]
    if re.search(r"(?i)(?:sd|tf) ?card.*\d ?[gt]b?\b", value):
        yield "max_card", value
    if not _NOT_ALWAYS.search(value) and re.search(r"\w", value):
        yield from ((key, one) for key in _UNDER_ANY_LABEL for one in mentions_of(key, value))
        # "ONVIF | Profile S", "PoE | 802.3af": the label is the value.
        if not (found := phrases_in(catalog, label, names=False)).left_over:
            yield from (one for one in found.mentions if one[0] in _AS_LABELS)


def _with_diameter(label: str, value: str) -> str:
    """Carry the sign over from "Dimensions (Ø x H)" to "145 x 131 mm"."""
    is_round = re.search(r"(?i)\((?:ø|dia\w*\.?) ?x", plain(label)) and value[0].isdigit()
    return "ø" + value if is_round else value


def _is_readable(catalog: Catalog, label: str, value: str) -> bool:
    if vocabulary.role(label)[0] == "model":
        return bool(_coded(value))
    if vocabulary.name_key(label) == "title":
        return bool(catalog.find(value))
    meanings = catalog.meanings(label)
    return bool(meanings and value) and not problem_in(read_all(meanings, value, ""))


def _coded(line: str) -> list[str]:
    words = (word.strip(",;:|") for word in re.split(r"[\s│|]+", line))
    return [word for word in words if is_code(word) and not re.search(r"[a-z]{4}", word)]


def _in_a_bullet(catalog: Catalog, line: str) -> Fields:
    """Return the values of a line such as "2.8 mm fixed lens", and none of a sentence."""
    if ":" in line or not 1 < len(words := line.split()) <= _MOST_WORDS_IN_A_BULLET:
        return []
    found = phrases_in(catalog, line, names=False)
    if 2 * sum(len(rest.split()) for rest in found.left_over) > len(words):
        return []
    is_lens = re.search(r"(?i)\blens|lente|focal", line)
    return [
        (key, value)
        for key, value in found.mentions
        if key not in _ONLY_IN_TITLES and (key != "focal_length" or is_lens)
    ]


def _brands(catalog: Catalog, headings: list[str], coded: list[str], text: str) -> list[str]:
    """Return the makers that a sheet may be from, the likeliest first. It names suppliers too."""
    headed = [brand for line in headings for brand in catalog.index.brands_in(line)]
    prefixed = [
        brand
        for word in coded[:1]
        for brand, prefix in NAMES["prefixes"].items()
        if re.match(prefix, word.lower())
    ]
    imprints = " ".join(re.findall(r"(?im)^.*(?:©|copyright|\bltd\b|\binc\b|gmbh).*$", text))
    sites = re.findall(r"(?:www\.|@)([a-z-]+)", text.lower())
    owners = Counter(brand.lower() for brand in catalog.index.brands_in(imprints))
    owners.update(m for site in sites for m in NAMES["makers"] if len(m) > 3 and site.startswith(m))
    named = Counter(brand.lower() for brand in catalog.index.brands_in(text))
    often = [b for b, count in named.most_common(1) if count > 1 and b not in NAMES["suppliers"]]
    return [*headed, *prefixed, *(brand for brand, _ in owners.most_common(1)), *often]
