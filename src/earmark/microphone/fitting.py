"""Fitting a method to measured references, validating it, and judging questioned takes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from earmark.dsp.acoustics import Floats
from earmark.evidence.calibration import Calibration
from earmark.microphone import speech
from earmark.microphone.conditions import Condition
from earmark.microphone.folds import Grouping, Split
from earmark.microphone.methods import Measures, Method, Scorer
from earmark.microphone.profile import Profile
from earmark.microphone.rates import ErrorRates
from earmark.microphone.rule import Rule, Trials, calibrate_trials, fit_rule
from earmark.microphone.spectrum import Labels

Verdict = Literal["identified", "none-of-these", "inconclusive"]
Reach = Literal["unit", "model"]

# Ratios calibrated on simulated changes of room are never allowed beyond weak support.
_ELSEWHERE_BOUND_LOG10 = 0.7


class Validation(msgspec.Struct, frozen=True):
    """What cross-validation of the references gave. `setups` is 1 unless sessions were held out."""

    rule: Rule
    rates: ErrorRates
    setups: int
    elsewhere: Calibration | None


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
        rule, one_session = self.validation.rule, self.validation.setups == 1
        scores = np.median(self.scorer.scores(measures.features), axis=0)
        ratios, nobody = rule.calibration.log10_lr(scores), np.zeros(len(scores), bool)
        if self.profile.is_foreign(
            np.median(measures.levels, axis=0), setups=self.validation.setups
        ):
            return Judgement("inconclusive", scores, 0 * ratios, nobody, other_setup=True)
        # Another speaker or room lowers every score, and one session cannot show by how much.
        may_exclude &= not (one_session and measures.floors.size)
        excluded = (scores < rule.exclusion) & may_exclude
        reach = self._reach(scores)
        if rule.names(scores[None])[0]:
            return Judgement("identified", scores, ratios, excluded, reach)
        if excluded.all():
            return Judgement("none-of-these", scores, ratios, excluded)
        if may_exclude or scores.max() >= rule.naming_model:
            return Judgement("inconclusive", scores, ratios, excluded, reach and "model")
        if self.broad is None or self.validation.elsewhere is None:
            return Judgement("inconclusive", scores, 0 * ratios, nobody, other_setup=one_session)
        scores = np.median(self.broad.scores(measures.features), axis=0)
        ratios = self.validation.elsewhere.log10_lr(scores)
        return Judgement("inconclusive", scores, ratios, nobody, other_setup=True)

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

    def held_out(fitter: Callable[[Floats, Labels], Scorer], tested: Floats) -> Trials:
        def score(split: Split) -> Floats:
            return fitter(features[split.train], grouping[split.train].labels).scores(
                tested[split.test]
            )

        return Trials.run(splits, grouping, score)

    trials = held_out(fit_scorer, features)
    rule = fit_rule(trials, grouping, models, method.name)
    ratios = Trials(rule.calibration.log10_lr(trials.scores), trials.labels)
    rates = ErrorRates.of(ratios, np.nanargmax(trials.scores, axis=1), rule.names(trials.scores))

    broad = elsewhere = None
    if method.name == "speech" and grouping.setups == 1:
        kept = condition.passes(speech.SIGNATURE_HZ)
        fit_broad = functools.partial(
            speech.fit_cosine, kept=kept, ripple=speech.OTHER_PLACE_RIPPLE
        )
        moved = speech.moved_elsewhere(features, kept, np.random.default_rng(0))
        weak = calibrate_trials(held_out(fit_broad, moved), grouping)
        elsewhere = msgspec.structs.replace(
            weak,
            lowest=max(weak.lowest, -_ELSEWHERE_BOUND_LOG10),
            highest=min(weak.highest, _ELSEWHERE_BOUND_LOG10),
        )
        broad = fit_broad(features, grouping.labels)
    profile = Profile.fit(
        method.hertz(condition), measures.levels, measures.floors, grouping.labels
    )
    validation = Validation(rule, rates, grouping.setups, elsewhere)
    return Fit(fit_scorer(features, grouping.labels), broad, profile, validation, models)
