"""Scores of takes that a scorer was not fitted to: genuine ones, strangers' and stand-ins'."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from earmark._typing import Flags, Floats, Indices, Labels
from earmark.microphone.methods.method import Change, Scorer
from earmark.microphone.validation.folds import FOLDS, Grouping, Split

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
        return np.asarray(self.is_source.any(axis=1))

    @property
    def is_real(self) -> Flags:
        """Which takes are a real device's, and not a stand-in's."""
        return np.asarray(self.sources < self.scores.shape[1])

    def picked(self, cells: Flags) -> tuple[Floats, Labels]:
        """Return some of the scores, and the source of each."""
        return self.scores[cells], self.sources[np.nonzero(cells)[0]]

    def best_of_strangers(self, among: Flags | bool = True) -> tuple[Floats, Labels]:
        """Return each stranger's best score, for the devices that `among` marks, and its source."""
        usable = self.is_other & among & ~self.is_genuine[:, None]
        rows = usable.any(axis=1)
        return np.where(usable, self.scores, -np.inf).max(axis=1)[rows], self.sources[rows]


@dataclass(frozen=True)
class Folded:
    """The references' features, dealt into splits. Scorers are listed in the splits' order."""

    features: Floats
    grouping: Grouping
    splits: list[Split]

    def fitted(self, fit: Callable[[Floats, Labels], Scorer]) -> list[Scorer]:
        """Fit a scorer to each split's training takes."""
        return [fit(self.features[s.train], self.grouping[s.train].labels) for s in self.splits]

    def trials(self, scorers: Sequence[Scorer]) -> Trials:
        """Score each split's test takes."""
        blocks, labels = [], self.grouping.labels
        for (train, test, _, part), scorer in zip(self.splits, scorers, strict=True):
            scores = np.full((len(test), self.grouping.devices), np.nan)
            scores[:, np.unique(labels[train])] = scorer.scores(self.features[test])
            blocks.append(Trials(scores, labels[test], np.full(len(test), part)))
        return Trials.joined(*blocks)

    def stand_ins(self, scorers: Sequence[Scorer], change: Change, count: int) -> Trials:
        """Change held-out takes into those of `count` other devices; score each for its origin."""
        blocks, rng, devices = [], np.random.default_rng(0), self.grouping.devices
        which = np.repeat(np.arange(count), _TAKES_A_STAND_IN)
        for split, scorer in zip(self.splits, scorers, strict=True):
            if not split.strangers:
                rows = rng.choice(split.test, len(which))
                labels = self.grouping.labels[rows]
                scores = scorer.scores(change(self.features[rows], labels, which))
                scores[labels[:, None] != np.arange(devices)] = np.nan
                blocks.append(Trials(scores, devices + which, which % FOLDS))
        return Trials.joined(*blocks)
