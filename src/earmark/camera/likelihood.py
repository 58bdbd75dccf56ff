"""Probabilities of catalogue models from one likelihood ratio for each feature.

As in Fellegi and Sunter's record linkage, a comparison falls into levels of agreement. For an
observed value t and a model's value b,

    LR = wrong + sum over levels of share × level(t, b) / (mean of level(t, ·) in the catalogue),

so agreeing on a rare value counts for more, and no single wrong value rules a model out. A value
missing on either side has LR 1. Two rivals stand for a camera that is not listed: a sibling,
which differs from a listed model as neighbouring models do, and a stranger, which is like none.
"""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.camera.catalog import Catalog, Column, Indices
from earmark.camera.kernels import DIFFERS, NOT_LISTED, Floats, Interval
from earmark.camera.parameters import WRONG, Parameters, Reliability, shipped_parameters
from earmark.camera.values import Value

Observed = tuple[str, Value, bool]

SHORTLIST_MASS = 0.95
# Assumed, not measured: how often a camera is missing from the catalogue that someone chose.
SIBLING_PRIOR, STRANGER_PRIOR = 0.10, 0.05
LISTED_PRIOR = 1 - SIBLING_PRIOR - STRANGER_PRIOR
# Another brand's look-alike is far likelier than a wrong brand. Assumed: no listing had one.
_OTHER_BRAND_ODDS = 30.0
# Assumed shares for a setting: at the camera's limit, elsewhere within reach, and beyond it.
_SETTING = {"same_model": (0.3, 0.67, 0.03), "sibling": (0.2, 0.65, 0.15)}
_CACHE_BYTES = 128 * 2**20
# Models this many nats behind the best hold under 5% together, even a million of them.
_NEGLIGIBLE = 17.0
_TIE = 1e-4


class Comparison(NamedTuple):
    """One observed value against a column.

    `log_ratios` is (2, models): for the model itself, and for an unlisted sibling of it.
    `agreement` is by the column's codes, so that -1 gives `NOT_LISTED`.
    """

    log_ratios: Floats
    agreement: NDArray[np.int8]
    weight: float


@dataclass(frozen=True)
class Posterior:
    """`probabilities` are those of the models given that one of them is right."""

    observed: Sequence[Observed]
    comparisons: Sequence[Comparison]
    weights: Floats
    scores: Floats
    probabilities: Floats
    sibling_log_ratio: float
    unlisted: float

    def ranking(self, at_least: int) -> tuple[Indices, int]:
        """Return the best models in order, and how many of them make up the shortlist."""
        order = best_first(self.scores, self.scores.max() - _NEGLIGIBLE, at_least)
        mass = np.cumsum(self.probabilities[order], dtype=np.float64)
        last = order[min(int(np.searchsorted(mass, SHORTLIST_MASS)), len(order) - 1)]
        shortlisted = int(np.count_nonzero(self.scores[order] >= self.scores[last] - _TIE))
        return order[: max(shortlisted, at_least)], shortlisted


def best_first(scores: Floats, floor: float, at_least: int) -> Indices:
    """Return the models that reach `floor`, or the best `at_least`, in order of score."""
    chosen = np.flatnonzero(scores >= floor)
    if len(chosen) < min(at_least, len(scores)):
        place = max(len(scores) - at_least, 0)
        chosen = np.flatnonzero(scores >= np.partition(scores, place)[place])
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def level_ratios(column: Column, levels: Floats) -> Floats:
    """Divide each level by its mean in the catalogue. What cannot be compared gets 1."""
    # Half a model agrees, and two more do not: a rare value in a short list is not a certainty.
    models = column.counts.sum() + 2
    unknown = np.isnan(levels[0])
    if not unknown.any():
        return levels * (models / (levels @ column.counts + 0.5))[:, None]  # type: ignore[no-any-return]
    return np.where(unknown, 1, level_ratios(column, np.nan_to_num(levels)))


def reliability_names(column: Column, value: Value) -> tuple[str, str]:
    """Return the names that a comparison's parameters have: its own, and those of its kind."""
    # One number where a range is expected may be either end, or anything between.
    is_point = isinstance(column.kernel, Interval) and value[0] == value[1]
    suffix = ":point" if is_point else ""
    return column.feature.key + suffix, f"<{type(column.kernel).__name__}>{suffix}"


def vote_shares(catalog: Catalog, keys: Sequence[str]) -> list[float]:
    """Return each feature's part of a vote: those that say the same thing have one among them."""
    groups = [catalog.columns[key].feature.group or key for key in keys]
    sizes = Counter(groups)
    return [1 / sizes[group] for group in groups]


