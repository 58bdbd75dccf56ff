"""Readers of what is particular to cameras: sensors, resolutions, lenses, exposure."""

import re

from earmark.camera.catalog.values import Illumination, sensor_diagonal, tidy
from earmark.camera.catalog.vocabulary import Feature
from earmark.camera.reading.numerals import NUMBER, TO, outside_brackets
from earmark.camera.reading.quantities import Interval, convert, number, span, unit_pattern

_NAMED_FORMATS = {
    "full frame": r"full.?frame|\bfx\b",
    "APS-H": r"aps.?h\b(?!d)",
    "APS-C": r"\baps|\bdx\b",
    "4/3": r"four.?thirds|\bmft\b",
    "medium format": r"medium format",
}
_NAMED_RESOLUTIONS = {
    r"\b8k\b|4320p": (7680, 4320),
    r"\b4k\b|2160p|\buhd\b": (3840, 2160),
    r"1440p|\bqhd\b": (2560, 1440),
    r"1080[pi]|full.?hd|\bfhd\b": (1920, 1080),
    r"960p": (1280, 960),
    r"720p": (1280, 720),
    r"\bvga\b": (640, 480),
    r"\bqvga\b": (320, 240),
}
_PIXELS = r"(\d{1,2}[,. ]\d{3}(?!\d)|\d{2,5})"
_EQUIVALENT = (
    r"(?:(?:in|on|to) )?(?<![\d.-])35\s?mm[\s-]*"
    r"(?:(?:film|format|camera|conver\w*|equiv\w*)\.?\s*)+"
    r"|equiv\w*\.?(?: (?:to|in) (?:a )?35\s?mm(?!\s*-))?"
)
_F_NUMBER = (
    rf"(?:(?<![a-ln-z])f\s*/?\s*|\b1:)({NUMBER})(?:{TO}f?\s*/?\s*({NUMBER}))?(?![\d.]|\s*mm)"
)
_ANGLES = rf"{NUMBER}\s*°?(?:(?:{TO}|/){NUMBER}\s*°?)*"
_DIRECTIONS = r"horizontal|vertical|diagonal|pan|tilt|[hvd]"
_LIGHT_MODES = {
    "color": r"colou?r|\bday\b",
    "bw": r"\bb\s?[/&]?\s?w\b|black|mono|\bnight\b",
    "ir": r"\bir\b(?! off)|infrared|\bled on",
}


def sensor(text: str, feature: Feature, unit: str) -> str | None:
    """Read an optical format: '1/2.8" CMOS' is "1/2.8", and "1-inch" is "1"."""
    inch = r"""[\s-]*(?:"|'|in\b|inch|type|zoll)"""
    sides = re.search(rf"({NUMBER})\s*(?:mm)?\s*x\s*({NUMBER})\s*mm", text)
    if found := re.search(rf"(?<![\d.])(1|2(?=\s?/\s?3)|4(?=\s?/\s?3))\s?/\s?({NUMBER})", text):
        value = f"{found[1]}/{float(found[2]):g}" if float(found[2]) else None
    elif found := re.search(rf"(?<![\d./])(1(?:\.\d)?)(?:{inch}|$)", text):
        value = f"{float(found[1]):g}"
    elif sides:
        value = f"{float(sides[1]):g} x {float(sides[2]):g} mm"
    else:
        value = next((name for name, cue in _NAMED_FORMATS.items() if re.search(cue, text)), None)
    low, high = feature.range
    return value if value and low <= sensor_diagonal(value) <= high else None


def resolutions(text: str, feature: Feature, unit: str) -> tuple[tuple[int, int], ...] | None:
    """Read every "1920 × 1080" or, failing those, names such as "1080p". Largest first."""
    text = re.sub(r"\s*\([hvw]\)|(?<=\d)\s*(?:[hvw]|px|pixels)\b(?=\s*x)", "", text)
    pairs = [
        [int(re.sub(r"\D", "", side)) for side in pair]
        for pair in re.findall(rf"(?<![\d.]){_PIXELS}\s*(?:x|by)\s*{_PIXELS}(?!\d)", text)
    ]
    found = {(max(pair), min(pair)) for pair in pairs if min(pair) >= feature.range[0]}
    return by_area(found or {v for cue, v in _NAMED_RESOLUTIONS.items() if re.search(cue, text)})


def by_area(found: set[tuple[int, int]]) -> tuple[tuple[int, int], ...] | None:
    """Order resolutions from the largest down."""
    return tuple(sorted(found, key=lambda pair: (-pair[0] * pair[1], pair))) or None


