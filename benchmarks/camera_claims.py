"""How often real datasheets, listings and photos contradict their own model, and another one.

EARMARK_CORPORA=FOLDER python -m benchmarks.camera_claims
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook

from benchmarks.camera_listings import CAMERA_DATA, hikvision_and_dahua, listings
from benchmarks.timing import print_table
from earmark import camera
from earmark.errors import InputError
from earmark.evidence.metrics import rate

CORPORA = Path(os.environ.get("EARMARK_CORPORA", "corpora"))
FALSE_CLAIMS = 1500
# Whole sheets and dealers' extracts, with their models' names in the catalogue.
SHEETS = {
    "rewnozom/**/50151794_pro.md": "DS-2CD2626G2-IZS",
    "rewnozom/**/50156087_pro.md": "DS-2CD2146G2-ISU",
    "rewnozom/**/50152190_pro.md": "NDE-5503-AL",
    "rewnozom/**/50458204_pro.md": "BC1C eLife",
    "isactes/**/imou-ranger-2.pdf": "Ranger 2",
    "anganbalaishram/**/C6N.md": "C6N",
    "anganbalaishram/**/C3WPro.md": "C3W Pro",
    "anganbalaishram/**/C8C.md": "C8C",
    "anganbalaishram/**/C8PF.md": "C8PF",
    "anganbalaishram/**/C8WPro2K.md": "C8W Pro",
    "anganbalaishram/**/H8c2k.md": "H8c",
}
Claimed = tuple[camera.Observation, str]


def sheets(catalog: camera.Catalog) -> Iterator[Claimed]:
    for pattern, model in SHEETS.items():
        for path in CORPORA.glob(pattern):
            yield camera.read_observations(catalog, path)[0], model


def web_tables(catalog: camera.Catalog) -> Iterator[Claimed]:
    """Yield the makers' own tables, as scraped, of the models that the catalogue lists."""
    for path in CORPORA.glob("zhuyunchuan/**/competitor_specs_*.xlsx"):
        book, fields = CalamineWorkbook.from_path(path), defaultdict(dict)
        for name in ("hikvision_specs", "dahua_specs"):
            head, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for row in (dict(zip(head, row, strict=True)) for row in rows):
                fields[row["brand"], row["product_model"]][row["field_name"]] = row["raw_value"]
        for (brand, model), table in fields.items():
            if catalog.find(model, brand):
                yield camera.observe(catalog, table | {"brand": brand, "model": model}), model


def photos(catalog: camera.Catalog) -> Iterator[Claimed]:
    """Yield the photos that name a listed model, and no editing program."""
    for path in sorted(CORPORA.rglob("*.[jJ][pP][gG]")):
        try:
            (photo,) = camera.read_observations(catalog, path)
        except InputError:
            continue
        is_edited = any(caveat.code == "software-tag" for caveat in photo.caveats)
        if photo.claim and not is_edited and catalog.find(photo.claim, photo.values.get("brand")):
            yield photo, photo.claim


def row(
    title: str, catalog: camera.Catalog, cases: Sequence[Claimed], *, as_saved: bool
) -> list[str]:
    """Unless `as_saved`, a source's own name for its model is hidden, and only its values speak."""
    random, brands = np.random.default_rng(0), catalog.columns["brand"].codes
    own, other = [], []
    for observation, model in cases:
        known = observation if as_saved else replace(observation, claim=None)
        own.append((camera.verify(catalog, known, model).verdict == "contradicted", model))
        named = catalog.find(model, known.values.get("brand"))
        rivals = np.setdiff1d(np.flatnonzero(brands == brands[named[0]]), named)
        other += [
            (camera.verify(catalog, known, catalog.ids[rival]).verdict == "contradicted", model)
            for rival in random.choice(rivals, max(FALSE_CLAIMS // len(cases), 1)).tolist()
        ]
    return [
        title,
        *(rate(*zip(*trials, strict=True)).described("models") for trials in (own, other)),
    ]


def main() -> None:
    cctv = camera.load_catalog(CAMERA_DATA / "catalogues" / "cctv_cameras.json")
    stills = camera.load_catalog(CAMERA_DATA / "catalogues" / "still_cameras")
    older = hikvision_and_dahua()
    shops = [(one.observation, older.ids[one.model]) for one in listings(older, "hik_dahua_2014")]
    makers, pictures = [*sheets(cctv), *web_tables(cctv)], list(photos(stills))
    sets = (
        ("Hikvision and Dahua listings, name hidden", older, shops, False),
        ("makers' sheets, as saved", cctv, makers, True),
        ("makers' sheets, name hidden", cctv, makers, False),
        ("photos, as saved", stills, pictures, True),
        ("photos, name hidden", stills, pictures, False),
    )
    rows = [row(title, of, cases, as_saved=saved) for title, of, cases, saved in sets if cases]
    print_table("Contradicted", ("Source", "Its own model", "Another of the brand"), rows)


if __name__ == "__main__":
    main()
