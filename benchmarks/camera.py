"""Accuracy of camera identification on real listings, and the paper's experiment.

python -m benchmarks.camera            the figures in docs/camera.md
python -m benchmarks.camera --write    refit the shipped parameters on every listing
"""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

import msgspec
import numpy as np

from benchmarks.camera_listings import CAMERA_DATA, Listing, listings
from benchmarks.timing import print_table
from earmark import camera
from earmark.camera.catalog.vocabulary import DATA as PACKAGE_DATA
from earmark.camera.catalog.vocabulary import FEATURES
from earmark.camera.fscs import PAPER_FEATURES
from earmark.camera.matching.likelihood import Matcher
from earmark.camera.matching.parameters import Parameters
from earmark.camera.verification import check_claim
from earmark.evidence.metrics import area_under_roc, rate

FSCS = camera.Method("fscs")
COLUMNS = (
    "Top-1",
    "Top-5",
    "Shortlist covers",
    "Median shortlist",
    "Identified",
    "Of those, right",
)
MEASURABLE = {key for key, feature in FEATURES.items() if feature.how}
BANDS = (0, 0.5, 0.8, 0.95, 1)
Answered = tuple[camera.CameraFinding, str]


def fitted_on(catalog: camera.Catalog, cases: Sequence[Listing]) -> Parameters:
    return camera.fit(catalog, [one.observation for one in cases], [one.model for one in cases])


def without_each_brand(
    catalog: camera.Catalog, cases: Sequence[Listing], brands: Iterable[str]
) -> dict[str, Parameters]:
    """Return, for each brand, parameters fitted without its listings and without its models."""
    fitted = {}
    for brand in brands:
        left_out = {catalog.brand(one.model) for one in cases if one.brand == brand}
        kept = np.array([m for m in range(len(catalog)) if catalog.brand(m) not in left_out])
        others = [
            one._replace(model=int(np.searchsorted(kept, one.model)))
            for one in cases
            if one.brand != brand
        ]
        fitted[brand] = fitted_on(catalog.select(kept), others)
    return fitted


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def chance_in_top(finding: camera.CameraFinding, truth: str, count: int) -> float:
    """Ties are broken at random, so that the catalogue's order cannot help."""
    scores = {one.id: one.score or one.probability for one in finding.candidates}
    if truth not in scores:
        return 0.0
    better = sum(score > scores[truth] for score in scores.values())
    tied = sum(score == scores[truth] for score in scores.values())
    return float(np.clip((count - better) / tied, 0, 1))


def summary(answered: Sequence[Answered]) -> list[str]:
    shortlists = [[c.id for c in finding.candidates if c.in_shortlist] for finding, _ in answered]
    right = [f.candidates[0].id == truth for f, truth in answered if f.verdict == "identified"]
    return [
        *(percent(np.mean([chance_in_top(*one, count) for one in answered])) for count in (1, 5)),
        percent(
            np.mean([one[1] in found for one, found in zip(answered, shortlists, strict=True)])
        ),
        f"{np.median([len(found) for found in shortlists]):g}",
        percent(len(right) / len(answered)),
        f"{percent(np.mean(right))} ({sum(right)} of {len(right)})" if right else "",
    ]


def thinned(case: Listing, count: int, random: np.random.Generator) -> camera.Observation:
    """Keep the brand and `count` other features, as someone with the camera in hand might."""
    values = case.observation.values
    measurable = [key for key in values if key != "brand" and key in MEASURABLE]
    kept = ["brand", *random.permutation(measurable)[:count].tolist()]
    return camera.Observation({key: values[key] for key in kept})


def still_cameras(catalog: camera.Catalog, cases: Sequence[Listing]) -> None:
    brands = sorted({case.brand for case in cases})
    fitted = without_each_brand(catalog, cases, brands)
    random = np.random.default_rng(0)

    def answer(case: Listing, known: camera.Observation) -> Answered:
        finding = camera.identify(catalog, known, parameters=fitted[case.brand])
        return finding, catalog.ids[case.model]

    full = [answer(case, case.observation) for case in cases]
    few = [answer(case, thinned(case, 6, random)) for case in cases]
    paper = [
        (camera.identify(catalog, c.observation, method=FSCS), catalog.ids[c.model]) for c in cases
    ]
    rows = [
        ("likelihood", *summary(full)),
        ("FSCS", *summary(paper)),
        ("likelihood, brand and 6 features", *summary(few)),
    ]
    print_table(
        f"{len(cases)} listings, each brand left out of the fit", ("Method", *COLUMNS), rows
    )
    by_brand = {
        b: [one for one, c in zip(full, cases, strict=True) if c.brand == b] for b in brands
    }
    rows = [(b, len(of), *summary(of)) for b, of in sorted(by_brand.items()) if len(of) >= 50]
    print_table("By brand", ("Brand", "Listings", *COLUMNS), rows)
    columns = ("Stated", "Answers", "Mean stated", "Right", "95% interval")
    print_table(
        "Probability of the best model, given that it is listed", columns, calibration(full + few)
    )
    absence(catalog, cases, fitted, [finding for finding, _ in full])
    claims(catalog, cases, fitted)


