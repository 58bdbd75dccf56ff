"""Resampling and turning pictures. Their edges stay where they are."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Singles

Shape = tuple[int, int]

_LOBES = 3
# Each run of output rows is one small matrix product; longer runs multiply more zeros.
_RUN = 32


def halve(pixels: NDArray[np.uint8]) -> Singles:
    """Return a picture at half its height and width, rounded down."""
    height, width = pixels.shape
    if height % 2 or width % 2:
        return resample(pixels, (height // 2, width // 2))
    pairs = np.ascontiguousarray(pixels).view(np.uint16)
    half = np.empty((height // 2, width // 2), np.float32)
    for top in range(0, height, 2 * _RUN):
        rows = pairs[top : top + 2 * _RUN]
        sums = (rows & 255) + (rows >> 8)
        np.multiply(sums[::2] + sums[1::2], np.float32(0.25), out=half[top // 2 :][:_RUN])
    return half


def resample(
    pixels: NDArray[Any], shape: Shape, part: tuple[float, float] = (1, 1), *, band: float = 1.0
) -> Singles:
    """Return the central `part` of a picture's height and width at `shape`, by Lanczos' filter.

    It agrees with Pillow's `resize`, and is several times as fast because BLAS does the work.
    `band` is the share of the result's frequencies that is passed.
    """
    result = np.empty(shape, np.float32)
    lower = np.empty((shape[0], pixels.shape[1]), np.float32)
    for targets, sources, weights in _runs(pixels.shape[0], shape[0], part[0], band):
        np.matmul(weights, pixels[sources].astype(np.float32, copy=False), out=lower[targets])
    for targets, sources, weights in _runs(pixels.shape[1], shape[1], part[1], band):
        np.matmul(lower[:, sources], weights.T, out=result[:, targets])
    return result


@functools.lru_cache(maxsize=32)
def _runs(before: int, after: int, part: float, band: float) -> list[tuple[slice, slice, Singles]]:
    step = before * part / after
    spread = max(step / band, 1.0)
    centres = before * (1 - part) / 2 + step * (np.arange(after) + 0.5) - 0.5
    runs: list[tuple[slice, slice, Singles]] = []
    for start in range(0, after, _RUN):
        here = centres[start : start + _RUN, None]
        first = max(0, int(here[0, 0] - _LOBES * spread))
        end = min(before, int(here[-1, 0] + _LOBES * spread) + 1)
        distances = ((np.arange(first, end) - here) / spread).astype(np.float32)
        weights = np.sinc(distances) * np.sinc(distances / _LOBES) * (abs(distances) < _LOBES)
        weights /= weights.sum(axis=1, keepdims=True)
        runs.append((slice(start, start + _RUN), slice(first, end), weights.astype(np.float32)))
    return runs


def turned(pixels: NDArray[Any], quarters: int) -> NDArray[Any]:
    """Return an array of bytes turned anticlockwise, as `np.rot90` does, but laid out afresh."""
    if quarters % 4 == 0:
        return pixels
    from PIL import Image

    # Pillow turns in blocks that fit the cache, several times as fast as a copy by NumPy.
    picture = Image.fromarray(pixels.view(np.uint8)).rotate(90 * quarters, expand=True)
    return np.asarray(picture).view(pixels.dtype)
