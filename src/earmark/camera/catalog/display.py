"""Canonical values in words, and in the form they take in JSON."""

import functools
from collections.abc import Mapping
from typing import Any

import msgspec

from earmark.camera.catalog.values import Cylinder, Illumination, Value
from earmark.camera.catalog.vocabulary import Feature

_MOST_ITEMS = 4


@functools.lru_cache(maxsize=2**14)
def show(feature: Feature, value: Value) -> str:
    """Return a value as a reader expects it: "Ø110 × 81 mm", "1/100,000 to 1/3 s"."""
    unit = feature.unit if feature.unit in ("", "°", "x", "%") else f" {feature.unit}"
    match value:
        case str():
            return value + '"' * (feature.reader == "sensor" and value[-1].isdigit())
        case Cylinder():
            return f"Ø{_number(value.diameter)} × {_number(value.height)}{unit}"
        case Illumination():
            modes = (("colour", value.color), ("B/W", value.bw), ("IR", value.ir))
            return ", ".join(f"{mode} {lux:g}" for mode, lux in modes if lux is not None) + unit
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
    more = f" and {len(items) - _MOST_ITEMS} more" if len(items) > _MOST_ITEMS else ""
    return ", ".join(items[:_MOST_ITEMS]) + unit + more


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
    for key, value in msgspec.to_builtins(dict(values)).items():
        parent, _, child = key.partition(".")
        if child:
            nested.setdefault(parent, {})[child] = value
        else:
            nested[key] = value
    return nested
