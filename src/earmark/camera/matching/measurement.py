"""The measurement that is expected to tell most about which model a camera is."""

from collections.abc import Collection

import numpy as np

from earmark._typing import Indices, Singles
from earmark.camera.catalog.display import show
from earmark.camera.catalog.models import Catalog
from earmark.camera.findings import Measurement
from earmark.camera.matching.likelihood import LEADERS
from earmark.camera.matching.parameters import WRONG, shipped_parameters
from earmark.camera.matching.ratios import reliability

# A longer shortlist is summed up by this many evenly spaced draws.
_DRAWS = (np.arange(48) + 0.5) / 48
# Values within about 3% of each other cannot be told apart with a ruler or a kitchen scale.
_RESOLVABLE = 0.03
# What only a datasheet states is of less use to someone who holds an unlabelled camera, and a
# catalogue's own columns may be of that sort.
_ON_PAPER_DISCOUNT = 0.5
_LEAST_BITS = 0.02


class Planner:
    """Chooses among a catalogue's measurable features by expected information gain."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        own = {meanings[-1].feature for meanings in catalog.own_names.values()}
        # A catalogue's own lists are free text, such as selling points, and nothing to measure.
        own = {feature for feature in own if feature.kind != "collection"}
        self.columns = [c for c in catalog.columns.values() if c.feature.how or c.feature in own]
        self._places = {column.feature.key: place for place, column in enumerate(self.columns)}
        self.positions = np.array(
            [np.append(c.kernel.positions, np.float32("nan"))[c.codes] for c in self.columns]
        ).T.copy()
        reliabilities = (reliability(shipped_parameters(), c, c.values[0]) for c in self.columns)
        self.trust = np.array([1 - fitted.same_model[WRONG] for fitted in reliabilities])
        self.preference = np.array(
            [
                _ON_PAPER_DISCOUNT if c.feature.on_paper or c.feature in own else 1
                for c in self.columns
            ]
        )

    @classmethod
    def of(cls, catalog: Catalog) -> "Planner":
        """Return the catalogue's own instance."""
        return catalog.kept(cls, lambda: cls(catalog))

    def next_measurement(
        self, probabilities: Singles, known: Collection[str], rivals: Indices
    ) -> Measurement | None:
        """Return the feature outside `known` that best tells `rivals` apart, if one helps."""
        if len(rivals) < 2 or not self.columns:
            return None
        models, shares = rivals, probabilities[rivals]
        if len(rivals) > len(_DRAWS):
            cumulative = shares.cumsum(dtype=np.float64)
            models = rivals[cumulative.searchsorted(_DRAWS * cumulative[-1])]
            shares = np.ones(len(_DRAWS), np.float32)
        positions = self.positions[models]
        mass = (shares / shares.sum())[:, None] * (positions == positions)
        alike = np.abs(positions[:, None] - positions) < _RESOLVABLE
        outcome = (alike * mass).sum(axis=1) / np.maximum(mass.sum(axis=0), 1e-9)
        bits = (mass * np.log2(np.maximum(outcome, 1e-9))).sum(axis=0) * -self.trust
        bits[[self._places[key] for key in known if key in self._places]] = 0
        best = int((bits * self.preference).argmax())
        if bits[best] < _LEAST_BITS:
            return None
        column = self.columns[best]
        feature = column.feature
        expected = {
            self.catalog.names[model]: show(feature, column[model])
            for model in rivals[:LEADERS].tolist()
            if column[model] is not None
        }
        how = feature.how or f"Find out its {feature.label}."
        return Measurement(feature.key, feature.label, how, round(float(bits[best]), 2), expected)
