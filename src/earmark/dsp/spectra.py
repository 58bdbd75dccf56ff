"""Frames and their power spectra."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark.dsp.resampling import Samples

# Far below the quantisation noise of 24-bit audio; keeps logarithms finite.
_POWER_FLOOR = 1e-20


def frames(samples: Samples, size: int, hop: int) -> Samples:
    """Return a view of the complete frames along the last axis, shape (..., frames, size)."""
    if samples.shape[-1] < size:
        return np.empty((*samples.shape[:-1], 0, size), samples.dtype)
    return sliding_window_view(samples, size, axis=-1)[..., ::hop, :]


def frame_blocks(blocks: Iterable[Samples], size: int, hop: int) -> Iterator[Samples]:
    """Yield non-empty groups of frames from a stream; joined, they equal `frames` of the whole."""
    pending = np.empty(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, block])
        complete = frames(pending, size, hop)
        if len(complete):
            yield complete
            pending = pending[len(complete) * hop :]


def hann(size: int) -> Samples:
    """Return the periodic Hann window."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def power_spectra(framed: Samples) -> Samples:
    """Return Hann-windowed spectra, scaled so that white noise reads its variance in each bin."""
    window = hann(framed.shape[-1])
    spectra = np.fft.rfft(framed * (window / np.linalg.norm(window)))
    power: Samples = np.square(spectra.real) + np.square(spectra.imag)
    return power


def decibels(power: NDArray[np.floating] | np.floating | float) -> NDArray[np.floating]:
    """Return 10 log10 of a power, finite even for silence."""
    levels: NDArray[np.floating] = 10 * np.log10(np.maximum(power, _POWER_FLOOR))
    return levels
