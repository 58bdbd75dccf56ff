"""Fitting a method to measured references, and validating it on them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from earmark._typing import Flags, Floats, Labels
from earmark.evidence.calibration import Calibration, calibrate
from earmark.microphone.conditions.channel import Condition
from earmark.microphone.conditions.setup_check import Profile
from earmark.microphone.conditions.voices import Voices
from earmark.microphone.methods import method as methods
from earmark.microphone.methods.method import STAND_INS, Design, Measures, Method, Scorer, Scoring
from earmark.microphone.methods.speech import CosineScorer
from earmark.microphone.validation.error_rates import Decisions, ErrorRates
from earmark.microphone.validation.folds import Grouping, Split
from earmark.microphone.validation.thresholds import Thresholds, find_siblings, fit_thresholds
from earmark.microphone.validation.trials import Trials
from earmark.microphone.verdict import Elsewhere, Fit, Limits, Validation, decide

# Ratios calibrated on simulated changes of room are never allowed beyond weak support.
_ELSEWHERE_BOUND_LOG10 = 0.85
_SIMULATED_MOVES = 200
_SAME_PLACE_PERCENTILE = 98
# Ratios that cost more than this in validation would mislead after the slightest change.
_USELESS_CLLR = 0.9


class Validated(NamedTuple):
    """A fit, with its real devices' trials and the verdicts that its error rates count."""

    fit: Fit
    trials: Trials
    decided: Decisions


@dataclass(frozen=True)
class _Folded:
    """The references' features, dealt into splits."""

    features: Floats
    grouping: Grouping
    splits: list[Split]

    def fitted(self, fit: Callable[[Floats, Labels], Scorer]) -> list[Scorer]:
        return [fit(self.features[s.train], self.grouping[s.train].labels) for s in self.splits]

    def trials(self, scorers: list[Scorer]) -> Trials:
        scores = [scorer.scores for scorer in scorers]
        return Trials.held_out(self.splits, scores, self.features, self.grouping)

    def stand_ins(self, scorers: list[Scorer], change: methods.Change, count: int) -> Trials:
        scores = [scorer.scores for scorer in scorers]
        return Trials.of_stand_ins(self.splits, scores, self.features, self.grouping, change, count)


def fit(
    method: Method, condition: Condition, measures: Measures, grouping: Grouping, models: Labels
) -> Validated:
    """Fit to all the takes, with thresholds and error rates from cross-validating them.

    `models` numbers each device's model, and is −1 where none is stated.
    """
    features, labels = measures.features, grouping.labels
    voices = None if method.sound_s else Voices.of(measures.voices, labels)
    scoring = method.scoring(Design(features, labels, grouping.setups, voices), condition)
    folded = _Folded(features, grouping, list(grouping.splits(thorough=scoring.thorough)))
    scorers = folded.fitted(scoring.fit)
    real = trials = folded.trials(scorers)
    if scoring.stand_ins and (lacking := STAND_INS - grouping.devices) > 0:
        trials = Trials.joined(real, folded.stand_ins(scorers, scoring.stand_ins, lacking))
    twins = folded.stand_ins(scorers, scoring.twins, STAND_INS) if scoring.twins else None
    siblings = find_siblings(models, real, twins)

    def thresholds_without(part: int | None) -> Thresholds:
        return fit_thresholds(trials[trials.parts != part], twins, siblings, scoring.caution)

    real = Trials.joined(*(real[real.parts == part] for part in np.unique(real.parts)))
    by_part = {part: thresholds_without(part) for part in np.unique(real.parts).tolist()}

    def decided_with(limits: Limits) -> Decisions:
        parts = [decide(real.scores[real.parts == p], each, limits) for p, each in by_part.items()]
        return Decisions(*map(np.concatenate, zip(*parts, strict=True)))

    limits = _limits(scoring, voices, grouping, siblings)
    telling = ~np.array(voices.owned) if voices else np.ones(grouping.devices, bool)
    rates = ErrorRates.of(real, decided := decided_with(limits), telling)
    if scoring.elsewhere is None and rates.cllr > _USELESS_CLLR:
        limits = Limits(*[(False,) * grouping.devices] * 4)
        rates = ErrorRates.of(real, decided := decided_with(limits), telling)

    broad = elsewhere = None
    scorer = scoring.fit(features, labels)
    if other := scoring.elsewhere:
        broad = scorer if other.fit == scoring.fit else other.fit(features, labels)
        elsewhere = Elsewhere(_farthest(folded, scorers), _moved(folded, other, scoring, scorers))
    profile = Profile.fit(method.hertz(condition), measures.levels, measures.floors, labels)
    thresholds = thresholds_without(None)
    validation = Validation(thresholds, limits, rates, grouping.setups, voices, elsewhere)
    return Validated(Fit(scorer, broad, profile, validation), real, decided)


def _limits(scoring: Scoring, voices: Voices | None, grouping: Grouping, siblings: Flags) -> Limits:
    everyone = np.ones(grouping.devices, bool)
    if voices is None:
        columns = everyone, everyone, everyone, siblings.any(axis=1)
    else:
        # Nothing shows that speech is from the place of a single session, unless it can be weighed
        # as from any other.
        placed = scoring.elsewhere is not None or grouping.setups > 1
        weighable = ~np.array(voices.owned) & placed
        nameable = weighable if scoring.despite_voice is None else weighable | scoring.despite_voice
        # Speech has not told units of one model apart in any trial.
        columns = nameable, weighable, weighable & voices.several & (grouping.setups > 1), ~everyone
    return Limits(*(tuple(column.tolist()) for column in columns))


def _farthest(folded: _Folded, scorers: list[Scorer]) -> float:
    """Return how far from the nearest device held-out speech lies, at most."""
    distances = [
        scorer.distances(folded.features[split.test]).min(axis=1)
        for split, scorer in zip(folded.splits, scorers, strict=True)
        if isinstance(scorer, CosineScorer) and not split.strangers
    ]
    return float(np.percentile(np.concatenate(distances or [[0]]), _SAME_PLACE_PERCENTILE))


def _moved(
    folded: _Folded, how: methods.Elsewhere, scoring: Scoring, scorers: list[Scorer]
) -> Calibration:
    """Calibrate on held-out takes that were moved to simulated rooms, each a source of its own."""
    whole = [place for place, split in enumerate(folded.splits) if not split.strangers]
    rng, targets, others = np.random.default_rng(0), [], []
    for place in whole:
        train, test, *_ = folded.splits[place]
        features, labels = folded.features, folded.grouping.labels
        scorer = (
            scorers[place] if how.fit == scoring.fit else how.fit(features[train], labels[train])
        )
        rows = rng.choice(test, _SIMULATED_MOVES // len(whole))
        moved, own = how.move(features[rows], rng), labels[rows]
        rival = (
            own + rng.integers(1, folded.grouping.devices, len(rows))
        ) % folded.grouping.devices
        scores, each = scorer.scores(moved), np.arange(len(rows))
        strangers = scorer.scores(how.stand_ins(moved, own, each % STAND_INS))
        targets.append(scores[each, own])
        # One in four of the other devices is a stranger; the rest are enrolled.
        others.append(
            np.where(each % 4, scores[each, rival], strangers[each, rng.permutation(own)])
        )
    true, false = np.concatenate(targets), np.concatenate(others)
    found = calibrate(true, false, sources=(np.arange(len(true)), np.arange(len(false))))
    bound = _ELSEWHERE_BOUND_LOG10
    return msgspec.structs.replace(
        found, lowest=max(found.lowest, -bound), highest=min(found.highest, bound)
    )
