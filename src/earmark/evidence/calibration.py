"""Scores to bounded likelihood ratios, by logistic regression at even prior odds.

Brümmer and du Preez, "Application-independent evaluation of speaker detection", 2006.
"""

import math

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmark.errors import ParameterError

Floats = NDArray[np.float64]

_NEWTON_STEPS = 100


class Calibration(msgspec.Struct, frozen=True):
    """log10 LR = slope × score + intercept, held between `lowest` and `highest`."""

    slope: float
    intercept: float
    lowest: float
    highest: float

    def log10_lr(self, scores: ArrayLike) -> Floats:
        """Return the bounded ratio of each score."""
        unbounded = self.slope * np.asarray(scores, float) + self.intercept
        bounded: Floats = np.clip(unbounded, self.lowest, self.highest)
        return bounded


def calibrate(
    targets: ArrayLike,
    others: ArrayLike,
    *,
    independent_targets: int | None = None,
    independent_others: int | None = None,
) -> Calibration:
    """Fit to validation scores of trials where the proposition is true and where it is false.

    n false trials cannot show that a score is rarer than 1 in n + 1, so the ratio stays below
    that; likewise downward for the true ones. Where trials share a speaker or a device, give
    the number of independent ones. A higher score never lowers the ratio.
    """
    true, false = np.ravel(targets).astype(float), np.ravel(others).astype(float)
    if not (len(true) and len(false)):
        raise ParameterError("calibration needs trials of both kinds")
    true_count, false_count = independent_targets or len(true), independent_others or len(false)
    scores = np.concatenate([true, false])
    is_true = np.arange(len(scores)) < len(true)
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    weights = np.where(is_true, 0.5 / len(true), 0.5 / len(false))
    # The ridge keeps the slope finite when the two kinds of trial do not overlap.
    ridge = 0.01 / min(true_count, false_count)
    slope, offset = _logistic((scores - centre) / spread, is_true, weights, ridge) / math.log(10)
    if slope <= 0:
        slope = offset = 0.0
    return Calibration(
        slope=float(slope / spread),
        intercept=float(offset - slope * centre / spread),
        lowest=-math.log10(true_count + 1),
        highest=math.log10(false_count + 1),
    )


def _logistic(scores: Floats, is_true: NDArray[np.bool_], weights: Floats, ridge: float) -> Floats:
    design = np.column_stack([scores, np.ones_like(scores)])
    penalty = np.diag([ridge, 1e-9])
    fitted = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chance = 0.5 + 0.5 * np.tanh(design @ fitted / 2)
        gradient = design.T @ (weights * (chance - is_true)) + penalty @ fitted
        curvature = (design.T * (weights * chance * (1 - chance))) @ design + penalty
        step = np.linalg.solve(curvature, gradient)
        fitted -= step
        if np.abs(step).max() < 1e-9:
            break
    return fitted
