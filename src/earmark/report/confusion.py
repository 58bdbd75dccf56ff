"""A confusion matrix of devices."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED_ON_AN_AXIS = 40


def draw_confusion(axes: "Axes", counts: ArrayLike, devices: Sequence[str]) -> None:
    """Draw the share of each row's takes that went to each column."""
    shares = np.divide(counts, np.maximum(np.sum(counts, axis=1, keepdims=True), 1))
    # The square root keeps a few errors visible beside a full diagonal.
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="none")
    step = -(-len(devices) // _MOST_NAMED_ON_AN_AXIS)
    places, names = range(0, len(devices), step), [name[:20] for name in devices[::step]]
    size = 7 if len(devices) <= 20 else 5
    axes.set_xticks(places, names, rotation=90, fontsize=size)
    axes.set_yticks(places, names, fontsize=size)
    axes.tick_params(length=0)
    axes.set(xlabel="named as", ylabel="recorded by")
