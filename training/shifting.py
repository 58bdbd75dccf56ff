"""Shifts of pitch and changes of tempo, by many tools with many settings.

Each tool does both, since both leave the same traces and the network must look beyond them.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from earmark.dsp.formants import move_formants
from earmark.dsp.pitch_shift import pitch_ratio, shift_blocks
from earmark.dsp.resampling import resample
from earmark.voice.shifters import SHIFTERS, from_command, praat_shift, signalsmith_shift
from training import filters

WORLD_RATE = 16000


class Tool(NamedTuple):
    """`shift` and `stretch` take samples, their rate, semitones and a random generator.

    A stretch by 12 semitones doubles the length. `shift` also says whether it kept the formants.
    """

    family: str
    draws: float
    shift: Callable
    stretch: Callable | None
    slow: bool = False


def speed(samples: np.ndarray, rate: int, semitones: float) -> np.ndarray:
    return resample(samples, rate * pitch_ratio(semitones), rate)


def by_stretching(stretch: Callable) -> Callable:
    """Make a shifter of a stretcher. Tools differ in whether they resample before or after."""

    def shift(samples, rate, semitones, rng):
        if rng.random() < 0.5:
            return speed(stretch(samples, rate, semitones, rng), rate, semitones), False
        return stretch(speed(samples, rate, semitones), rate, semitones, rng), False

    return shift


def _run(command: str, samples: np.ndarray, rate: int, semitones: float = 0) -> np.ndarray:
    return from_command("", "splicing", command)(samples, rate, semitones)


def _sox_settings(rng: np.random.Generator) -> str:
    if rng.random() < 0.7:
        return ""
    return f"{rng.uniform(25, 100):.0f} {rng.uniform(8, 20):.0f} {rng.uniform(4, 12):.0f}"


def sox_shift(samples, rate, semitones, rng):
    command = "sox -R in.wav out.wav pitch {cents} " + _sox_settings(rng)
    return _run(command, samples, rate, semitones), False


def sox_stretch(samples, rate, semitones, rng):
    tempo = pitch_ratio(-semitones)
    settings = f"-s {tempo}" if rng.random() < 0.25 else f"{tempo} {_sox_settings(rng)}"
    return _run(f"sox -R in.wav out.wav tempo {settings}", samples, rate)


def _soundtouch(change: str, samples, rate, rng):
    option = rng.choice(["", "-speech", "-quick"], p=[0.7, 0.2, 0.1])
    return _run(f"soundstretch in.wav out.wav {change} {option}", samples, rate)


def soundtouch_shift(samples, rate, semitones, rng):
    return _soundtouch(f"-pitch={semitones}", samples, rate, rng), False


def soundtouch_stretch(samples, rate, semitones, rng):
    return _soundtouch(f"-tempo={100 * (pitch_ratio(-semitones) - 1)}", samples, rate, rng)


def atempo_stretch(samples, rate, semitones, rng):
    tempo = pitch_ratio(-semitones)
    steps = [tempo] if tempo >= 0.5 else [0.5, 2 * tempo]
    return filters.through_ffmpeg(samples, rate, *(("atempo", str(each)) for each in steps))


def atempo_shift(samples, rate, semitones, rng):
    if rng.random() < 0.7:
        return atempo_stretch(speed(samples, rate, semitones), rate, semitones, rng), False
    return by_stretching(atempo_stretch)(samples, rate, semitones, rng)


def builtin_shift(samples, rate, semitones, rng):
    # A false rate changes the length of the pieces.
    claimed = rate if rng.random() < 0.5 else round(rate * rng.uniform(0.5, 1.8))
    return np.concatenate(list(shift_blocks([samples], claimed, semitones))), False


def builtin_stretch(samples, rate, semitones, rng):
    return builtin_shift(speed(samples, rate, -semitones), rate, semitones, rng)[0]


def delay_line_shift(samples, rate, semitones, rng):
    """The shifter of toys and live voice changers: two sliding taps, cross-faded blindly."""
    time, grain = np.arange(len(samples)), rng.uniform(0.025, 0.12) * rate
    phases = (time * (1 - pitch_ratio(semitones)) / grain + np.array([[0], [0.5]])) % 1
    taps = np.interp(time - phases * grain, time, samples)
    return (taps * np.sin(np.pi * phases) ** rng.choice([1, 2])).sum(axis=0), False


def _rubberband(rng: np.random.Generator) -> str:
    return "rubberband -q " + rng.choice(
        ["-2", "-3", "-2 -c 3", "-2 -R"], p=[0.5, 0.36, 0.06, 0.08]
    )


def rubberband_shift(samples, rate, semitones, rng):
    keeps = bool(rng.random() < 0.5)
    command = f"{_rubberband(rng)} {'-F' * keeps} -p {{semitones}} in.wav out.wav"
    return _run(command, samples, rate, semitones), keeps


def rubberband_stretch(samples, rate, semitones, rng):
    return _run(f"{_rubberband(rng)} -t {pitch_ratio(semitones)} in.wav out.wav", samples, rate)


def _vocoder_hop(rate: int, rng: np.random.Generator) -> int:
    return int(rng.choice([128, 256, 512], p=[0.3, 0.15, 0.55])) // (2 if rate < 16000 else 1)


def plain_vocoder_stretch(samples, rate, semitones, rng):
    """The textbook phase vocoder, as in librosa and torchaudio."""
    hop = _vocoder_hop(rate, rng)
    spectra = filters.spectra_of(samples, 4 * hop, hop)[2:]
    whole, fraction = np.divmod(np.arange(0, len(spectra) - 1, pitch_ratio(-semitones))[:, None], 1)
    before, after = spectra[whole[:, 0].astype(int)], spectra[whole[:, 0].astype(int) + 1]
    advance = np.angle(after * before.conj())
    phases = np.angle(spectra[0]) + np.cumsum(advance, axis=0) - advance
    made = ((1 - fraction) * np.abs(before) + fraction * np.abs(after)) * np.exp(1j * phases)
    return filters.overlap_added(made, hop, round(len(samples) * pitch_ratio(semitones)))


def plain_vocoder_shift(samples, rate, semitones, rng):
    made = speed(plain_vocoder_stretch(samples, rate, semitones, rng), rate, semitones)
    if rng.random() < 0.15:
        return np.concatenate(list(move_formants([made], rate, -semitones))), True
    return made, False


def moved_bins_shift(samples, rate, semitones, rng):
    """The phase vocoder of many apps and plug-ins, which moves each bin to another."""
    hop, ratio = _vocoder_hop(rate, rng) // 2, pitch_ratio(semitones)
    overlap = int(rng.choice([4, 8]))
    spectra = filters.spectra_of(samples, overlap * hop, hop)
    bins = np.arange(spectra.shape[1])
    expected = 2 * np.pi * bins / overlap
    advance = expected + np.angle(spectra[1:] * spectra[:-1].conj() * np.exp(-1j * expected))
    origin = np.minimum(np.rint(bins / ratio).astype(int), bins[-1])
    made = np.abs(spectra[1:, origin]) * np.exp(1j * np.cumsum(ratio * advance[:, origin], axis=0))
    return filters.overlap_added(made, hop, len(samples)), False


def signalsmith_stretch(samples, rate, semitones, rng):
    import python_stretch

    stretch = python_stretch.Signalsmith.Stretch()
    stretch.preset(1, rate)
    stretch.setTimeFactor(pitch_ratio(-semitones))
    return stretch.process(samples[None].copy())[0]


def praat_stretch(samples, rate, semitones, rng):
    import parselmouth

    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably(1)")
    sound = parselmouth.Sound(samples.astype(np.float64), rate)
    return sound.lengthen(75, 600, pitch_ratio(semitones)).values[0].astype(np.float32)


def psola_shift(samples, rate, semitones, rng):
    if rng.random() < 0.2:
        return by_stretching(praat_stretch)(samples, rate, semitones, rng)
    return praat_shift(samples, rate, semitones), True


def through_world(samples, rate, semitones: float = 0, formants: float = 0) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pyworld imports the deprecated pkg_resources
        import pyworld

    signal = resample(samples, rate, WORLD_RATE).astype(np.float64)
    f0, envelope, aperiodicity = pyworld.wav2world(signal, WORLD_RATE)
    bins = np.arange(envelope.shape[1])
    origin = np.minimum(np.rint(bins / pitch_ratio(formants)).astype(int), bins[-1])
    envelope = np.ascontiguousarray(envelope[:, origin])
    made = pyworld.synthesize(f0 * pitch_ratio(semitones), envelope, aperiodicity, WORLD_RATE)
    return resample(made, WORLD_RATE, rate)


def world_shift(samples, rate, semitones, rng):
    keeps = bool(rng.random() < 0.8)
    return through_world(samples, rate, semitones, 0 if keeps else semitones), keeps


def _plain(shift: Callable) -> Callable:
    return lambda samples, rate, semitones, rng: (shift(samples, rate, semitones), False)


# Splicing tools and PSOLA are the hardest to learn and the cheapest to run.
TOOLS = {
    "sox": Tool("splicing", 5, sox_shift, sox_stretch),
    "soundtouch": Tool("splicing", 4.5, soundtouch_shift, soundtouch_stretch),
    "ffmpeg": Tool("splicing", 4.5, atempo_shift, atempo_stretch),
    "builtin": Tool("splicing", 3, builtin_shift, builtin_stretch),
    "delay-line": Tool("splicing", 0.8, delay_line_shift, None),
    "rubberband": Tool("phase-vocoder", 4, rubberband_shift, rubberband_stretch, slow=True),
    "plain-vocoder": Tool("phase-vocoder", 2.5, plain_vocoder_shift, plain_vocoder_stretch),
    "moved-bins": Tool("phase-vocoder", 0.6, moved_bins_shift, None),
    "signalsmith": Tool("phase-vocoder", 2, _plain(signalsmith_shift), signalsmith_stretch),
    "praat": Tool("psola", 6, psola_shift, praat_stretch),
    "world": Tool("vocoder", 1.3, world_shift, None, slow=True),
    "speed": Tool("speed", 4, _plain(SHIFTERS["speed"]), None),
}
