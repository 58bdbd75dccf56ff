"""Degrade and analyse. `python -m training.prepare WORK NUMBER...`

Shard N holds one round of shifted speech, fresh natural speech and other sounds, all passed through
the same random rooms, noise and codecs. Features are stored in eight bits.
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from earmark.dsp.degradation import TELEPHONE_BAND_HZ, band_limit, transcode
from earmark.dsp.resampling import resample
from earmark.voice.network import features
from training import acoustics, nonspeech
from training.corpus import RATE, load_shard, normalised, save_shard
from training.network import feature_rows
from training.shift import excerpts

OTHER_SOUNDS = 150


def through_gsm(samples: np.ndarray) -> np.ndarray:
    coded = io.BytesIO()
    soundfile.write(coded, samples.clip(-1, 1), features.RATE, "GSM610", format="WAV")
    coded.seek(0)
    return soundfile.read(coded, len(samples), dtype="float32")[0]


def delivered(samples: np.ndarray, music: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Return the sound at the analysis rate, after whatever may follow a disguise."""
    if rng.random() < 0.45:
        samples = acoustics.recorded(samples, RATE, rng)
    if rng.random() < 0.04:
        samples = acoustics.mixed(samples, nonspeech.sound(music, rng), rng.uniform(12, 30))
    samples = normalised(samples) * np.float32(rng.uniform(0.1, 1))
    if rng.random() < 0.2:
        samples = band_limit(samples, RATE, *TELEPHONE_BAND_HZ)
    codec, rate, kilobits = "", RATE, 0
    if (draw := rng.random()) < 0.2:
        codec, kilobits = "opus", rng.choice([10, 12, 16, 16, 24])
    elif draw < 0.35:
        codec, rate, kilobits = "mp3", rng.choice([RATE, RATE, 32000]), rng.choice([16, 24, 32, 32])
    elif draw < 0.38:
        codec, kilobits = "aac", rng.choice([16, 24, 32])
    elif draw < 0.43:
        return through_gsm(resample(samples, RATE, features.RATE))
    elif draw < 0.48:
        codec, rate, kilobits = "pcm_mulaw", 8000, 64
    if codec:
        samples = resample(samples, RATE, rate)
        samples = transcode(samples, int(rate), codec, 1000 * int(kilobits), voip=draw < 0.1)
    return resample(samples, rate, features.RATE)


def packed(samples: np.ndarray) -> np.ndarray:
    return np.rint(feature_rows(samples) * features.STEPS_PER_UNIT).astype(np.int8)


def sources(work: Path, number: int, music, rng) -> Iterator[tuple[dict, np.ndarray]]:
    for row, samples in load_shard(work / "shifted" / f"{number:02}.npz", "audio"):
        yield row, samples.astype(np.float32)
    for row, samples in excerpts(rng):
        if rng.random() < 0.6:
            yield row | {"family": "natural"}, samples
    for _ in range(OTHER_SOUNDS):
        yield {"family": "not-speech"}, nonspeech.sound(music, rng)


def main(work: Path, numbers: list[int]) -> None:
    music = nonspeech.music_tracks()[:-1]
    for number in numbers:
        path = work / "features" / f"{number:02}.npz"
        if not path.exists():
            rng = np.random.default_rng([2, number])
            made = [
                (row, packed(delivered(samples, music, rng)))
                for row, samples in sources(work, number, music, rng)
            ]
            save_shard(path, [row for row, _ in made], frames=[frames for _, frames in made])
            print(path, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(number) for number in sys.argv[2:]])