def illumination(text: str, feature: Feature, unit: str) -> Illumination | None:
    """Read "Color: 0.1 lux, B/W: 0.01 lux, 0 lux with IR". An unlabelled figure is for colour."""
    if plain := re.fullmatch(rf"({NUMBER}(?:\s*[;/]\s*(?:{NUMBER}|-)){{0,2}})(?: ?lux)?", text):
        figures = [None if f.strip() == "-" else float(f) for f in re.split("[;/]", plain[1])]
        return Illumination(*figures)
    text = re.sub(r"[,;](?=[^()]*\))", " ", text)
    modes = "|".join(f"(?P<{mode}>{cue})" for mode, cue in _LIGHT_MODES.items())
    tokens = rf"(?P<lux>{NUMBER})\s*{unit_pattern('lux')}|{modes}|(?P<stop>[,;\n])"
    labelled: list[tuple[str, float]] = []
    ahead, open_to_label = "", False
    for token in re.finditer(tokens, text):
        if token.lastgroup == "lux":
            labelled.append((ahead, float(token["lux"])))
            ahead, open_to_label = "", not ahead
        elif token.lastgroup == "stop":
            open_to_label = False
        elif open_to_label and not re.match(r"[a-z &/]*:", text[token.end() :]):
            labelled[-1], open_to_label = (str(token.lastgroup), labelled[-1][1]), False
        elif not text[: token.start()].endswith(("and ", "& ")):
            ahead = str(token.lastgroup)
    first = {(mode or "color") if lux else "ir": lux for mode, lux in reversed(labelled)}
    return Illumination(**first) if first else None


def _focal_ranges(text: str, feature: Feature, unit: str) -> list[Interval]:
    text = re.sub(r"\((?:[wt]|wide|tele\w*)\)", "", re.sub(_EQUIVALENT, " ", text))
    text = re.sub(r"(?<=\d) (?:and|or) (?=\d)", ", ", text)
    if not re.search(r"\d\s*[mc]m", text):
        # Without units, only what comes before an f-number can be a focal length.
        text = re.split(_F_NUMBER, outside_brackets(text))[0]
        text = re.sub(rf"{_ANGLES}\s*(?:°|deg|(?:{_DIRECTIONS})\b)", "", text)
        if re.search(
            r"\d\s*[a-z]|[a-z]\d", re.sub(r"to|fixed|wide|tele|vari\w*|motor\w*", ",", text)
        ):
            return []
        text = re.sub(rf"{NUMBER}(?![\d.]|{TO}\d)", rf"\g<0>{unit or 'mm'}", text)
    text = re.sub(_F_NUMBER, " ", text)
    one = rf"({NUMBER})(?:\s*(?:mm)?{TO}({NUMBER}))?"
    ranges = []
    for chain, chain_unit in re.findall(
        rf"(?<![\d.ø])((?:{NUMBER}(?:\s*(?:mm)?{TO}|\s*[/,]\s*))*{NUMBER})\s*([mc]m)", text
    ):
        for low, high in re.findall(one, chain):
            ends = [convert(float(end), chain_unit, feature) for end in (low, high or low)]
            ranges.append((min(ends), max(ends)))
    return ranges


def focal_lengths(text: str, feature: Feature, unit: str) -> tuple[Interval, ...] | None:
    """Read the lenses on offer: "3.6mm (2.8mm, 6mm optional)" or "2.7-12 mm"."""
    ranges = _focal_ranges(text, feature, unit)
    if re.search(_EQUIVALENT, text):
        # Of an actual and an equivalent range, the actual one is the shorter.
        ranges = [min(ranges)] if len(set(ranges)) > 1 else []
    return tuple(sorted(set(ranges))) or None


