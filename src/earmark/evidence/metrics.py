"""How well scores separate two kinds of trial, and how well ratios are calibrated.

`targets` are trials in which the proposition is true, `others` those in which it is false.
"""

import math

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from earmark._typing import Floats
from earmark.evidence.sources import source_weights


class Rate(msgspec.Struct, frozen=True):
    """A share of trials, with a 95% interval that counts their `sources`.

    `sources` is 0 in a file saved by version 0.1, whose intervals count trials.
    """

    value: float
    low: float
    high: float
    trials: int
    sources: int = 0

    def __str__(self) -> str:
        return self.described("sources")

    def described(self, sources: str) -> str:
        """Return the rate in words, where `sources` is a plural such as "devices"."""
        if not self.trials:
            return "not tested"
        noun = sources.removesuffix("s") if self.sources == 1 else sources
        counted = f" of {self.sources:,} {noun}" if self.sources else ""
        interval = f"{self.low:.1%} to {self.high:.1%}"
        return f"{self.value:.1%} ({interval}, {self.trials:,} trials{counted})"


def rate(outcomes: ArrayLike, sources: ArrayLike) -> Rate:
    """Return the share of true outcomes, given the device, speaker or owner behind each.

    A source's trials may all go the same way, so the interval is Clopper and Pearson's for one
    trial a source, and for fewer where some sources hold most of the trials (Kish's effective
    size). Repeating trials never narrows it. With no trials it is 0 to 1.
    """
    hits = np.ravel(outcomes)
    trials = len(hits)
    if not trials:
        return Rate(0.0, 0.0, 1.0, 0)
    # Only fitting and evaluation need SciPy, which a verdict should not wait for.
    from scipy.special import betaincinv

    weights = source_weights(sources, trials)
    size = trials**2 / (1 / weights).sum()
    yes, no = size * hits.mean(), size * (1 - hits.mean())
    low = float(betaincinv(yes, no + 1, 0.025)) if yes else 0.0
    high = float(betaincinv(yes + 1, no, 0.975)) if no else 1.0
    value = round(float(hits.mean()), 4)
    return Rate(value, round(low, 4), round(high, 4), trials, round(weights.sum()))


def _counts_by_score(targets: ArrayLike, others: ArrayLike) -> tuple[Floats, Floats]:
    true = np.ravel(targets)
    distinct, index = np.unique(np.concatenate([true, np.ravel(others)]), return_inverse=True)
    true_counts, false_counts = (
        np.bincount(part, minlength=len(distinct)).astype(float)
        for part in np.split(index, [len(true)])
    )
    return true_counts, false_counts


def _tradeoff(true: Floats, false: Floats) -> tuple[Floats, Floats]:
    misses = np.concatenate([[0], np.cumsum(true)]) / true.sum()
    return 1 - np.concatenate([[0], np.cumsum(false)]) / false.sum(), misses


def error_tradeoff(targets: ArrayLike, others: ArrayLike) -> tuple[Floats, Floats]:
    """Return false-alarm and miss rates as the threshold rises: a DET or ROC curve."""
    return _tradeoff(*_counts_by_score(targets, others))


def _pool_adjacent_violators(targets: ArrayLike, others: ArrayLike) -> tuple[Floats, Floats]:
    pools: list[tuple[float, float]] = []
    true_counts, false_counts = _counts_by_score(targets, others)
    for true, false in zip(true_counts.tolist(), false_counts.tolist(), strict=True):
        while pools and pools[-1][0] * false >= true * pools[-1][1]:
            below = pools.pop()
            true, false = true + below[0], false + below[1]
        pools.append((true, false))
    pooled = np.array(pools)
    return pooled[:, 0], pooled[:, 1]


def equal_error_rate(targets: ArrayLike, others: ArrayLike) -> float:
    """Return the rate at which misses equal false alarms, on the ROC's convex hull."""
    false_alarms, misses = _tradeoff(*_pool_adjacent_violators(targets, others))
    return float(np.interp(0, misses - false_alarms, misses))


def area_under_roc(targets: ArrayLike, others: ArrayLike) -> float:
    """Return the chance that a target outscores another trial; ties count half."""
    false_alarms, misses = error_tradeoff(targets, others)
    return float(-np.trapezoid(1 - misses, false_alarms))


def cllr(target_log10_lrs: ArrayLike, other_log10_lrs: ArrayLike) -> float:
    """Return the log-likelihood-ratio cost in bits: 0 is perfect, 1 is saying nothing."""
    misses = np.logaddexp(0, -math.log(10) * np.asarray(target_log10_lrs, float)).mean()
    false_alarms = np.logaddexp(0, math.log(10) * np.asarray(other_log10_lrs, float)).mean()
    return float((misses + false_alarms) / (2 * math.log(2)))


def minimum_cllr(targets: ArrayLike, others: ArrayLike) -> float:
    """Return the Cllr that the best monotonic recalibration would reach."""
    true, false = _pool_adjacent_violators(targets, others)
    shares = np.stack([true / true.sum(), false / false.sum()])
    posterior = np.where(shares > 0, shares / shares.sum(axis=0), 1)
    return abs(float((shares * np.log2(posterior)).sum() / 2))
