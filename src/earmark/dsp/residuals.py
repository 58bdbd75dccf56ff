"""A picture's noise, weighted by how much of the sensor's pattern each place can show.

The pattern multiplies the light (Lukáš, Fridrich and Goljan, 2006), so bright places count more;
edges and texture hide it, so each difference between neighbours is divided by the local power of
such differences. Pictures are filtered in strips that stay in the processor's cache, and each
strip as one long row, where a neighbour is an offset.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Singles

Pattern = NDArray[np.int8]

_STRIP_PIXELS = 50_000
# The filters reach up to three pixels each way; a fourth row covers the corners of the long row.
_HALO = 4
_SATURATED = 250
# Powers, in grey levels squared, below which a place is not trusted more for being smoother: JPEG
# has wiped the pattern there too. Chosen on nine cameras; halving or doubling them costs under 5%.
_CURVATURE_FLOOR = 2.0
_SLOPE_FLOOR, _RESAVED_FLOOR = 3.0, 10.0


def curvature_residual(pixels: NDArray[Any]) -> Pattern:
    """Return each pixel less the mean of its four neighbours, weighted. Best for fine detail."""
    return _in_strips(pixels, _curvature)


def slope_residual(pixels: NDArray[Any], *, resaved: bool = False) -> Pattern:
    """Return the divergence of the weighted slopes, across and down. Best for a shrunk picture.

    In one that was `resaved` after shrinking, power is better judged over 5 × 5 pixels than 3 × 3.
    """
    side, floor = (5, _RESAVED_FLOOR) if resaved else (3, _SLOPE_FLOOR)
    return _in_strips(pixels, functools.partial(_slopes, side=side, floor=floor))


def _in_strips(pixels: NDArray[Any], residual: Callable[[Singles, int], Singles]) -> Pattern:
    height, width = pixels.shape
    result = np.zeros((height, width), np.int8)
    rows = max(8 * _HALO, _STRIP_PIXELS // width)
    for top in range(_HALO, height - _HALO, rows):
        strip = pixels[top - _HALO : top + rows + _HALO].astype(np.float32, copy=False).ravel()
        light = strip[_HALO * width : -_HALO * width]
        noise = _middle(residual(strip, width), len(light))
        noise *= np.sqrt(np.abs(light))
        np.rint(noise, out=noise).clip(-127, 127, out=noise)
        target = result.ravel()[top * width :][: len(light)]
        target[:] = noise
        target *= light < _SATURATED
    result[:, :_HALO] = result[:, -_HALO:] = 0
    return result


def _curvature(strip: Singles, width: int) -> Singles:
    inner = strip[width - 1 : 1 - width]
    excess = inner[1:-1] * np.float32(4)
    for neighbours in (inner[:-2], inner[2:], strip[: -2 * width], strip[2 * width :]):
        excess -= neighbours
    # The gain uses the whole range of a byte.
    return _over_local_power(excess, width, 3, floor=16 * _CURVATURE_FLOOR, gain=30)


def _slopes(strip: Singles, width: int, side: int, floor: float) -> Singles:
    across, down = (
        _over_local_power(strip[step:] - strip[:-step], width, side, floor=floor, gain=5)
        for step in (1, width)
    )
    divergence = down[:-width] - down[width:]
    divergence += _middle(across[:-1], len(divergence))
    divergence -= _middle(across[1:], len(divergence))
    return divergence


def _over_local_power(values: Singles, width: int, side: int, floor: float, gain: float) -> Singles:
    """Return gain × values / (floor + the mean square of the side × side values around each)."""
    power = _running_sum(_running_sum(values * values, side, width), side, 1)
    power += np.float32(side**2 * floor)
    np.divide(_middle(values, len(power)), power, out=power)
    power *= np.float32(side**2 * gain)
    return power


def _running_sum(values: Singles, terms: int, step: int) -> Singles:
    length = len(values) - (terms - 1) * step
    total = values[:length] + values[step : step + length]
    for start in range(2 * step, terms * step, step):
        total += values[start : start + length]
    return total


def _middle(values: Singles, length: int) -> Singles:
    return values[(len(values) - length) // 2 :][:length]
