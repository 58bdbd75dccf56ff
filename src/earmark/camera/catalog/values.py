"""Specification values in canonical form. All are hashable, and are written to JSON as they are."""

from typing import Any

import msgspec

# float, str, a (low, high) interval, a tuple of lengths, of words or of pairs, or a struct below.
# Which of these a feature holds follows from its reader.
Value = Any

_OPTICAL_FORMATS_MM = {"full frame": 43.3, "APS-H": 33.5, "APS-C": 27.6, "medium format": 55.0}


class Cylinder(msgspec.Struct, frozen=True):
    """The size of a round housing, in millimetres."""

    diameter: float
    height: float


class Illumination(msgspec.Struct, frozen=True, omit_defaults=True):
    """The least light, in lux, for a colour, a black-and-white and an infrared picture."""

    color: float | None = None
    bw: float | None = None
    ir: float | None = None


def tidy(number: float) -> float:
    """Round away the error of a unit conversion, so that equal values compare equal."""
    return float(f"{number:.6g}")


def numbers_in(value: Value) -> list[float]:
    """Return every number inside a value."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.astuple(value)
    if not isinstance(value, tuple):
        return [value] if isinstance(value, float | int) else []
    if value and isinstance(value[0], tuple):
        return [number for pair in value for number in pair]
    return [part for part in value if isinstance(part, float | int)]


def sides(size: Cylinder | tuple[float, ...]) -> list[float]:
    """Return a size's lengths, longest first: sources disagree on which one is the width."""
    if isinstance(size, Cylinder):
        size = (size.diameter, size.diameter, size.height)
    return sorted(size, reverse=True)


def sensor_diagonal(optical_format: str) -> float:
    """Return the diagonal in millimetres of "1/2.8", "APS-C" or "22.3 x 14.9 mm"."""
    if optical_format in _OPTICAL_FORMATS_MM:
        return _OPTICAL_FORMATS_MM[optical_format]
    if optical_format.endswith("mm"):
        width, _, height, _ = optical_format.split()
        return float((float(width) ** 2 + float(height) ** 2) ** 0.5)
    above, _, below = optical_format.partition("/")
    inches = float(above) / float(below or 1)
    # The "inch" of camera tubes: about 18 mm of diagonal in small formats and 16 mm in large ones.
    return inches * (17.8 if inches < 0.6 else 16.2)
