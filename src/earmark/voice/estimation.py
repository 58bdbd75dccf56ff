"""What was done to a voice, from the network's outputs over some windows."""

import numpy as np

from earmark._typing import Floats
from earmark.voice.findings import Alteration, Shift
from earmark.voice.network import outputs

INTERVAL_COVERAGE = 0.9
# About three times the typical error of a stretch.
SAME_SHIFT_SEMITONES = 2.5


def estimate(logits: Floats, weights: Floats, interval_tail: float) -> Shift:
    """Pool windows by their mean: one speaker's errors repeat, so they must not add up."""
    pooled = np.average(logits, axis=0, weights=weights)
    belief, grid = outputs.softmax(pooled[outputs.SEMITONES]), outputs.SEMITONE_GRID
    low, high = _quantiles(belief, [interval_tail, 1 - interval_tail])
    # Between two directions the median could fall near zero, which is neither.
    direction = 1 if belief[grid > 0].sum() > belief[grid < 0].sum() else -1
    (semitones,) = _quantiles(belief * (grid * direction > 0), [0.5])
    families = outputs.softmax(pooled[outputs.SHIFTED]).reshape(-1, 2).sum(axis=1)
    return Shift(
        semitones=semitones,
        semitones_interval=(min(low, semitones), max(high, semitones)),
        family=outputs.FAMILIES[int(families.argmax())],
        keeps_formants=bool(pooled[outputs.KEEPS_FORMANTS] > 0),
    )


def alteration(logits: Floats, weights: Floats) -> Alteration:
    """Return the change whose traces are clearest."""
    pooled = np.average(logits, axis=0, weights=weights)
    return outputs.ALTERATIONS[int(outputs.traces(pooled).argmax())]


def same_disguise(semitones: float, other: float) -> bool:
    """Return whether two estimates could be of one shift."""
    return semitones * other > 0 and abs(semitones - other) <= SAME_SHIFT_SEMITONES


def _quantiles(belief: Floats, shares: list[float]) -> list[float]:
    edges = np.append(outputs.SEMITONE_GRID - 0.5, outputs.SEMITONE_GRID[-1] + 0.5)
    below = np.cumsum(np.append(0, belief)) / belief.sum()
    return [round(float(value), 1) + 0.0 for value in np.interp(shares, below, edges)]
