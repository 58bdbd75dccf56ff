"""Calibration for speech from a place that the references lack, on simulated changes of room."""

from collections.abc import Sequence

import msgspec
import numpy as np

from earmark._typing import Floats, Labels
from earmark.evidence.calibration import Calibration, calibrate
from earmark.microphone.methods.method import STAND_INS, Moving, Scorer, Scoring
from earmark.microphone.methods.speech import CosineScorer
from earmark.microphone.validation.trials import Folded

# Ratios that rest on simulation are never allowed beyond weak support.
_LOWEST_LOG10, _HIGHEST_LOG10 = -0.85, 0.7
_MOVES = 200
_SAME_PLACE_PERCENTILE = 98
# One in this many of the other devices is a stranger; the rest are enrolled.
_STRANGER_EVERY = 6


class Elsewhere(msgspec.Struct, frozen=True):
    """Speech further than this from every device is from a place that the references lack."""

    beyond_distance: float
    calibration: Calibration


def fit_elsewhere(
    folded: Folded, scoring: Scoring, scorers: Sequence[Scorer], moving: Moving
) -> Elsewhere:
    """Move held-out takes to simulated rooms, each of which counts as a source of its own."""
    features, labels, rng = folded.features, folded.grouping.labels, np.random.default_rng(0)
    whole = [each for each in zip(folded.splits, scorers, strict=True) if not each[0].strangers]
    distances, scores = [], []
    for (train, test, *_), scorer in whole:
        if isinstance(scorer, CosineScorer):
            distances.append(scorer.distances(features[test]).min(axis=1))
        broad = scorer if moving.fit == scoring.fit else moving.fit(features[train], labels[train])
        rows = rng.choice(test, _MOVES // len(whole))
        scores.append(_moved_scores(broad, moving, features[rows], labels[rows], rng))
    targets, others = np.concatenate(scores, axis=1)
    found = calibrate(targets, others, sources=(np.arange(len(targets)),) * 2)
    lowest, highest = max(found.lowest, _LOWEST_LOG10), min(found.highest, _HIGHEST_LOG10)
    farthest = np.percentile(np.concatenate(distances or [[0]]), _SAME_PLACE_PERCENTILE)
    return Elsewhere(float(farthest), Calibration(found.slope, found.intercept, lowest, highest))


def _moved_scores(
    scorer: Scorer, moving: Moving, features: Floats, own: Labels, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return each moved take's score for its own device, and one score for another."""
    moved, each = moving.move(features, rng), np.arange(len(own))
    scores = scorer.scores(moved)
    rival = (own + rng.integers(1, scores.shape[1], len(own))) % scores.shape[1]
    strangers = scorer.scores(moving.stand_ins(moved, own, each % STAND_INS))
    others = np.where(
        each % _STRANGER_EVERY, scores[each, rival], strangers[each, rng.permutation(own)]
    )
    return scores[each, own], others
