"""Whether two pictures show the same view, in which case their content matches like a pattern."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Flags, Singles
from earmark.dsp.rasters import resample
from earmark.dsp.residuals import curvature_residual

# Square whatever the picture's shape, in 256ths of a grey level.
Thumbnail = NDArray[np.uint16]
SIDE = 128

# Among 360 photos of 22 cameras, different views reached 0.12; bursts and tripods began at 0.35.
SAME_VIEW = 0.25
# A re-saved flat field has no view to match, but matches its original by 0.2 to 0.7 more than it
# does any other flat field.
_STANDS_OUT = 0.15
# Curvature, in grey levels, that noise and dust seldom reach in a thumbnail; and the power that
# content needs before it counts in full, about that of edges across 1% of the picture.
_CONTENT = 2.0
_SOME_CONTENT = 8.0 * SIDE**2


def thumbnail(pixels: NDArray[Any], part: tuple[float, float] = (1, 1)) -> Thumbnail:
    """Return the thumbnail of a picture, or of its central part."""
    return np.asarray(np.rint(256 * resample(pixels, (SIDE, SIDE), part).clip(0, 255)), np.uint16)


class Sketches:
    """The outlines of some thumbnails."""

    def __init__(self, thumbnails: NDArray[np.uint16]) -> None:
        greys = thumbnails / np.float32(256)
        detail = np.array([curvature_residual(grey) for grey in greys], np.float32)
        around = sum(np.roll(greys, step, axis) for step in (1, -1) for axis in (1, 2)) / 4
        content = detail * (abs(greys - around) > _CONTENT)
        self._detail, self._content = _unit(detail, 1.0), _unit(content, _SOME_CONTENT)

    def likeness(self, others: "Sketches") -> tuple[Singles, Singles]:
        """Return how each of these correlates with each other one, at the turn that suits best:
        in content, and in all its detail, noise included."""
        return _best_turn(self._content, others._content), _best_turn(self._detail, others._detail)


def views_of(thumbnails: Iterable[Thumbnail], part: tuple[float, float] = (1, 1)) -> Sketches:
    """Return the sketches of the central `part` of some pictures."""
    if part != (1, 1):
        thumbnails = (thumbnail(each / np.float32(256), part) for each in thumbnails)
    return Sketches(np.array(list(thumbnails)))


def resembling(small: Thumbnail, views: Sketches) -> Flags:
    """Return which of the views a picture is a copy of, or shares."""
    (content,), (detail,) = views_of([small]).likeness(views)
    return np.asarray((content > SAME_VIEW) | stands_out(detail))


def stands_out(detail: Singles) -> Flags:
    """Return which likenesses, along the last axis, are far above all the others."""
    padded = np.concatenate([detail, np.zeros_like(detail[..., :1])], axis=-1)
    flags: Flags = detail > np.sort(padded)[..., -2:-1] + _STANDS_OUT
    return flags


def _unit(sketches: Singles, least_power: float) -> Singles:
    power = np.square(sketches).sum(axis=(1, 2), keepdims=True)
    scaled: Singles = sketches / np.sqrt(power + np.float32(least_power))
    return scaled


def _best_turn(first: Singles, second: Singles) -> Singles:
    turns = np.array([np.rot90(first, turn, (1, 2)) for turn in range(4)]).reshape(-1, SIDE**2)
    products = turns @ second.reshape(len(second), -1).T
    best: Singles = products.reshape(4, len(first), -1).max(axis=0)
    return best
