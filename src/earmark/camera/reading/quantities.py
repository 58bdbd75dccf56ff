"""Readers of numbers with units: weights, lengths, sizes, temperatures, rates."""

import functools
import re
from typing import NamedTuple

from earmark.camera.catalog.values import Cylinder, tidy
from earmark.camera.catalog.vocabulary import Feature, units_of
from earmark.camera.reading.numerals import NUMBER, TO, clauses, outside_brackets

Interval = tuple[float, float]

# "4 1/8" and "7/8", as American datasheets give inches.
_AMOUNT = rf"(?:(?:\d+[ -])?\d\d?/(?:2|4|8|16|32)(?![\d.])|{NUMBER})"
_TOLERANCE = rf"(?<=[\da-z])\s*(?:±|\+/?-)\s*{NUMBER}(?:\s*%)?"
# Most sizes are written so, and a large catalogue has one for nearly every model.
_PLAIN_SIZE = re.compile(" ?x ?".join([r"(\d{1,4}(?:\.\d\d?)?)"] * 3) + " ?mm")
_HEDGES = r"approx\w*\.?|about|around|ca\.?|up to|max\w*\.?|yes|less than|[~≈<≤:;,x]"
NO = r"(?:no|none|false|nein|without|not (?:supported|applicable))\b"


class Quantity(NamedTuple):
    amount: float
    unit: str
    start: int
    end: int


@functools.cache
def unit_pattern(table: str, unit: str = "") -> str:
    """Return a pattern that matches any unit of a table."""
    names = sorted({*units_of(table), unit.lower()} - {""}, key=lambda name: (-len(name), name))
    return f"(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![a-wyz])"


def convert(amount: float, unit: str, feature: Feature) -> float:
    """Return an amount in the feature's canonical unit."""
    sizes = units_of(feature.units)
    if unit not in sizes:
        return tidy(amount)
    return tidy(amount * sizes[unit][0] / sizes.get(feature.unit.lower(), (1.0,))[0])


def _amount(text: str) -> float:
    if "/" not in text:
        return float(text)
    *whole, above, below = re.split("[ /-]", text)
    return sum(map(float, whole)) + float(above) / float(below)


@functools.cache
def _quantity_pattern(feature: Feature) -> re.Pattern[str]:
    unit = unit_pattern(feature.units, feature.unit)
    return re.compile(rf"(?<![\d.])({_AMOUNT})[\s-]*\(?({unit})")


def _quantities(text: str, feature: Feature) -> list[Quantity]:
    """Return the amounts that have a unit: the metric ones, if there are any."""
    sizes = units_of(feature.units)
    found: list[Quantity] = []
    for match in _quantity_pattern(feature).finditer(text):
        new = Quantity(convert(_amount(match[1]), match[2], feature), match[2], *match.span())
        if found and not text[found[-1].end : new.start].strip(" ."):
            last = found[-1]
            (larger, metric), (smaller, _) = (sizes.get(q.unit, (1, True)) for q in (last, new))
            # "1 lb 5 oz" is one amount, but "0.5 lb 8 oz" says the same thing twice.
            is_whole = text[last.start : last.end].split(last.unit)[0].strip().isdecimal()
            is_rest = smaller < larger and new.amount < convert(1, last.unit, feature)
            if not metric and is_whole and is_rest:
                new = found.pop()._replace(amount=tidy(last.amount + new.amount), end=new.end)
        found.append(new)
    return [q for q in found if sizes.get(q.unit, (1, True))[1]] or found


def _bare(text: str, feature: Feature, unit: str) -> float | None:
    """Read a lone number, in the unit of its field's name or else the canonical one."""
    rest = re.sub(_HEDGES, " ", outside_brackets(re.split("[\n;]", text)[0])).strip()
    if not re.fullmatch(rf"[-+]?{NUMBER}", rest):
        return None
    amount = convert(float(rest), unit, feature)
    if amount > feature.range[1] and feature.fallback_unit:
        return convert(float(rest), feature.fallback_unit, feature)
    return amount


