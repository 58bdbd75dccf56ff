"""What a large case costs: beside the single commands, run again, and ten times as large.

python -m benchmarks.case [SIZE...]
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.data import DATA
from benchmarks.timing import EARMARK, command_cost, print_table

# Single commands are timed only up to this size; they grow in proportion.
_COMPARED_UP_TO = 300


def _make_case(folder: Path, size: int) -> None:
    """Fill a case with real speech. Beyond 300 clips they repeat, under other names."""
    clips = sorted(p for p in (DATA / "voice").rglob("*") if p.suffix in (".flac", ".mp3", ".wav"))
    chosen = np.random.default_rng(0).permutation(len(clips))[:_COMPARED_UP_TO]
    (folder / "questioned").mkdir(parents=True)
    for number in range(size):
        clip = clips[chosen[number % len(chosen)]]
        (folder / f"questioned/{number}{clip.suffix}").symlink_to(clip)


def _rows(scratch: Path, sizes: list[int]) -> Iterator[list[object]]:
    for size in sizes:
        _make_case(folder := scratch / str(size), size)
        command = (EARMARK, "case", folder, "--out", folder / "out", "-j", 1)
        first, again = command_cost(*command), command_cost(*command)
        singles_s = sum(
            command_cost(EARMARK, *words, folder / "questioned", "--json", "-j", 1).cpu_s
            for words in (["voice", "detect"], ["origin"])
            if size <= _COMPARED_UP_TO
        )
        yield [
            f"{size:,}",
            first.cpu_s,
            first.cpu_s / singles_s if singles_s else "",
            again.cpu_s / first.cpu_s,
            (folder / "out/report.html").stat().st_size / 1e6,
            round(first.peak_mb),
        ]


def main(sizes: list[int]) -> None:
    columns = ("Recordings", "CPU s", "× `voice detect` and `origin`", "Rerun, share", "Report, MB")
    with tempfile.TemporaryDirectory() as scratch:
        print_table("A large case", (*columns, "Peak MB"), _rows(Path(scratch), sizes))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [300, 3000])
