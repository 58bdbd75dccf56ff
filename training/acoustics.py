"""Random rooms, microphones and noise, given to natural and disguised speech alike."""

import numpy as np
import scipy.fft
import scipy.signal

from earmark.dsp.acoustics import minimum_phase


def filtered(samples: np.ndarray, rate: int, gain_db) -> np.ndarray:
    """Apply the minimum-phase filter whose gain in dB is `gain_db(hertz)`, as a device would."""
    size = 1024
    response = minimum_phase(gain_db(np.fft.rfftfreq(size, 1 / rate)))[: size // 2]
    return scipy.signal.fftconvolve(samples, response)[: len(samples)]


def equalised(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    knots = np.geomspace(60, rate / 2, rng.integers(4, 14))
    gains = rng.normal(0, rng.uniform(1, 6), len(knots))
    low = rng.uniform(50, 400) if rng.random() < 0.5 else 10
    # A downward shift empties the top of the band; natural speech must show the same.
    high = rng.uniform(2200, 4000) if rng.random() < 0.3 else rate
    low_order, high_order = rng.integers(2, 12), rng.integers(8, 60)

    def gain_db(hertz: np.ndarray) -> np.ndarray:
        edges = (1 + (low / (hertz + 1)) ** low_order) * (1 + (hertz / high) ** high_order)
        return np.interp(hertz, knots, gains) - np.minimum(10 * np.log10(edges), 70)

    return filtered(samples, rate, gain_db)


def reverberated(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    decay_s = rng.uniform(0.1, 0.8)
    time = np.arange(round(decay_s * rate)) / rate
    sparse = rng.random(len(time)) < np.minimum(1, 0.01 + (time / rng.uniform(0.02, 0.1)) ** 2)
    tail = rng.normal(size=len(time)) * sparse * 10 ** (-3 * time / decay_s) * (time > 0.001)
    response = tail / np.linalg.norm(tail) * 10 ** (-rng.uniform(-2, 18) / 20)
    response[0] = 1
    return scipy.signal.fftconvolve(samples, response.astype(np.float32))[: len(samples)]


def coloured_noise(length: int, rng: np.random.Generator) -> np.ndarray:
    size = scipy.fft.next_fast_len(length, real=True)
    spectrum = scipy.fft.rfft(rng.standard_normal(size, np.float32))
    spectrum *= (np.linspace(0.01, 1, len(spectrum)) ** -rng.uniform(-0.2, 1.2)).astype(np.float32)
    return scipy.fft.irfft(spectrum, size)[:length]


def mixed(samples: np.ndarray, other: np.ndarray, snr_db: float) -> np.ndarray:
    scale = samples.std() / (other.std() + 1e-9) * 10 ** (-snr_db / 20)
    return samples + np.float32(scale) * np.resize(other, len(samples))


def denoised(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Subtract the noise from the spectrum, as phones do. What is left warbles like a vocoder."""
    size = int(rng.choice([0.016, 0.032, 0.064]) * rate)
    _, _, spectra = scipy.signal.stft(samples, nperseg=size)
    power = np.abs(spectra) ** 2 + 1e-20
    noise = np.quantile(power, 0.2, axis=1, keepdims=True) * rng.uniform(2, 10)
    gain = np.maximum(1 - noise / power, 10 ** -rng.uniform(0.4, 1.5))
    return scipy.signal.istft(spectra * gain, nperseg=size)[1][: len(samples)]


def recorded(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Return the sound as some other room and microphone might have caught it."""
    if rng.random() < 0.25:
        samples = reverberated(samples, rate, rng)
    if rng.random() < 0.35:
        samples = mixed(samples, coloured_noise(len(samples), rng), rng.uniform(10, 45))
    if rng.random() < 0.1:
        samples = denoised(samples, rate, rng)
    if rng.random() < 0.5:
        samples = equalised(samples, rate, rng)
    if rng.random() < 0.08:
        limit = np.abs(samples).max() * rng.uniform(0.15, 0.8)
        samples = samples.clip(-limit, limit)
    return samples.astype(np.float32)
