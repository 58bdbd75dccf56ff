"""Train one window network. `python -m training.fit WORK FOLD [--steps N] [--branches ...]`

The network never hears the corpora of its fold.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from earmark.evidence.metrics import equal_error_rate
from earmark.voice.model import shipped_model
from earmark.voice.network import layers as shipped
from earmark.voice.network.features import STEPS_PER_UNIT
from training.corpus import FOLDS, is_held_back, load_shard
from training.descent import descend
from training.folding import unfold
from training.network import WIDTHS, Network, images

BATCH = 32
CROP_FRAMES = 128
MIN_VOICED_FRAMES = 20
# Shares of natural speech, other sounds and disguised speech in a batch.
SHARES = (0.42, 0.04, 0.54)


def class_of(row: dict) -> int:
    if "semitones" not in row:
        return shipped.NATURAL if row["family"] == "natural" else shipped.NOT_SPEECH
    family = shipped.FAMILIES.index(row["family"])
    return shipped.DISGUISES.start + 2 * family + (row["semitones"] > 0)


class Examples:
    """Stored features, from which batches of random crops are drawn."""

    def __init__(self, work: Path, corpora: Callable[[str], bool]) -> None:
        self.frames, self.starts, rows = [], [], []
        for path in sorted((work / "features").glob("*.npz")):
            for row, frames in load_shard(path, "frames"):
                if "corpus" in row and (not corpora(row["corpus"]) or is_held_back(row)):
                    continue
                frames = np.pad(frames, ((0, max(0, CROP_FRAMES - len(frames))), (0, 0)), "wrap")
                voiced = np.convolve(frames[:, -1] > 0, np.ones(CROP_FRAMES), "valid")
                starts = np.flatnonzero(voiced >= MIN_VOICED_FRAMES * ("corpus" in row))
                if len(starts):
                    self.frames.append(frames)
                    self.starts.append(starts)
                    rows.append(row)
        self.classes = np.array([class_of(row) for row in rows])
        self.semitones = np.array([row.get("semitones", 0) for row in rows], np.float32)
        self.keeps_formants = np.array([row.get("keeps_formants", 0) for row in rows], np.float32)
        kinds = np.minimum(self.classes, shipped.DISGUISES.start)
        self.cumulative = np.cumsum((SHARES / np.bincount(kinds))[kinds])

    def batch(self, rng: np.random.Generator):
        chosen = np.searchsorted(self.cumulative, rng.random(BATCH) * self.cumulative[-1])
        starts = [self.starts[i][rng.integers(len(self.starts[i]))] for i in chosen]
        crops = [self.frames[i][s : s + CROP_FRAMES] for i, s in zip(chosen, starts, strict=True)]
        labels = (self.classes, self.semitones, self.keeps_formants)
        rows = torch.from_numpy(np.stack(crops)).float().div_(STEPS_PER_UNIT)
        return varied(images(rows), rng), *(torch.tensor(y[chosen]) for y in labels)


def varied(inputs: dict[str, torch.Tensor], rng: np.random.Generator) -> dict[str, torch.Tensor]:
    """Tilt and mask each crop anew, so that no two passes over the stored features are alike."""
    spectrum = inputs["spectrum"]
    bins = spectrum.shape[3]
    ripples = np.cos(np.arange(5)[:, None] * np.linspace(0, np.pi, bins))
    tilt = torch.tensor(rng.normal(0, 0.1, (BATCH, 5)) @ ripples, dtype=torch.float32)
    spectrum[:, 0] += tilt[:, None]
    for crop in np.flatnonzero(rng.random(BATCH) < 0.4):
        low = rng.integers(bins)
        spectrum[crop, :, :, low : low + rng.integers(4, 16)] = 0
    polarity = torch.tensor(rng.choice([-1, 1], (BATCH, 1, 1, 1)), dtype=torch.float32)
    inputs["excitation"] *= polarity
    return inputs


def score_of(logits: torch.Tensor) -> torch.Tensor:
    others = logits[:, : shipped.DISGUISES.start]
    return logits[:, shipped.DISGUISES].logsumexp(1) - others.logsumexp(1)


def crop_error_rate(network: Network, examples: Examples) -> float:
    """Return the equal error rate on single degraded crops: a quick way to compare designs."""
    rng = np.random.default_rng(4)
    scores, classes = [], []
    with torch.no_grad():
        for inputs, labels, *_ in (examples.batch(rng) for _ in range(250)):
            scores += score_of(network.eval()(inputs)).tolist()
            classes += labels.tolist()
    scores, classes = np.array(scores), np.array(classes)
    disguised = classes >= shipped.DISGUISES.start
    return equal_error_rate(scores[disguised], scores[classes == shipped.NATURAL])


def loss_of(logits, classes, semitones, keeps_formants) -> torch.Tensor:
    class_logits, disguised = logits[:, : shipped.DISGUISES.stop], semitones != 0
    grid = torch.tensor(shipped.SEMITONE_GRID, dtype=torch.float32)
    # Soft targets keep the estimate from snapping to the shifts that are commonest in training.
    near = (-0.5 * ((grid - semitones[:, None]) / 0.8) ** 2).softmax(1)
    shift = functional.cross_entropy(logits[:, shipped.SEMITONES], near, reduction="none")
    formants = functional.binary_cross_entropy_with_logits(
        logits[:, shipped.KEEPS_FORMANTS], keeps_formants, reduction="none"
    )
    return (
        functional.cross_entropy(class_logits, classes)
        + functional.binary_cross_entropy_with_logits(score_of(logits), disguised.float())
        + ((0.8 * shift + 0.2 * formants) * disguised).mean()
    )


def fit(work: Path, fold: int, steps: int, branches: list[str], name: str, further: bool) -> None:
    torch.manual_seed(fold)
    network = Network(branches)
    examples = Examples(work, lambda corpus: corpus not in FOLDS[fold])
    if further:
        released = {key: stacked[fold] for key, stacked in shipped_model().network.items()}
        unfold(network, released, examples.batch(np.random.default_rng(fold))[0])

    def loss_at(step: int) -> torch.Tensor:
        inputs, *labels = examples.batch(np.random.default_rng([3, fold, step]))
        return loss_of(network(inputs), *labels)

    descend(network, loss_at, steps, work / f"{name}-{fold}.pt")
    left_out = Examples(work, lambda corpus: corpus in FOLDS[fold])
    print(f"EER on left-out crops: {crop_error_rate(network, left_out):.1%}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("fold", type=int, choices=range(len(FOLDS)))
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("--branches", nargs="+", choices=WIDTHS, default=list(WIDTHS))
    parser.add_argument("--name", default="network")
    parser.add_argument("--further", action="store_true", help="start from the shipped weights")
    fit(**vars(parser.parse_args()))
