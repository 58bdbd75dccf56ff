"""Accuracy of camera identification on real listings, and the paper's experiment.

python -m benchmarks.camera            the figures in docs/camera.md
python -m benchmarks.camera --write    also refit the shipped parameters, and store the rates
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.camera_listings import CAMERA_DATA, Listing, hikvision_and_dahua, listings
from benchmarks.timing import print_table
from earmark import camera
from earmark.camera.catalog.vocabulary import DATA as PACKAGE_DATA
from earmark.camera.catalog.vocabulary import FEATURES
from earmark.camera.fscs import PAPER_FEATURES
from earmark.camera.matching.calibration import claim_trial, other_of_brand, ratio_from
from earmark.camera.matching.likelihood import Matcher
from earmark.camera.matching.parameters import Parameters, Validation
from earmark.camera.verification import check_claim
from earmark.evidence.calibration import Calibration
from earmark.evidence.metrics import area_under_roc, cllr, rate

FSCS = camera.Method("fscs")
COLUMNS = (
    "Top-1",
    "Top-5",
    "Shortlist covers",
    "Named rightly",
    "Named wrongly",
    "Of those named, right",
)
MEASURABLE = {key for key, feature in FEATURES.items() if feature.how}
BANDS = (0, 0.5, 0.8, 0.9, 0.95, 0.98, 1)
# Brands with fewer listings are left out together.
FEWEST_LISTINGS = 50
Answered = tuple[camera.CameraFinding, str]


def fitted_on(catalog: camera.Catalog, cases: Sequence[Listing]) -> Parameters:
    return camera.fit(catalog, [one.observation for one in cases], [one.model for one in cases])


def without_brands(
    catalog: camera.Catalog, cases: Sequence[Listing], brands: Iterable[str]
) -> Parameters:
    """Return parameters fitted without these brands' listings, and without their models."""
    left_out = {catalog.brand(one.model) for one in cases if one.brand in brands}
    kept = np.array([m for m in range(len(catalog)) if catalog.brand(m) not in left_out])
    others = [
        one._replace(model=int(np.searchsorted(kept, one.model)))
        for one in cases
        if catalog.brand(one.model) not in left_out
    ]
    return fitted_on(catalog.select(kept), others)


def in_rotation(catalog: camera.Catalog, cases: Sequence[Listing]) -> dict[str, Parameters]:
    """Return, for each brand, parameters in which it took no part."""
    counts = Counter(case.brand for case in cases)
    folds = [[brand] for brand in counts if counts[brand] >= FEWEST_LISTINGS]
    folds.append([brand for brand in counts if counts[brand] < FEWEST_LISTINGS])
    fitted = (without_brands(catalog, cases, fold) for fold in folds)
    return {brand: found for fold, found in zip(folds, fitted, strict=True) for brand in fold}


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


def is_covered(finding: camera.CameraFinding, truth: str) -> bool:
    return any(one.id == truth and one.in_shortlist for one in finding.candidates)


def summary(answered: Sequence[Answered]) -> list[str]:
    right = [f.candidates[0].id == truth for f, truth in answered if f.verdict == "identified"]
    return [
        *(percent(np.mean([chance_in_top(*one, count) for one in answered])) for count in (1, 5)),
        percent(np.mean([is_covered(*one) for one in answered])),
        *(percent(right.count(outcome) / len(answered)) for outcome in (True, False)),
        f"{percent(np.mean(right))} ({sum(right)} of {len(right)})" if right else "",
    ]


def thinned(case: Listing, count: int, random: np.random.Generator) -> camera.Observation:
    """Keep the brand and `count` other features, as someone with the camera in hand might."""
    values = case.observation.values
    measurable = [key for key in values if key != "brand" and key in MEASURABLE]
    kept = ["brand", *random.permutation(measurable)[:count].tolist()]
    return camera.Observation({key: values[key] for key in kept})


