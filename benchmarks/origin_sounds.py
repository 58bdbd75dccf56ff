"""Synthetic sounds that no one has coded or edited, chosen to look as if someone had."""

import numpy as np

NOTES_HZ = 220 * 2 ** (np.array([0, 2, 4, 7, 9, 12]) / 12)


def _times(rate, seconds):
    return np.arange(int(rate * seconds)) / rate


def _hiss(rng, count):
    """None at all, or a floor from faint to plain."""
    return rng.choice([0, 1e-4, 1e-3, 1e-2]) * rng.standard_normal(count)


def tones(rng, rate, seconds):
    """Sines, squares, saws and sweeps, some of whose periods divide a codec's frame."""
    t = _times(rate, seconds)
    hertz = rng.choice([50, 100, 440, 1000, rate / 1024 * 21, rate / 576 * 5, rate / 1024, 997.3])
    turns = hertz * t
    shapes = (
        np.sin(2 * np.pi * turns),
        np.sign(np.sin(2 * np.pi * turns + 0.1)),
        2 * (turns % 1) - 1,
        np.sin(2 * np.pi * (100 + 1500 * (t % 3) / 3) * (t % 3)),
        np.sin(2 * np.pi * turns) * (t % rng.choice([0.5, 1, 2.3]) < 0.6),
        (np.sin(2 * np.pi * 440 * t) + np.sin(2 * np.pi * 480 * t)) * (t % 6 < 2),
    )
    return 0.3 * shapes[rng.integers(len(shapes))] + _hiss(rng, len(t))


def mains(rng, rate, seconds):
    """Hum whose frequency wanders as the grid's does, at full scale 1."""
    t = _times(rate, seconds)
    knots = np.cumsum(rng.normal(0, 0.002, int(seconds) + 2)).clip(-0.04, 0.04)
    hertz = rng.choice([50, 60]) + rng.uniform(-0.02, 0.02) + np.interp(t, range(len(knots)), knots)
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    return sum(rng.uniform(0.2, 1) / k * np.sin(k * phase + rng.uniform(0, 6)) for k in range(1, 6))


def hum(rng, rate, seconds):
    """Mains hum: alone, beating with a motor, or heard by a microphone that moves."""
    t, sound = _times(rate, seconds), mains(rng, rate, seconds)
    kind = rng.integers(3)
    if kind == 1:
        sound += rng.uniform(0.3, 1) * np.sin(2 * np.pi * (rng.choice([50, 100, 120]) - 0.15) * t)
    if kind == 2:
        place = np.interp(
            t, range(int(seconds) + 2), np.cumsum(rng.normal(0, 0.4, int(seconds) + 2))
        )
        sound = np.interp(t - place / 343, t, sound) * (1 + 0.3 * np.sin(2 * place))
    return 0.05 * sound + _hiss(rng, len(t))


def clicks(rng, rate, seconds):
    """A click or a dropout at every buffer, a metronome, or crackle."""
    sound = _hiss(rng, int(rate * seconds))
    period = rng.choice([256, 512, 576, 1024, 1152, 2048, rate // 2, 0])
    places = np.arange(0, len(sound), period) if period else rng.integers(len(sound), size=200)
    if period and rng.random() < 0.4:
        sound += 0.05 * np.sin(2 * np.pi * 313 * _times(rate, seconds))
        sound[(places[:, None] + np.arange(rng.choice([1, 8, 32]))) % len(sound)] = 0
    else:
        sound[places] += 0.4
    return sound


def _drum_kit(rng, rate):
    t = _times(rate, 0.22)
    kick = np.sin(2 * np.pi * (50 * t + 3 * (1 - np.exp(-40 * t)))) * np.exp(-18 * t)
    return [kick, *(rng.standard_normal(len(t)) * np.exp(-fall * t) / 2 for fall in (20, 60))]


def music(rng, rate, seconds):
    """Sequenced notes and drums, at random or in a loop, in which sounds recur exactly."""
    step = int(rate * rng.choice([0.125, 0.2, 0.25, 0.4, 0.5, 1.0]))
    t = _times(rate, 2 * step / rate)
    vibrato, fall = rng.choice([0, 0, 0.0003]) * np.sin(2 * np.pi * 5.5 * t), rng.choice([1, 4, 12])
    envelope = np.exp(-fall * t) * np.minimum(1, 200 * t) * (t < rng.choice([0.5, 1]) * t[-1])
    notes = [
        envelope * sum(np.sin(2 * np.pi * k * hertz * (t + vibrato)) / k for k in range(1, 6))
        for hertz in NOTES_HZ
    ]
    sound = np.zeros(int(rate * seconds) + 3 * rate)
    steps, bar = int(rate * seconds) // step, rng.choice([4, 8, 16, 10_000])
    kit = _drum_kit(rng, rate)
    for voice in ([notes], [kit], [notes, kit], [notes, notes])[rng.integers(4)]:
        score = rng.integers(len(voice), size=bar)
        for index in range(steps):
            played = voice[score[index % bar]]
            sound[index * step :][: len(played)] += 0.12 * played
    return sound[: int(rate * seconds)] + _hiss(rng, int(rate * seconds))


def near_silence(rng, rate, seconds):
    """Digital silence with a stray blip, dither, or a slowly drifting offset."""
    t = _times(rate, seconds)
    return (
        0.1 * rng.standard_normal(len(t)) * (np.abs(t - 1) < 0.1),
        rng.integers(-1, 2, len(t)) / 32768,
        0.001 * np.sin(0.7 * t),
    )[rng.integers(3)]


def denoised(samples, rng):
    """Speech after a spectral gate, which zeroes much of the spectrum in frames of its own."""
    size = rng.choice([256, 512, 1024, 2048])
    hop = size // rng.choice([2, 4])
    window = np.sin(np.pi * (np.arange(size) + 0.5) / size)
    starts = np.arange(0, len(samples) - size, hop)
    spectra = np.fft.rfft(samples[starts[:, None] + np.arange(size)] * window)
    spectra *= np.abs(spectra) > 2 * np.quantile(np.abs(spectra), 0.4, axis=0)
    cleaned = np.zeros(len(samples))
    for start, part in zip(starts, np.fft.irfft(spectra) * window * 2 * hop / size, strict=True):
        cleaned[start : start + size] += part
    return cleaned


def lossy_call(samples, rate, rng):
    """Speech with lost packets, concealed by repeating the last, and perhaps with an echo."""
    size, sound = rate // 50, samples.copy()
    for lost in np.sort(rng.integers(1, len(sound) // size - 40, len(sound) // rate)):
        for at in range(lost * size, (lost + rng.choice([1, 2, 5, 35])) * size, size):
            sound[at : at + size] = sound[at - size : at]
    delay = int(rng.uniform(0.2, 0.9) * rate)
    sound[delay:] += rng.choice([0, 0.3]) * sound[:-delay].copy()
    return sound


SYNTHETIC = {
    "tones": tones,
    "hum": hum,
    "clicks": clicks,
    "music": music,
    "near silence": near_silence,
}