def calibration(answered: Sequence[Answered]) -> Iterator[tuple[object, ...]]:
    stated = np.array(
        [
            f.candidates[0].probability / max(1 - f.not_in_catalog_probability, 1e-4)
            for f, _ in answered
        ]
    ).clip(0, 1)
    right = np.array([finding.candidates[0].id == truth for finding, truth in answered])
    bands = np.digitize(stated, BANDS[1:-1])
    for band in range(len(BANDS) - 1):
        found = rate(right[bands == band])
        interval = f"{percent(found.low)} to {percent(found.high)}"
        label = f"{BANDS[band]:.0%} to {BANDS[band + 1]:.0%}"
        yield (
            label,
            np.sum(bands == band),
            percent(stated[bands == band].mean()),
            percent(found.value),
            interval,
        )


def verdict_shares(verdicts: Sequence[str], names: Sequence[str]) -> list[str]:
    return [percent(verdicts.count(name) / len(verdicts)) for name in names]


def absence(
    catalog: camera.Catalog,
    cases: Sequence[Listing],
    fitted: dict[str, Parameters],
    present: Sequence[camera.CameraFinding],
) -> None:
    absent = []
    for model in sorted({case.model for case in cases}):
        others = catalog.select(np.delete(np.arange(len(catalog)), model))
        absent += [
            camera.identify(others, case.observation, parameters=fitted[case.brand])
            for case in cases
            if case.model == model
        ]
    names = ("identified", "shortlist", "inconclusive", "not-in-catalog")
    area = area_under_roc(*([f.not_in_catalog_probability for f in of] for of in (absent, present)))
    rows = [
        (label, *verdict_shares([finding.verdict for finding in findings], names))
        for label, findings in (("listed", present), ("deleted", absent))
    ]
    print_table(f"Detecting an absent model: AUROC {area:.3f}", ("True model", *names), rows)


def claims(
    catalog: camera.Catalog, cases: Sequence[Listing], fitted: dict[str, Parameters]
) -> None:
    random = np.random.default_rng(0)
    brands = catalog.columns["brand"].codes
    verdicts: dict[str, list[str]] = {}
    for case in cases:
        posterior = Matcher.of(catalog, fitted[case.brand]).posterior(
            case.observation.comparable(catalog)
        )
        rivals = np.setdiff1d(np.flatnonzero(brands == brands[case.model]), [case.model])
        claimed = {
            "the true model": case.model,
            "the most similar other model": rivals[posterior.scores[rivals].argmax()],
            "any other model of the brand": random.choice(rivals),
        }
        for label, model in claimed.items():
            verdicts.setdefault(label, []).append(
                check_claim(catalog, posterior, catalog.ids[model]).verdict
            )
    names = ("consistent", "inconclusive", "contradicted")
    rows = [(label, *verdict_shares(found, names)) for label, found in verdicts.items()]
    print_table("Verifying a claim against a listing", ("Claim", *names), rows)


def hikvision_and_dahua() -> camera.Catalog:
    path = CAMERA_DATA / "catalogue_ten_features.csv"
    with path.open(encoding="utf-8", newline="") as file:
        chosen = [row["source"] == "hik_dahua_2014" for row in csv.DictReader(file)]
    return camera.load_catalog(path).select(np.flatnonzero(chosen))


def surveillance_cameras() -> None:
    catalog = hikvision_and_dahua()
    shown = (0, 5, 10, 16)
    for noise in (0, 0.03):
        found = camera.evaluate(catalog, features=PAPER_FEATURES, repeats=1000, noise=noise)
        rows = [
            (name, *(percent(curve[i]) for i in shown)) for name, curve in found.accuracy.items()
        ]
        columns = ("Share dropped", *(f"{found.dropped[i]:g}" for i in shown))
        print_table(f"{len(catalog)} Hikvision and Dahua models, noise {noise:.0%}", columns, rows)
    cases = listings(catalog, "hik_dahua_2014")
    rows = [
        (
            name,
            *summary(
                [
                    (camera.identify(catalog, c.observation, method=method), catalog.ids[c.model])
                    for c in cases
                ]
            ),
        )
        for name, method in (("likelihood", camera.Method()), ("FSCS", FSCS))
    ]
    print_table(f"{len(cases)} other listings of those models", ("Method", *COLUMNS), rows)


def main() -> None:
    catalog = camera.load_catalog(CAMERA_DATA / "catalogues" / "still_cameras")
    cases = listings(catalog)
    if "--write" in sys.argv:
        encoded = msgspec.json.encode(fitted_on(catalog, cases))
        (PACKAGE_DATA / "parameters.json").write_bytes(
            re.sub(rb'("weight":[\d.]+},)', rb"\1\n", encoded) + b"\n"
        )
        return
    still_cameras(catalog, cases)
    surveillance_cameras()


if __name__ == "__main__":
    main()
