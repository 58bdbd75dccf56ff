"""One generation of coding, followed along a recording. Where its grid moves, there is a cut."""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.origin.grids.excerpt import Excerpt
from earmark.origin.grids.grid import FrameScores, Grid, significance

STEP_S = 0.05
# A grid holds a place where it scores this share of what it usually does; its echoes score less.
_PRESENT_SHARE = 0.35
# The summed score that a change of grid must gain.
_CHANGE_COST = 5.0
_ABSENT_SHARE = 0.4
# Standard deviations by which each grid must beat the other on its own side of a cut.
_EACH_SIDE = 4.5
# Sound cards and resamplers slip by a few samples without anyone's help.
_LEAST_MOVE = 8
# Vorbis moves its own grid by multiples of this, and once blurred its window passes for AAC's.
VORBIS_STEP = 64
_SHARP = 1e-2
# Two codings of the same sound may show by turns, but not in full strength up to a common edge.
_ABRUPT_S, _FULL_STRENGTH = 0.3, 2.0
_PLAUSIBLE_PLACE = 3.0


class Run(NamedTuple):
    """A stretch over which one grid holds."""

    grid: Grid
    start_s: float
    end_s: float


class Move(NamedTuple):
    """A change of grid, somewhere between two times."""

    earliest_s: float
    latest_s: float
    before: Grid
    after: Grid


@dataclass
class Layer:
    """Grids that take turns in an excerpt. `strength` is the usual score of a frame on them."""

    strength: float
    scores: dict[Grid, FrameScores] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)

    def add(self, excerpt: Excerpt, grid: Grid) -> None:
        """Score another grid over the whole excerpt, and share the time out again."""
        self.scores[grid] = excerpt.score(grid, excerpt.start_s, excerpt.end_s)
        edges = np.arange(excerpt.start_s, excerpt.end_s + STEP_S, STEP_S)
        bar = _PRESENT_SHARE * self.strength
        gains = [
            np.histogram(each.times_s, edges, weights=each.scores - bar)[0]
            for each in self.scores.values()
        ]
        path = _best_path(np.array([*gains, np.zeros(len(edges) - 1)]))
        grids, bounds = list(self.scores), [0, *np.flatnonzero(np.diff(path)) + 1, len(path)]
        self.runs = [
            Run(grids[path[first]], float(edges[first]), float(edges[last]))
            for first, last in itertools.pairwise(bounds)
            if path[first] < len(grids)
        ]

    def holds_with(self, scores: FrameScores) -> bool:
        """Return whether this layer is present in the frames where `scores` are highest."""
        times_s, weights = scores.times_s, np.maximum(scores.scores, 0)
        present = np.zeros(len(times_s), bool)
        for run in self.runs:
            present |= (times_s >= run.start_s) & (times_s < run.end_s)
        return bool(weights[present].sum() > 0.75 * weights.sum())

    def moves(self) -> list[Move]:
        """Return the changes of grid that only a cut explains."""
        stays = [list(runs) for _, runs in itertools.groupby(self.runs, lambda run: run.grid)]
        stays = [runs for runs in stays if self._significance(runs[0].grid, runs) > _EACH_SIDE]
        stays = [
            [run for runs in group for run in runs]
            for _, group in itertools.groupby(stays, lambda runs: runs[0].grid)
        ]
        return [
            self._place(before[-1], after[0])
            for before, after in itertools.pairwise(stays)
            if self._could_be_cut(before[-1], after[0])
            and self._ousts(before, after[0].grid)
            and self._ousts(after, before[0].grid)
        ]

    def _within(self, grid: Grid, runs: list[Run]) -> NDArray[np.float32]:
        return np.concatenate([self.scores[grid].within(run.start_s, run.end_s) for run in runs])

    def _significance(self, grid: Grid, runs: list[Run]) -> float:
        return significance(self._within(grid, runs))

    def _ousts(self, runs: list[Run], other: Grid) -> bool:
        ours, theirs = (self._significance(grid, runs) for grid in (runs[0].grid, other))
        return theirs < _ABSENT_SHARE * ours and ours - theirs > _EACH_SIDE

    def _could_be_cut(self, before: Run, after: Run) -> bool:
        first, second = before.grid, after.grid
        if "vorbis" in (first.transform.shape, second.transform.shape):
            return False
        if first.distance(second) == math.inf:
            edges = (
                self.scores[first].within(max(before.start_s, before.end_s - 1), before.end_s),
                self.scores[second].within(after.start_s, min(after.end_s, after.start_s + 1)),
            )
            return after.start_s - before.end_s < _ABRUPT_S and all(
                len(scores) and scores.mean() > _FULL_STRENGTH for scores in edges
            )
        like_vorbis = first.transform.codec == "aac" and first.distance(second, VORBIS_STEP) < 1
        if like_vorbis and min(first.blur, second.blur) > _SHARP:
            return False
        return first.distance(second) >= _LEAST_MOVE

    def _place(self, before: Run, after: Run) -> Move:
        """Return the times between which the change fits nearly as well as at its best."""
        edges = np.arange(before.start_s, after.end_s + STEP_S / 2, STEP_S)
        first, second = (self.scores[run.grid] for run in (before, after))
        # A frame that shows nothing is no sign of the other grid, so only real evidence counts.
        bar = min(1.0, self.strength / 2)
        ours, theirs = (
            np.histogram(each.times_s, edges, weights=each.scores - bar)[0]
            for each in (first, second)
        )
        ends = np.concatenate([[0], np.cumsum(ours)])
        starts = np.concatenate([np.cumsum(theirs[::-1])[::-1], [0]])
        fit = np.maximum.accumulate(ends) + np.maximum.accumulate(starts[::-1])[::-1]
        plausible = edges[fit > fit.max() - _PLAUSIBLE_PLACE * bar]
        return Move(float(plausible[0]), float(plausible[-1]), before.grid, after.grid)


def _best_path(gains: NDArray[np.floating]) -> NDArray[np.intp]:
    """Return the row to follow in each column for the greatest sum, each change costing."""
    totals = [-_CHANGE_COST] * (len(gains) - 1) + [0.0]
    history = []
    for column in gains.T.tolist():
        history.append(totals)
        changed = max(totals) - _CHANGE_COST
        totals = [max(total, changed) + gain for total, gain in zip(totals, column, strict=True)]
    row, path = totals.index(max(totals)), []
    for totals in reversed(history):
        path.append(row)
        if totals[row] < max(totals) - _CHANGE_COST:
            row = totals.index(max(totals))
    return np.array(path[::-1], np.intp)
