"""`load_audio` beside `soundfile.read` plus the file's SHA-256, which a finding needs too.

python -m benchmarks.reading
"""

import functools
import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import best_time, print_table
from earmark import load_audio, voice
from earmark.dsp.resampling import resample

# Seconds, rate and channels: a voice note, an interview, and a stereo recorder's file.
SHAPES = ((8, 16_000, 1), (600, 16_000, 1), (60, 44_100, 2))


def speech(seconds: int, rate: int, channels: int) -> np.ndarray:
    """Each channel starts elsewhere in the sentences, and has noise of its own."""
    spoken = np.concatenate([load_audio(path).samples for path in voice.sample_paths()])
    spoken, random = resample(spoken, 16_000, rate), np.random.default_rng(0)
    planes = [np.resize(np.roll(spoken, k * rate), seconds * rate) for k in range(channels)]
    return 0.9 * np.transpose(planes) + random.normal(0, 1e-3, (seconds * rate, channels))


def peer(path: Path, dtype: str) -> None:
    soundfile.read(path, dtype=dtype)
    hashlib.sha256(path.read_bytes()).hexdigest()


def rows(folder: Path) -> Iterator[list[object]]:
    for seconds, rate, channels in SHAPES:
        samples = speech(seconds, rate, channels)
        # MP3 first, as in any batch that has loaded FFmpeg: a lone small FLAC does without it.
        for kind in ("MP3", "FLAC", "WAV"):
            with soundfile.SoundFile(path := folder / f"a.{kind}", "w", rate, channels) as sound:
                sound.write(samples)
            ours = best_time(functools.partial(load_audio, path))
            theirs = [best_time(functools.partial(peer, path, t)) for t in ("float64", "float32")]
            shape = f"{seconds} s, {rate / 1000:g} kHz, {channels}"
            yield [shape, kind, ours * 1e3, *(f"{time / ours:.2f}" for time in theirs)]


def main() -> None:
    columns = ["length, rate, channels", "format", "earmark", "ratio", "ratio, peer in float32"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Reading and hashing a recording, CPU ms", columns, rows(Path(folder)))


if __name__ == "__main__":
    main()
