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
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.camera.catalog.models import Catalog, Column, Indices
from earmark.camera.catalog.values import Value
from earmark.camera.matching.comparisons import DIFFERS, NOT_LISTED, Floats, Interval
from earmark.camera.matching.parameters import WRONG, Parameters, Reliability, shipped_parameters

Observed = tuple[str, Value, bool]

SHORTLIST_MASS = 0.95
# Assumed, not measured: how often a camera is missing from the catalogue that someone chose.
SIBLING_PRIOR, STRANGER_PRIOR = 0.10, 0.05
LISTED_PRIOR = 1 - SIBLING_PRIOR - STRANGER_PRIOR
# Another brand's look-alike is far likelier than a wrong brand. Assumed: no listing had one.
_OTHER_BRAND_ODDS = 30.0
# Assumed shares for a setting: at the camera's limit, elsewhere within reach, and beyond it.
_SETTING = {"same_model": (0.3, 0.67, 0.03), "sibling": (0.2, 0.65, 0.15)}
# A short catalogue says little about how common a value is, so unrelated cameras are added.
_UNLISTED_MODELS = 30
_CACHE_BYTES = 128 * 2**20
# Values compared at once are limited so that their levels stay in the processor's cache.
_VALUES_AT_ONCE = 20_000
_TIE = 1e-4


class Comparison(NamedTuple):
    """One observed value against a column.

    `log_ratios` is (2, models): for the model itself, and for an unlisted sibling of it.
    `agreement` is by the column's codes, so that -1 gives `NOT_LISTED`.
    """

    log_ratios: Floats
    agreement: NDArray[np.int8]
    weight: float


class Weighed(NamedTuple):
    """The last four fields of a `Posterior`."""

    scores: Floats
    probabilities: Floats
    sibling_log_ratio: float
    unlisted: float


@dataclass(frozen=True)
class Posterior:
    """`probabilities` are those of the models given that one of them is right."""

    observed: Sequence[Observed]
    comparisons: Sequence[Comparison]
    weights: NDArray[np.float64]
    scores: Floats
    probabilities: Floats
    sibling_log_ratio: float
    unlisted: float

    def ranking(self, at_least: int) -> tuple[Indices, int]:
        """Return the best models in order, and how many of them make up the shortlist."""
        return shortlist(self.scores, self.probabilities, at_least)


def shortlist(scores: Floats, probabilities: Floats, at_least: int) -> tuple[Indices, int]:
    """Return the best models in order, and how many of them hold `SHORTLIST_MASS`, with ties."""
    # Models this far behind the best cannot together hold what the shortlist leaves out.
    order = best_first(
        scores, scores.max() - math.log(len(scores) / (1 - SHORTLIST_MASS)), at_least
    )
    ranked = scores[order]
    last = int(probabilities[order].cumsum(dtype=np.float64).searchsorted(SHORTLIST_MASS))
    shortlisted = np.count_nonzero(ranked >= ranked.item(min(last, len(order) - 1)) - _TIE)
    return order[: max(int(shortlisted), at_least)], int(shortlisted)


def best_first(scores: Floats, floor: float, at_least: int) -> Indices:
    """Return the models that reach `floor`, or the best `at_least`, in order of score."""
    chosen = (scores >= floor).nonzero()[0]
    if len(chosen) < min(at_least, len(scores)):
        place = max(len(scores) - at_least, 0)
        chosen = np.flatnonzero(scores >= np.partition(scores, place)[place])
    return chosen[(-scores[chosen]).argsort(kind="stable")]


def _rarities(column: Column, levels: Floats) -> Floats:
    """Return (observed, levels): one over each level's mean in the catalogue."""
    # Half a model always agrees, or the nearest value to one that no model has would seem rare.
    agreeing = levels @ column.counts + (0.5 + _UNLISTED_MODELS * column.kernel.chances)
    return np.asarray((column.listed + _UNLISTED_MODELS) / agreeing)


def level_ratios(column: Column, value: Value) -> Floats:
    """Return (levels, values): each level over its mean. What cannot be compared gets 1."""
    levels = column.kernel.compare([value])
    ratios: Floats = levels[0] * _rarities(column, np.nan_to_num(levels)).T
    return np.nan_to_num(ratios, nan=1)


def reliability_names(column: Column, value: Value) -> tuple[str, str]:
    """Return the names that a comparison's parameters have: its own, and those of its kind."""
    # One number where a range is expected may be either end, or anything between.
    is_point = isinstance(column.kernel, Interval) and value[0] == value[1]
    suffix = ":point" if is_point else ""
    return column.feature.key + suffix, f"<{type(column.kernel).__name__}>{suffix}"


def vote_shares(catalog: Catalog, keys: Sequence[str]) -> list[float]:
    """Return each feature's part of a vote: those that say the same thing have one among them."""
    groups = [catalog.columns[key].feature.group for key in keys]
    return [1 / groups.count(group) if group else 1.0 for group in groups]


