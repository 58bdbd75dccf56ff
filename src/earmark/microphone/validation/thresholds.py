"""From validation scores to the thresholds and the calibration that decide a verdict."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats, Labels
from earmark.evidence.calibration import Calibration, calibrate
from earmark.microphone.methods.method import MethodName
from earmark.microphone.validation.folds import Grouping, Split

# A name needs the runner-up to be about three times less likely.
_LEAST_LEAD_LOG10 = 0.5
_WRONGLY_NAMED = 0.005
# Where validation shows the scores to be useless, no threshold on them should name anything.
_LEAST_NAMING_LOG10 = 0.3


class _Caution(NamedTuple):
    """How a method's thresholds follow from its validation scores.

    A name needs a score that at most a share `strangers_named` of left-out devices reach, within
    `spreads` and `allowance` of the usual genuine one. Exclusion is set likewise, further down.
    """

    strangers_named: float
    spreads: float
    allowance: float
    exclusion_spreads: float
    exclusion_gap: float
    highest_exclusion: float = math.inf
    lowest_naming: float = -math.inf


# A rig can drift by a tenth of a decibel, so a smaller difference excludes no device.
_DRIFT_SCORE = -math.log(0.1**2)
# Speech from another room or microphone reaches cosines up to about this by chance.
CHANCE_COSINE = 0.3
# Distances to a stranger are usually far beyond any genuine one, so their limit can be wide.
# Cosines of strangers and of genuine speech overlap, so the lowest tenth goes unnamed.
_CAUTION = {
    "spectrum": _Caution(0.04, 4.0, 0.2, 4.0, 0.4, _DRIFT_SCORE),
    "entropy": _Caution(0.04, 3.0, 0.05, 3.5, 0.3),
    "speech": _Caution(0.065, 1.3, 0.0, 2.3, 0.0, lowest_naming=CHANCE_COSINE),
}


@dataclass(frozen=True)
class Trials:
    """Scores of held-out takes, shape (takes, devices); NaN where a device was not enrolled."""

    scores: Floats
    labels: Labels

    @classmethod
    def run(
        cls, splits: Iterable[Split], grouping: Grouping, score: Callable[[Split], Floats]
    ) -> Self:
        """Gather `score(split)`, whose columns are the devices of the split's `train`."""
        blocks, labels = [], []
        for split in splits:
            block = np.full((len(split.test), grouping.devices), np.nan)
            block[:, np.unique(grouping.labels[split.train])] = score(split)
            blocks.append(block)
            labels.append(grouping.labels[split.test])
        return cls(np.concatenate(blocks), np.concatenate(labels))

    @property
    def is_true_device(self) -> NDArray[np.bool_]:
        match: NDArray[np.bool_] = self.labels[:, None] == np.arange(self.scores.shape[1])
        return match

    @property
    def from_stranger(self) -> NDArray[np.bool_]:
        return np.isnan(self.scores[self.is_true_device])

    @property
    def targets(self) -> Floats:
        return self.scores[self.is_true_device][~self.from_stranger]

    @property
    def others(self) -> Floats:
        return self.scores[~self.is_true_device & ~np.isnan(self.scores)]

    def best_of_strangers(self, among: NDArray[np.bool_] | bool = True) -> Floats:
        """Return each stranger's best score, against the devices that `among` marks for it."""
        usable = ~np.isnan(self.scores) & among & self.from_stranger[:, None]
        best: Floats = np.where(usable, self.scores, -np.inf).max(axis=1)
        return best[usable.any(axis=1)]


class Rule(msgspec.Struct, frozen=True):
    """Scores from which a device is named, or its model; and below which it is excluded.

    `naming_unit` is what another unit of the same model rarely reaches; None if none was tested.
    """

    calibration: Calibration
    naming: float
    naming_model: float
    naming_unit: float | None
    exclusion: float
    least_lead: float

    def names(self, scores: Floats) -> NDArray[np.bool_]:
        """Return whether each row's best device is named."""
        best, lead = _best_and_lead(scores)
        supported = self.calibration.log10_lr(best) > _LEAST_NAMING_LOG10
        named: NDArray[np.bool_] = (best >= self.naming) & (lead >= self.least_lead) & supported
        return named


