"""Scores to bounded likelihood ratios, by logistic regression at even prior odds.

Brümmer and du Preez, "Application-independent evaluation of speaker detection", 2006. The bounds
follow Vergeer et al., "Numerical likelihood ratios outputted by LR systems are often based on
extrapolation: when to stop extrapolating?", 2016, counting sources where they count trials.
"""

import math

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmark._typing import Floats
from earmark.errors import ParameterError
from earmark.evidence.sources import source_weights, weight_above

_NEWTON_STEPS = 100
# Findings give log10 ratios to two places or more.
_ROUNDING = 0.005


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

    def is_at_bound(self, log10_lr: float) -> bool:
        """Return whether a ratio, rounded or not, was cut off by what validation can support."""
        bound = self.highest if log10_lr > 0 else self.lowest
        return log10_lr != 0 and abs(log10_lr) >= abs(bound) - _ROUNDING


def calibrate(
    targets: ArrayLike, others: ArrayLike, *, sources: tuple[ArrayLike, ArrayLike]
) -> Calibration:
    """Fit to validation scores of trials where the proposition is true and where it is false.

    `sources` names the device, speaker or owner behind each target and each other trial. Every
    source weighs the same, however many trials it has. A higher score never lowers the ratio,
    which stays within `empirical_bounds`.
    """
    true, false = np.ravel(targets).astype(float), np.ravel(others).astype(float)
    if not (len(true) and len(false)):
        raise ParameterError("calibration needs trials of both kinds")
    true_weights, false_weights = map(source_weights, sources, (len(true), len(false)))
    scores = np.concatenate([true, false])
    is_true = np.arange(len(scores)) < len(true)
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    weights = np.concatenate([0.5 * each / each.sum() for each in (true_weights, false_weights)])
    # The ridge keeps the slope finite when the two kinds of trial do not overlap.
    ridge = 0.01 / round(min(true_weights.sum(), false_weights.sum()))
    slope, offset = _logistic((scores - centre) / spread, is_true, weights, ridge) / math.log(10)
    if slope <= 0:
        slope = offset = 0.0
    slope, intercept = float(slope / spread), float(offset - slope * centre / spread)
    bounds = empirical_bounds(slope * true + intercept, slope * false + intercept, sources=sources)
    return Calibration(slope, intercept, *bounds)


def empirical_bounds(
    targets: ArrayLike, others: ArrayLike, *, sources: tuple[ArrayLike, ArrayLike]
) -> tuple[float, float]:
    """Return the lowest and highest log10 ratio that these validation ratios can support.

    A ratio is supported while acting on it would have cost less than ignoring it, had one more
    source misled at every level. So n sources allow n + 1 at most, and misleading trials less.
    """
    true, false = np.ravel(targets).astype(float), np.ravel(others).astype(float)
    true_weights, false_weights = map(source_weights, sources, (len(true), len(false)))
    return (
        0.0 - _highest_supported(-false, false_weights, -true, true_weights),
        _highest_supported(true, true_weights, false, false_weights),
    )


def _highest_supported(
    right: Floats, right_weights: Floats, wrong: Floats, wrong_weights: Floats
) -> float:
    # Between one observed ratio and the next, the shares that lie above do not change.
    levels = np.unique(np.concatenate([[0.0], right, wrong]).clip(min=0))
    hits = weight_above(right, right_weights, levels) / right_weights.sum()
    errors = (weight_above(wrong, wrong_weights, levels) + 1) / (wrong_weights.sum() + 1)
    with np.errstate(divide="ignore"):
        supported = np.log10(hits / errors)
    first = np.argmax(supported < np.append(levels[1:], np.inf))
    return float(max(levels[first], supported[first]))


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