class Matcher:
    """Scores observations against one catalogue, and remembers each comparison it has made."""

    def __init__(self, catalog: Catalog, parameters: Parameters) -> None:
        self.catalog, self.parameters = catalog, parameters
        entries = max(64, _CACHE_BYTES // (9 * len(catalog) + 1000))
        self.compare = functools.lru_cache(entries)(self._compare)
        self._mixtures: dict[tuple[str, bool], tuple[Floats, Floats, float]] = {}

    @classmethod
    def of(cls, catalog: Catalog, parameters: Parameters | None = None) -> "Matcher":
        """Return the catalogue's own instance; by default with the shipped parameters."""
        parameters = parameters or shipped_parameters()
        # The matcher keeps its parameters alive, so their identity cannot be taken over.
        return catalog.kept((cls, id(parameters)), lambda: cls(catalog, parameters))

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

    def _by_code(
        self, column: Column, values: Sequence[Value], is_setting: bool
    ) -> tuple[Floats, Floats, Sequence[float]]:
        """Return (observed, 2, codes) of log ratios, the levels behind them, and the weights."""
        mixtures = (self._mixture(column, value, is_setting) for value in values)
        shares, wrong, weights = zip(*mixtures, strict=True)
        levels = column.kernel.compare(values)
        unknown = np.isnan(levels[:, :1])
        known = np.nan_to_num(levels) if (is_partial := unknown.any()) else levels
        ratios = (np.array(shares) * _rarities(column, known)[:, None]) @ known
        ratios += np.array(wrong)
        by_code = np.zeros((len(values), 2, len(column.values) + 1), np.float32)
        np.log(ratios, out=by_code[:, :, :-1], where=~unknown if is_partial else True)
        return by_code, levels, weights

    def _compare(self, key: str, value: Value, is_setting: bool) -> Comparison:
        column = self.catalog.columns[key]
        (by_code,), (levels,), (weight,) = self._by_code(column, [value], is_setting)
        agreement = np.full(by_code.shape[1], NOT_LISTED, np.int8)
        agreement[:-1] = column.kernel.agreement(levels, is_setting=is_setting)
        return Comparison(by_code.take(column.codes, axis=1), agreement, weight)

    def _discounts(self, observed: Sequence[Observed]) -> list[float]:
        shares = vote_shares(self.catalog, [key for key, _, _ in observed])
        overlap = 1 + self.parameters.redundancy * max(sum(shares) - 1, 0)
        return [share / overlap for share in shares]

    def posterior(self, observed: Sequence[Observed]) -> Posterior:
        """Weigh every model, and the chance that the camera is none of them."""
        comparisons = [self.compare(*one) for one in observed]
        weights = np.multiply([one.weight for one in comparisons], self._discounts(observed))
        totals = np.zeros((2, len(self.catalog)), np.float32)
        for comparison, weight in zip(comparisons, weights.tolist(), strict=True):
            totals += comparison.log_ratios * weight
        (found,) = self._normalised([observed], totals[None])
        return Posterior(observed, comparisons, weights, *found)

    def weigh_all(self, batch: Sequence[Sequence[Observed]]) -> list[Weighed]:
        """As `posterior` for each camera, without explanations: each value is compared once."""
        from scipy.sparse import csr_array

        rows: dict[Observed, int] = {}
        used = [rows.setdefault(one, len(rows)) for observed in batch for one in observed]
        by_column: dict[tuple[str, bool], dict[int, Value]] = {}
        for (key, value, is_setting), row in rows.items():
            by_column.setdefault((key, is_setting), {})[row] = value
        table = np.empty((len(rows), 2, len(self.catalog)), np.float32)
        weights, places, filled = np.empty(len(rows)), np.empty(len(rows), np.intp), 0
        for (key, is_setting), found in by_column.items():
            column, values = self.catalog.columns[key], list(found.values())
            places[list(found)] = filled + np.arange(len(found))
            step = 1 + _VALUES_AT_ONCE // len(column.values)
            for start in range(0, len(values), step):
                by_code, _, fitted = self._by_code(column, values[start : start + step], is_setting)
                span = slice(filled, filled := filled + len(fitted))
                by_code.take(column.codes, axis=2, out=table[span], mode="wrap")
                weights[span] = fitted
        discounts = [discount for observed in batch for discount in self._discounts(observed)]
        entries = (weights[places[used]] * discounts).astype(np.float32)
        starts = np.cumsum([0, *map(len, batch)])
        selection = csr_array((entries, places[used], starts), (len(batch), len(rows)))
        totals = selection @ table.reshape(len(rows), 2 * len(self.catalog))
        return self._normalised(batch, totals.reshape(len(batch), 2, -1))

    def _normalised(self, batch: Sequence[Sequence[Observed]], totals: Floats) -> list[Weighed]:
        """Turn (cameras, 2, models) of summed log ratios into probabilities."""
        peaks = totals.max(axis=2, keepdims=True)
        likelihoods = totals - peaks
        np.exp(likelihoods.clip(-60, 0, out=likelihoods), out=likelihoods)
        sums = likelihoods.sum(axis=2, keepdims=True)
        probabilities = likelihoods[:, 0] / sums[:, 0]
        means = (np.log(sums / len(self.catalog)) + peaks)[:, :, 0].tolist()
        return [
            Weighed(
                scores,
                of_models,
                sibling - listed,
                self._unlisted(observed, scores, listed, sibling),
            )
            for observed, scores, of_models, (listed, sibling) in zip(
                batch, totals[:, 0], probabilities, means, strict=True
            )
        ]

    def _unlisted(
        self, observed: Sequence[Observed], scores: Floats, listed: float, sibling: float
    ) -> float:
        """Return the chance of an unlisted camera, from the mean log ratios of the two rivals."""
        absence = self.parameters.absence
        # With no evidence the prior stands.
        calibrated = absence.slope * (sibling - listed) + absence.intercept if observed else 0
        odds = SIBLING_PRIOR * math.exp(min(calibrated, 50))
        odds += STRANGER_PRIOR * math.exp(min(-listed, 50))
        if brand := next((one for one in observed if one[0] == "brand"), None):
            best_code = self.catalog.columns["brand"].codes[scores.argmax()]
            odds *= _OTHER_BRAND_ODDS if self.compare(*brand).agreement[best_code] == DIFFERS else 1
        return odds / (odds + LISTED_PRIOR)
