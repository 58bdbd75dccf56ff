"""The `spectrum` method: log spectrum, weighted by the stimulus, and shrinkage LDA.

A band where the stimulus barely clears the noise varies from repeat to repeat, so dividing by
that variation weights bands by the stimulus. Distance is then measured only along directions in
which microphones differ, as probabilistic LDA does, which is what exposes a stranger.
"""

import functools
from dataclasses import dataclass

import numpy as np

from earmark._typing import Floats, Labels
from earmark.dsp.degradation import fast_length
from earmark.dsp.resampling import Samples
from earmark.dsp.spectra import decibels, rfft
from earmark.learn import parzen

# Bands widen in proportion to f + 1 kHz: 12 Hz at the bottom, 253 of them at 44.1 kHz.
_BAND_STEP = 0.012
_LOWEST_HZ = 40.0
# Above this share of the rate, resamplers and converters cut in ways of their own.
USABLE_SHARE_OF_RATE = 0.45
_TAPER_S = 0.001
# No rig repeats better than this, however clean the references look.
_REPEATABILITY_DB = 0.03
# Gain says nothing about a device, and the level of the noise little.
_GAIN_SPREAD_DB, _NOISE_SPREAD_DB = 100.0, 1.5
# Spread, in dB, of the level of one FFT bin of noise.
NOISE_BIN_DB = 10 / np.log(10)
# Units of one model differ by smooth curves of about this size, or more.
_LEAST_UNIT_SPREAD_DB = 0.3
_SMOOTH_BANDS = 12.0
_LEAST_WEIGHT = 0.01


@functools.cache
def band_edges(rate: int) -> Floats:
    """Return the edges of the bands, in hertz."""
    low, high = np.log1p(np.array([_LOWEST_HZ, USABLE_SHARE_OF_RATE * rate]) / 1000)
    edges: Floats = 1000 * np.expm1(np.arange(low, high, _BAND_STEP))
    return edges


def band_centres(rate: int) -> Floats:
    """Return the middle of each band, in hertz."""
    edges = band_edges(rate)
    return (edges[:-1] + edges[1:]) / 2


def band_levels(samples: Samples, rate: int) -> Floats:
    """Return each band's density in dB, where white noise of the same power would read 0."""
    tapered = samples - samples.mean()
    ramp = np.linspace(0, 1, min(round(_TAPER_S * rate), len(samples) // 2) + 2)[1:-1]
    tapered[: len(ramp)] *= ramp
    tapered[len(tapered) - len(ramp) :] *= ramp[::-1]
    size = fast_length(len(samples))
    spectrum = rfft(tapered, size)
    running = np.cumsum(np.square(spectrum.real) + np.square(spectrum.imag), dtype=float)
    edges = band_edges(rate) * size / rate
    power = np.diff(np.interp(edges, np.arange(0.5, len(running)), running)) / np.diff(edges)
    return np.asarray(decibels(power * len(running) / (running[-1] + 1e-30)), float)


def device_means(features: Floats, labels: Labels) -> Floats:
    """Return the mean row of each label, 0 upward."""
    members = labels == np.arange(labels.max() + 1)[:, None]
    means: Floats = members @ features / members.sum(axis=1, keepdims=True)
    return means


def band_scatter(levels: Floats, labels: Labels) -> tuple[Floats, Floats, Floats]:
    """Return the devices' mean levels, each row's departure from its mean, and each band's spread.

    Gain is taken out of the departures by the steadiest bands.
    """
    means = device_means(levels, labels)
    residuals = levels - means[labels]
    return means, residuals, _remove_gain(residuals, len(levels) - len(means))


def _remove_gain(residuals: Floats, freedom: int) -> Floats:
    """Level each row in place, by the steadiest bands, and return each band's spread."""
    spread = np.ones(residuals.shape[1])
    for _ in range(3):
        residuals -= np.average(residuals, axis=1, weights=spread**-2, keepdims=True)
        squares = np.square(residuals).sum(axis=0)
        # With few repeats a band can look steady by luck, so its neighbours have a say.
        nearby = np.convolve(np.pad(squares / max(1, freedom), 2, "edge"), np.ones(5) / 5, "valid")
        spread = np.sqrt((squares + 8 * nearby) / (freedom + 8) + _REPEATABILITY_DB**2)
    return spread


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
        return -np.log(distances + _REPEATABILITY_DB**2)


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """Return the squared Euclidean distance of every row to every other."""
    origin = others.mean(axis=0)
    return parzen.squared_distances(rows - origin, others - origin)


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
    spread = _remove_gain(residuals, len(levels) - len(means))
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
