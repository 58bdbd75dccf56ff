"""Trials that share a source (a device, speaker or owner) are not independent of one another."""

import numpy as np
from numpy.typing import ArrayLike

from earmark._typing import Floats
from earmark.errors import ParameterError


def source_weights(sources: ArrayLike, trials: int) -> Floats:
    """Return a weight for each trial, such that each source's trials together weigh one."""
    labels = np.ravel(sources)
    if len(labels) != trials:
        raise ParameterError(f"{trials} trials need as many sources, not {len(labels)}")
    _, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
    weights: Floats = 1 / counts[index]
    return weights


def weight_above(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return, for each level, the summed weight of the values that exceed it."""
    order = np.argsort(values)
    beyond = np.append(np.cumsum(weights[order][::-1])[::-1], 0)
    return beyond[np.searchsorted(values[order], levels, side="right")]
