"""Changes that leave the pitch alone: moved formants, modulation and resynthesis."""

import numpy as np
import scipy.fft
import scipy.signal

from earmark.dsp.formants import move_formants
from earmark.dsp.resampling import resample
from earmark.voice.shifters import praat_shift
from training import filters, shifting

CODEC2_MODES = ("3200", "2400", "2400", "1600", "1300", "1200", "700C")
LPC_RATE = 16000


def _predictors(spectra: np.ndarray, order: int) -> np.ndarray:
    correlation = scipy.fft.irfft(np.square(np.abs(spectra)).astype(float))[:, : order + 1]
    correlation[:, 0] = correlation[:, 0] * (1 + 1e-7) + 1e-12
    lags = np.abs(np.arange(order)[:, None] - np.arange(order))
    return np.linalg.solve(correlation[:, lags], correlation[:, 1:, None])[..., 0]


def mcadams(samples: np.ndarray, rate: int, coefficient: float) -> np.ndarray:
    """Raise the angle of each resonance to a power (Patino and others, 2021)."""
    signal, hop, order = resample(samples, rate, LPC_RATE), LPC_RATE // 100, 20
    window = np.sqrt(np.hanning(2 * hop))
    framed = np.lib.stride_tricks.sliding_window_view(signal, 2 * hop)[::hop] * window
    predictors = _predictors(scipy.fft.rfft(framed, 4 * hop), order)
    companions = np.tile(np.eye(order, k=-1), (len(framed), 1, 1))
    companions[:, 0] = predictors
    poles = np.linalg.eigvals(companions)
    angles = np.sign(poles.imag) * np.minimum(np.abs(np.angle(poles)) ** coefficient, np.pi)
    poles = np.where(poles.imag == 0, poles, np.abs(poles) * np.exp(1j * angles))
    moved = np.tile(np.eye(1, order + 1, dtype=complex), (len(framed), 1))
    for pole in poles.T:
        moved[:, 1:] -= pole[:, None] * moved[:, :-1]
    made = np.zeros(len(signal))
    for index, frame in enumerate(framed):
        filtered = scipy.signal.lfilter(np.append(1, -predictors[index]), moved[index].real, frame)
        made[index * hop : (index + 2) * hop] += filtered * window
    return resample(made, LPC_RATE, rate)


def moved_formants(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    draw, semitones = rng.random(), rng.choice([-1, 1]) * rng.uniform(2, 6)
    if draw < 0.38:
        return mcadams(samples, rate, rng.uniform(0.6, 0.9))
    if draw < 0.68:
        return np.concatenate(list(move_formants([samples], rate, semitones)))
    if draw < 0.95:
        # As Praat's "Change gender": play faster, then put the pitch back.
        return praat_shift(shifting.speed(samples, rate, semitones), rate, -semitones)
    return shifting.through_world(samples, rate, formants=semitones)


def ring_modulated(samples: np.ndarray, rate: int, hertz: float) -> np.ndarray:
    return samples * np.sin(2 * np.pi * hertz * np.arange(len(samples)) / rate)


def robot(samples: np.ndarray, rate: int, hertz: float, overlap: int = 4) -> np.ndarray:
    """Set every frame's phases to zero, which leaves a buzz at the rate of the frames."""
    hop = round(rate / hertz / 2) * 2
    magnitudes = np.abs(filters.spectra_of(samples, overlap * hop, hop))
    centred = magnitudes * (-1) ** np.arange(magnitudes.shape[1])
    return filters.overlap_added(centred, hop, len(samples))


def modulated(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    draw, time = rng.random(), np.arange(len(samples)) / rate
    if draw < 0.4:
        ring = ring_modulated(samples, rate, np.exp(rng.uniform(np.log(15), np.log(600))))
        return ring + samples * rng.choice([0, 0, 0, 0.5])
    if draw < 0.55:
        wave = np.sin(2 * np.pi * np.exp(rng.uniform(np.log(8), np.log(120))) * time)
        return samples * (1 + rng.uniform(0.6, 1) * np.tanh(rng.choice([1.5, 10]) * wave))
    if draw < 0.72:
        return robot(samples, rate, rng.uniform(30, 220), int(rng.choice([2, 4])))
    if draw < 0.78:
        overlap, size = rng.choice([0.5, 0.75]), rng.choice([256, 512, 1024])
        settings = f"real='hypot(re,im)':imag=0:win_size={size}:overlap={overlap}"
        return filters.through_ffmpeg(samples, rate, ("afftfilt", settings))
    if draw < 0.88:
        hertz = rng.choice([-1, 1]) * rng.uniform(30, 300)
        return filters.through_ffmpeg(samples, rate, ("afreqshift", f"shift={hertz}"))
    if draw < 0.94:
        hertz = rng.uniform(5, 14)
        sway = rng.uniform(0.06, 0.16) / (2 * np.pi * hertz) * np.sin(2 * np.pi * hertz * time)
        return np.interp(time + sway, time, samples)
    delay = round(rate * rng.uniform(0.005, 0.025))
    comb = np.zeros(40 * delay)
    comb[::delay] = rng.uniform(0.8, 0.93) ** np.arange(40)
    return filters.convolved(samples, comb)


def channel_vocoder(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Lay the voice's envelope on a steady buzz."""
    hop = rate // 200
    spectra = filters.spectra_of(samples, 4 * hop, hop)
    buzz = (np.arange(len(samples), dtype="f") * rng.uniform(60, 220) / rate) % 1 - 0.5
    carrier = filters.spectra_of(np.diff(buzz, prepend=np.float32(0)), 4 * hop, hop)
    envelope = scipy.ndimage.uniform_filter1d(np.abs(spectra), rng.integers(3, 8), axis=1)
    return filters.overlap_added(carrier * envelope, hop, len(samples))


def resynthesised(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    draw = rng.random()
    if draw < 0.83:
        return filters.through_codec2(samples, rate, rng.choice(CODEC2_MODES))
    if draw < 0.92:
        return channel_vocoder(samples, rate, rng)
    return shifting.through_world(samples, rate)


EFFECTS = {"formants": moved_formants, "modulation": modulated, "resynthesis": resynthesised}
