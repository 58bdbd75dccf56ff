"""The `speech` method: a microphone's colouring, from any speaker and any words.

It builds on the band-energy difference of Luo, Korus and Huang (IEEE TIFS, 2018), which counts
how often each bin is louder than its neighbour. Here the differences themselves are averaged,
trusting a frame most where its spectrum is smooth, since harmonics are what hides a microphone.
The bins below 90 Hz add the converter's offset and high-pass filter, which no voice reaches.
"""

import functools
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats, Labels
from earmark.dsp.quality import DIGITAL_SILENCE_POWER
from earmark.dsp.resampling import Samples
from earmark.dsp.spectra import decibels, frame_power, frames, power_spectra, run_sums
from earmark.microphone.methods.spectrum import device_means, squared_distances

SPEECH_RATE = 16_000
_FRAME, _BINS = 512, slice(3, 233)
_BASS_FRAME, _BASS_BINS, _BASS_RUN = 2048, slice(0, 12), 4
SIGNATURE_HZ = np.concatenate(
    [
        np.fft.rfftfreq(_BASS_FRAME, 1 / SPEECH_RATE)[_BASS_BINS],
        np.fft.rfftfreq(_FRAME, 1 / SPEECH_RATE)[_BINS],
    ]
)
# Neighbouring bins of plain noise differ by about 5 dB; harmonics by far more.
_NOISE_STEP_DB, _LARGEST_STEP_DB = 5.0, 12.0
_ROUGHNESS_BINS = 17
# The background counts for this many takes beside a library's own; the choice is not critical.
_BACKGROUND_TAKES = 100
# Variance, in dB², of the ripple that a room adds to each bin: in the same place, and in another.
SAME_PLACE_RIPPLE, OTHER_PLACE_RIPPLE = 0.3, 15.0
_FLOOR_BANDS, _FLOOR_WIDTH = 16, 14
_QUIET_SHARE = 0.15
FLOOR_HZ = SIGNATURE_HZ[-_FLOOR_BANDS * _FLOOR_WIDTH :].reshape(_FLOOR_BANDS, -1).mean(axis=1)


def _sounding_spectra(samples: Samples, size: int) -> Samples:
    framed = frames(samples if len(samples) >= size else np.resize(samples, size), size, size // 2)
    sounding = frame_power(framed) > DIGITAL_SILENCE_POWER
    return power_spectra(framed[sounding] if 0 < sounding.sum() < len(framed) else framed)


class Speech:
    """A stretch of speech at `SPEECH_RATE`, whose spectrogram its three descriptions share."""

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._power = _sounding_spectra(samples, _FRAME)
        self._mean_power = self._power.mean(axis=0)
        self._reference_db = float(decibels(self._mean_power[2:].mean()))

    def signature(self) -> Floats:
        """Return the colouring, in dB, at each of `SIGNATURE_HZ`."""
        levels = decibels(self._power[:, _BINS])
        steps = np.diff(levels, axis=1)
        roughness = np.square(steps - steps.mean(axis=0)) @ _nearby_mean(steps.shape[1])
        trust = 1 / np.maximum(roughness, _NOISE_STEP_DB**2)
        trust *= np.sqrt(trust)
        limited = steps.clip(-_LARGEST_STEP_DB, _LARGEST_STEP_DB)
        usual = np.einsum("ij,ij->j", trust, limited) / trust.sum(axis=0)
        shape = np.cumsum(np.pad(usual, (1, 0)), dtype=float)
        # Summing runs of samples is filter enough for bins this far below the new rate.
        slow = run_sums(self._samples, _BASS_RUN) / _BASS_RUN**0.5
        bass = decibels(_sounding_spectra(slow, _BASS_FRAME // _BASS_RUN)[:, _BASS_BINS])
        return np.concatenate([bass.mean(axis=0) - levels.mean(), shape - shape.mean()])

    def levels(self, hertz: Floats) -> Floats:
        """Return the long-term density at these frequencies, in dB from the mean power."""
        bins = np.fft.rfftfreq(_FRAME, 1 / SPEECH_RATE)
        return np.interp(hertz, bins, decibels(self._mean_power) - self._reference_db)

    def noise_floor(self) -> Floats:
        """Return the density of the quietest frames at `FLOOR_HZ`, in dB from the mean power."""
        power = self._power[:, _BINS][:, -_FLOOR_BANDS * _FLOOR_WIDTH :]
        bands = run_sums(power.ravel(), _FLOOR_WIDTH).reshape(len(power), -1) / _FLOOR_WIDTH
        order = np.argsort(decibels(bands).sum(axis=1))
        quietest = bands[order[: 1 + int(_QUIET_SHARE * len(bands))]]
        return np.asarray(decibels(quietest.mean(axis=0)) - self._reference_db, float)


@functools.cache
def _nearby_mean(bins: int) -> Samples:
    near = np.abs(np.arange(bins)[:, None] - np.arange(bins)) <= _ROUGHNESS_BINS // 2
    return np.asarray(near / near.sum(axis=0), np.float32)


@functools.cache
def background_covariance() -> Floats:
    """Return how signatures vary with speaker and words, as learnt from public speech."""
    with files(__package__).joinpath("background.npy").open("rb") as file:
        covariance: Floats = np.load(file, allow_pickle=False).astype(float)
    return covariance


@dataclass(frozen=True)
class CosineScorer:
    """Scores are cosines between whitened signatures, seen from the mean of the devices."""

    centre: Floats
    whiten: Floats
    means: Floats

    def scores(self, signatures: Floats) -> Floats:
        """Return shape (rows, devices); higher is more alike."""
        return _unit((signatures - self.centre) @ self.whiten) @ _unit(self.means).T

    def distances(self, signatures: Floats) -> Floats:
        """Return the squared distances, which a change of room enlarges even if a cosine holds."""
        return squared_distances((signatures - self.centre) @ self.whiten, self.means)


def fit_cosine(
    signatures: Floats, labels: Labels, kept: NDArray[np.bool_], ripple: float
) -> CosineScorer:
    """Fit to the `kept` columns of signatures, and device labels 0 upward."""
    means = device_means(signatures, labels)
    residuals = signatures - means[labels]
    scatter = (
        _BACKGROUND_TAKES * background_covariance()[np.ix_(kept, kept)] + residuals.T @ residuals
    )
    within = scatter / (_BACKGROUND_TAKES + len(labels) - len(means))
    # The constant makes overall level count for nothing, whichever columns are kept.
    within += ripple * np.eye(len(within)) + 100.0**2
    whiten = np.linalg.inv(np.linalg.cholesky(within)).T
    centre = means.mean(axis=0)
    return CosineScorer(centre, whiten, (means - centre) @ whiten)


def moved_elsewhere(
    signatures: Floats, kept: NDArray[np.bool_], rng: np.random.Generator
) -> Floats:
    """Return signatures as another speaker and room might change them."""
    spread = np.linalg.cholesky(background_covariance() + 1e-3 * np.eye(len(kept)))[kept]
    moved: Floats = signatures + rng.standard_normal((len(signatures), len(kept))) @ spread.T
    return moved


def _unit(rows: Floats) -> Floats:
    scaled: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)
    return scaled
