"""Learn how speech signatures vary with speaker, words and room.

    python -m training.microphone_background

No measured microphone response and no reader of the microphone benchmarks is used, so every
device and speaker in those benchmarks is new to the result.
"""

import csv
from collections.abc import Iterator

import numpy as np

from benchmarks.data import DATA, ROOT
from earmark import load_audio
from earmark.dsp.acoustics import convolve, room_response
from earmark.dsp.degradation import add_noise
from earmark.dsp.resampling import Samples, resample
from earmark.microphone.methods.speech import SPEECH_RATE, Speech

# Corpora with one clip a speaker are drawn on more often, each time at another speed.
_DRAWS = {"librispeech": 6, "commonvoice": 3}
_LENGTH = 6 * SPEECH_RATE


def _clips(rng: np.random.Generator) -> Iterator[Samples]:
    benchmark_readers = {
        f"librispeech-{path.name.split('-')[0]}" for path in (DATA / "microphone/speech").iterdir()
    }
    with (DATA / "voice/manifest.csv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["speaker"] not in benchmark_readers]
    for row in rows:
        recording = load_audio(DATA / "voice" / row["path"])
        if recording.rate < SPEECH_RATE or recording.duration_s < 2.5:
            continue
        for draw in range(_DRAWS.get(row["corpus"], 1)):
            speed = rng.uniform(0.96, 1.15) if draw else 1
            clip = resample(recording.samples, recording.rate * speed, SPEECH_RATE)
            clip = clip[rng.integers(max(1, len(clip) - _LENGTH)) :][:_LENGTH]
            if rng.random() < 0.25:
                decay_s, direct_db = rng.uniform(0.15, 0.6), rng.uniform(6, 20)
                room = room_response(SPEECH_RATE, rng, decay_s=decay_s, direct_db=direct_db)
                clip = convolve(clip, room)[: len(clip)]
            yield add_noise(clip, rng.uniform(45, 70), rng)


def main() -> None:
    signatures = np.array([Speech(clip).signature() for clip in _clips(np.random.default_rng(0))])
    target = ROOT / "src/earmark/microphone/methods/background.npy"
    np.save(target, np.cov(signatures.T).astype(np.float32))
    print(f"{len(signatures)} clips -> {target}")


if __name__ == "__main__":
    main()