def still_cameras(
    catalog: camera.Catalog, cases: Sequence[Listing]
) -> tuple[Validation, Calibration]:
    fitted, random = in_rotation(catalog, cases), np.random.default_rng(0)

    def answer(case: Listing, known: camera.Observation) -> Answered:
        finding = camera.identify(catalog, known, parameters=fitted[case.brand])
        return finding, catalog.ids[case.model]

    fewer = [case._replace(observation=thinned(case, 6, random)) for case in cases]
    full, few = ([answer(case, case.observation) for case in of] for of in (cases, fewer))
    by_fscs = camera.identify_all(catalog, [case.observation for case in cases], method=FSCS)
    rows = [
        ("likelihood", *summary(full)),
        ("FSCS", *summary([(f, truth) for f, (_, truth) in zip(by_fscs, full, strict=True)])),
        ("likelihood, brand and 6 features", *summary(few)),
    ]
    print_table(
        f"{len(cases)} listings, each brand left out of the fit", ("Method", *COLUMNS), rows
    )
    by_brand = {
        b: [one for one, c in zip(full, cases, strict=True) if c.brand == b] for b in fitted
    }
    rows = [(b, len(of), *summary(of)) for b, of in by_brand.items() if len(of) >= FEWEST_LISTINGS]
    print_table("By brand", ("Brand", "Listings", *COLUMNS), rows)
    named = [(f, c) for (f, _), c in zip(full, cases, strict=True) if f.verdict == "identified"]
    wrong = [
        (c.title[:70], f.candidates[0].name)
        for f, c in named
        if f.candidates[0].id != catalog.ids[c.model]
    ]
    print_table("Named wrongly, by the labels", ("Title of the listing", "Named"), wrong)
    columns = ("Stated", "Answers", "Mean stated", "Right")
    print_table("Probability of the best model, if listed", columns, calibration(full + few))
    absent = absence(catalog, cases, fitted, [finding for finding, _ in full])
    verdicts = claims(catalog, cases, fitted)
    models = [case.model for case in cases]
    rates = Validation(
        identified=rate([f.verdict == "identified" for f, _ in full], models),
        identified_wrongly=rate(
            [f.candidates[0].id != catalog.ids[c.model] for f, c in named],
            [c.model for _, c in named],
        ),
        shortlist_misses=rate([not is_covered(*one) for one in full], models),
        listed_called_unlisted=rate([f.verdict == "not-in-catalog" for f, _ in full], models),
        unlisted_identified=rate([f.verdict == "identified" for f in absent], models),
        true_claims_contradicted=rate(verdicts[0] == "contradicted", models),
        look_alike_claims_consistent=rate(verdicts[1] == "consistent", models),
        false_claims_consistent=rate(verdicts[2] == "consistent", models),
    )
    rows = [(name, one.described("models")) for name, one in msgspec.structs.asdict(rates).items()]
    print_table("Rates in reports", ("Outcome", "Rate"), rows)
    return rates, ratios(catalog, [*cases, *fewer], fitted)


def calibration(answered: Sequence[Answered]) -> Iterator[tuple[object, ...]]:
    best = np.array([f.candidates[0].probability for f, _ in answered])
    stated = (best / [max(1 - f.not_in_catalog_probability, 1e-4) for f, _ in answered]).clip(0, 1)
    right = np.array([finding.candidates[0].id == truth for finding, truth in answered])
    bands, truths = np.digitize(stated, BANDS[1:-1]), np.array([truth for _, truth in answered])
    for band in np.unique(bands):
        inside = bands == band
        found = rate(right[inside], truths[inside]).described("models")
        label = f"{BANDS[band]:.0%} to {BANDS[band + 1]:.0%}"
        yield label, inside.sum(), percent(stated[inside].mean()), found


def verdict_shares(verdicts: Iterable[str], names: Sequence[str]) -> list[str]:
    counts = Counter(verdicts)
    return [percent(counts[name] / counts.total()) for name in names]


def with_model_deleted(
    catalog: camera.Catalog, cases: Sequence[Listing], fitted: dict[str, Parameters]
) -> list[camera.CameraFinding]:
    found = {}
    for model in {case.model for case in cases}:
        others = catalog.select(np.delete(np.arange(len(catalog)), model))
        for place, case in enumerate(cases):
            if case.model == model:
                found[place] = camera.identify(
                    others, case.observation, parameters=fitted.get(case.brand)
                )
        others.cache.clear()
    return [found[place] for place in range(len(cases))]


