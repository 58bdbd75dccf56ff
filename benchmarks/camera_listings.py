"""The labelled shop listings, with everything that names the model taken out."""

import csv
import json
import re
from typing import NamedTuple

import numpy as np

from benchmarks.data import DATA
from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.loading import load_catalog
from earmark.camera.catalog.models import Catalog
from earmark.camera.reading.observations import Observation, observe

CAMERA_DATA = DATA / "camera"
_NAMING = re.compile(r"title|model(?<!battery model)|\bmpn\b|\bupc|\bean\b|\bsku|url|part number")


class Listing(NamedTuple):
    observation: Observation
    model: int
    brand: str
    title: str = ""


def labels(name: str) -> list[dict[str, str]]:
    with (CAMERA_DATA / "listing_labels.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if (row["set"], row["role"]) == (name, "query")]


def anonymous(fields: dict[str, object], brand: str, model_name: str) -> dict[str, object]:
    """Return a listing with its brand, without any field that is or holds the model's name."""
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
    return kept | {"brand": brand}


def hikvision_and_dahua() -> Catalog:
    path = CAMERA_DATA / "catalogue_ten_features.csv"
    with path.open(encoding="utf-8", newline="") as file:
        chosen = [row["source"] == "hik_dahua_2014" for row in csv.DictReader(file)]
    return load_catalog(path).select(np.flatnonzero(chosen))


def listings(catalog: Catalog, name: str = "still_cameras") -> list[Listing]:
    found = []
    for row in labels(name):
        model = catalog.ids.index(row["label"])
        fields = json.loads((CAMERA_DATA / "listings" / row["file"]).read_text("utf-8"))
        observation = observe(catalog, anonymous(fields, row["brand"], catalog.names[model]))
        found.append(Listing(observation, model, row["brand"], fields["<page title>"]))
    return found
