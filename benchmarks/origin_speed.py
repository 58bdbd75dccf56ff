"""Speed and memory of `earmark origin`, on one core."""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.data import DATA
from benchmarks.origin_material import save, speakers, speech
from benchmarks.timing import EARMARK, best_time, command_cost, print_table
from earmark import load_audio
from earmark.origin import examine

RATE = 44100


def _cost(*arguments, runs=1):
    return command_cost(EARMARK, *arguments, "--json", "--jobs", 1, runs=runs)


def _long_files(folder):
    """Yield the name, path and length of each."""
    rng = np.random.default_rng(0)
    ((_, files),) = speakers("kerstin").items()
    minute = speech(files, 60, RATE, rng)
    memo = save(folder / "memo", minute, RATE, "aac", 64_000)
    edited = np.delete(load_audio(memo).samples, np.arange(9001) + RATE * np.c_[10:60:10])
    yield "1 min, WAV, never coded", save(folder / "plain", minute, RATE), 60
    yield "1 min, AAC", memo, 60
    yield "1 min, WAV from AAC, five cuts", save(folder / "cut", edited, RATE), len(edited) / RATE
    yield "1 min, MP3 from that", save(folder / "again", edited, RATE, "libmp3lame", 192_000), 59
    with soundfile.SoundFile(folder / "hour", "w", RATE, 1, "PCM_16", format="WAV") as file:
        for _, files in itertools.islice(speakers("speechocean").items(), 120):
            clips = speech(files, 30, RATE, rng)
            file.write(np.pad(clips, (0, 30 * RATE - len(clips))))
    yield "1 h, WAV", folder / "hour", soundfile.info(folder / "hour").duration


def _speeds(name, path, seconds):
    cost = _cost("origin", path)
    work_s = best_time(lambda: examine(path)) if seconds < 100 else cost.cpu_s
    return name, seconds / work_s, seconds / cost.cpu_s, cost.peak_mb


def main():
    numpy_s = command_cost(sys.executable, "-c", "import numpy", runs=5).cpu_s
    small = DATA / "origin" / "apple-voice-memos" / "04-1.m4a"
    start_s = _cost("origin", small, runs=5).cpu_s
    rows = [("one memo of 4.5 s, against `import numpy`", start_s / numpy_s)]
    batches = {
        "60 clips of speech at 16 kHz": sorted((DATA / "voice" / "speechocean762").iterdir())[:60],
        "60 files from phones and apps": sorted(
            (DATA / "origin").glob("*/*"), key=lambda path: path.stat().st_size
        )[:60],
    }
    for name, files in batches.items():
        ours, voice = (
            _cost(*command, *files).cpu_s for command in (["origin"], ["voice", "detect"])
        )
        rows.append((f"{name}, against `voice detect`", ours / voice))
    print_table("Origin: cost", ("Work", "Times as much"), rows)
    with tempfile.TemporaryDirectory() as folder:
        columns = ("File", "Times real time", "As a command, with start-up", "Peak MB")
        print_table("Origin: speed", columns, itertools.starmap(_speeds, _long_files(Path(folder))))


if __name__ == "__main__":
    main()