class Matcher:
    """Scores observations against one catalogue, and remembers each comparison it has made."""

    def __init__(self, catalog: Catalog, parameters: Parameters) -> None:
        self.catalog, self.parameters = catalog, parameters
        entries = max(64, _CACHE_BYTES // (9 * len(catalog) + 1000))
        self.compare = functools.lru_cache(entries)(self._compare)
        self._mixtures: dict[tuple[str, bool], tuple[Floats, Floats, float]] = {}

    @classmethod
    def of(cls, catalog: Catalog) -> "Matcher":
        """Return the catalogue's matcher with the shipped parameters."""
        if cls not in catalog.cache:
            catalog.cache[cls] = cls(catalog, shipped_parameters())
        return catalog.cache[cls]  # type: ignore[no-any-return]

    def reliability(self, column: Column, value: Value) -> Reliability:
        """Return the parameters of a feature or, if it was not fitted, of its kind."""
        own, kind = reliability_names(column, value)
        fitted = self.parameters.features
        # A catalogue may declare a known name to be of another kind.
        if own in fitted and fitted[own].same_model.keys() == {*column.kernel.levels, WRONG}:
            return fitted[own]
        return fitted[kind]

    def _mixture(
        self, column: Column, value: Value, is_setting: bool
    ) -> tuple[Floats, Floats, float]:
        """Return the shares of the levels and of wrong values, for a model and for its sibling."""
        name = (reliability_names(column, value)[0], is_setting)
        if name not in self._mixtures:
            fitted, levels = self.reliability(column, value), column.kernel.levels
            mixtures = [fitted.same_model, fitted.sibling]
            if is_setting:
                limit = "4%" if "4%" in levels else levels[0]
                mixtures = [
                    dict(zip((limit, levels[-1], WRONG), shares, strict=True))
                    for shares in _SETTING.values()
                ]
            shares = np.array([[m.get(level, 0) for level in levels] for m in mixtures], np.float32)
            wrong = np.array([[mixture[WRONG]] for mixture in mixtures], np.float32)
            self._mixtures[name] = (shares, wrong, fitted.weight)
        return self._mixtures[name]

    def _compare(self, key: str, value: Value, is_setting: bool) -> Comparison:
        column = self.catalog.columns[key]
        levels = column.kernel.compare(value)
        shares, wrong, weight = self._mixture(column, value, is_setting)
        by_code = np.zeros((2, len(column.values) + 1), np.float32)
        # Not a matrix product, whose last digits vary with position and would break ties.
        mixed = (shares[:, :, None] * level_ratios(column, levels)).sum(axis=1)
        np.log(mixed + wrong, out=by_code[:, :-1])
        agreement = np.full(by_code.shape[1], NOT_LISTED, np.int8)
        agreement[:-1] = column.kernel.agreement(levels, is_setting=is_setting)
        return Comparison(by_code.take(column.codes, axis=1), agreement, weight)

    def posterior(self, observed: Sequence[Observed]) -> Posterior:
        """Weigh every model, and the chance that the camera is none of them."""
        comparisons = [self.compare(*one) for one in observed]
        shares = vote_shares(self.catalog, [key for key, _, _ in observed])
        discount = 1 / (1 + self.parameters.redundancy * max(sum(shares) - 1, 0))
        weights = np.array(
            [one.weight * share * discount for one, share in zip(comparisons, shares, strict=True)],
            np.float32,
        )
        totals = np.zeros((2, len(self.catalog)), np.float32)
        for comparison, weight in zip(comparisons, weights, strict=True):
            totals += comparison.log_ratios * weight
        peaks = totals.max(axis=1)
        likelihoods = np.exp(np.maximum(totals - peaks[:, None], -60))
        sums = likelihoods.sum(axis=1, dtype=np.float64)
        listed, sibling = (np.log(sums / len(self.catalog)) + peaks).tolist()
        absence = self.parameters.absence
        # The calibration's offset belongs to the evidence: with none, the prior stands.
        calibrated = absence.slope * (sibling - listed) + absence.intercept * bool(observed)
        odds = SIBLING_PRIOR * math.exp(min(calibrated, 50)) + STRANGER_PRIOR * math.exp(
            min(-listed, 50)
        )
        for (key, _, _), comparison in zip(observed, comparisons, strict=True):
            if key == "brand":
                best_code = self.catalog.columns[key].codes[totals[0].argmax()]
                odds *= _OTHER_BRAND_ODDS if comparison.agreement[best_code] == DIFFERS else 1
        probabilities = likelihoods[0] / np.float32(sums[0])
        unlisted = odds / (odds + LISTED_PRIOR)
        return Posterior(
            observed, comparisons, weights, totals[0], probabilities, sibling - listed, unlisted
        )
