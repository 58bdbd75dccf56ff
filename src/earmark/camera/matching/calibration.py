"""From fitted ratios to probabilities that hold, a bar for `identified`, and bounded ratios."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from earmark._typing import Floats
from earmark.camera.catalog.models import Catalog
from earmark.camera.matching.likelihood import Matcher, Posterior, probabilities_from
from earmark.camera.matching.parameters import Confidence, Line, Parameters
from earmark.camera.matching.ratios import Observed
from earmark.evidence.calibration import Calibration, calibrate

# The bar for `identified` lets this share of unlisted models pass for a listed one.
_UNLISTED_IDENTIFIED = 0.06
_LOWEST_BAR, _HIGHEST_BAR = 0.8, 0.99
# Models further down hold too little probability to matter to the fit.
_RIVALS = 160
_CONFIDENCE_BOUNDS = ((0.0, 3.0), (0.3, 2.0), (0.005, 0.3), (0.15, 0.8))


class Example(NamedTuple):
    """An observation of a known model, and how much it counts."""

    observed: Sequence[Observed]
    model: int
    weight: float


class ClaimTrial(NamedTuple):
    """The uncalibrated support for a true and for a false claim about one camera."""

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
    trials = (claim_trial(matcher, one.observed, one.model, random) for one in thinned)
    return replace(parameters, identified_at=_bar(matcher, whole), ratio=ratio_from(trials))


def _confidence(catalog: Catalog, plain: Parameters, examples: Sequence[Example]) -> Confidence:
    """Maximise the probability of the true models. Scores are linear in the contrast."""
    matchers = [Matcher(catalog, replace(plain, confidence=Confidence(c))) for c in (0, 1)]
    pairs = []
    for example in examples:
        scores = np.array([matcher.posterior(example.observed).scores for matcher in matchers])
        order = np.argsort(-scores[0])
        pairs.append(scores[:, np.r_[example.model, order[order != example.model][:_RIVALS]]])
    base, contrasted = np.array(pairs).transpose(1, 0, 2)
    importance = np.array([example.weight for example in examples])

    def loss(point: Floats) -> float:
        confidence = Confidence(*point.tolist())
        scores = confidence.sharpness * (base + confidence.contrast * (contrasted - base))
        found, _ = probabilities_from(scores - scores.max(axis=1, keepdims=True), confidence)
        return float(-importance @ np.log(found[:, 0]))

    start, options = (1.0, 1.0, 0.05, 0.4), {"xatol": 0.01, "fatol": 0.05}
    best = minimize(loss, start, method="Nelder-Mead", bounds=_CONFIDENCE_BOUNDS, options=options)
    return Confidence(*best.x.round(3).tolist())


def _deleted(matcher: Matcher, example: Example) -> Posterior:
    return matcher.posterior(example.observed, without=example.model)


def _absence(matcher: Matcher, examples: Sequence[Example]) -> Line:
    """Calibrate the sibling's log ratio on each example with and without its true model."""
    present = [matcher.posterior(example.observed).sibling_log_ratio for example in examples]
    absent = [_deleted(matcher, example).sibling_log_ratio for example in examples]
    models = [example.model for example in examples]
    line = calibrate(absent, present, sources=(models, models))
    return Line(*(round(part * np.log(10).item(), 3) for part in (line.slope, line.intercept)))


def _bar(matcher: Matcher, examples: Sequence[Example]) -> float:
    deleted = (_deleted(matcher, example) for example in examples)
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
    matcher: Matcher, observed: Sequence[Observed], model: int, random: np.random.Generator
) -> ClaimTrial:
    """Try the true model as a claim, and another of its brand."""
    posterior = matcher.posterior(observed)
    claims = (model, other_of_brand(matcher.catalog, model, random))
    return ClaimTrial(model, *(matcher.support(posterior, [claim])[0] for claim in claims))


def ratio_from(trials: Iterable[ClaimTrial]) -> Calibration:
    """Calibrate and bound the ratio for a claim, counting each model once."""
    models, true, false = zip(*trials, strict=True)
    found = calibrate(true, false, sources=(models, models))
    parts = (found.slope, found.intercept, found.lowest, found.highest)
    return Calibration(*(round(part, 2) for part in parts))
