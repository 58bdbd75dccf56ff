"""Probabilities of catalogue models, from the likelihood ratios of their features.

Two rivals stand for a camera that is not listed: a sibling, which differs from a listed model as
neighbouring models do, and a stranger, which is like none.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark._typing import Indices, Singles
from earmark.camera.catalog.models import Catalog
from earmark.camera.matching.comparisons import AGREES, DIFFERS, NOT_LISTED
from earmark.camera.matching.parameters import Confidence, Parameters, shipped_parameters
from earmark.camera.matching.ratios import Details, Observed, RatioTable
from earmark.camera.matching.votes import Ballot, Votes

SHORTLIST_MASS = 0.95
LEADERS = 5
# Assumed, not measured: how often a camera is missing from the catalogue that someone chose.
SIBLING_PRIOR, STRANGER_PRIOR = 0.10, 0.05
LISTED_PRIOR = 1 - SIBLING_PRIOR - STRANGER_PRIOR
# The odds that a source is right about its own brand or model. Assumed.
NAME_ODDS = 30.0
# A model must not win merely because the catalogue says more about it than about a look-alike:
# it needs a lead of 5 to 1 on the features that both list.
_LEAST_LEAD = math.log(5)
_LEAST_AGREEING_FEATURES = 2
_TIE = 1e-4


class Posterior(NamedTuple):
    """What is known after one observation.

    `probabilities` are those of the models given that one of them is right. `order` holds the
    shortlist, and `LEADERS` models at least; `details` are those of the leaders. `is_clear` tells
    that one model stands alone, with enough agreement, if the camera is listed.
    """

    observed: Sequence[Observed]
    scores: Singles
    probabilities: Singles
    order: Indices
    shortlisted: int
    details: Details
    is_clear: bool
    sibling_log_ratio: float
    unlisted: float

    @property
    def best_probability(self) -> float:
        """Return the best model's probability, allowing that the camera may not be listed."""
        return float(self.probabilities.item(self.order.item(0)) * (1 - self.unlisted))


def best_first(scores: Singles, floor: float, at_least: int) -> Indices:
    """Return the models that reach `floor`, or the best `at_least`, in order of score."""
    chosen = (scores >= floor).nonzero()[0]
    if len(chosen) < min(at_least, len(scores)):
        place = max(len(scores) - at_least, 0)
        chosen = (scores >= np.partition(scores, place)[place]).nonzero()[0]
    return chosen[(-scores[chosen]).argsort(kind="stable")]


def probabilities_from(behind: Singles, confidence: Confidence) -> tuple[Singles, Singles]:
    """Turn scores less the best one into probabilities; also sum their exponentials."""
    # Holding the exponents up avoids subnormal numbers, which are slow.
    clear = np.exp(np.maximum(behind, -60))
    muddled = np.exp(np.maximum(behind * confidence.muddled_sharpness, -60))
    total = clear.sum(axis=-1, keepdims=True)
    clear *= (1 - confidence.muddled) / total
    muddled *= confidence.muddled / muddled.sum(axis=-1, keepdims=True)
    return np.add(clear, muddled, out=clear), total


def _shortlist(behind: Singles, probabilities: Singles) -> tuple[Indices, int]:
    """Return the best models in order, and how many of them hold `SHORTLIST_MASS`, with ties."""
    # Models less probable than this cannot together hold what the shortlist leaves out.
    floor = (1 - SHORTLIST_MASS) / len(behind)
    order = best_first(probabilities, floor, LEADERS)
    last = int(probabilities[order].cumsum(dtype=np.float64).searchsorted(SHORTLIST_MASS))
    ranked = behind[order]
    shortlisted = int(np.count_nonzero(ranked >= ranked.item(min(last, len(order) - 1)) - _TIE))
    return order[: max(shortlisted, LEADERS)], shortlisted


