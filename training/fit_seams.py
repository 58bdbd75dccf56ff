"""Train one seam network. `python -m training.fit_seams WORK FOLD [--steps N]`

The network never hears the corpora of its fold.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from earmark.voice.network.features import STEPS_PER_UNIT
from training.corpus import FOLDS, is_held_back, load_shard
from training.descent import descend
from training.network import SeamNetwork, images
from training.seam_examples import SEAM_COLUMNS

BATCH = 16
CROP_FRAMES = 100


def joined(work: Path, fold: int, column: str) -> np.ndarray:
    shards = (load_shard(path, column) for path in sorted((work / "seams").glob("*.npz")))
    return np.concatenate(
        [
            array
            for shard in shards
            for row, array in shard
            if row["corpus"] not in FOLDS[fold] and not is_held_back(row)
        ]
    )


def fit(work: Path, fold: int, steps: int) -> None:
    torch.manual_seed(fold)
    network = SeamNetwork()
    frames, depth = joined(work, fold, "frames"), joined(work, fold, "depth")

    def loss_at(step: int) -> torch.Tensor:
        rng = np.random.default_rng([6, fold, step])
        crops = rng.integers(len(frames) - CROP_FRAMES, size=(BATCH, 1)) + np.arange(CROP_FRAMES)
        inputs = images(torch.from_numpy(frames[crops]).float() / STEPS_PER_UNIT, SEAM_COLUMNS)
        inputs["excitation"] *= torch.tensor(rng.choice([-1, 1], (BATCH, 1, 1, 1)))
        wanted = torch.from_numpy(depth[crops]).float().flatten(1)
        return functional.binary_cross_entropy_with_logits(network(inputs), wanted)

    descend(network, loss_at, steps, work / f"seams-{fold}.pt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("fold", type=int, choices=range(len(FOLDS)))
    parser.add_argument("--steps", type=int, default=5000)
    fit(**vars(parser.parse_args()))
