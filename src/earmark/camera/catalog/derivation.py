"""Values that follow from others, so that "4 MP" can be compared with "2688 × 1520"."""

from collections.abc import Callable

from earmark.camera.catalog.values import Value, tidy

# Compact cameras' actual focal lengths start below this, and 35 mm equivalents above it.
_SHORTEST_EQUIVALENT_MM = 21


def _megapixels(resolutions: Value) -> float:
    width, height = resolutions[0]
    return tidy(width * height / 1e6)


def _zoom(ends: Value) -> float | None:
    return round(ends[1] / ends[0], 1) if ends[1] > ends[0] else None


def _only_lens(lenses: Value) -> Value | None:
    return lenses[0] if len(lenses) == 1 and lenses[0][0] >= _SHORTEST_EQUIVALENT_MM else None


# The feature that is filled in where it is missing, the one it follows from, and how.
DERIVATIONS: tuple[tuple[str, str, Callable[[Value], Value | None]], ...] = (
    ("megapixels", "resolution", _megapixels),
    ("optical_zoom", "focal_length_35mm", _zoom),
    ("optical_zoom", "focal_length", lambda lenses: _zoom(lenses[0])),
)
# Shops give the equivalent under the plain name; a catalogue is taken at its word.
OF_OBSERVATIONS = (*DERIVATIONS, ("focal_length_35mm", "focal_length", _only_lens))