def number(text: str, feature: Feature, unit: str) -> float | None:
    """Read "670g (1.5 lbs)", "1 lb 5 oz" or "Approx. 78±3 g"."""
    if feature.none is not None and re.match(NO, text):
        return float(feature.none)
    text = re.sub(_TOLERANCE, "", text)
    if feature.units == "times":
        text = re.sub(rf"(?<![\w.])(?<!\d )x ?({NUMBER})(?![\d.]|x)", r"\1x", text)
    if feature.avoid and re.search(feature.avoid, text):
        wanted = ", ".join(part for part in clauses(text) if not re.search(feature.avoid, part))
        text = wanted if _quantities(wanted, feature) else text
    found = _quantities(text, feature)
    if not found:
        return _bare(text, feature, unit)
    if feature.largest:
        return max(quantity.amount for quantity in found)
    first = found[0]
    before, after = text[: first.start], text[first.end :]
    if re.search(rf"\d(?:{TO}|/|x ?|\s+x\s+)$", before) or re.match(rf"{TO}\d", after):
        return None
    return -first.amount if before == "-" else first.amount


def nearest(text: str, feature: Feature, unit: str) -> float | None:
    """Read the start of a focusing range, such as "5 - 80 cm" or "0.5 m to infinity"."""
    text = re.sub(rf"({NUMBER}){TO}{NUMBER}(?=\s*{unit_pattern(feature.units)})", r"\1", text)
    found = _quantities(text, feature)
    return found[0].amount if found else _bare(text, feature, unit)


def either_way(text: str, feature: Feature, unit: str) -> float | None:
    """Read "±2 EV in 1/3 steps" or "-3 to +3"."""
    found = re.search(rf"(?:±|[+-]|minus|^(?=[\d.]+ ?ev))\s*({NUMBER})(?![\d./])", text)
    return float(found[1]) if found else _bare(text, feature, unit)


def span(numbers: list[float]) -> Interval | None:
    """Return the interval that holds all of `numbers`."""
    return (tidy(min(numbers)), tidy(max(numbers))) if numbers else None


