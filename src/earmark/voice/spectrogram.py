"""A picture of a whole recording, of fixed size however long the recording is."""

import numpy as np
from numpy.typing import NDArray

from earmark.dsp.resampling import resample_blocks
from earmark.dsp.spectra import decibels, frame_blocks, power_spectra
from earmark.io.audio import AudioStream
from earmark.voice.network.features import HOP, RATE, SPECTRUM_SIZE

MOST_COLUMNS = 700


def overview(stream: AudioStream, channel: int | None, duration_s: float) -> NDArray[np.floating]:
    """Return levels in dB under the loudest, shape (bins up to 4 kHz, columns)."""
    frames = max(1, round(duration_s * RATE / HOP))
    columns = min(frames, MOST_COLUMNS)
    power, counts, seen = np.zeros((columns, SPECTRUM_SIZE // 2 + 1)), np.zeros(columns), 0
    blocks = resample_blocks(stream.blocks(channel), stream.rate, RATE)
    for framed in frame_blocks(blocks, SPECTRUM_SIZE, HOP):
        column = np.minimum((seen + np.arange(len(framed))) * columns // frames, columns - 1)
        reached, firsts, each = np.unique(column, return_index=True, return_counts=True)
        power[reached] += np.add.reduceat(power_spectra(framed), firsts)
        counts[reached] += each
        seen += len(framed)
    levels = decibels(power.T / np.maximum(counts, 1))
    return np.asarray(levels - levels.max())
