"""Files of examples in the work folder. A shard that exists is complete."""

import json
from pathlib import Path

import numpy as np


def save_shard(path: Path, rows: list[dict], **columns: list[np.ndarray]) -> None:
    """Save one array per row under each name."""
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
