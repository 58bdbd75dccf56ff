"""From fitted ratios to probabilities that hold, a bar for `identified`, and bounded ratios."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from earmark._typing import Floats
from earmark.camera.catalog.models import Catalog
from earmark.camera.matching.likelihood import Matcher, Posterior, probabilities_from
from earmark.camera.matching.parameters import Confidence, Line, Parameters
from earmark.camera.matching.ratios import Observed
from earmark.evidence.calibration import Calibration, calibrate, empirical_bounds

# The bar for `identified` lets this share of unlisted models pass for a listed one. On brands
# that took no part in the fit, the share is about a quarter higher.
_UNLISTED_IDENTIFIED = 0.05
_LOWEST_BAR, _HIGHEST_BAR = 0.8, 0.99
# Models further down hold too little probability to matter to the fit.
_RIVALS = 160
# The least share of misfiled sources is what held-out brands showed; a fit sees too few of them.
_CONFIDENCE_BOUNDS = ((0.0, 2.5), (0.3, 2.0), (0.005, 0.3), (0.15, 0.8), (0.01, 0.03))


class Example(NamedTuple):
    """An observation of a known model, and how much it counts."""

    observed: Sequence[Observed]
    model: int
    weight: float


class ClaimTrial(NamedTuple):
    """The unbounded log10 ratios for a true and for a false claim about one camera."""

    model: int
    true: float
    false: float


def calibrated(
    catalog: Catalog,
    parameters: Parameters,
    whole: Sequence[Example],
    thinned: Sequence[Example],
    random: np.random.Generator,
) -> Parameters:
    """Return `parameters` with everything that follows the ratios and their weights."""
    parameters = replace(parameters, confidence=_confidence(catalog, parameters, thinned))
    parameters = replace(parameters, absence=_absence(Matcher(catalog, parameters), thinned))
    matcher = Matcher(catalog, parameters)
    found = zip(weighed(matcher, thinned), thinned, strict=True)
    trials = (claim_trial(matcher, posterior, one.model, random) for posterior, one in found)
    return replace(parameters, identified_at=_bar(matcher, whole), ratio=ratio_from(trials))


def _confidence(catalog: Catalog, plain: Parameters, examples: Sequence[Example]) -> Confidence:
    """Maximise the probability of the true models. Scores are linear in the contrast."""
    matchers = [Matcher(catalog, replace(plain, confidence=Confidence(c))) for c in (0, 1)]
    pairs = []
    for example, *found in zip(examples, *(weighed(m, examples) for m in matchers), strict=True):
        scores = np.array([posterior.scores for posterior in found])
        order = np.argsort(-scores[0])
        pairs.append(scores[:, np.r_[example.model, order[order != example.model][:_RIVALS]]])
    base, contrasted = np.array(pairs).transpose(1, 0, 2)
    importance = np.array([example.weight for example in examples])

    def loss(point: Floats) -> float:
        confidence = Confidence(*point.tolist())
        scores = confidence.sharpness * (base + confidence.contrast * (contrasted - base))
        found, _ = probabilities_from(scores - scores.max(axis=1, keepdims=True), confidence)
        # The best model's probability is the one that users read, so it is scored once more.
        best, is_right = found.max(axis=1), found.argmax(axis=1) == 0
        stated = np.log(np.where(is_right, best, 1 - best))
        return float(-importance @ np.log(found[:, 0]) - stated.sum())

    start, options = (1.0, 1.0, 0.03, 0.4, 0.015), {"xatol": 0.01, "fatol": 0.05}
    best = minimize(loss, start, method="Nelder-Mead", bounds=_CONFIDENCE_BOUNDS, options=options)
    return Confidence(*best.x.round(3).tolist())


def weighed(
    matcher: Matcher, examples: Sequence[Example], *, deleted: bool = False
) -> Iterator[Posterior]:
    """Yield each example's posterior, perhaps with its true model `deleted`."""
    without = [example.model for example in examples] if deleted else None
    return matcher.posteriors((example.observed for example in examples), without)


def _absence(matcher: Matcher, examples: Sequence[Example]) -> Line:
    """Calibrate the sibling's log ratio on each example with and without its true model."""
    present = [one.sibling_log_ratio for one in weighed(matcher, examples)]
    absent = [one.sibling_log_ratio for one in weighed(matcher, examples, deleted=True)]
    models = [example.model for example in examples]
    line = calibrate(absent, present, sources=(models, models))
    return Line(*(round(part * np.log(10).item(), 3) for part in (line.slope, line.intercept)))


def _bar(matcher: Matcher, examples: Sequence[Example]) -> float:
    deleted = weighed(matcher, examples, deleted=True)
    reached = [posterior.best_probability * posterior.is_clear for posterior in deleted]
    bar = np.quantile(reached, 1 - _UNLISTED_IDENTIFIED).clip(_LOWEST_BAR, _HIGHEST_BAR)
    return round(float(bar), 3)


def other_of_brand(catalog: Catalog, model: int, random: np.random.Generator) -> int:
    """Return another model at random: one of the same brand, if there is any."""
    others = np.flatnonzero(np.arange(len(catalog)) != model)
    if "brand" in catalog.columns:
        brands = catalog.columns["brand"].codes
        others = alike if len(alike := others[brands[others] == brands[model]]) else others
    return int(random.choice(others))


def claim_trial(
    matcher: Matcher, posterior: Posterior, model: int, random: np.random.Generator
) -> ClaimTrial:
    """Try the true model as a claim, and another of its brand."""
    claims = (model, other_of_brand(matcher.catalog, model, random))
    return ClaimTrial(model, *(matcher.support(posterior, [claim])[0] for claim in claims))


def ratio_from(trials: Iterable[ClaimTrial]) -> Calibration:
    """Bound the ratio for a claim, counting each model once.

    It comes from calibrated probabilities, and a fitted line would only move "no evidence" off 1.
    """
    models, true, false = zip(*trials, strict=True)
    lowest, highest = empirical_bounds(true, false, sources=(models, models))
    return Calibration(1.0, 0.0, math.ceil(100 * lowest) / 100, math.floor(100 * highest) / 100)
