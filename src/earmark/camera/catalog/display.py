"""Canonical values in words, and in the form they take in JSON."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from earmark.camera.catalog.values import Cylinder, Illumination, Value
from earmark.camera.catalog.vocabulary import Feature

_MOST_ITEMS = 4
_STRUCTS = (Cylinder, Illumination)


@functools.lru_cache(maxsize=2**14)
def show(feature: Feature, value: Value, most_items: int | None = _MOST_ITEMS) -> str:
    """Return a value as a reader expects it: "Ø110 × 81 mm", "1/100,000 to 1/3 s".

    With all its items, the text reads back as the value, to four digits.
    """
    unit = feature.unit if feature.unit in ("", "°", "x", "%") else f" {feature.unit}"
    match value:
        case str():
            return value + '"' * (feature.reader == "sensor" and value[-1].isdigit())
        case Cylinder():
            return f"Ø{_number(value.diameter)} × {_number(value.height)}{unit}"
        case Illumination():
            modes = (("colour", value.color), ("B/W", value.bw), ("IR", value.ir))
            return ", ".join(f"{mode}: {lux:g}{unit}" for mode, lux in modes if lux is not None)
        case float() | int():
            return _number(value) + unit
    if feature.reader == "size":
        return " × ".join(map(_number, value)) + unit
    if feature.kind == "interval":
        return "f/" * (feature.reader == "aperture") + _interval(feature, value) + unit
    if feature.reader == "resolutions":
        items = [f"{width} × {height}" for width, height in value]
    else:
        items = [item if isinstance(item, str) else _interval(feature, item) for item in value]
    hidden = len(items) - len(items[:most_items])
    return ", ".join(items[:most_items]) + unit + (f" and {hidden} more" if hidden else "")


def _number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1e4 else f"{number:.4g}"


def _interval(feature: Feature, ends: tuple[float, float]) -> str:
    def end(number: float) -> str:
        if feature.reader == "shutter" and number < 0.51:
            return f"1/{_number(float(f'{1 / number:.3g}'))}"
        return _number(number)

    return " to ".join(map(end, dict.fromkeys(ends)))


def as_json(values: Mapping[str, Value]) -> dict[str, Any]:
    """Return values by feature, with "sensor.format" and "sensor.type" nested under "sensor"."""
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if "." in key:
            parent, _, child = key.partition(".")
            nested.setdefault(parent, {})[child] = value
        else:
            nested[key] = msgspec.to_builtins(value) if type(value) in _STRUCTS else value
    return nested


def listing(names: Sequence[str], most: int = 6) -> str:
    """Return "a, b and c", or "a, b and 7 more"."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
