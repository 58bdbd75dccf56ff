"""A catalogue of camera models: one column of canonical values for each feature."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Indices
from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.names import NameIndex
from earmark.camera.catalog.values import Value
from earmark.camera.catalog.vocabulary import Feature, Meaning
from earmark.camera.findings import SheetSummary, Unread
from earmark.camera.matching.comparisons import Kernel, kernel_for
from earmark.findings import Caveat, Input

Kept = TypeVar("Kept")


@dataclass(frozen=True, eq=False)
class Column:
    """Each distinct value once, and each model's place among them: -1 where it has none.

    `derived` marks a column that only restates another, as a zoom factor does a focal length.
    """

    feature: Feature
    values: list[Value]
    codes: Indices
    derived: bool = False

    @classmethod
    def of(
        cls, feature: Feature, values: Iterable[Value | None], *, derived: bool = False
    ) -> "Column":
        """Return the column that holds these values, one for each model."""
        places: dict[Value, int] = {}
        codes = [-1 if value is None else places.setdefault(value, len(places)) for value in values]
        return cls(feature, list(places), np.array(codes, np.intp), derived)

    @functools.cached_property
    def counts(self) -> NDArray[np.float32]:
        """Return how many models have each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:].astype(np.float32)

    @functools.cached_property
    def listed(self) -> int:
        """Return how many models have a value."""
        return int(np.count_nonzero(self.codes >= 0))

    @functools.cached_property
    def kernel(self) -> Kernel:
        """Return the values in the form in which they are compared."""
        return kernel_for(self.feature, self.values)

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in self.__dict__.items() if name != "kernel"}

    def __getitem__(self, model: int) -> Value | None:
        code = self.codes[model]
        return self.values[code] if code >= 0 else None


@dataclass(frozen=True, eq=False)
class Catalog:
    """Camera models and their specifications. Make one with `load_catalog`.

    `own_names` maps the catalogue's own column names to the features they became, and `unread`
    lists the values that could not be read, each with the first place where it occurs.
    `sheets` tells what became of each datasheet, if the catalogue was made from any.
    """

    source: Input
    names: list[str]
    ids: list[str]
    aliases: list[str]
    columns: dict[str, Column]
    own_names: Mapping[str, tuple[Meaning, ...]] = field(default_factory=dict)
    unread: Sequence[Unread] = ()
    ignored: Sequence[str] = ()
    sheets: Sequence[SheetSummary] = ()
    caveats: tuple[Caveat, ...] = ()
    # Comparisons made so far. They are rebuilt, not copied, in another process.
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.names)

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)} | {"cache": {}}

    def __repr__(self) -> str:
        return f"<Catalog {self.source.path}: {len(self)} models, {len(self.columns)} features>"

    def kept(self, key: object, make: Callable[[], Kept]) -> Kept:
        """Return something that is made once for this catalogue."""
        if key not in self.cache:
            self.cache[key] = make()
        return self.cache[key]  # type: ignore[no-any-return]

    def meanings(self, name: str) -> tuple[Meaning, ...]:
        """Return the features that an observed field of this name may hold."""
        return self.own_names.get(vocabulary.name_key(name)) or vocabulary.meanings(name)

    def feature(self, key: str) -> Feature:
        """Return a feature of this catalogue or of the vocabulary."""
        return self.columns[key].feature if key in self.columns else vocabulary.FEATURES[key]

    def specifications(self, model: int) -> dict[str, Value]:
        """Return what the catalogue states about one model."""
        values = (
            (key, column[model]) for key, column in self.columns.items() if not column.derived
        )
        return {key: value for key, value in values if value is not None}

    def brand(self, model: int) -> str | None:
        """Return a model's brand, if it is known."""
        return self.brands[model]

    @functools.cached_property
    def brands(self) -> list[str | None]:
        """Return every model's brand."""
        if "brand" not in self.columns:
            return [None] * len(self)
        spelt = [*self.columns["brand"].values, None]
        return [spelt[code] for code in self.columns["brand"].codes.tolist()]

    @functools.cached_property
    def codes(self) -> NDArray[np.int32]:
        """Return every column's codes, as (features, models)."""
        return np.array([column.codes for column in self.columns.values()], np.int32)

    @functools.cached_property
    def places(self) -> dict[str, int]:
        """Return each feature's row in `codes`."""
        return {key: place for place, key in enumerate(self.columns)}

    def select(self, models: Indices | None = None, keys: Iterable[str] | None = None) -> "Catalog":
        """Return a catalogue of some of the models, or with some of the features."""
        kept = np.arange(len(self)) if models is None else models
        columns = {}
        for key in self.columns if keys is None else keys:
            columns[key] = replace(self.columns[key], codes=self.columns[key].codes[kept])
            # Values that no model has any longer count for nothing, so the kernel can be shared.
            columns[key].__dict__["kernel"] = self.columns[key].kernel
        names, ids, aliases = (
            [texts[model] for model in kept.tolist()]
            for texts in (self.names, self.ids, self.aliases)
        )
        return replace(self, names=names, ids=ids, aliases=aliases, columns=columns)

    def find(self, name: str, brand: str | None = None) -> list[int]:
        """Return the models that go by this name, within `brand` unless the name has its own.

        Regional names, EXIF names and order codes count: "ILCE-6400" finds "Sony a6400".
        """
        return self.index.find(name, brand)

    @functools.cached_property
    def index(self) -> NameIndex:
        """Return the index of the models' and the brands' names."""
        return NameIndex(self.names, self.ids, self.aliases, self.brands)
