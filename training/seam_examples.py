"""Speech with seams at known places. `python -m training.seam_examples WORK NUMBER...`

The seams come at random intervals, so that the network learns what one looks like and not when the
next is due.
"""

import sys
from pathlib import Path

import numpy as np

from earmark.dsp.pitch_shift import pitch_ratio
from earmark.voice.network.layers import MARKS_PER_S
from earmark.voice.shifters import SHIFTERS
from training import nonspeech
from training.corpus import RATE, save_shard
from training.network import COLUMNS, MARKS_PER_FRAME
from training.prepare import delivered, packed
from training.shift import excerpts

SEAM_COLUMNS = {name: count for name, count in COLUMNS.items() if name != "spectrum"}


def spliced(
    samples: np.ndarray, ratio: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Shorten speech as a splicing shifter would. Also return the depth of each cross-fade."""
    made, depth = np.zeros_like(samples), np.zeros_like(samples)
    slow = rng.random() < 0.5
    fade = round(RATE * (rng.uniform(0.015, 0.034) if slow else rng.uniform(0.006, 0.014)))
    search = round(RATE * rng.uniform(0.006, 0.012))
    ramp = (np.arange(fade, dtype=np.float32) + 0.5) / fade
    fade_in = np.sin(np.pi / 2 * ramp) ** 2 if slow else ramp
    read = written = 0
    while True:
        plain = round(RATE * rng.uniform(0, 0.03 if slow else 0.11))
        low = max(0, round((written + plain) / ratio) - search)
        if max(low + 2 * search, read + plain) + fade > len(samples):
            return made[:written], depth[:written]
        made[written : written + plain] = samples[read : read + plain]
        read, written = read + plain, written + plain
        old, near = samples[read : read + fade], samples[low : low + 2 * search + fade]
        energy = np.convolve(near**2, np.ones(fade, np.float32), "valid")
        start = low + int((np.correlate(near, old) / np.sqrt(energy + 1e-12)).argmax())
        made[written : written + fade] = old + fade_in * (samples[start : start + fade] - old)
        if start != read:
            depth[written : written + fade] = np.sin(np.pi * ramp) ** 2
        read, written = start + fade, written + fade


def example(
    samples: np.ndarray, music: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    semitones = -rng.uniform(1.5, 5)
    ratio = pitch_ratio(semitones)
    made, depth = spliced(samples, ratio, rng)
    made = SHIFTERS["speed"](made, RATE, semitones)
    frames = packed(delivered(made, music, rng))[:, COLUMNS["spectrum"] :]
    times = (np.arange(len(frames) * MARKS_PER_FRAME) + 0.5) / MARKS_PER_S
    depth = np.interp(times * ratio * RATE, np.arange(len(depth)), depth)
    return frames, depth.reshape(len(frames), -1).astype(np.float16)


def main(work: Path, numbers: list[int]) -> None:
    music = nonspeech.music_tracks()[:-1]
    for number in numbers:
        path = work / "seams" / f"{number:02}.npz"
        if not path.exists():
            rng = np.random.default_rng([5, number])
            made = [(row, *example(samples, music, rng)) for row, samples in excerpts(rng)]
            rows, frames, depth = map(list, zip(*made, strict=True))
            save_shard(path, rows, frames=frames, depth=depth)
            print(path, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(number) for number in sys.argv[2:]])
