"""The shipped model, whole, on sound that none of its networks heard.

Needs the data sets, and Debian's ffmpeg, asterisk-core-sounds-{en,fr}-g722 and
asterisk-moh-opsound-wav.
"""

import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.data import DATA
from benchmarks.timing import print_table
from earmark import load_audio, voice
from earmark.dsp.pieces import pieces
from earmark.dsp.resampling import resample
from training import nonspeech
from training.corpus import RATE, clips, is_held_back

PROMPTS = Path("/usr/share/asterisk/sounds")
LARGE_SHIFTS = (-8, -4, 4, 8)
VERDICTS = ("disguised", "not-detected", "inconclusive")


def loaded(paths: Iterable[Path]) -> list[np.ndarray]:
    recordings = map(load_audio, sorted(paths))
    return [resample(each.samples, each.rate, RATE) for each in recordings]


def prompts(speaker: str) -> list[np.ndarray]:
    """Return up to 6 s of each of a speaker's longer voicemail prompts."""
    paths = sorted(p for p in (PROMPTS / speaker).glob("vm-*.g722") if p.stat().st_size > 20000)
    # G.722 has no header, so only its name tells FFmpeg what it is.
    commands = (["ffmpeg", "-v", "error", "-i", p, "-t", "6", "-f", "f32le", "-"] for p in paths)
    return [np.frombuffer(subprocess.check_output(each), np.float32) for each in commands]


def shifted(sounds: list[np.ndarray], shifts: tuple[int, ...]) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for sound in sounds:
        tool = rng.choice(voice.installed_tools())
        yield voice.shift_pitch(sound, RATE, rng.choice(shifts), tool=tool)


def materials() -> Iterator[tuple[str, Iterable[np.ndarray]]]:
    children = [samples for row, samples in clips() if is_held_back(row)]
    yield "children held back", children
    yield "the same, shifted by 4 or 8", shifted(children, LARGE_SHIFTS)
    studio = prompts("en_US_f_Allison") + prompts("fr_CA_f_June")
    yield "two studio voices", studio
    yield "the same, shifted by 4 or 8", shifted(studio, LARGE_SHIFTS)
    yield "the same, natural, joined into minutes", pieces(studio, 60 * RATE)
    for semitones, change in ((-4, "26% faster"), (4, "21% slower")):
        stretched = (voice.shift_pitch(sound, RATE, semitones, tool="sox") for sound in studio)
        yield (
            f"the same, {change} at their own pitch",
            (voice.shift_pitch(sound, RATE, -semitones, tool="speed") for sound in stretched),
        )
    microphone = DATA / "microphone"
    yield (
        "speech on phones, joined into 6 s",
        pieces(loaded(microphone.glob("phones/**/*.flac")), 6 * RATE),
    )
    yield "one music track, in 6 s", pieces(nonspeech.music_tracks()[-1:], 6 * RATE)
    yield "the same, whole", nonspeech.music_tracks()[-1:]
    yield "drums, joined into 6 s", pieces(loaded(microphone.glob("drums/OHL/*")), 6 * RATE)


def main() -> None:
    def row(name: str, sounds: Iterable[np.ndarray]) -> list[object]:
        counts = Counter(voice.detect_samples(sound, RATE).verdict for sound in sounds)
        return [name, *(counts[verdict] for verdict in VERDICTS)]

    print_table("Verdicts", ("Material", *VERDICTS), (row(*each) for each in materials()))


if __name__ == "__main__":
    main()
