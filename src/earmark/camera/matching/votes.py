"""How much each observed feature counts for each model, given what else that model lists."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark._typing import Singles
from earmark.camera.catalog.models import Catalog


class Votes(NamedTuple):
    """`shared` pairs each feature of a group, by its row, with its part of the vote for each model.

    `cast` is how many votes each model gets: one for each feature, or group, that it lists.
    """

    shared: list[tuple[int, Singles]]
    cast: Singles


class Ballot:
    """Features that say the same thing, as resolution and megapixels do, have one vote."""

    def __init__(self, catalog: Catalog) -> None:
        self._places = catalog.places
        self._listed = (catalog.codes >= 0).view(np.uint8)
        self._groups = {
            key: c.feature.group for key, c in catalog.columns.items() if c.feature.group
        }
        self._group = functools.lru_cache(64)(self._count)

    def _count(self, keys: tuple[str, ...]) -> tuple[Singles, Singles]:
        """Return each listed feature's part of the vote, and how many would vote twice."""
        listed = self._listed[[self._places[key] for key in keys]].sum(axis=0, dtype=np.float32)
        sharing = np.maximum(listed, 1)
        return 1 / sharing, sharing - 1

    def votes(self, keys: Sequence[str]) -> Votes:
        """Return the votes of these features."""
        listed = self._listed.take([self._places[key] for key in keys], axis=0)
        cast = np.add.reduce(listed, dtype=np.uint8 if len(keys) < 256 else np.uint16)
        groups: dict[str, dict[int, str]] = {}
        for row, key in enumerate(keys):
            if key in self._groups:
                groups.setdefault(self._groups[key], {})[row] = key
        shared, cast = [], cast.astype(np.float32)
        for members in groups.values():
            if len(members) > 1:
                part, twice = self._group(tuple(members.values()))
                shared += [(row, part) for row in members]
                cast -= twice
        return Votes(shared, cast)