def interval(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "10-90 %" or a single number."""
    units = unit_pattern(feature.units, feature.unit)
    found = re.match(rf"([-+]?{NUMBER})\s*({units})?{TO}([-+]?{NUMBER})\s*({units}|$)", text)
    if not found:
        single = number(text, feature, unit)
        return None if single is None else (single, single)
    last = found[4] or unit
    ends = ((found[1], found[2] or last), (found[3], last))
    return span([convert(float(amount), end_unit, feature) for amount, end_unit in ends])


def size(text: str, feature: Feature, unit: str) -> Cylinder | tuple[float, ...] | None:
    """Read "Φ110 × 81 mm", "96.9 (W) x 58.0 (H) x 20.2 (D) mm" or '4.63"W x 3.5"D x 2.98"H'."""
    if plain := _PLAIN_SIZE.fullmatch(text):
        return tuple(map(float, plain.groups()))
    units = unit_pattern("length")
    # A diameter sign becomes "F" or "?" in a file saved in a Western code page.
    text = re.sub(
        rf"^[df?](?= ?{NUMBER} ?(?:\(?mm\)?)? ?x ?h? ?{NUMBER}(?![\d.]| ?(?:mm)? ?x))",
        "ø",
        text.replace("х", "x").replace("ø:", "ø"),
    )
    text = re.sub(r"\bdia(?:meter|m)?\b\.?:?\s*(?=\d)", "ø", re.sub(_TOLERANCE, "", text))
    text = re.sub(rf"({NUMBER}\s*(?:{units})?)\s*\(?(?:ø(?!\s*\d)|dia\w*\.?)\)?", r"ø\1", text)
    text = re.sub(
        r"\((?:[whdl]|width|height|depth|length)\)|(?<![a-wyz])[whdl](?![a-wyz]):?", "", text
    )
    text = re.sub(rf"\(({units})\)", r"\1", text).replace(" by ", " x ")
    side = rf"(ø)?\s*({_AMOUNT})\s*({units})?\.?"
    readings = []
    for found in re.finditer(rf"{side}\s*x\s*{side}(?:\s*x\s*{side})?(?!\s*x\s*\d)", text):
        parts = [found.groups()[place : place + 3] for place in (0, 3, 6) if found[place + 2]]
        shared = next((part[2] for part in reversed(parts) if part[2]), unit)
        if not shared and re.match(r"\s*[a-z]", text[found.end() :]):
            continue
        lengths = [convert(_amount(part[1]), part[2] or shared, feature) for part in parts]
        value: Cylinder | tuple[float, ...] = tuple(lengths)
        if len(parts) == 2 and (parts[0][0] or parts[1][0]):
            value = Cylinder(*(lengths if parts[0][0] else reversed(lengths)))
        # A bare figure beside one in inches is in millimetres only if it is large enough.
        if shared or max(lengths) > 15:
            readings.append((not units_of("length").get(shared, (1, True))[1], value))
    if readings:
        return min(readings, key=lambda reading: reading[0])[1]
    return _labelled_size(text, feature)


def _labelled_size(text: str, feature: Feature) -> Cylinder | tuple[float, ...] | None:
    """Read "Height: 101 mm, Ø 149 mm", where every length has its unit."""
    text = outside_brackets(text)
    found = _quantities(text, feature)
    if not 0 < len(found) == len(re.findall(_AMOUNT, text)) <= 3:
        return None
    across = [one for one in found if text[: one.start].rstrip(" :").endswith("ø")]
    if len(found) == 2 and len(across) == 1:
        return Cylinder(across[0].amount, found[found[0] is across[0]].amount)
    return tuple(one.amount for one in found)


def temperature(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "-30 °C ~ 60 °C (-22 °F ~ 140 °F), humidity 95%"."""
    text = re.sub(rf"(?:{NUMBER}\s*%?{TO})?{NUMBER}\s*%", " ", text)
    text = re.sub(
        r"(?:^|[,;\n])\s*(?:storage|cold start|starting|start.?up temp)[^,;\n]*", "", text
    )
    text = re.sub(r"deg(?:rees?)?\.?", "°", text).replace("minus", "-")
    degrees = rf"((?:[-+] ?)?{NUMBER})\s*[°?]?\s*(c(?:elsius)?|f(?:ahrenheit)?)?(?![a-su-z])"
    # Some PDFs lose the sign between the two ends.
    text = re.sub(r"(?<=°c) +(?=\+?\d+ ?°c)", "~", text)
    ranges = re.findall(rf"{degrees}\s*(?:-|~|to|bis|hasta|à|a|/|\.{{2,3}}|…)\s*{degrees}", text)
    is_one_end = re.search(r"up ?to|max|min|below|above|[<>≤≥]", text)
    if not ranges and not is_one_end and len(re.findall(NUMBER, outside_brackets(text))) == 1:
        ranges = [single * 2 for single in re.findall(degrees, text)]
    readings = []
    for low, low_scale, high, high_scale in ranges:
        is_fahrenheit = "f" in (high_scale or low_scale or unit)
        ends = [float(end.replace(" ", "")) for end in (low, high)]
        celsius = [round((end - 32) / 1.8, 1) for end in ends] if is_fahrenheit else ends
        readings.append((is_fahrenheit, span(celsius)))
    return min(readings, key=lambda reading: reading[0])[1] if readings else None


def bit_rate(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "32 Kbps ~ 16 Mbps"; several codecs' ranges give the range that holds them all."""
    text = re.sub(r"[hg]\.?\s?(?:26|7\d)\d\+?|mpeg-?\d", " ", text)
    units = unit_pattern(feature.units)
    rates = []
    for low, low_unit, high, high_unit in re.findall(
        rf"(?:({NUMBER})\s*({units})?(?:/s)?{TO})?({NUMBER})\s*({units}|$)", text
    ):
        last = high_unit or low_unit or unit
        ends = ((low, low_unit or last), (high, last))
        rates += [(convert(float(end), of, feature), of) for end, of in ends if end]
    # Nobody gives a fraction of a kilobit, which settles how "8,192 kbps" is meant.
    if any(rate % 1 and not of.startswith(("m", "b")) for rate, of in rates):
        return None
    return span([rate for rate, _ in rates])