def absence(
    catalog: camera.Catalog,
    cases: Sequence[Listing],
    fitted: dict[str, Parameters],
    present: Sequence[camera.CameraFinding],
) -> list[camera.CameraFinding]:
    absent = with_model_deleted(catalog, cases, fitted)
    names = ("identified", "shortlist", "inconclusive", "not-in-catalog")
    area = area_under_roc(*([f.not_in_catalog_probability for f in of] for of in (absent, present)))
    rows = [
        (label, *verdict_shares((finding.verdict for finding in findings), names))
        for label, findings in (("listed", present), ("deleted", absent))
    ]
    print_table(f"Detecting an absent model: AUROC {area:.3f}", ("True model", *names), rows)
    return absent


def claims(
    catalog: camera.Catalog, cases: Sequence[Listing], fitted: dict[str, Parameters]
) -> np.ndarray:
    """Return (claims, listings) of verdicts: on the true model, its look-alike, and another."""
    random, verdicts = np.random.default_rng(0), []
    for case in cases:
        matcher = Matcher.of(catalog, fitted[case.brand])
        posterior = matcher.posterior(case.observation.comparable(catalog))
        look_alike = next(model for model in posterior.order.tolist() if model != case.model)
        claimed = (case.model, look_alike, other_of_brand(catalog, case.model, random))
        verdicts.append([check_claim(matcher, posterior, "", [model]).verdict for model in claimed])
    labels = ("the true model", "the most similar other model", "any other model of the brand")
    names, table = ("consistent", "inconclusive", "contradicted"), np.array(verdicts).T
    rows = [(label, *verdict_shares(row, names)) for label, row in zip(labels, table, strict=True)]
    print_table("Verifying a claim against a listing", ("Claim", *names), rows)
    return table


def ratios(
    catalog: camera.Catalog, cases: Sequence[Listing], fitted: dict[str, Parameters]
) -> Calibration:
    """Print how often each fold's ratios mislead, and bound the ratio by these held-out trials."""
    random = np.random.default_rng(0)
    matchers = [Matcher.of(catalog, fitted[case.brand]) for case in cases]
    trials = [
        claim_trial(
            matcher, matcher.posterior(case.observation.comparable(catalog)), case.model, random
        )
        for matcher, case in zip(matchers, cases, strict=True)
    ]
    true, false = np.array(
        [m.parameters.ratio.log10_lr(trial[1:]) for m, trial in zip(matchers, trials, strict=True)]
    ).T
    rows = [(10**k, percent(np.mean(true <= -k)), percent(np.mean(false >= k))) for k in (1, 2)]
    columns = ("Ratio of at least", "Against a true claim", "For a false claim")
    print_table(f"Misleading ratios: Cllr {cllr(true, false):.3f}", columns, rows)
    print(found := ratio_from(trials))
    return found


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
    known, truths = [c.observation for c in cases], [catalog.ids[c.model] for c in cases]
    methods = {"likelihood": camera.Method(), "FSCS": FSCS}
    found = {name: camera.identify_all(catalog, known, method=one) for name, one in methods.items()}
    rows = [(name, *summary(list(zip(of, truths, strict=True)))) for name, of in found.items()]
    print_table(f"{len(cases)} other listings of those models", ("Method", *COLUMNS), rows)
    absence(catalog, cases, {}, found["likelihood"])


def main() -> None:
    catalog = camera.load_catalog(CAMERA_DATA / "catalogues" / "still_cameras")
    cases = listings(catalog)
    rates, ratio = still_cameras(catalog, cases)
    if "--write" in sys.argv:
        encoded = msgspec.json.encode(replace(fitted_on(catalog, cases), ratio=ratio))
        (PACKAGE_DATA / "parameters.json").write_bytes(
            re.sub(rb'("weight":[\d.]+},)', rb"\1\n", encoded) + b"\n"
        )
        encoded = msgspec.json.encode(rates).replace(b"},", b"},\n")
        (PACKAGE_DATA / "validation.json").write_bytes(encoded + b"\n")
    surveillance_cameras()


if __name__ == "__main__":
    main()
