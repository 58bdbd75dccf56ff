"""The two ways a study deals repeats into folds."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from earmark.microphone.spectrum import Labels

Scheme = Literal["grouped", "shuffled"]

# In order of precedence in a report.
SCHEMES: tuple[Scheme, ...] = ("grouped", "shuffled")


def split(
    scheme: Scheme, labels: Labels, sessions: NDArray[np.str_], most: int, seed: int
) -> list[Labels]:
    """Return the test rows of each fold. Every fold leaves some of each device to train on.

    "grouped" keeps sessions whole, and has no folds unless a device has two sessions.
    "shuffled" is the paper's way, except that each device is spread evenly over the folds.
    """
    if scheme == "shuffled":
        order = np.random.default_rng(seed).permutation(len(labels))
        order = order[np.argsort(labels[order], kind="stable")]
        order = order[np.bincount(labels)[labels[order]] > 1]
        count = min(most, np.bincount(labels).max())
        return [np.sort(order[fold::count]) for fold in range(count)]
    fold_of = np.full(len(labels), -1)
    for device in np.unique(labels):
        names, index = np.unique(sessions[labels == device], return_inverse=True)
        if len(names) > 1:
            fold_of[labels == device] = index % most
    return [np.flatnonzero(fold_of == fold) for fold in range(fold_of.max() + 1)]
