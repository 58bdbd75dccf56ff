"""A picture's noise, weighted by how much of the sensor's pattern each place can show.

The pattern multiplies the light (Lukáš, Fridrich and Goljan, 2006), so bright places count more;
edges and texture hide it, so each difference between neighbours is divided by the local power of
such differences. Pictures are filtered in strips that stay in the processor's cache, and each
strip as one long row, where a neighbour is an offset.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Singles

Pattern = NDArray[np.int8]

_STRIP_PIXELS = 100_000
# Both filters reach two pixels each way; a third row covers the corners of the long row.
_REACH = 2
_HALO = _REACH + 1
_SATURATED = 250
# Powers, in grey levels squared, below which a place is not trusted more for being smoother: JPEG
# has wiped the pattern there too. Chosen on nine cameras; halving or doubling them costs under 5%.
_CURVATURE_FLOOR = 2.0
_SLOPE_FLOOR = 3.0


def curvature_residual(pixels: NDArray[Any]) -> Pattern:
    """Return each pixel less the mean of its four neighbours, weighted. Best for fine detail."""
    return _in_strips(pixels, _curvature)


def slope_residual(pixels: NDArray[Any]) -> Pattern:
    """Return the divergence of the weighted slopes, across and down. Best for a shrunk picture."""
    return _in_strips(pixels, _slopes)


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
    return _over_local_power(excess, width, floor=16 * _CURVATURE_FLOOR, gain=30)


def _slopes(strip: Singles, width: int) -> Singles:
    across, down = (
        _over_local_power(strip[step:] - strip[:-step], width, floor=_SLOPE_FLOOR, gain=5)
        for step in (1, width)
    )
    divergence = down[:-width] - down[width:]
    divergence += _middle(across[:-1], len(divergence))
    divergence -= _middle(across[1:], len(divergence))
    return divergence


def _over_local_power(values: Singles, width: int, *, floor: float, gain: float) -> Singles:
    """Return gain × values / (floor + the mean square of the 3 × 3 values around each)."""
    squares = values * values
    columns = squares[: -2 * width] + squares[width:-width]
    columns += squares[2 * width :]
    power = columns[:-2] + columns[1:-1]
    power += columns[2:]
    power += np.float32(9 * floor)
    np.divide(_middle(values, len(power)), power, out=power)
    power *= np.float32(9 * gain)
    return power


def _middle(values: Singles, length: int) -> Singles:
    return values[(len(values) - length) // 2 :][:length]