class Matcher:
    """Scores observations against one catalogue, and remembers the comparisons it has made."""

    def __init__(self, catalog: Catalog, parameters: Parameters) -> None:
        self.catalog, self.parameters = catalog, parameters
        self._table = RatioTable(catalog, parameters)
        self._ballot = Ballot(catalog)

    @classmethod
    def of(cls, catalog: Catalog, parameters: Parameters | None = None) -> "Matcher":
        """Return the catalogue's own instance; by default with the shipped parameters."""
        parameters = parameters or shipped_parameters()
        # The matcher keeps its parameters alive, so their identity cannot be taken over.
        return catalog.kept((cls, id(parameters)), lambda: cls(catalog, parameters))

    def log_ratios(self, observed: Sequence[Observed]) -> Singles:
        """Return (features, models): log ratios times the features' own weights."""
        with self._table.lock:
            rows = self._table.rows(observed)
            return self._table.log_ratios[rows] * self._table.weights[rows, None]

    def votes(self, observed: Sequence[Observed]) -> Votes:
        """Return how much these features count for each model."""
        return self._ballot.votes([key for key, _, _ in observed])

    def _discounts(self, cast: Singles) -> Singles:
        """Return what each model's sum is multiplied by: n votes count less than n times one."""
        redundancy = self.parameters.redundancy
        return self.parameters.confidence.sharpness / (redundancy * cast + (1 - redundancy))

    def details(self, observed: Sequence[Observed], models: Indices) -> Details:
        """Return how these models compare with what was observed."""
        with self._table.lock:
            return self._details(self._table.rows(observed), self.votes(observed), models)

    def _details(self, rows: Indices, votes: Votes, models: Indices) -> Details:
        weights = self._table.weights[rows, None] * self._discounts(votes.cast[models])
        for row, part in votes.shared:
            weights[row] *= part[models]
        return self._table.details(rows, models, weights)

    def posteriors(self, batch: Iterable[Sequence[Observed]]) -> Iterator[Posterior]:
        """As `posterior` for each camera, but many cameras' values are compared in one go."""
        waiting = iter(batch)
        at_once = max(self._table.capacity // len(self.catalog.columns), 1)
        while cameras := list(itertools.islice(waiting, at_once)):
            with self._table.lock:
                self._table.rows([one for observed in cameras for one in observed])
            yield from map(self.posterior, cameras)

    def posterior(self, observed: Sequence[Observed], *, without: int | None = None) -> Posterior:
        """Weigh every model, and the chance that the camera is none of them.

        `without` leaves one model out, to try what happens when the true one is not listed.
        """
        votes, confidence = self.votes(observed), self.parameters.confidence
        with self._table.lock:
            rows = self._table.rows(observed)
            terms = self._table.log_ratios.take(rows, axis=0)
            for row, part in votes.shared:
                terms[row] *= part
            # Not a matrix product, which may round the sums of two identical models apart.
            scores = np.einsum("i,ij->j", self._table.weights[rows], terms)
            scores *= self._discounts(votes.cast)
            if without is not None:
                scores[without] = -1e6
            peak = scores.max()
            behind = scores - peak
            probabilities, total = probabilities_from(behind, confidence)
            order, shortlisted = _shortlist(behind, probabilities)
            details = self._details(rows, votes, order[:LEADERS])
        brand = next((row for row, one in enumerate(observed) if one[0] == "brand"), None)
        is_other_brand = brand is not None and details.agreement.item(brand, 0) == DIFFERS
        is_clear = False
        if shortlisted == 1:
            shortlisted, is_clear = _with_look_alikes(details, observed)
        leading = behind[order[:LEADERS]].tolist()
        to_sibling = details.to_sibling.sum(axis=0).tolist()
        siblings = sum(math.exp(min(a + b, 50)) for a, b in zip(leading, to_sibling, strict=True))
        sibling = math.log(max(siblings, 1e-30) / sum(map(math.exp, leading)))
        listed = peak.item() + math.log(total.item() / len(scores))
        # With no evidence the prior stands.
        odds = self._unlisted_odds(sibling, listed) if observed else 1 / LISTED_PRIOR - 1
        odds *= NAME_ODDS if is_other_brand else 1
        return Posterior(
            *(observed, scores, probabilities, order, shortlisted, details),
            *(is_clear and not is_other_brand, sibling, odds / (1 + odds)),
        )

    def _unlisted_odds(self, sibling: float, listed: float) -> float:
        """Take the sibling's log ratio to the listed models, and theirs to a stranger."""
        absence = self.parameters.absence
        odds = SIBLING_PRIOR * math.exp(min(absence.slope * sibling + absence.intercept, 50))
        return (odds + STRANGER_PRIOR * math.exp(min(-listed, 50))) / LISTED_PRIOR

    def support(self, posterior: Posterior, models: Sequence[int]) -> tuple[float, str | None]:
        """Weigh "one of these models" against "another, listed or not", before calibration.

        Where their brand was observed, the others are of that brand too, and it is returned.
        """
        brand, rivals = self.catalog.brand(models[0]), len(self.catalog)
        if ("brand", brand, False) in posterior.observed:
            column = self.catalog.columns["brand"]
            rivals = max(int(column.counts[column.codes[models[0]]]), len(models))
        else:
            brand = None
        share = min(sum(map(posterior.probabilities.item, models)), 1.0)
        after = min(max(share * (1 - posterior.unlisted), 1e-12), 1 - 1e-12)
        before = LISTED_PRIOR * len(models) / rivals
        return math.log10(after / (1 - after) * (1 - before) / before), brand


def _with_look_alikes(details: Details, observed: Sequence[Observed]) -> tuple[int, bool]:
    """Add the rivals that lose only for lack of data; tell whether the best is clear of them."""
    shared = details.agreement != NOT_LISTED
    shared &= shared[:, :1]
    counts = np.array(
        [key != "brand" and not is_setting for key, _, is_setting in observed], np.intp
    )
    agreeing = (counts @ ((details.agreement == AGREES) & shared)).tolist()
    leads = ((details.log_ratios[:, :1] - details.log_ratios) * shared).sum(axis=0).tolist()
    alike = [
        place
        for place, (count, lead) in enumerate(zip(agreeing, leads, strict=True), 1)
        if count >= _LEAST_AGREEING_FEATURES and lead < _LEAST_LEAD
    ]
    return max(alike, default=1), alike == [1]
