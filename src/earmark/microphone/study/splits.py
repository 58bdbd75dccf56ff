"""The two ways a study deals repeats into folds."""

from typing import Literal

import numpy as np

from earmark._typing import Indices
from earmark.microphone.validation.folds import Grouping

Scheme = Literal["grouped", "shuffled"]

# In order of precedence in a report.
SCHEMES: tuple[Scheme, ...] = ("grouped", "shuffled")


def split(scheme: Scheme, grouping: Grouping, most: int, seed: int) -> list[Indices]:
    """Return the test rows of each fold. Every fold leaves some of each device to train on.

    "grouped" keeps sessions whole, and has no folds unless a device has two sessions.
    "shuffled" is the paper's way, except that each device is spread evenly over the folds.
    """
    labels = grouping.labels
    if scheme == "grouped":
        folds, tested = grouping.folds(most), grouping.sessions_per_device[labels] > 1
    else:
        order = np.lexsort([np.random.default_rng(seed).permutation(len(labels)), labels])
        sizes = np.bincount(labels)
        folds, tested = order.argsort() % min(most, sizes.max()), sizes[labels] > 1
    return [np.flatnonzero(tested & (folds == fold)) for fold in np.unique(folds[tested])]
