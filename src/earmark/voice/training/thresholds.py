"""Set thresholds and calibrations, and measure them on speakers who had no part in setting them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Flags, Floats
from earmark.errors import ParameterError
from earmark.evidence.calibration import calibrate
from earmark.evidence.metrics import cllr, equal_error_rate, rate
from earmark.evidence.thresholds import sources_needed, threshold_for
from earmark.voice.model import Scale, Validation

DEFAULT_FALSE_ALARMS = 0.05
FOLDS = 4
FALSE_ALARMS, CAUGHT = "natural speech called disguised", "shifted speech called disguised"
MISSED = "shifted speech not called disguised"


class Scores(NamedTuple):
    """A score for each clip, and who spoke in it."""

    values: Floats
    speakers: NDArray[np.str_]

    @classmethod
    def of(cls, values: Iterable[float], speakers: Iterable[object]) -> Self:
        return cls(np.fromiter(values, float), np.array([str(each) for each in speakers], str))

    def where(self, kept: Flags) -> "Scores":
        return Scores(self.values[kept], self.speakers[kept])

    @property
    def speaker_count(self) -> int:
        return len(set(self.speakers))


def clips_needed(false_alarms: float) -> int:
    """Return the fewest natural clips that can show so low a rate."""
    if not 0 < false_alarms <= 0.5:
        raise ParameterError(
            f"the false-alarm rate must be above 0 and at most 0.5: {false_alarms}"
        )
    return sources_needed(false_alarms)


def scale_of(changed: Scores, natural: Scores, false_alarms: float) -> Scale:
    """Return the threshold for this rate of false alarms on a new speaker, and the calibration."""
    sources = changed.speakers, natural.speakers
    return Scale(
        threshold_for(*natural, false_alarms),
        calibrate(changed.values, natural.values, sources=sources),
    )


def folds_of(kinds: Sequence[Iterable[str]]) -> dict[str, int]:
    """Deal out the speakers of each kind of speech in turn, so that the folds share every kind."""
    every = [set(speakers) for speakers in kinds]
    ordered = sorted(set.union(*every), key=lambda who: ([who in each for each in every], who))
    return {speaker: index % FOLDS for index, speaker in enumerate(ordered)}


def cross_validated(
    shifted: Scores,
    natural: Scores,
    fitted: Callable[[Scores, Scores], Scale],
    material: str,
    clear: Flags | bool = True,
) -> Validation:
    """Measure each fold of speakers on the scale that was `fitted` to the others.

    `clear` marks the shifted clips in which a shift also beat the other kinds of change.
    """
    fold_of = folds_of([shifted.speakers, natural.speakers])
    folds = [np.array([fold_of[who] for who in each.speakers]) for each in (shifted, natural)]
    flagged = [np.zeros(len(each), bool) for each in folds]
    ratios = [np.zeros(len(each)) for each in folds]
    for fold in set(fold_of.values()):
        scale = fitted(shifted.where(folds[0] != fold), natural.where(folds[1] != fold))
        for kind, scores in enumerate((shifted, natural)):
            own = folds[kind] == fold
            flagged[kind][own] = scores.values[own] > scale.threshold
            ratios[kind][own] = scale.calibration.log10_lr(scores.values[own])
    flagged[0] &= clear
    caught, false_alarms = rate(flagged[0], shifted.speakers), rate(flagged[1], natural.speakers)
    missed = rate(~flagged[0], shifted.speakers)
    return Validation(
        material=material,
        natural_clips=false_alarms.trials,
        disguised_clips=caught.trials,
        equal_error_rate=round(equal_error_rate(shifted.values, natural.values), 4),
        false_alarms=false_alarms.value,
        caught=caught.value,
        cllr=round(cllr(*ratios), 3),
        rates={FALSE_ALARMS: false_alarms, CAUGHT: caught, MISSED: missed},
    )
