"""What a camera finding says beside its answer: caveats about the input, and provenance."""

import difflib
from collections.abc import Iterator, Sequence
from typing import Any

import earmark
from earmark.camera.catalog.derivation import OF_OBSERVATIONS
from earmark.camera.catalog.display import listing
from earmark.camera.catalog.models import Catalog
from earmark.camera.matching.ratios import Observed
from earmark.camera.reading.observations import Observation
from earmark.findings import Caveat

_SETTINGS_ONLY = Caveat(
    "settings-only",
    "A picture or a stream shows what the camera was set to, which only limits what it can be. "
    "Metadata can be edited, and pictures can be resized.",
)
# A slip of the keyboard is worth a guess only where a few values were typed.
_MOST_TYPED_VALUES = 9


def reading_caveats(
    catalog: Catalog, observation: Observation, observed: Sequence[Observed]
) -> Iterator[Caveat]:
    """Yield what was left out of the comparison, and why."""
    yield from observation.caveats
    for unread in observation.unread:
        text = " ".join(unread.text.split())
        text = text if len(text) <= 60 else text[:59] + "…"
        yield Caveat("unread-value", f'The {unread.field} "{text}" was not used: {unread.problem}.')
    if names := [name[:40] for name in observation.unrecognised]:
        is_typed = len(names) == 1 and len(observation.values) <= _MOST_TYPED_VALUES
        hint = _hint(catalog, names[0].lower()) if is_typed else ""
        yield Caveat(
            "unrecognised-field", f"No known feature was found in: {listing(names)}.{hint}"
        )
    if absent := [key for key in observation.values if key not in catalog.columns]:
        derived = {key for key, _, _ in observed} - observation.values.keys()
        used = {origin for key, origin, _ in OF_OBSERVATIONS if key in derived}
        if labels := [catalog.feature(key).label for key in absent if key not in used]:
            text = f"The catalogue has no column for: {listing(labels)}."
            yield Caveat("feature-not-listed", text)
    if observation.settings and any(is_setting for _, _, is_setting in observed):
        yield _SETTINGS_ONLY
    yield from catalog.caveats


def _hint(catalog: Catalog, name: str) -> str:
    def nearest() -> str:
        labels = [column.feature.label for column in catalog.columns.values()]
        labels += catalog.columns["brand"].values if "brand" in catalog.columns else []
        found = difflib.get_close_matches(name, labels, 1, 0.75)
        return "".join(f' Is "{label}" meant?' for label in found if label != name)

    # Every row of an inventory asks about the same column.
    return catalog.kept(("hint", name), nearest)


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
