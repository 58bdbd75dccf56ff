"""The labelled shop listings, with everything that names the model taken out."""

import csv
import json
import re
from typing import NamedTuple

from benchmarks.data import DATA
from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.models import Catalog
from earmark.camera.reading.observations import Observation, observe

CAMERA_DATA = DATA / "camera"
_NAMING = re.compile(r"title|model(?<!battery model)|\bmpn\b|\bupc|\bean\b|\bsku|url|part number")


class Listing(NamedTuple):
    observation: Observation
    model: int
    brand: str


def labels(name: str) -> list[dict[str, str]]:
    with (CAMERA_DATA / "listing_labels.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if (row["set"], row["role"]) == (name, "query")]


def anonymous(row: dict[str, str], model_name: str) -> dict[str, object]:
    """Return a listing with its brand, without any field that is or holds the model's name."""
    fields = json.loads((CAMERA_DATA / "listings" / row["file"]).read_text("utf-8"))
    codes = [
        r"[\s-]?".join(re.findall(r"[a-z]+|\d+", word))
        for word in re.split(r"[\s()/-]+", model_name.lower())
        if re.search(r"\d", word) and (len(word) > 2 or not word.isdigit())
    ]
    names_it = re.compile(
        rf"(?<![\w.])(?:[a-z]{{2,4}}-?)?(?:{'|'.join(codes) or '(?!)'})\b(?! ?(?:x|mm|g|cm)\b)"
    )
    kept = {
        name: value
        for name, value in fields.items()
        if not _NAMING.search(name)
        and vocabulary.role(name)[0] not in ("model", "id")
        and name not in ("brand", "brand name", "manufacturer")
        and not names_it.search(str(value).lower())
    }
    return kept | {"brand": row["brand"]}


def listings(catalog: Catalog, name: str = "still_cameras") -> list[Listing]:
    found = []
    for row in labels(name):
        model = catalog.ids.index(row["label"])
        observation = observe(catalog, anonymous(row, catalog.names[model]))
        found.append(Listing(observation, model, row["brand"]))
    return found
