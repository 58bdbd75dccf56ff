"""Set a threshold and a calibration from scores of speech that the scorer never learnt from."""

import math
from collections.abc import Sequence

import numpy as np

from earmark._typing import Floats
from earmark.errors import ParameterError
from earmark.evidence.calibration import Calibration
from earmark.evidence.metrics import cllr, equal_error_rate
from earmark.voice.model import Validation
from earmark.voice.network.inference import Windows
from earmark.voice.segmentation import best_span

DEFAULT_FALSE_ALARMS = 0.05


def clip_scores(clips: Sequence[Windows], scores: Sequence[Floats], penalty: float) -> Floats:
    """Return the score that `detect` would give each clip, from those of its windows."""
    pairs = zip(clips, scores, strict=True)
    return np.array([best_span(s, clip.voiced_s, penalty, len(s)).score for clip, s in pairs])


def clips_needed(false_alarms: float) -> int:
    """Return the fewest natural clips that can show so low a rate."""
    if not 0 < false_alarms <= 0.5:
        raise ParameterError(
            f"the false-alarm rate must be above 0 and at most 0.5: {false_alarms}"
        )
    return math.ceil(1 / false_alarms) - 1


def threshold_for(natural: Floats, false_alarms: float) -> float:
    """Return the score that a new natural clip exceeds with at most this probability.

    With fewer than `clips_needed`, the highest score is the best there is.
    """
    rank = math.ceil((len(natural) + 1) * (1 - false_alarms) - 1e-9)
    return float(np.sort(natural)[min(rank, len(natural)) - 1])


def validation_of(
    disguised: Floats, natural: Floats, threshold: float, calibration: Calibration, material: str
) -> Validation:
    return Validation(
        material=material,
        natural_clips=len(natural),
        disguised_clips=len(disguised),
        equal_error_rate=round(equal_error_rate(disguised, natural), 4),
        false_alarms=round(float(np.mean(natural > threshold)), 4),
        caught=round(float(np.mean(disguised > threshold)), 4),
        cllr=round(cllr(calibration.log10_lr(disguised), calibration.log10_lr(natural)), 3),
    )
