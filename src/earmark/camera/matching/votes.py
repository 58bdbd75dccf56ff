"""How much each observed feature counts for each model, given what else that model lists.

Features that say the same thing, as resolution and megapixels do, have one vote among them.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Flags, Floats, Indices, Singles
from earmark.camera.catalog.models import Catalog


def sums_by(owners: Indices, values: NDArray[np.generic], count: int) -> Floats:
    """Return (count, models): the sum of each owner's rows of `values`."""
    width = values.shape[1]
    places = owners[:, None] * width + np.arange(width)
    sums = np.bincount(places.ravel(), values.ravel(), count * width)
    return np.asarray(sums, np.float64).reshape(count, width)


class Ballot:
    """Counts votes for a batch of cameras, whose values are numbered by `owners` and `columns`."""

    def __init__(self, catalog: Catalog) -> None:
        self._listed = (catalog.codes >= 0).astype(np.float32)
        names = [column.feature.group or key for key, column in catalog.columns.items()]
        self._groups = np.array([names.index(name) for name in names])
        self._is_grouped = np.array([names.count(name) > 1 for name in names])
        self._shared = functools.lru_cache(64)(self._share)

    def _share(self, columns: tuple[int, ...]) -> tuple[Singles, Singles]:
        """Return each listed feature's part of one vote, and how many would vote a second time."""
        sharing = np.maximum(self._listed[list(columns)].sum(axis=0), 1)
        return 1 / sharing, sharing - 1

    def for_all_models(
        self, owners: Indices, columns: Indices, cameras: int
    ) -> tuple[Singles, list[list[tuple[int, Singles]]]]:
        """Return (cameras, models) of votes cast, and each camera's values that share a vote.

        Each such value comes as its place in the batch, and its part of the vote for each model.
        """
        seen = np.zeros((cameras, len(self._listed)), np.float32)
        seen[owners, columns] = 1
        cast = seen @ self._listed
        shared: list[list[tuple[int, Singles]]] = [[] for _ in range(cameras)]
        for owner, members in self._groups_in(owners, columns):
            part, twice = self._shared(tuple(members.values()))
            shared[owner] += [(place, part) for place in members]
            cast[owner] -= twice
        return cast, shared

    def _groups_in(self, owners: Indices, columns: Indices) -> Iterator[tuple[int, dict[int, int]]]:
        places = self._is_grouped[columns].nonzero()[0]
        parts: Sequence[Indices] = (places, owners[places], columns[places])
        groups: dict[tuple[int, int], dict[int, int]] = {}
        for place, owner, column in zip(*(part.tolist() for part in parts), strict=True):
            groups.setdefault((owner, self._groups.item(column)), {})[place] = column
        return ((owner, members) for (owner, _), members in groups.items() if len(members) > 1)

    def for_some_models(
        self, owners: Indices, columns: Indices, listed: Flags, cameras: int
    ) -> tuple[Floats, Floats]:
        """Return (cameras, models) of votes cast, and (values, models) of parts of a vote."""
        groups = owners * len(self._groups) + self._groups[columns]
        parts = listed / np.maximum(sums_by(groups, listed, cameras * len(self._groups))[groups], 1)
        return sums_by(owners, parts, cameras), parts
