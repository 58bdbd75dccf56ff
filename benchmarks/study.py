"""`earmark mic study` on real drums and simulated fleets, and extraction at the paper's size.

python -m benchmarks.study [drums] [fleet] [moved] [extraction] [--keep DIR]
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

from benchmarks.data import DATA
from benchmarks.timing import EARMARK, command_cost, print_table
from earmark.io.tables import read_table, write_csv
from earmark.microphone.simulation import simulate


def run(title: str, source: Path, *options: object) -> None:
    out = source.with_name(f"{source.stem}-study")
    cost = command_cost(EARMARK, "mic", "study", source, "--out", out, "--jobs", 1, *options)
    if (out / "table7.csv").exists():
        table = read_table(out / "table7.csv")
        rows = ([*row[:3], *(f"{100 * float(c):.1f}" for c in row[3:])] for row in table.rows)
        print_table(f"{title}: accuracy, %", table.columns, rows)
    print_table(f"{title}: one process", ["CPU s", "peak MB"], [map(round, cost[1:])])


def drums(folder: Path) -> None:
    with (DATA / "microphone" / "manifest.csv").open(newline="") as manifest:
        hits = [row for row in csv.DictReader(manifest) if row["group"].startswith("Snare")]
    rows = [(DATA / "microphone" / hit["path"], hit["device"], hit["model"]) for hit in hits]
    write_csv(folder / "drums.csv", ("path", "device", "model"), rows)
    run("15 real microphones, 56 snare hits", folder / "drums.csv")


def fleet(folder: Path) -> None:
    simulate(folder / "fleet", repeats=30, sound="hammer")
    run("34 simulated phones, 30 hammer repeats", folder / "fleet")


def moved(folder: Path) -> None:
    simulate(folder / "moved", repeats=10, sessions=3, sound="hammer")
    options = ("--decimation", 20, "--snr", 60, "--snr", 10)
    run("34 simulated phones, 10 repeats in each of 3 rooms", folder / "moved", *options)


def extraction(folder: Path) -> None:
    """Writes a few gigabytes of recordings."""
    simulate(folder / "large", repeats=800, sound="hammer")
    run("Features of 34 x 800 repeats, one SNR", folder / "large", "--features-only", "--snr", 60)


def main(arguments: list[str] | None = None) -> None:
    known = {part.__name__: part for part in (drums, fleet, moved, extraction)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(known))
    parser.add_argument("--keep", type=Path, help="a new folder in which the reports stay")
    chosen = parser.parse_args(arguments or [])
    for part in chosen.parts or known:
        with tempfile.TemporaryDirectory() as scratch:
            known[part](chosen.keep or Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
