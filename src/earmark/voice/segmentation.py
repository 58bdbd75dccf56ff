"""From the scores of windows to the score of a recording, and to its disguised stretches."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.learn.parzen import Floats


class Span(NamedTuple):
    score: float
    start: int
    stop: int


def best_span(scores: Floats, weights: Floats, penalty: float, searched: int) -> Span:
    """Return the run of windows with the highest mean score, less a charge for the search.

    The highest of n natural scores grows as log n, so a run pays `penalty` times the log of the
    number of such runs that would fit in the `searched` windows of all channels. A recording
    taken whole pays nothing, and length alone brings no more false alarms.
    """
    totals, weight = (np.cumsum(np.append(0, each)) for each in (scores * weights, weights))
    lengths = {len(scores), *(2**power for power in range(len(scores).bit_length()))}

    def best_of(length: int) -> Span:
        means = (totals[length:] - totals[:-length]) / (weight[length:] - weight[:-length])
        start = int(means.argmax())
        return Span(
            float(means[start] - penalty * np.log(searched / length)), start, start + length
        )

    return max(map(best_of, lengths))


def likeliest_states(gains: Floats, switch_cost: float) -> NDArray[np.intp]:
    """Return the state of each window that collects most of `gains` (windows, states): Viterbi."""
    costs = switch_cost * (1 - np.eye(gains.shape[1]))
    best, came_from = gains[0], []
    for gain in gains[1:]:
        arriving = best - costs
        came_from.append(arriving.argmax(axis=1))
        best = arriving.max(axis=1) + gain
    backwards = itertools.accumulate(
        reversed(came_from), lambda state, before: int(before[state]), initial=int(best.argmax())
    )
    return np.array(list(backwards))[::-1]
