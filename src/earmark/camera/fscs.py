"""The feature similarity calculation strategy (FSCS), with entropy weights.

Wang, Li, Dong, Zhang and Jiang (2022), "Fine-grained identification of camera devices based on
inherent features". The equations are reconstructed from the paper's prose.
"""

import functools
from collections.abc import Sequence

import numpy as np

from earmark._typing import Floats
from earmark.camera.catalog.models import Catalog, Column
from earmark.camera.catalog.values import Value
from earmark.camera.catalog.vocabulary import Feature
from earmark.camera.matching.comparisons import Words, padded_sides

PAPER_EPSILON = 1.0
PAPER_THRESHOLD = 0.5
PAPER_FEATURES = (
    *("shape", "size", "weight", "sensor", "resolution"),
    *("min_illumination", "lens", "bit_rate", "shutter", "temperature"),
)


def whole(feature: Feature) -> str:
    """Return the feature as the paper counts it: focal length and aperture are both "lens"."""
    return feature.part_of or feature.key


def _components(feature: Feature, value: Value) -> Value:
    if feature.reader == "size":
        return padded_sides(value)
    if feature.reader == "illumination":
        return [value.color, value.bw, value.ir]
    return value if feature.kind == "interval" else [value]


class Fscs:
    """Similarities and weights for one catalogue."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        parts: dict[str, list[Column]] = {}
        for column in catalog.columns.values():
            if not column.derived:
                parts.setdefault(whole(column.feature), []).append(column)
        self.entropies = {name: _entropy(columns) for name, columns in parts.items()}
        total = sum(self.entropies.values())
        self.weights = {
            name: entropy / total if total else 1 / len(parts)
            for name, entropy in self.entropies.items()
        }
        self._parts_listed = {
            name: np.maximum(sum(column.codes >= 0 for column in columns), 1).astype(np.int8)
            for name, columns in parts.items()
        }
        self._packed = functools.cache(self._pack)

    @classmethod
    def of(cls, catalog: Catalog) -> "Fscs":
        """Return the catalogue's own instance."""
        return catalog.kept(cls, lambda: cls(catalog))

    def _pack(self, column: Column) -> Floats | Words:
        feature = column.feature
        if feature.kind in ("number", "interval"):
            return np.array([_components(feature, value) for value in column.values], float)
        return Words(column.values, tuple if feature.kind == "collection" else lambda one: [one])

    def similarity(self, column: Column, value: Value, epsilon: float) -> Floats:
        """Return the similarity of an observed value to each of a column's distinct values."""
        known = self._packed(column)
        if isinstance(known, Words):
            return np.asarray(np.sqrt(known.shared(value) / known.sizes))
        observed = np.array(_components(column.feature, value), float)
        if column.feature.kind == "interval":
            return ((known[:, 0] <= observed[0]) & (observed[1] <= known[:, 1])).astype(float)  # type: ignore[no-any-return]
        gap = np.abs(known - observed)
        scale = np.maximum(np.maximum(np.abs(known), np.abs(observed)), 1e-300)
        each = np.where(gap <= epsilon, 1, np.fmax(1 - gap / scale, 0))
        return each.sum(axis=1) / np.isfinite(known).sum(axis=1)  # type: ignore[no-any-return]

    def terms(self, observed: Sequence[tuple[str, Value, bool]], epsilon: float) -> Floats:
        """Return (features, models): what each feature adds to each model's score."""
        terms = np.zeros((len(observed), len(self.catalog)))
        for row, (key, value, _) in zip(terms, observed, strict=True):
            column = self.catalog.columns[key]
            if not column.derived:
                name = whole(column.feature)
                by_code = np.append(self.similarity(column, value, epsilon), 0)
                row[:] = by_code[column.codes] * self.weights[name] / self._parts_listed[name]
        return terms


def _entropy(columns: Sequence[Column]) -> float:
    """Return a feature's entropy in bits. Models without a value count in N, but add no term."""
    codes = np.array([column.codes for column in columns])
    joint = np.zeros(codes.shape[1], np.intp)
    for row in codes:
        joint = np.unique(joint * (row.max() + 2) + row + 1, return_inverse=True)[1]
    counts = np.bincount(joint[(codes >= 0).any(axis=0)])
    shares = counts[counts > 0] / codes.shape[1]
    return float(-(shares @ np.log2(shares))) + 0.0
