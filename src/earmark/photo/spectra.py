"""What is done to a pattern in the frequency domain: cleaning it, and weighting its bands.

Whatever repeats across the frame is shared by all units of a model, or by all JPEG files: row and
column offsets, the colour filter's and the coder's grids, traces of resampling (Chen, Fridrich,
Goljan and Lukáš, 2008). It lies on lines and peaks of the spectrum, which are removed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Singles
from earmark.dsp.rasters import Shape
from earmark.dsp.residuals import Pattern

# Every stored pattern has this root mean square, so that a byte holds five times as much.
PATTERN_RMS = 24.0

# In cycles a pixel. Grids are modulated by the scene, which widens their peaks into spots.
_LINE_WIDTH, _SPOT_WIDTH = 0.001, 0.006
# Noise passes three times its level, averaged over nine bins, in 1 place in 50,000.
_PEAK = 3.0
_BAND_WIDTH = 1 / 32
# A band where the references show no pattern keeps this share of the mean weight, since a few
# references measure it roughly.
_LEAST_WEIGHT = 0.5
# Re-saving and shrinking spare the lower bands. This gained phones about 5% in score.
_TILT = -0.25


def to_pattern(values: Singles) -> Pattern:
    """Return values as bytes with the standard root mean square. They are overwritten."""
    values *= np.float32(PATTERN_RMS / (rms(values) or 1))
    return np.rint(values, out=values).clip(-127, 127, out=values).astype(np.int8)


def rms(values: NDArray[Any]) -> float:
    """Return the root mean square of some rows, evenly spread."""
    return float(np.sqrt(np.square(values[:: 1 + 2 * (len(values) // 200)], dtype=float).mean()))


def cleaned(residual: Pattern, grid: int) -> Pattern:
    """Return one picture's residual with a flat spectrum, less what repeats every `grid` pixels."""
    bands = _Bands(residual.shape)
    spectrum = bands.spectrum(residual)
    kept, power = bands.irregular(spectrum, grid)
    return bands.pattern(spectrum, kept, _inverse_root(power))


def weighted_sum(
    half: Callable[[int], Singles], shape: Shape, grid: int, *, halves: int
) -> tuple[Pattern, float]:
    """Return a fingerprint from sums of cleaned residuals, and the share of it that is signal.

    Two `halves` of the references agree only in the bands where the sensor's pattern survived the
    camera's processing, which in phones is a small part of the spectrum. Those weigh most.
    """
    bands = _Bands(shape)
    spectrum = bands.spectrum(half(0))
    if halves == 1:
        kept, power = bands.irregular(spectrum, grid)
        return bands.pattern(spectrum, kept, _inverse_root(power)), 0.0
    difference = bands.spectrum(half(1))
    spectrum += difference
    difference *= -2
    difference += spectrum
    kept, power = bands.irregular(spectrum, grid)
    noise = bands.mean(_power(difference), kept)
    del difference
    signal = 1 - noise * _inverse_root(power) ** 2
    weights = signal.clip(0) + _LEAST_WEIGHT * max(signal.clip(0).mean(), 1e-3)
    # A band's noise is taken as no less than a tenth of it, lest flat fields leave only one band.
    gains = weights * _inverse_root(np.maximum(noise, power / 10)) * bands.frequencies**_TILT
    purity = float(np.average(signal, weights=gains**2 + 1e-30))
    return bands.pattern(spectrum, kept, gains * _inverse_root(power)), max(purity, 0.0)


class _Bands:
    """The spectrum of a frame, and smooth tables over it."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        import scipy.fft

        self._fft, self._shape = scipy.fft, shape
        self._padded = [16 * scipy.fft.next_fast_len(-(-side // 16), real=True) for side in shape]
        self._down = np.fft.fftfreq(self._padded[0])
        self._across = np.fft.rfftfreq(self._padded[1])
        down, across = np.arange(-0.5, 0.5, _BAND_WIDTH), np.arange(0, 0.5, _BAND_WIDTH)
        across += _BAND_WIDTH / 2
        self._rows, self._columns = _bells(self._down, down), _bells(self._across, across)
        self.frequencies = np.hypot(down[:, None], across)

    def spectrum(self, values: NDArray[Any]) -> NDArray[np.complex64]:
        padded = np.zeros(self._padded, np.float32)
        padded[: self._shape[0], : self._shape[1]] = values
        spectrum: NDArray[np.complex64] = self._fft.rfft2(padded)
        return spectrum

    def irregular(self, spectrum: NDArray[np.complex64], grid: int) -> tuple[Singles, Singles]:
        """Return 1 for each bin that is on no line or peak, and the power of those by band."""
        down, across = (
            abs((axis * grid + 0.5) % 1 - 0.5) / grid for axis in (self._down, self._across)
        )
        kept = np.ones(spectrum.shape, np.float32)
        kept[down < max(_LINE_WIDTH, 1.01 / self._padded[0])] = 0
        kept[:, across < max(_LINE_WIDTH, 1.01 / self._padded[1])] = 0
        kept[np.ix_(down < _SPOT_WIDTH, across < _SPOT_WIDTH)] = 0
        power = _power(spectrum)
        level = self.mean(power, kept)
        rows = power[:-2] + power[1:-1]
        rows += power[2:]
        nine = np.add(rows[:, :-2], rows[:, 1:-1], out=power[1:-1, 1:-1])
        nine += rows[:, 2:]
        del rows
        kept *= power <= self._spread(level * np.float32(9 * _PEAK))
        return kept, level

    def mean(self, power: Singles, kept: Singles) -> Singles:
        """Return each band's mean over the bins that are kept. The others are set to zero."""
        power *= kept
        total, count = (self._rows @ each @ self._columns.T for each in (power, kept))
        return np.asarray(total / (count + 1e-6), np.float32)

    def pattern(self, spectrum: NDArray[np.complex64], kept: Singles, gains: Singles) -> Pattern:
        kept *= self._spread(gains)
        spectrum *= kept
        values = self._fft.irfft2(spectrum, self._padded, overwrite_x=True)
        return to_pattern(values[: self._shape[0], : self._shape[1]])

    def _spread(self, table: Singles) -> Singles:
        spread: Singles = self._rows.T @ (table.astype(np.float32) @ self._columns)
        return spread


def _bells(frequencies: NDArray[Any], centres: NDArray[Any]) -> Singles:
    """Return each band's share of each frequency."""
    distances = ((frequencies - centres[:, None] + 0.5) % 1 - 0.5) / _BAND_WIDTH
    # Cut off, because products with the far tails are denormal numbers, which are slow.
    bells = np.exp(-(distances**2)) * (abs(distances) < 3)
    shares: Singles = (bells / bells.sum(axis=0)).astype(np.float32)
    return shares


def _power(spectrum: NDArray[np.complex64]) -> Singles:
    power: Singles = np.abs(spectrum)
    power *= power
    return power


def _inverse_root(power: Singles) -> Singles:
    root: Singles = 1 / np.sqrt(power + np.float32(1e-3) * power.mean() + np.float32(1e-6))
    return root
