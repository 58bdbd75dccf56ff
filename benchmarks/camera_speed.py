"""Speed and memory of camera identification, beside Splink."""

import csv
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.camera_listings import CAMERA_DATA, Listing, listings
from benchmarks.timing import EARMARK, best_time, command_cost, print_table
from earmark import camera
from earmark.camera.catalog.values import sensor_diagonal, sides

LARGE = 100_000
# Splink is given the features that at least this many of the listings have.
LEAST_LISTINGS = 100


def as_columns(catalog: camera.Catalog, values: dict[str, object]) -> dict[str, object]:
    """Return parsed values as the numbers and strings that Splink compares."""
    row: dict[str, object] = {}
    for key, value in values.items():
        feature, name = catalog.feature(key), "f_" + key.replace(".", "_")
        if feature.reader == "sensor":
            row[name] = sensor_diagonal(value)
        elif feature.reader == "resolutions":
            row[name] = float(value[0][0] * value[0][1])
        elif feature.reader == "size" or feature.kind == "interval":
            parts = sides(value) if feature.reader == "size" else value
            row |= {f"{name}_{place}": part for place, part in enumerate(parts)}
        else:
            row[name] = value if feature.kind in ("number", "phrase") else " ".join(map(str, value))
    return row


def splink_run(
    catalog: camera.Catalog, cases: Sequence[Listing], *, by_brand: bool
) -> tuple[float, float]:
    """Return the CPU seconds of Splink's `predict`, on one thread, and its top-1 accuracy.

    It is trained, untimed, on the very listings that it then predicts.
    """
    import duckdb
    import splink
    import splink.comparison_level_library as levels
    import splink.comparison_library as comparisons

    logging.disable(logging.WARNING)
    known = [{k: v for k, v, _ in case.observation.comparable(catalog)} for case in cases]
    queries = pd.DataFrame([as_columns(catalog, values) for values in known])
    queries = queries.loc[:, queries.count() >= LEAST_LISTINGS]
    models = pd.DataFrame(
        [as_columns(catalog, catalog.specifications(m)) for m in range(len(catalog))]
    )
    models = models[queries.columns]

    def comparison(name: str) -> object:
        if not pd.api.types.is_numeric_dtype(models[name]):
            return comparisons.ExactMatch(name)
        near = [levels.PercentageDifferenceLevel(name, share) for share in (0.015, 0.05, 0.15)]
        steps = [levels.NullLevel(name), levels.ExactMatchLevel(name), *near, levels.ElseLevel()]
        return comparisons.CustomComparison(steps, output_column_name=name)

    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=[comparison(name) for name in queries.columns],
        blocking_rules_to_generate_predictions=[splink.block_on("f_brand") if by_brand else "1=1"],
        probability_two_random_records_match=1 / len(catalog),
        retain_matching_columns=False,
    )
    truth = np.array([case.model for case in cases])
    models = models.assign(unique_id=range(len(catalog)), truth=range(len(catalog)))
    queries = queries.assign(unique_id=range(len(cases)), truth=truth)
    database = splink.DuckDBAPI(
        duckdb.connect(config={"threads": 1}).execute("SET enable_progress_bar = false")
    )
    tables = [
        database.register(frame, dataset_display_name=name)
        for name, frame in (("a", models), ("b", queries))
    ]
    linker = splink.Linker(tables, settings)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e5)
    linker.training.estimate_m_from_label_column("truth")
    started = time.process_time()
    predicted = linker.inference.predict(threshold_match_weight=-10)
    seconds = time.process_time() - started
    pairs = predicted.as_pandas_dataframe()
    best = pairs.loc[pairs.groupby("unique_id_r")["match_weight"].idxmax()]
    return seconds, float(np.sum(best["unique_id_l"] == truth[best["unique_id_r"]]) / len(cases))


def cold(catalog: camera.Catalog, work: Callable[[], object]) -> float:
    """Time a batch with nothing remembered from the run before."""

    def run() -> None:
        catalog.cache.clear()
        work()

    return best_time(run, budget_s=3)


