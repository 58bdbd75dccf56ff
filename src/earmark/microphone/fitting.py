"""Fitting a method to measured references, validating it, and judging questioned takes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import msgspec
import numpy as np

from earmark._typing import Floats, Labels
from earmark.evidence.calibration import Calibration
from earmark.microphone.conditions.channel import Condition
from earmark.microphone.conditions.setup_check import Profile
from earmark.microphone.methods import speech
from earmark.microphone.methods.method import Measures, Method, Scorer
from earmark.microphone.validation.error_rates import ErrorRates
from earmark.microphone.validation.folds import Grouping, Split
from earmark.microphone.validation.thresholds import (
    CHANCE_COSINE,
    Rule,
    Trials,
    calibrate_trials,
    fit_rule,
)

Verdict = Literal["identified", "none-of-these", "inconclusive"]
Reach = Literal["unit", "model"]

# Ratios calibrated on simulated changes of room are never allowed beyond weak support.
_ELSEWHERE_BOUND_LOG10 = 0.7
_SAME_PLACE_PERCENTILE = 98
# Some fine structure is the microphone's own; it counts where it matches beyond the usual luck.
_FINE_FROM_COSINE, _FINE_WEIGHT = 0.18, 2.0


class Elsewhere(msgspec.Struct, frozen=True):
    """How to weigh speech that may be from another place than a library's one session."""

    beyond_distance: float
    calibration: Calibration


class Validation(msgspec.Struct, frozen=True):
    """What cross-validation of the references gave. `setups` is 1 unless sessions were held out."""

    rule: Rule
    rates: ErrorRates
    setups: int
    elsewhere: Elsewhere | None


@dataclass(frozen=True)
class Judgement:
    """`scores` rank the devices. `other_setup` means the references may not cover the recording."""

    verdict: Verdict
    scores: Floats
    log10_lrs: Floats
    excluded: np.ndarray
    reach: Reach | None = None
    other_setup: bool = False


@dataclass(frozen=True)
class Fit:
    """A method fitted under one condition. `broad` ignores the fine structure that rooms add."""

    scorer: Scorer
    broad: speech.CosineScorer | None
    profile: Profile
    validation: Validation
    models: Labels

    def judge(self, measures: Measures, *, may_exclude: bool = True) -> Judgement:
        """Weigh the takes of one recording. Their median score is no surer than one take's."""
        rule, setups = self.validation.rule, self.validation.setups
        levels = np.median(measures.levels, axis=0)
        scores = np.median(self.scorer.scores(measures.features), axis=0)
        ratios, nobody = rule.calibration.log10_lr(scores), np.zeros(len(scores), bool)
        unweighed = Judgement("inconclusive", scores, 0 * ratios, nobody, other_setup=True)
        if self.profile.is_foreign(levels, setups=setups):
            return self._elsewhere(measures) or unweighed
        if not self._in_same_place(measures, scores):
            return self._elsewhere(measures) or unweighed
        # One session cannot show how far a move lowers a device's score.
        covered = setups > 1 or (not measures.floors.size and self.profile.shares_setup(levels))
        excluded = (scores < rule.exclusion) & may_exclude & covered
        reach = self._reach(scores)
        if rule.names(scores[None])[0]:
            return Judgement("identified", scores, ratios, excluded, reach)
        if excluded.all():
            return Judgement("none-of-these", scores, ratios, excluded)
        if ratios.max() < 0 and not (covered and may_exclude):
            return replace(unweighed, other_setup=not covered)
        return Judgement("inconclusive", scores, ratios, excluded, reach and "model")

    def _in_same_place(self, measures: Measures, scores: Floats) -> bool:
        if not (isinstance(self.scorer, speech.CosineScorer) and self.validation.elsewhere):
            return True
        distance = np.median(self.scorer.distances(measures.features).min(axis=1))
        near = distance <= self.validation.elsewhere.beyond_distance
        return bool(near and scores.max() >= CHANCE_COSINE)

    def _elsewhere(self, measures: Measures) -> Judgement | None:
        if self.broad is None or self.validation.elsewhere is None:
            return None
        fine = np.maximum(self.scorer.scores(measures.features) - _FINE_FROM_COSINE, 0)
        scores = np.median(self.broad.scores(measures.features) + _FINE_WEIGHT * fine, axis=0)
        ratios = self.validation.elsewhere.calibration.log10_lr(scores)
        return Judgement(
            "inconclusive", scores, ratios, np.zeros(len(scores), bool), other_setup=True
        )

    def _reach(self, scores: Floats) -> Reach | None:
        rule, best = self.validation.rule, int(scores.argmax())
        rival = scores[self.models != self.models[best]].max(initial=-np.inf)
        if scores[best] < rule.naming_model or scores[best] - rival < rule.least_lead:
            return None
        return (
            "unit" if rule.naming_unit is not None and scores[best] >= rule.naming_unit else "model"
        )


def validation_splits(method: Method, grouping: Grouping) -> list[Split]:
    """Return the splits that validate a method; fewer for the paper's, whose fits are slow."""
    # Cosines are taken from the mean of the devices, which one device alone does not have.
    least_enrolled = 2 if method.name == "speech" else 1
    return list(grouping.splits(thorough=method.name != "entropy", least_enrolled=least_enrolled))


def fit(
    method: Method, condition: Condition, measures: Measures, grouping: Grouping, models: Labels
) -> Fit:
    """Fit to all the takes, with thresholds and calibration from cross-validating them."""
    features, splits = measures.features, validation_splits(method, grouping)
    # Every split is fitted as the whole is, so that its scores are on the same scale.
    fit_scorer = functools.partial(method.fit, condition=condition, setups=grouping.setups)

    def held_out(
        scoring: Callable[[Floats, Labels], Callable[[Floats], Floats]], tested: Floats = features
    ) -> Trials:
        def score(split: Split) -> Floats:
            return scoring(features[split.train], grouping[split.train].labels)(tested[split.test])

        return Trials.run(splits, grouping, score)

    trials = held_out(lambda *training: fit_scorer(*training).scores)
    rule = fit_rule(trials, grouping, models, method.name)
    ratios = Trials(rule.calibration.log10_lr(trials.scores), trials.labels)
    rates = ErrorRates.of(ratios, np.nanargmax(trials.scores, axis=1), rule.names(trials.scores))

    broad = elsewhere = None
    if method.name == "speech" and grouping.setups == 1:
        kept = condition.passes(speech.SIGNATURE_HZ)
        near, far = (
            functools.partial(speech.fit_cosine, kept=kept, ripple=ripple)
            for ripple in (speech.SAME_PLACE_RIPPLE, speech.OTHER_PLACE_RIPPLE)
        )
        distances = held_out(lambda *training: near(*training).distances).targets
        moved = speech.moved_elsewhere(features, kept, np.random.default_rng(0))
        weak = calibrate_trials(held_out(lambda *training: far(*training).scores, moved), grouping)
        bounded = msgspec.structs.replace(
            weak,
            lowest=max(weak.lowest, -_ELSEWHERE_BOUND_LOG10),
            highest=min(weak.highest, _ELSEWHERE_BOUND_LOG10),
        )
        elsewhere = Elsewhere(float(np.percentile(distances, _SAME_PLACE_PERCENTILE)), bounded)
        broad = far(features, grouping.labels)
    profile = Profile.fit(
        method.hertz(condition), measures.levels, measures.floors, grouping.labels
    )
    validation = Validation(rule, rates, grouping.setups, elsewhere)
    return Fit(fit_scorer(features, grouping.labels), broad, profile, validation, models)
