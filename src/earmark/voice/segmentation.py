"""From the odds of windows to the score of a recording, and to its changed stretches."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmark._typing import Floats, Indices


class Charge(NamedTuple):
    """What a run of windows pays, in log odds, for having been picked out of a recording.

    The highest of n natural scores grows as log n, so a run pays `penalty` times the log of the
    number of such runs that would fit in the windows searched. Single windows also stray far, so
    it pays `part`, divided by its length. A recording taken whole pays nothing, and length alone
    brings few false alarms.
    """

    penalty: float
    part: float = 0.0

    def of(self, length: int, searched: ArrayLike) -> Floats:
        places = np.maximum(searched, length) / length
        return np.asarray(self.penalty * np.log(places) + self.part / length * (places > 1))


class Span(NamedTuple):
    """A run of windows, with its charged log odds against each rival and against them all."""

    score: float
    start: int
    stop: int
    against: tuple[float, ...]


def combined(against: Floats) -> Floats:
    """Return the log odds against all the rivals of the last axis. The nearest counts most."""
    return np.asarray(-np.logaddexp.reduce(-against, axis=-1))


def best_span(odds: Floats, weights: Floats, charge: Charge, searched: ArrayLike) -> Span:
    """Return the run with the best mean `odds`, shape (windows, rivals), less its charge."""
    totals = np.cumsum(np.pad(odds * weights[:, None], ((1, 0), (0, 0))), axis=0)
    weight = np.cumsum(np.append(0, weights))[:, None]
    lengths = {len(odds), *(2**power for power in range(len(odds).bit_length()))}

    def best_of(length: int) -> Span:
        means = (totals[length:] - totals[:-length]) / (weight[length:] - weight[:-length])
        against = means - charge.of(length, searched)
        scores = combined(against)
        start = int(scores.argmax())
        return Span(float(scores[start]), start, start + length, tuple(against[start]))

    return max(map(best_of, lengths))


def likeliest_states(gains: Floats, switch_cost: float) -> Indices:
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


def runs_of(rows: Indices, states: Indices) -> list[Indices]:
    """Cut rows wherever their state changes."""
    return np.split(rows, np.flatnonzero(np.diff(states)) + 1)
