"""The speech corpora, the rotation over them, and shards of audio in the work folder."""

import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 16000
MAX_CLIP_S = 6
# Each network leaves out one group, which holds one large corpus and some small ones.
FOLDS = (
    ("librispeech", "sdap", "harpervalley"),
    ("speechocean762", "fleurs", "cvspontaneous", "asterisk"),
    ("commonvoice", "banglaser", "ami", "picovoice"),
)


def data_folder() -> Path:
    return Path(os.environ.get("EARMARK_DATA", "../shared/data"))


def clips() -> Iterator[tuple[dict, np.ndarray]]:
    """Yield each row of the manifest with its samples at `RATE`."""
    folder = data_folder() / "voice"
    with (folder / "manifest.csv").open(newline="") as manifest:
        for row in csv.DictReader(manifest):
            samples, rate = soundfile.read(folder / row["path"], dtype="float32", always_2d=True)
            yield row, normalised(soxr.resample(samples.mean(axis=1), rate, RATE))


def is_held_back(row: dict) -> bool:
    """One corpus holds all the children, so some of them are kept from every network."""
    return row["age_group"] == "child" and row["split"] == "test"


def normalised(samples: np.ndarray) -> np.ndarray:
    return (samples * (0.9 / max(np.abs(samples).max(), 1e-9))).astype(np.float32)


def save_shard(path: Path, rows: list[dict], **columns: list[np.ndarray]) -> None:
    """Save one array per row under each name. A shard that exists is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    ends = np.cumsum([len(array) for array in next(iter(columns.values()))])
    joined = {name: np.concatenate(arrays) for name, arrays in columns.items()}
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, rows=json.dumps(rows).encode(), ends=ends, **joined)
    partial.replace(path)


def load_shard(path: Path, column: str) -> list[tuple[dict, np.ndarray]]:
    with np.load(path) as shard:
        arrays = np.split(shard[column], shard["ends"][:-1])
        return list(zip(json.loads(shard["rows"].item()), arrays, strict=True))
