"""A rough bit rate of an earlier coding, from how many of its coefficients are zero."""

import numpy as np

from earmark.origin.grids.excerpt import Excerpt
from earmark.origin.grids.grid import Grid

_BAND_LINES = 32
_LONGEST_S = 3.0
# Quantisers round to zero up to this share of a step.
_DEAD_ZONE = 0.6


def estimate_bit_rate(excerpt: Excerpt, grid: Grid, start_s: float, end_s: float) -> int | None:
    """Return the bits a second that one channel needed, or None if later steps blurred the zeros.

    In each band, the share of zeros gives the step of a quantised Laplace distribution, and so
    its entropy. Bits that an encoder wasted leave no trace, so high rates read low.
    """
    if grid.blur > 1e-3 or grid.transform.rate != excerpt.rate:
        return None
    lines = excerpt.lines(grid, start_s, min(end_s, start_s + _LONGEST_S))
    bands = np.square(lines.real).reshape(len(lines), -1, _BAND_LINES)
    is_zero = bands < 9 * excerpt.noise + 1e-4 * bands.mean(axis=2, keepdims=True)
    # Frames with another window, or of short blocks, show no zeros at all.
    plain = excerpt.score_lines(lines, grid) > 0
    if not plain.any():
        return None
    zeros = np.clip(is_zero[plain].mean(axis=2), 0.5 / _BAND_LINES, 1 - 1e-6)
    decay = (1 - zeros) ** (1 / _DEAD_ZONE)
    bits = _entropy(zeros) + (1 - zeros) * (1 + _entropy(decay) / (1 - decay))
    return int(round(float(bits.mean()) * grid.transform.rate, -3)) or None


def _entropy(share: np.ndarray) -> np.ndarray:
    bits: np.ndarray = -share * np.log2(share) - (1 - share) * np.log2(1 - share)
    return bits
