"""The `spectrum` method: log spectrum, weighted by the stimulus, and shrinkage LDA.

A band where the stimulus barely clears the noise varies from repeat to repeat, so dividing by
that variation weights bands by the stimulus. Distance is then measured only along directions in
which microphones differ, as probabilistic LDA does, which is what exposes a stranger.
"""

import functools
import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from earmark._typing import Floats, Labels
from earmark.dsp.acoustics import smooth_curve
from earmark.microphone.conditions.channel import Condition
from earmark.microphone.methods.bands import (
    NOISE_BIN_DB,
    REPEATABILITY_DB,
    band_centres,
    band_edges,
    band_scatter,
    remove_gain,
    squared_distances,
)
from earmark.microphone.methods.method import STAND_INS, Caution, Design, Method, Scoring, added

# Gain says nothing about a device, and the level of the noise little.
_GAIN_SPREAD_DB, _NOISE_SPREAD_DB = 100.0, 1.5
# Units of one model differ by smooth curves of about this size, or more.
_LEAST_UNIT_SPREAD_DB = 0.3
_SMOOTH_BANDS = 12.0
_LEAST_WEIGHT = 0.01
# The median RMS difference of two devices, in dB, and the spread of its logarithm: measured on the
# 101 factory curves of miniDSP's UMIK-1, and between 15 microphones around a drum kit.
_UNITS_APART, _MODELS_APART = (0.46, 0.5), (4.0, 0.25)
_CURVE_OCTAVES = 0.7
# A stranger is usually far beyond any genuine distance, so the limits can be wide. A rig can
# drift by a tenth of a decibel, so a smaller difference excludes no device.
_CAUTION = Caution(
    strangers_named=0.04,
    spreads=4.0,
    allowance=0.2,
    exclusion_spreads=4.0,
    exclusion_gap=0.4,
    highest_exclusion=-math.log(0.1**2),
)


class SpectrumMethod(Method, frozen=True, tag="spectrum"):
    def scoring(self, design: Design, condition: Condition) -> Scoring:
        hertz = self.hertz(condition)
        widths = np.diff(band_edges(self.rate))[condition.passes(band_centres(self.rate))]
        # No two stretches of speech are one set-up.
        setups = design.setups if self.sound_s else design.takes_each + 1
        fit = functools.partial(fit_discriminant, bins=widths * (self.sound_s or 1), setups=setups)
        return Scoring(
            fit,
            _CAUTION,
            stand_ins=added(_differences(hertz, *_MODELS_APART)),
            twins=added(_differences(hertz, *_UNITS_APART)) if self.sound_s else None,
        )


def _differences(hertz: Floats, usual_db: float, spread: float) -> Floats:
    """Return a smooth curve for each stand-in, of sizes that spread as measured ones do."""
    rng = np.random.default_rng(0)
    curves = np.array([smooth_curve(hertz, _CURVE_OCTAVES, rng) for _ in range(STAND_INS)])
    deviates = [NormalDist().inv_cdf((rank + 0.5) / STAND_INS) for rank in range(STAND_INS)]
    sizes = usual_db * np.exp(spread * rng.permutation(deviates))
    scaled: Floats = curves * (sizes / curves.std(axis=1))[:, None]
    return scaled


def _main_variation(residuals: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Return the one way in which repeats vary most, and each row's amount of it.

    It is the level of the noise, or how hard a drum was hit. Shrinking it with the rest would
    make every band it touches look unreliable.
    """
    scaled = residuals / spread
    direction = scaled[np.square(scaled).sum(axis=1).argmax()]
    for _ in range(8):
        direction = scaled.T @ (scaled @ direction)
        direction /= np.linalg.norm(direction) + 1e-30
    amounts = scaled @ direction
    # Twice the most that independent bands would give by chance (Marchenko and Pastur).
    real = amounts.var() > 2 * (1 + np.sqrt(scaled.shape[1] / len(scaled))) ** 2
    return direction * spread, amounts * real


@dataclass(frozen=True)
class Discriminant:
    """Scores are −ln of the squared distance to each device, in dB² of smooth difference."""

    projection: Floats
    centres: Floats

    def scores(self, levels: Floats) -> Floats:
        """Return shape (rows, devices); higher is more alike."""
        distances = squared_distances(levels @ self.projection, self.centres)
        return -np.log(distances + REPEATABILITY_DB**2)


def fit_discriminant(
    levels: Floats, labels: Labels, *, bins: Floats, setups: int = 1
) -> Discriminant:
    """Fit to `band_levels` of shape (rows, bands) and device labels 0 upward.

    `bins` is each band's width times the seconds of sound. `setups` is the usual number of
    sessions to a device.
    """
    means, residuals, spread = band_scatter(levels, labels)
    bands = np.arange(len(spread))
    smooth = np.exp(-np.abs(bands[:, None] - bands) / _SMOOTH_BANDS)
    pattern, amounts = (
        _main_variation(residuals, spread) if setups == 1 else (spread, np.zeros(len(levels)))
    )
    residuals -= np.outer(amounts, pattern)
    spread = remove_gain(residuals, len(levels) - len(means))
    within = _within_covariance(residuals / spread, len(means), setups, smooth)
    within = within * np.outer(spread, spread) + 2 * amounts.var() * np.outer(pattern, pattern)
    if setups == 1 and not amounts.any():
        # A band with this share of noise would vary as much as this one does.
        noise_share = 1 - np.sqrt(1 - np.minimum(1, bins * (spread / NOISE_BIN_DB) ** 2))
        within += _NOISE_SPREAD_DB**2 * np.outer(noise_share, noise_share)
    within += _GAIN_SPREAD_DB**2

    offsets = means - means.mean(axis=0)
    offsets -= np.average(offsets, axis=1, weights=spread**-2, keepdims=True)
    usual = max(float(np.median(np.square(offsets))), _LEAST_UNIT_SPREAD_DB**2)
    # A stranger may differ in ways that no enrolled device does, the more so the fewer they are.
    between = (offsets.T @ offsets + 4 * usual * smooth) / (len(means) + 3)

    whiten = np.linalg.inv(np.linalg.cholesky(within))
    ratios, directions = np.linalg.eigh(whiten @ between @ whiten.T)
    weights = np.maximum(ratios, 0) / (1 + np.maximum(ratios, 0))
    kept = weights >= _LEAST_WEIGHT * weights.max()
    projection = whiten.T @ directions[:, kept] * np.sqrt(weights[kept])
    projection /= np.sqrt(np.sum(projection * (smooth @ projection)))
    return Discriminant(projection, means @ projection)


def _within_covariance(scaled: Floats, devices: int, setups: int, smooth: Floats) -> Floats:
    rows, bands = scaled.shape
    sample = scaled.T @ scaled / max(1, rows - devices)
    if setups > 1:
        # Repeats within a session are alike, so a few sessions say little about the next one.
        shrinkage = 0.1 + 0.9 / setups
        target = 0.7 * np.eye(bands) + 0.3 * smooth
    else:
        # Ledoit and Wolf, "A well-conditioned estimator for large-dimensional covariance
        # matrices", 2004.
        target = np.eye(bands)
        sampling_error = np.sum(np.square(scaled).sum(axis=1) ** 2) / rows - np.sum(sample**2)
        departure = np.sum((sample - target * np.trace(sample) / bands) ** 2) + 1e-30
        shrinkage = float(np.clip(sampling_error / max(1, rows - devices) / departure, 0.05, 1))
    unexplained = np.diag(np.maximum(1 - np.diag(sample), 0))
    covariance: Floats = (1 - shrinkage) * (sample + unexplained) + shrinkage * target
    return covariance
