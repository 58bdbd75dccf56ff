"""The test clips, each heard by the networks that never heard its corpus."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from earmark.dsp.degradation import TELEPHONE_BAND_HZ, band_limit, transcode
from earmark.dsp.resampling import resample
from earmark.voice.network import features
from earmark.voice.network import layers as network
from earmark.voice.network.inference import Windows, listen
from training.corpus import FOLDS, MAX_CLIP_S, RATE, clips, load_shard, save_shard
from training.folding import folded
from training.network import trained
from training.shift import TEST_ROUNDS

Heard = list[tuple[dict, Windows]]

CONDITIONS = {
    "clean": lambda samples: samples,
    "opus": functools.partial(transcode, rate=RATE, codec="opus", bit_rate=16000, voip=True),
    "mp3": functools.partial(transcode, rate=RATE, codec="mp3", bit_rate=32000),
    "telephone": lambda samples: band_limit(samples, RATE, *TELEPHONE_BAND_HZ),
}


def test_clips(work: Path, condition: str) -> list[tuple[dict, np.ndarray]]:
    """Return every clip with two shifted copies; if degraded, every other clip with one."""
    path = work / "test" / f"{condition}.npz"
    if not path.exists():
        found = [(row, samples[: MAX_CLIP_S * RATE]) for row, samples in clips()]
        for number in range(TEST_ROUNDS if condition == "clean" else 1):
            found += load_shard(work / "shifted" / f"{number:02}.npz", "audio")
        found = found if condition == "clean" else found[::2]
        degraded = (CONDITIONS[condition](samples.astype(np.float32)) for _, samples in found)
        audio = [resample(samples, RATE, features.RATE).astype(np.float16) for samples in degraded]
        save_shard(path, [row for row, _ in found], audio=audio)
    return [(row, samples.astype(np.float32)) for row, samples in load_shard(path, "audio")]


def trained_weights(work: Path) -> dict[str, np.ndarray]:
    """Return the networks' weights as they ship: stacked by fold, in half precision."""
    pairs = (trained(work, fold) for fold in range(len(FOLDS)))
    members = [folded(main) | folded(seams, "seams.") for main, seams in pairs]
    return {name: np.array([member[name] for member in members], np.float16) for name in members[0]}


def fold_of(row: dict) -> int:
    return next(fold for fold, corpora in enumerate(FOLDS) if row["corpus"] in corpora)


def member(weights: dict[str, np.ndarray], fold: int) -> dict[str, np.ndarray]:
    return {name: array[fold : fold + 1].astype(np.float32) for name, array in weights.items()}


def heard_left_out(work: Path, condition: str, weights: dict[str, np.ndarray]) -> Heard:
    """Listen to the test clips, or recall what these weights made of them."""
    digest = hashlib.sha256(b"".join(array.tobytes() for array in weights.values()))
    path = work / "heard" / f"{condition}-{digest.hexdigest()[:8]}.npz"
    if not path.exists():
        members = [member(weights, fold) for fold in range(len(FOLDS))]
        rows, tables = [], []
        for row, samples in test_clips(work, condition):
            heard = listen([samples], features.RATE, members[fold_of(row)], with_statistics=True)
            rows.append(row | {"other_sounds": heard.other_sounds})
            tables.append(np.column_stack(heard[:-1]))
        save_shard(path, rows, windows=tables)
    return [
        (
            row,
            Windows(*table.T[:3], *np.hsplit(table[:, 3:], [network.OUTPUTS]), row["other_sounds"]),
        )
        for row, table in load_shard(path, "windows")
    ]
