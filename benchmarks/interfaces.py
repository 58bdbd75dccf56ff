"""Each question through the library, the command line and the page; long files; large batches.

python -m benchmarks.interfaces [start] [long] [batch]
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np

from benchmarks.timing import EARMARK, best_time, command_cost, print_table
from earmark import camera, inspect, load_audio, microphone, origin, photo, voice
from earmark.io.audio import write_audio

_TYPED = "weight: 1.5 lb\nresolution: 4 MP"
_wall_time = functools.partial(best_time, clock=time.perf_counter)


def _start_rows(folder: Path, page: httpx.Client) -> Iterator[list[object]]:
    microphone.simulate(folder, seed=11)
    microphone.enroll(folder).save(saved := folder / "fleet.earmark")
    library, catalog = microphone.Library.load(saved), camera.load_catalog(camera.DEMO_CATALOG)
    spoken, burst = voice.sample_paths()[1], folder / "questioned/from-phone-09.flac"
    work = f"/tab/{page.post('/tab').json()}"

    def act(action: str, value: object) -> dict:
        return page.post(f"{work}/{action}", content=json.dumps(value)).raise_for_status().json()

    def add(name: str, path: Path) -> str:
        """Upload a file, and wait until all that it sets going is done."""
        sent = page.post(f"{work}/upload", params={"name": name}, content=Path(path).read_bytes())
        while True:
            update = act("update", -1)
            if all(item["state"] == "done" for item in (update["preparation"], *update["items"])):
                return sent.json()
            time.sleep(0.01)

    def examine(path: Path) -> None:
        # Under a new name each time, or the page would remember the answer.
        name = add(f"questioned/{time.monotonic_ns()}{path.suffix}", path)
        act("detail", name)
        act("remove", [name])

    numpy_s = command_cost(sys.executable, "-c", "import numpy", runs=9).wall_s

    def row(
        name: str, command: list[object], call: object = None, request: object = None
    ) -> list[object]:
        seconds = command_cost(EARMARK, *command, runs=5).wall_s
        library_ms, page_ms = (1e3 * _wall_time(each) if each else "" for each in (call, request))
        return [name, library_ms, round(1e3 * seconds), seconds / numpy_s, page_ms]

    yield ['`python -c "import numpy"`', "", round(1e3 * numpy_s), 1, ""]
    yield row("`--help`", ["--help"])
    yield row("inspect 5 s", ["inspect", spoken], lambda: inspect(spoken))
    yield row(
        "voice, 5 s",
        ["voice", "detect", spoken],
        lambda: voice.detect(spoken),
        lambda: examine(spoken),
    )
    yield row(
        "origin, 5 s", ["origin", spoken], lambda: origin.examine(spoken), lambda: examine(spoken)
    )
    add("references/fleet.earmark", saved)
    yield row(
        "microphone, 34 devices",
        ["mic", "identify", saved, burst],
        lambda: microphone.identify(library, burst),
        lambda: examine(burst),
    )
    taken = next(
        iter(photo.simulate(folder / "photos", devices=8, references=3, shape=(1200, 1600)))
    )
    photo.enroll(folder / "photos/references").save(sensors := folder / "sensors.earmark")
    cameras = photo.Library.load(sensors)
    add("references/sensors.earmark", sensors)
    yield row(
        "photo, 2 MP, 8 cameras",
        ["photo", "identify", sensors, taken],
        lambda: photo.identify(cameras, taken),
        lambda: examine(taken),
    )
    add("cameras/catalog.csv", camera.DEMO_CATALOG)
    yield row(
        "camera, 24 models",
        ["camera", "identify", "--catalog", "demo", "--set", "weight=1.5 lb"],
        lambda: camera.identify(catalog, _TYPED),
        lambda: act("typed", _TYPED),
    )


def start(folder: Path) -> None:
    with subprocess.Popen(
        [EARMARK, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().split()[3]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as page:
                columns = ("Task", "Library, ms", "Command, ms", "× import numpy", "Page, ms")
                print_table("One small input", columns, _start_rows(folder, page))
        finally:
            server.terminate()


def _long_case(folder: Path, minutes: int) -> None:
    """Write a case whose questioned speech, and each of two references, lasts this long."""
    rng = np.random.default_rng(minutes)
    fleet = folder / "rig"
    microphone.simulate(fleet, devices=2, repeats=minutes * 30, strangers=0, seed=11)
    sentences = np.concatenate([load_audio(path).samples for path in voice.sample_paths()])
    for name, tilt in (
        ("questioned/speech", 0.3),
        ("references/a/speech", 0.3),
        ("references/b/speech", -0.3),
    ):
        coloured = np.convolve(sentences, [0.7, tilt], "same").astype(np.float32)
        repeats = round(minutes * 60 * 16_000 / len(sentences))
        blocks = (
            coloured + 1e-3 * rng.standard_normal(len(coloured), np.float32) for _ in range(repeats)
        )
        write_audio(folder / f"{name}.flac", blocks, 16_000)


def _long_commands(case: Path) -> dict[str, list[object]]:
    speech, rig = case / "questioned/speech.flac", case / "rig"
    repeats = rig / "references/phone-01/session-1/burst.flac"
    return {
        "inspect": ["inspect", repeats],
        "mic enroll, known sound": ["mic", "enroll", rig, "-o", case / "rig.earmark"],
        "mic identify, known sound": ["mic", "identify", case / "rig.earmark", repeats],
        "mic enroll, speech": ["mic", "enroll", case / "references", "-o", case / "speech.earmark"],
        "mic verify, speech": ["mic", "verify", case / "speech.earmark", speech, "--device", "a"],
        "mic evaluate, known sound": ["mic", "evaluate", rig],
        "case": ["case", case, "--out", case / "out"],
    }


def long(folder: Path) -> None:
    costs = {}
    for minutes in (6, 60):
        _long_case(case := folder / str(minutes), minutes)
        commands = _long_commands(case).items()
        costs[minutes] = {
            name: command_cost(EARMARK, *command, "-j", 1) for name, command in commands
        }
    rows = (
        [name, short.cpu_s, hour.cpu_s, hour.cpu_s / short.cpu_s, round(hour.peak_mb)]
        for name, short in costs[6].items()
        for hour in [costs[60][name]]
    )
    print_table("Long recordings", ("Command", "6 min, s", "60 min, s", "Ratio", "Peak MB"), rows)


def batch(folder: Path) -> None:
    def rows() -> Iterator[list[object]]:
        (source := folder / "clip.flac").write_bytes(voice.sample_paths()[0].read_bytes())
        for files, jobs in ((1000, 2), (10_000, 2), (10_000, 1)):
            if not (clips := folder / str(files)).exists():
                clips.mkdir()
                for number in range(files):
                    os.link(source, clips / f"{number}.flac")
            cost = command_cost(EARMARK, "voice", "detect", clips, "--json", "-j", jobs)
            yield [f"{files:,}", jobs, cost.wall_s, round(cost.peak_mb)]

    print_table(
        "`voice detect` on 3 s clips", ("Files", "Jobs", "Seconds", "Largest process, MB"), rows()
    )


def main(names: list[str]) -> None:
    parts = {part.__name__: part for part in (start, long, batch)}
    for name in names or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