def against_splink() -> None:
    catalog = camera.load_catalog(CAMERA_DATA / "catalogues" / "still_cameras")
    cases = listings(catalog)
    observations = [case.observation for case in cases]
    ours = {
        "rank": cold(catalog, lambda: list(camera.rank(catalog, observations))),
        "identify_all": cold(catalog, lambda: camera.identify_all(catalog, observations)),
        "identify, a call each": cold(
            catalog, lambda: [camera.identify(catalog, one) for one in observations]
        ),
    }
    rows = [
        (f"earmark {name}", round(len(cases) / seconds), "", "", "")
        for name, seconds in ours.items()
    ]
    for label, by_brand in (("every pair", False), ("same brand only", True)):
        seconds, top_1 = min(
            splink_run(catalog, cases, by_brand=by_brand) for _ in range(1 + by_brand)
        )
        ratios = (f"{seconds / own:.1f}×" for own in ours.values())
        rows.append((f"Splink, {label} (top-1 {top_1:.1%})", round(len(cases) / seconds), *ratios))
    columns = ("Matcher", "Cameras a second", *(f"{name} is faster by" for name in ours))
    print_table(f"{len(cases)} parsed listings against {len(catalog)} models", columns, rows)


def made_up_rows(count: int, named: str) -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    modes = ["1280x720", "1920x1080", "2560x1440", "2688x1520", "3840x2160"]
    yield [
        named,
        "shape",
        "size",
        "weight",
        "sensor",
        "resolution",
        "min_illumination",
        "lens",
        "bit_rate",
        "shutter",
        "temperature",
    ]
    for number in range(count):
        width, height, depth = random.uniform(40, 400, 3)
        pick = random.integers(0, 1000, 12)
        yield [
            f"M{number}",
            ("dome", "bullet", "turret", "box", "PTZ")[pick[0] % 5],
            f"{width:.1f} × {height:.1f} × {depth:.1f} mm",
            f"{random.integers(100, 6000)} g",
            f'1/{1.5 + pick[1] % 20 / 10:.1f}" CMOS',
            ", ".join(modes[: 1 + pick[2] % 5]),
            f"Color: {(1 + pick[3] % 50) / 100} lux, B/W: {(1 + pick[4] % 9) / 100} lux",
            f"{2 + pick[5] % 60 / 10:.1f} mm, F{1 + pick[6] % 12 / 10:.1f}, {60 + pick[7] % 60}°",
            f"32 Kbps ~ {1 + pick[8] % 16} Mbps",
            f"1/{1 + pick[9] % 30} s to 1/100,000 s",
            f"-{pick[10] % 9 * 5} °C ~ {40 + pick[11] % 6 * 5} °C",
        ]


def write_rows(path: Path, count: int, named: str = "model") -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(made_up_rows(count, named))
    return path


def commands(folder: Path) -> None:
    large, inventory = (
        write_rows(folder / "large.csv", LARGE),
        write_rows(folder / "rows.csv", 1000, "asset"),
    )
    typed = ("--set", "weight=500 g", "--set", "shape=dome", "--set", "size=Ø111 x 82 mm")
    cctv = CAMERA_DATA / "catalogues" / "cctv_cameras.json"
    baseline = command_cost(sys.executable, "-c", "import numpy", runs=5).cpu_s
    listed = (
        "identify",
        "-c",
        cctv,
        write_rows(folder / "inventory.csv", 500, "asset"),
        "--json",
        "-j1",
    )
    jobs = {
        "identify, 24 models": (5, "identify", "-c", "demo", *typed),
        "identify, 1,032 models in JSON": (3, "identify", "-c", cctv, *typed),
        "identify, 1,733 models in YAML": (
            1,
            "identify",
            "-c",
            cctv.with_name("still_cameras"),
            *typed,
        ),
        "identify 500 cameras, 1,032 models": (3, *listed),
        "the same with a report": (3, *listed, "--report", folder / "report.html"),
        "identify, 100,000 models": (1, "identify", "-c", large, *typed),
        "identify 1,000 cameras, 100,000 models": (
            1,
            "identify",
            "-c",
            large,
            inventory,
            "--json",
            "-j1",
        ),
    }
    costs = (
        (name, command_cost(EARMARK, "camera", *words, runs=runs))
        for name, (runs, *words) in jobs.items()
    )
    rows = ((name, cost.cpu_s, cost.cpu_s / baseline, round(cost.peak_mb)) for name, cost in costs)
    print_table("Whole commands", ("Command", "CPU s", "× `import numpy`", "Peak MB"), rows)


def main() -> None:
    against_splink()
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))


if __name__ == "__main__":
    main()