def equivalent_focal_length(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read the 35 mm equivalent, also from "4.3-21.5 mm (35 mm equivalent: 24-120 mm)"."""
    ranges = _focal_ranges(text, feature, unit)
    # Later ranges at about the same length are those of other aspect ratios, or of video.
    return next((ends for ends in ranges if ends[0] > 0.7 * max(ranges)[0]), None)


def aperture(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "F1.6 ~ F3.5", "f/2.8" or "1:2.8-5.6"."""
    plain = re.sub(r"\((?:[wt]|wide|tele\w*)\)|1/f", "", text).strip()
    found = re.search(_F_NUMBER, plain) or re.fullmatch(
        rf"({NUMBER})(?:{TO}({NUMBER}))?", outside_brackets(plain).strip()
    )
    return span([float(end) for end in found.groups() if end]) if found else None


def _angles(text: str) -> dict[str, list[float]]:
    """Return angles by the first letter of their direction; "" holds those that have none."""
    text = re.sub(r"\b([hvd])(?=\d)", r"\1 ", re.sub(r"\bm12\b", " ", text))
    text = re.sub(rf"(?:{NUMBER}{TO})?{NUMBER}\s*(?:mm|x\b|%)", " ", text)
    text = re.sub(r"\s*(?:deg(?:rees?)?|°)", "°", re.sub(_F_NUMBER, " ", text))
    text = re.sub(
        r"\s*\((?:[wt]|wide|tele\w*)\)|\s(?:fov|field of view|view(?:ing)?\sangle)", "", text
    )
    # "93° (103°, 55°)" gives the angles of the optional lenses too.
    text = re.sub(rf" ?\(((?:{NUMBER}°[, /]*)+)\)", lambda m: "/" + m[1].replace(",", "/"), text)
    leading = rf"\b({_DIRECTIONS})\b\s*:?\s*({_ANGLES})"
    trailing = rf"({_ANGLES})\s*\(?({_DIRECTIONS})\b(?!\s*:)"
    before, after = re.search(leading, text), re.search(trailing, text)
    if before and (not after or before.start() < after.start()):
        undirected = re.findall(_ANGLES, text[: before.start()])
        pairs = [("", one) for one in undirected if "°" in one] + re.findall(leading, text)
    elif after:
        pairs = [(direction, angles) for angles, direction in re.findall(trailing, text)]
    else:
        found = re.findall(_ANGLES, re.split(r"°\s*x", text)[0] + "°" * ("°" in text))
        pairs = [("", angles) for angles in found if "°" in angles or "°" not in text]
    by_direction: dict[str, list[float]] = {}
    for direction, angles in pairs:
        by_direction.setdefault(direction[:1], []).extend(map(float, re.findall(NUMBER, angles)))
    return by_direction


def horizontal_angle(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "100-37h" or "H: 87°, V: 46°". An angle with no direction is taken as horizontal."""
    if after_aperture := re.search(rf"f[\d.]+, *({_ANGLES})$", text):
        text = after_aperture[1]
    angles = _angles(text)
    return span(angles.get("h") or angles.get("", []))


def diagonal_angle(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "130° diagonal"."""
    angles = _angles(text)
    return span(angles.get("d") or angles.get("", []))


def shutter(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "1/3 s to 1/100,000 s" or "15 - 1/2000"."""
    text = re.sub(r"\(\d+\)|[56]0\s*hz", "", re.sub(r"(?<=1)\s*/\s*(?=\d)", "/", text))
    units = unit_pattern("time")
    times = []
    for found in re.finditer(rf"(?<![\d.a-z])({NUMBER})(?:/({NUMBER}))?\s*({units})?", text):
        before, after = text[: found.start()], text[found.end() :]
        in_range = re.match(rf"{TO}\d", after) or re.search(rf"[\d\"sc.]{TO}$", before)
        stands_alone = not before and not outside_brackets(after).strip()
        if found[2] and float(found[2]) and (found[1] == "1" or found[3]):
            times.append(float(found[1]) / float(found[2]))
        elif not found[2] and (found[3] or in_range or stands_alone):
            seconds = convert(float(found[1]), found[3] or unit, feature)
            # A bare "2000" is how dials write 1/2000, and may not be taken for seconds.
            if not found[3] and not unit and seconds > 120:
                return None
            times.append(seconds)
    return span(times)


def frame_rate(text: str, feature: Feature, unit: str) -> float | None:
    """Read the highest of "1080p@25/30fps", "60 Hz: 60/30/20~1 fps" or "50p"."""
    text = re.sub(r"\d+ ?[x*] ?\d+|\b\d{3,4} ?[pi]\b|h\.?26\d|\d+ ?(?:hz|mp)\b", " # ", text)
    chains = re.findall(
        rf"((?:{NUMBER}(?:{TO}|\s*[/,]\s*))*{NUMBER})\s*{unit_pattern('rate')}", text
    )
    rates = [float(rate) for chain in chains for rate in re.findall(NUMBER, chain)]
    return max(rates) if rates else number(text, feature, unit)


def iso(text: str, feature: Feature, unit: str) -> Interval | None:
    """Read "Auto, 100, 200, 400,800" or "ISO 100-12,800"."""
    text = re.sub(
        r"(?<![\d,])(\d{1,2}|102|204|409|819)(?:[,. ]|, (?=[68]00))(\d00)(?!\d|,\d)",
        _thousands,
        text,
    )
    speeds = [tidy(float(speed)) for speed in re.findall(r"(?<![\d./])\d{2,7}(?![\d/])", text)]
    return span([speed for speed in speeds if speed >= 25])


def _thousands(found: re.Match[str]) -> str:
    is_list = found[1] in ("50", "64", "80") and found[2] in ("100", "200", "800")
    return found[0] if is_list else found[1] + found[2]
