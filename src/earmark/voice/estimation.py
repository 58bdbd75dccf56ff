"""The size of a shift and the kind of tool, from the network's outputs over some windows."""

from typing import NamedTuple

import numpy as np

from earmark._typing import Floats
from earmark.voice.findings import Family
from earmark.voice.network import layers as network
from earmark.voice.network.inference import softmax

INTERVAL_COVERAGE = 0.9
# About twice the typical error of a short stretch.
SAME_SHIFT_SEMITONES = 3.0


class Estimate(NamedTuple):
    semitones: float
    interval: tuple[float, float]
    family: Family
    keeps_formants: bool


def estimate(logits: Floats, weights: Floats, interval_tail: float) -> Estimate:
    """Pool windows by their mean: one speaker's errors repeat, so they must not add up."""
    pooled = np.average(logits, axis=0, weights=weights)
    belief, grid = softmax(pooled[network.SEMITONES]), network.SEMITONE_GRID
    low, high = _quantiles(belief, [interval_tail, 1 - interval_tail])
    # Between two directions the median could fall near zero, which is neither.
    direction = 1 if belief[grid > 0].sum() > belief[grid < 0].sum() else -1
    (semitones,) = _quantiles(belief * (grid * direction > 0), [0.5])
    families = softmax(pooled[network.DISGUISES]).reshape(-1, 2).sum(axis=1)
    return Estimate(
        semitones,
        (min(low, semitones), max(high, semitones)),
        network.FAMILIES[int(families.argmax())],
        bool(pooled[network.KEEPS_FORMANTS] > 0),
    )


def same_disguise(semitones: float, other: float) -> bool:
    """Return whether two estimates could be of one shift."""
    return semitones * other > 0 and abs(semitones - other) <= SAME_SHIFT_SEMITONES


def upward_probability(logits: Floats) -> Floats:
    """Return, for each window, the probability that a shift in it raised the pitch."""
    return np.asarray(softmax(logits[:, network.SEMITONES])[:, network.SEMITONE_GRID > 0].sum(1))


def _quantiles(belief: Floats, shares: list[float]) -> list[float]:
    edges = np.append(network.SEMITONE_GRID - 0.5, network.SEMITONE_GRID[-1] + 0.5)
    below = np.cumsum(np.append(0, belief)) / belief.sum()
    return [round(float(value), 1) + 0.0 for value in np.interp(shares, below, edges)]
