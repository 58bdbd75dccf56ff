"""From scores to what a reader needs: candidates, evidence by feature, caveats, provenance."""

import difflib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import earmark
from earmark.camera.catalog.derivation import OF_OBSERVATIONS
from earmark.camera.catalog.display import show
from earmark.camera.catalog.models import Catalog, Indices
from earmark.camera.findings import Candidate, Evidence
from earmark.camera.matching.comparisons import AGREEMENTS
from earmark.camera.matching.likelihood import LISTED_PRIOR, Posterior
from earmark.camera.reading.observations import Observation
from earmark.findings import Caveat

LEADERS = 5
# About a thousand listings stand behind the calibration, and cannot vouch for more than this.
LOG10_LR_LIMIT = 3.0
_LN_10 = math.log(10)


def evidence_for(
    catalog: Catalog, posterior: Posterior, models: Sequence[int], terms: Any = None
) -> list[tuple[Evidence, ...]]:
    """Return each model's evidence. `terms` is (features, models) of other weights than LRs."""
    found: list[list[Evidence]] = [[] for _ in models]
    scales = (posterior.weights / _LN_10).tolist()
    for row, (key, value, is_setting) in enumerate(posterior.observed):
        column, comparison = catalog.columns[key], posterior.comparisons[row]
        feature = column.feature
        observed = ("set to " if is_setting else "") + show(feature, value)
        by_code: dict[int, Evidence] = {}
        for evidence, model in zip(found, models, strict=True):
            code = column.codes.item(model)
            if code not in by_code or terms is not None:
                ratio = comparison.log_ratios.item(0, model)
                weight = ratio * scales[row] if terms is None else terms.item(row, model)
                listed = show(feature, column.values[code]) if code >= 0 else None
                agreement = AGREEMENTS[comparison.agreement.item(code)]
                by_code[code] = Evidence(
                    key, feature.label, observed, listed, agreement, round(weight, 3) + 0.0
                )
            evidence.append(by_code[code])
    return [tuple(evidence) for evidence in found]


def candidates(
    catalog: Catalog, posterior: Posterior, order: Indices, shortlisted: int, terms: Any = None
) -> tuple[Candidate, ...]:
    """Describe the models in `order`: by probability or, given FSCS `terms`, by score."""
    models = order.tolist()
    observed = {key for key, _, _ in posterior.observed}
    rows = catalog.codes[:, order][[key in observed for key in catalog.columns]].T
    groups: dict[bytes, int] = {}
    evidence = evidence_for(catalog, posterior, models[:LEADERS], terms)
    if terms is None:
        figures = (posterior.probabilities[order] * np.float64(1 - posterior.unlisted)).tolist()
    else:
        figures = terms[:, order].sum(axis=0).tolist()
    return tuple(
        Candidate(
            name=catalog.names[model],
            probability=float(f"{figure:.4g}") if terms is None else None,
            in_shortlist=place < shortlisted,
            group=groups.setdefault(row.tobytes(), len(groups) + 1),
            brand=catalog.brand(model),
            id=catalog.ids[model] or None,
            score=None if terms is None else round(figure, 4),
            evidence=evidence[place] if place < LEADERS else (),
        )
        for place, (model, figure, row) in enumerate(zip(models, figures, rows, strict=True))
    )


def log10_lr(posterior: Posterior, models: Sequence[int]) -> float:
    """Weigh "one of these models" against "any other camera, listed or not"."""
    share = min(sum(map(posterior.probabilities.item, models)), 1.0)
    after = min(max(share * (1 - posterior.unlisted), 1e-12), 1 - 1e-12)
    before = LISTED_PRIOR * len(models) / len(posterior.scores)
    ratio = math.log10(after / (1 - after) * (1 - before) / before)
    return round(min(max(ratio, -LOG10_LR_LIMIT), LOG10_LR_LIMIT), 2) + 0.0


def listing(names: Sequence[str], most: int = 6) -> str:
    """Return "a, b and c", or "a, b and 7 more"."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def reading_caveats(
    catalog: Catalog, observation: Observation, posterior: Posterior
) -> Iterator[Caveat]:
    """Yield what was left out of the comparison, and why."""
    for unread in observation.unread:
        text = " ".join(unread.text.split())
        text = text if len(text) <= 60 else text[:59] + "…"
        yield Caveat("unread-value", f'The {unread.field} "{text}" was not used: {unread.problem}.')
    if names := [name[:40] for name in observation.unrecognised]:
        hint = ""
        if len(names) == 1 and len(observation.values) < 10:
            labels = [column.feature.label for column in catalog.columns.values()]
            nearest = difflib.get_close_matches(names[0].lower(), labels, 1, 0.75)
            hint = "".join(
                f' Is "{label}" meant?' for label in nearest if label != names[0].lower()
            )
        yield Caveat(
            "unrecognised-field", f"No known feature was found in: {listing(names)}.{hint}"
        )
    compared = {key for key, _, _ in posterior.observed}
    compared |= {
        origin for key, origin, _ in OF_OBSERVATIONS if key in compared - observation.values.keys()
    }
    if absent := [key for key in observation.values if key not in compared]:
        labels = [catalog.feature(key).label for key in absent]
        yield Caveat("feature-not-listed", f"The catalogue has no column for: {listing(labels)}.")
    if any(is_setting for _, _, is_setting in posterior.observed):
        yield Caveat(
            "settings-only",
            "A picture or a stream shows what the camera was set to, which only limits what it "
            "can be. Metadata can be edited, and pictures can be resized.",
        )


def provenance(catalog: Catalog, observation: Observation, **settings: Any) -> dict[str, Any]:
    """Return what a rerun needs."""
    sources = {source.path: source.sha256 for source in observation.also_read}
    return {
        "earmark": earmark.__version__,
        **settings,
        "catalog": {
            "path": catalog.source.path,
            "sha256": catalog.source.sha256,
            "models": len(catalog),
        },
        **({"sources": sources} if sources else {}),
    }
