"""One repeat from each device: its waveform, its spectrum, and entropy against tolerance."""

import warnings
from dataclasses import dataclass

import numpy as np

from earmark import entropy
from earmark._typing import Floats
from earmark.microphone.methods.bands import band_centres, band_levels
from earmark.microphone.methods.entropy import magnitude_spectrum
from earmark.microphone.study.features import Features

# Tolerances over the standard deviation, on both sides of those in the paper's Table 4.
_RATIOS = np.geomspace(0.002, 1, 28)
_OUTLINE_POINTS = 150


@dataclass(frozen=True)
class Signals:
    """Arrays have a row for each device.

    `outlines` is (devices, 2, `seconds`): the waveform's lowest and highest values, at unit RMS.
    `by_tolerance` maps a measure to (devices, `ratios`), for the whole decimated spectrum.
    """

    seconds: Floats
    outlines: Floats
    hertz: Floats
    levels_db: Floats
    ratios: Floats
    by_tolerance: dict[str, Floats]


def describe_signals(features: Features, decimation: int) -> Signals:
    """Return what the paper's Figures 1, 2 and 4 show."""
    outlines, levels, spectra = [], [], []
    for samples in features.examples():
        pieces = np.array_split(samples / samples.std(), min(_OUTLINE_POINTS, len(samples)))
        outlines.append([[piece.min() for piece in pieces], [piece.max() for piece in pieces]])
        levels.append(band_levels(samples, features.rate))
        spectra.append(magnitude_spectrum(samples, features.rate, decimation))
    with warnings.catch_warnings(action="ignore", category=entropy.UndefinedEntropyWarning):
        by_tolerance = {
            name: np.column_stack([measure(spectra, r=ratio) for ratio in _RATIOS])
            for name, measure in (
                ("sample", entropy.sample_entropy),
                ("approximate", entropy.approximate_entropy),
                ("fuzzy", entropy.fuzzy_entropy),
            )
        }
    return Signals(
        seconds=np.linspace(0, features.duration_s, len(outlines[0][0])),
        outlines=np.array(outlines, float),
        hertz=band_centres(features.rate),
        levels_db=np.array(levels),
        ratios=_RATIOS,
        by_tolerance=by_tolerance,
    )
