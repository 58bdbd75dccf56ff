"""From scores to what a reader needs: candidates, evidence by feature, and likelihood ratios."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark._typing import Floats, Indices
from earmark.camera.catalog.display import show
from earmark.camera.catalog.models import Catalog
from earmark.camera.findings import Candidate, Evidence
from earmark.camera.matching.comparisons import AGREEMENTS
from earmark.camera.matching.likelihood import LEADERS, Matcher, Posterior
from earmark.findings import Propositions

_AGREEMENTS = np.array(AGREEMENTS, object)
# Room for every code of one column, in a number that stands for the column and the code.
_CODES = 2**32


class Ratio(NamedTuple):
    """A calibrated, bounded log10 likelihood ratio, and what it compares."""

    log10_lr: float
    propositions: Propositions


class _Listed(dict[int, str | None]):
    """The catalogue's values in words, each spelt when it is first asked for."""

    def __init__(self, catalog: Catalog) -> None:
        self._columns = list(catalog.columns.values())

    def __missing__(self, number: int) -> str | None:
        place, after = divmod(number, _CODES)
        column = self._columns[place]
        self[number] = show(column.feature, column.values[after - 1]) if after else None
        return self[number]


def evidence_for(
    matcher: Matcher, posterior: Posterior, models: Indices | None, terms: Floats | None = None
) -> list[tuple[Evidence, ...]]:
    """Return the evidence of these models, or else of the leaders.

    `terms` is (features, models) of other weights than likelihood ratios.
    """
    catalog, observed = matcher.catalog, posterior.observed
    details = posterior.details if models is None else matcher.details(observed, models)
    keys = [key for key, _, _ in observed]
    features = [catalog.columns[key].feature for key in keys]
    labels = [feature.label for feature in features]
    seen = [
        "set to " + show(feature, value) if is_setting else show(feature, value)
        for feature, (_, value, is_setting) in zip(features, observed, strict=True)
    ]
    if terms is None:
        weights = details.log_ratios.T / np.float64(math.log(10))
    else:
        weights = terms[:, models].T
    starts = np.array([catalog.places[key] * _CODES + 1 for key in keys], np.int64)
    listed = catalog.kept(_Listed, lambda: _Listed(catalog)).__getitem__
    return [
        tuple(map(Evidence, keys, labels, seen, map(listed, numbers), agreements, amounts))
        for numbers, agreements, amounts in zip(
            (details.codes.T + starts).tolist(),
            _AGREEMENTS[details.agreement.T].tolist(),
            (weights.round(3) + 0.0).tolist(),
            strict=True,
        )
    ]


def candidates(
    matcher: Matcher,
    posterior: Posterior,
    order: Indices,
    shortlisted: int,
    terms: Floats | None = None,
) -> tuple[Candidate, ...]:
    """Describe the models in `order`: by probability or, given FSCS `terms`, by score."""
    catalog = matcher.catalog
    leaders = None if order is posterior.order else order[:LEADERS]
    evidence = evidence_for(matcher, posterior, leaders, terms)
    evidence += [()] * (len(order) - len(evidence))
    if leaders is None and len(order) <= LEADERS:
        codes = posterior.details.codes
    else:
        codes = matcher.details(posterior.observed, order).codes
    if terms is None:
        listed = (posterior.probabilities[order] * np.float64(1 - posterior.unlisted)).tolist()
        figures = [(float(f"{probability:.4g}"), None) for probability in listed]
    else:
        figures = [(None, score) for score in terms[:, order].sum(axis=0).round(4).tolist()]  # type: ignore[misc]
    groups: dict[tuple[int, ...], int] = {}
    return tuple(
        Candidate(
            *(catalog.names[model], probability, place < shortlisted),
            groups.setdefault(tuple(row), len(groups) + 1),
            *(catalog.brand(model), catalog.ids[model] or None, score, evidence[place]),
        )
        for place, (model, (probability, score), row) in enumerate(
            zip(order.tolist(), figures, codes.T.tolist(), strict=True)
        )
    )


def ratio_for(
    matcher: Matcher,
    posterior: Posterior,
    models: Sequence[int],
    name: str,
    odds_against: float = 1,
) -> Ratio:
    """Weigh "the camera is one of these models", which go by `name`, against the others."""
    support, brand = matcher.support(posterior, models)
    support -= math.log10(odds_against)
    others = f"another {brand} model" if brand else "any other model"
    propositions = Propositions(f"the camera is {name}", f"it is {others}, listed or not")
    return Ratio(round(float(matcher.parameters.ratio.log10_lr(support)), 2) + 0.0, propositions)