def _best_and_lead(scores: Floats) -> tuple[Floats, Floats]:
    ordered = np.sort(np.where(np.isnan(scores), -np.inf, scores), axis=1)
    return ordered[:, -1], ordered[:, -1] - ordered[:, -2]


def _least_lead(trials: Trials, calibration: Calibration, naming: float) -> float:
    """Return a lead over the runner-up that enrolled devices, twins too, rarely get wrongly."""
    scores, labels = trials.scores[~trials.from_stranger], trials.labels[~trials.from_stranger]
    best, lead = _best_and_lead(scores)
    wrong = (scores.argmax(axis=1) != labels) & (best >= naming)
    by_ratio = _LEAST_LEAD_LOG10 / max(calibration.slope, 1e-6)
    return max(by_ratio, float(np.quantile(lead * wrong, 1 - _WRONGLY_NAMED)))


def _beyond_those_seen(best: Floats, devices: int, share: float) -> float:
    """Return how much closer than a few left-out devices a new stranger may come.

    It matters where strangers reach genuine scores, as they do with a pure tone. A new one beats
    them all about once in `devices` + 1; the tail beyond is taken as exponential.
    """
    tail = best[best >= np.median(best)]
    return float((tail - tail.min()).mean() * max(0, math.log(1 / (devices + 1) / share)))


def fit_rule(trials: Trials, grouping: Grouping, models: Labels, method: MethodName) -> Rule:
    """Set the rule. `models` gives each device's model as a code; unknown ones are all distinct."""
    caution, genuine = _CAUTION[method], trials.targets
    lowest, low, usual = np.percentile(genuine, [1, 16, 50])
    # The spread is taken below the median, where the thresholds lie; few trials understate it.
    spread = max(usual - low, genuine.std() / 2) * (1 + 2 / len(genuine))
    edge = usual - caution.spreads * spread
    edge = (min(edge, lowest) if caution.allowance else edge) - caution.allowance
    rare = min(edge, lowest, usual - caution.exclusion_spreads * spread)
    # Strangers met only some of the devices; with all enrolled, more of them would be named.
    met = (
        np.mean(~np.isnan(trials.scores[trials.from_stranger])) if trials.from_stranger.any() else 1
    )

    def rarely_reached(best: Floats) -> float:
        rare = np.quantile(best, 1 - caution.strangers_named * met) if len(best) else edge
        if rare > lowest and caution.allowance:
            rare += _beyond_those_seen(best, grouping.devices, caution.strangers_named)
        return float(max(rare, edge, caution.lowest_naming))

    same_model = models[trials.labels][:, None] == models
    siblings = trials.best_of_strangers(same_model)
    calibration = calibrate_trials(trials, grouping)
    naming = rarely_reached(trials.best_of_strangers())
    return Rule(
        calibration=calibration,
        least_lead=_least_lead(trials, calibration, naming),
        naming=naming,
        naming_model=rarely_reached(trials.best_of_strangers(~same_model)),
        naming_unit=rarely_reached(siblings) if len(siblings) else None,
        exclusion=float(min(rare - caution.exclusion_gap, caution.highest_exclusion)),
    )


def calibrate_trials(trials: Trials, grouping: Grouping) -> Calibration:
    """Calibrate genuine scores against those of left-out devices.

    However many takes there are, how alike two devices can be is known only from the pairs of
    devices, and how far a device strays between sessions only from the sessions.
    """
    left_out = trials.scores[trials.from_stranger]
    others = left_out[~np.isnan(left_out)] if len(left_out) else trials.others
    sessions = int(grouping.sessions_per_device.sum())
    return calibrate(
        trials.targets,
        others,
        independent_targets=sessions if grouping.setups > 1 else len(grouping.labels),
        independent_others=grouping.devices * (grouping.devices - 1),
    )
