"""Splitting takes for validation so that no session, and no stranger, is on both sides."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from earmark._typing import Indices, Labels

FOLDS = 4


class Split(NamedTuple):
    """If `strangers`, no device of `test` is in `train`.

    `part` is the number of the group of devices that is left out, or else of the fold.
    """

    train: Indices
    test: Indices
    strangers: bool
    part: int


@dataclass(frozen=True)
class Grouping:
    """Each take's device (0 upward), session and file, the last two as codes shared by devices."""

    labels: Labels
    sessions: Indices
    files: Indices

    @classmethod
    def of(cls, labels: Sequence[int], sessions: Sequence[str], files: Sequence[str]) -> Self:
        return cls(
            np.array(labels), *(np.unique(n, return_inverse=True)[1] for n in (sessions, files))
        )

    def __getitem__(self, rows: Indices) -> Self:
        """Return some of the takes, their devices numbered afresh."""
        labels = np.unique(self.labels[rows], return_inverse=True)[1]
        return type(self)(labels, self.sessions[rows], self.files[rows])

    @property
    def devices(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def sessions_per_device(self) -> Indices:
        pairs = np.unique(self.labels * (self.sessions.max() + 1) + self.sessions)
        return np.bincount(pairs // (self.sessions.max() + 1))

    @property
    def setups(self) -> int:
        """The usual number of sessions to a device; 1 if any device has only one."""
        counts = self.sessions_per_device
        return 1 if counts.min() == 1 else int(np.median(counts))

    def folds(self, count: int = FOLDS) -> Indices:
        """Return each take's fold: by session, else by file, else by stretch of its one file."""
        folds = np.empty_like(self.labels)
        shared: dict[int, int] = {}
        for device in range(self.devices):
            rows = np.flatnonzero(self.labels == device)
            if np.ptp(self.sessions[rows]):
                folds[rows] = _spread_over(self.sessions[rows].tolist(), count, shared)
                if np.ptp(folds[rows]):
                    continue
            if np.ptp(self.files[rows]):
                folds[rows] = _spread_over(self.files[rows].tolist(), count, {})
            else:
                folds[rows] = np.arange(len(rows)) * min(count, len(rows)) // len(rows)
        return folds

    def splits(self, *, thorough: bool) -> Iterator[Split]:
        """Yield each fold with every device enrolled, then with groups of devices left out.

        Unless `thorough`, a group is left out of one fold only.
        """
        folds = self.folds()
        used = np.unique(folds).tolist()
        groups = self.labels % FOLDS
        for place, fold in enumerate(used):
            held = folds == fold
            yield Split(np.flatnonzero(~held), np.flatnonzero(held), False, place)
            for group in range(min(FOLDS, self.devices)):
                away = groups == group
                if (held & away).any() and (thorough or group % len(used) == place):
                    train, test = np.flatnonzero(~held & ~away), np.flatnonzero(held & away)
                    yield Split(train, test, True, group)


def _spread_over(units: list[int], count: int, assigned: dict[int, int]) -> list[int]:
    """Give each unit not yet in `assigned` the fold that these units use least."""
    sizes = Counter(units)
    load: defaultdict[int, int] = defaultdict(int)
    for unit in sorted(sizes, key=lambda unit: unit not in assigned):
        load[assigned.setdefault(unit, min(range(count), key=load.__getitem__))] += sizes[unit]
    return [assigned[unit] for unit in units]
