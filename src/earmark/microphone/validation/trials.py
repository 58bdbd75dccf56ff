"""Scores of takes that a scorer was not fitted to: genuine ones, strangers' and stand-ins'."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from earmark._typing import Flags, Floats, Indices, Labels
from earmark.microphone.methods.method import Change
from earmark.microphone.validation.folds import FOLDS, Grouping, Split

Score = Callable[[Floats], Floats]

# Each stand-in is made from this many of a fold's takes.
_TAKES_A_STAND_IN = 2


@dataclass(frozen=True)
class Trials:
    """One row a take. `scores` has a column for each device, and NaN where none was given.

    `sources` is the device that made a take: an enrolled one, or a stand-in numbered beyond them.
    A take is a stranger's if it has no score for its source. Trials of one of the `parts` share
    no session with genuine trials of another, and no stranger.
    """

    scores: Floats
    sources: Labels
    parts: Indices

    @classmethod
    def held_out(
        cls, splits: Sequence[Split], scorers: Sequence[Score], features: Floats, grouping: Grouping
    ) -> Self:
        """Score each split's test takes by the scorer that was fitted to its other takes."""
        blocks = []
        for split, score in zip(splits, scorers, strict=True):
            scores = np.full((len(split.test), grouping.devices), np.nan)
            scores[:, np.unique(grouping.labels[split.train])] = score(features[split.test])
            blocks.append(
                cls(scores, grouping.labels[split.test], np.full(len(scores), split.part))
            )
        return cls.joined(*blocks)

    @classmethod
    def of_stand_ins(
        cls,
        splits: Sequence[Split],
        scorers: Sequence[Score],
        features: Floats,
        grouping: Grouping,
        change: Change,
        count: int,
    ) -> Self:
        """Change held-out takes into those of `count` other devices; score each for its origin."""
        blocks, rng = [], np.random.default_rng(0)
        which = np.repeat(np.arange(count), _TAKES_A_STAND_IN)
        for split, score in zip(splits, scorers, strict=True):
            if not split.strangers:
                rows = rng.choice(split.test, len(which))
                labels = grouping.labels[rows]
                scores = score(change(features[rows], labels, which))
                scores[labels[:, None] != np.arange(grouping.devices)] = np.nan
                blocks.append(cls(scores, grouping.devices + which, which % FOLDS))
        return cls.joined(*blocks)

    @classmethod
    def joined(cls, *blocks: Self) -> Self:
        return cls(
            *map(np.concatenate, zip(*(vars(each).values() for each in blocks), strict=True))
        )

    def __getitem__(self, rows: Flags) -> Self:
        return type(self)(self.scores[rows], self.sources[rows], self.parts[rows])

    @property
    def is_source(self) -> Flags:
        match: Flags = self.sources[:, None] == np.arange(self.scores.shape[1])
        return match & ~np.isnan(self.scores)

    @property
    def is_other(self) -> Flags:
        other: Flags = ~self.is_source & ~np.isnan(self.scores)
        return other

    @property
    def is_genuine(self) -> Flags:
        genuine: Flags = self.is_source.any(axis=1)
        return genuine

    @property
    def is_real(self) -> Flags:
        """Which takes are a real device's, and not a stand-in's."""
        return self.sources < self.scores.shape[1]

    def picked(self, cells: Flags) -> tuple[Floats, Labels]:
        """Return some of the scores, and the source of each."""
        return self.scores[cells], self.sources[np.nonzero(cells)[0]]

    def best_of_strangers(self, among: Flags | bool = True) -> tuple[Floats, Labels]:
        """Return each stranger's best score, for the devices that `among` marks, and its source."""
        usable = self.is_other & among & ~self.is_genuine[:, None]
        rows = usable.any(axis=1)
        return np.where(usable, self.scores, -np.inf).max(axis=1)[rows], self.sources[rows]
