"""Shift the corpus. `python -m training.shift WORK ROUND...`

Each round shifts every clip once. The first rounds are also the test material: untouched clips,
the package's tools at their defaults, and shifts of ±2, ±4 and ±8. Later rounds vary everything.
"""

import functools
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr

from earmark.dsp.pitch_shift import pitch_ratio
from earmark.voice import shifters
from earmark.voice.shifters import SHIFTERS, Shifter, from_command, piecewise
from training import acoustics
from training.corpus import MAX_CLIP_S, RATE, clips, normalised, save_shard

TEST_ROUNDS = 2
TEST_SHIFTS = (-8, -4, -2, 2, 4, 8)
EXCERPT_S = 3.0
# Splicing tools and PSOLA are the hardest to learn and the cheapest to run. Other tools count 1.
DRAWS = {"builtin": 5, "speed": 3, "sox": 7, "soundtouch": 7, "ffmpeg": 4, "praat": 7}
DRAWS |= {"rubberband": 2, "librosa": 1.5, "signalsmith": 1.5, "world": 1.5}
# Lowering a voice drops pieces of waveform, which is harder to hear than repeating them.
LOWERED_SHARE = 0.6


def delay_line(samples: np.ndarray, rate: int, semitones: float, grain_s: float) -> np.ndarray:
    """The shifter of toys and live voice changers: two sliding taps, cross-faded blindly."""
    time, grain = np.arange(len(samples)), grain_s * rate
    phases = (time * (1 - pitch_ratio(semitones)) / grain + np.array([[0], [0.5]])) % 1
    taps = np.interp(time - phases * grain, time, samples)
    return (taps * np.sin(np.pi * phases) ** 2).sum(axis=0)


def moving_formants(shift):
    """Resample, then let a formant-keeping method put the duration right."""

    def stretched(samples: np.ndarray, rate: int, semitones: float) -> np.ndarray:
        return SHIFTERS["speed"](shift(samples, rate, pitch_ratio(semitones)), rate, semitones)

    return lambda blocks, rate, semitones: (stretched(b, rate, semitones) for b in blocks)


def praat_stretch(samples: np.ndarray, rate: int, ratio: float) -> np.ndarray:
    import parselmouth

    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably(1)")
    sound = parselmouth.Sound(samples.astype(np.float64), rate)
    return sound.lengthen(75, 600, ratio).values[0].astype(np.float32)


def world_stretch(samples: np.ndarray, rate: int, ratio: float) -> np.ndarray:
    import pyworld

    analysis = pyworld.wav2world(soxr.resample(samples, rate, RATE).astype(np.float64), RATE)
    made = pyworld.synthesize(*analysis, RATE, pyworld.default_frame_period * ratio)
    return soxr.resample(made, RATE, rate).astype(np.float32)


def varied(name: str, rng: np.random.Generator) -> Shifter:
    """Return a relative of the named tool: other settings, or another tool of its family."""
    if name == "sox":
        settings = f"{rng.uniform(25, 100):.0f} {rng.uniform(8, 20):.0f} {rng.uniform(4, 12):.0f}"
        return from_command(name, "splicing", "sox -R in.wav out.wav pitch {cents} " + settings)
    if name == "soundtouch":
        option = rng.choice(["-speech", "-quick"])
        command = "soundstretch in.wav out.wav -pitch={semitones} " + option
        return from_command(name, "splicing", command)
    if name == "builtin":
        shift = functools.partial(delay_line, grain_s=rng.uniform(0.03, 0.1))
        return Shifter("delay-line", "splicing", piecewise(shift))
    if name == "librosa":
        shift = functools.partial(shifters.librosa_shift, n_fft=int(rng.choice([384, 512, 768])))
        return Shifter(name, "phase-vocoder", piecewise(shift))
    if name == "praat":
        return Shifter(name, "psola", moving_formants(praat_stretch))
    if name == "world":
        return Shifter(name, "vocoder", moving_formants(world_stretch))
    return SHIFTERS[name]


def excerpts(rng: np.random.Generator) -> Iterator[tuple[dict, np.ndarray]]:
    """Yield a random excerpt of each clip, and more from the corpora that are scarce or varied."""
    repeats = {"speechocean762": 0.7, "picovoice": 0.7, "librispeech": 1.6, "commonvoice": 1.6}
    for row, samples in clips():
        length = round(EXCERPT_S * RATE)
        for _ in range(int(repeats.get(row["corpus"], 2) + rng.random())):
            start = rng.integers(max(1, len(samples) - length))
            excerpt = samples[start : start + length]
            if rng.random() < 0.6:
                # A slightly different speaker, well inside what counts as natural.
                excerpt = SHIFTERS["speed"](excerpt, RATE, rng.uniform(-0.8, 0.8))
            if rng.random() < 0.6:
                excerpt = acoustics.recorded(excerpt, RATE, rng)
            yield row, normalised(excerpt * rng.choice([-1, 1]))


def labelled(row: dict, shifter: Shifter, semitones: float) -> dict:
    how = {"tool": shifter.name, "family": shifter.family, "keeps_formants": shifter.keeps_formants}
    return row | how | {"semitones": float(semitones)}


def shifted(shifter: Shifter, samples: np.ndarray, rate: int, semitones: float) -> np.ndarray:
    """Run a shifter at the given rate, on which the length of its frames may depend."""
    made = shifter(soxr.resample(samples, RATE, rate), rate, float(semitones))
    return soxr.resample(made, rate, RATE)[: MAX_CLIP_S * RATE]


def test_round(rng: np.random.Generator) -> Iterator[tuple[dict, np.ndarray]]:
    for row, samples in clips():
        shifter, semitones = SHIFTERS[rng.choice(list(SHIFTERS))], rng.choice(TEST_SHIFTS)
        rate = 8000 if row["corpus"] == "harpervalley" else RATE
        clip = samples[: MAX_CLIP_S * RATE]
        yield labelled(row, shifter, semitones), shifted(shifter, clip, rate, semitones)


def training_round(rng: np.random.Generator) -> Iterator[tuple[dict, np.ndarray]]:
    draws = np.array([DRAWS.get(name, 1) for name in SHIFTERS])
    for row, excerpt in excerpts(rng):
        name = rng.choice(list(SHIFTERS), p=draws / draws.sum())
        shifter = varied(name, rng) if rng.random() < 0.3 else SHIFTERS[name]
        # A small change of speed leaves no trace: it would only teach the network to guess.
        least = 2.5 if name == "speed" else 1.2
        direction = -1 if rng.random() < LOWERED_SHARE else 1
        semitones = direction * rng.triangular(least, least + 1, 13)
        rate = int(rng.choice([8000, RATE, 24000, 44100], p=[0.12, 0.72, 0.08, 0.08]))
        yield labelled(row, shifter, semitones), shifted(shifter, excerpt, rate, semitones)


def main(work: Path, rounds: list[int]) -> None:
    for number in rounds:
        path = work / "shifted" / f"{number:02}.npz"
        if not path.exists():
            make = test_round if number < TEST_ROUNDS else training_round
            rows, audio = zip(*make(np.random.default_rng([1, number])), strict=True)
            save_shard(path, list(rows), audio=[normalised(a).astype(np.float16) for a in audio])
            print(path, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(number) for number in sys.argv[2:]])
