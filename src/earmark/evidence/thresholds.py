"""Thresholds that hold for a source not seen in validation.

As in conformal prediction, the new source is counted as one more of those seen, and the worst.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from earmark.errors import ParameterError
from earmark.evidence.sources import source_weights, weight_above


def sources_needed(share: float) -> int:
    """Return the fewest sources that can show that something happens at most this often."""
    if not 0 < share < 1:
        raise ParameterError(f"a share must lie between 0 and 1, not {share:g}")
    return math.ceil(1 / share) - 1


def threshold_for(scores: ArrayLike, sources: ArrayLike, share: float) -> float:
    """Return the score that a trial of a new source exceeds at most `share` of the time.

    With fewer than `sources_needed`, the highest score is the best there is.
    """
    values = np.ravel(scores).astype(float)
    weights = source_weights(sources, len(values))
    exceeded = (weight_above(values, weights, values) + 1) / (weights.sum() + 1)
    return float(values[exceeded <= share + 1e-9].min(initial=values.max()))
