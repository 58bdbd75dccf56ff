"""Run every trial of a study, and pool the folds into its tables."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats
from earmark.entropy import feature_names
from earmark.evidence.metrics import Rate, equal_error_rate, error_tradeoff, rate
from earmark.findings import Caveat, Input, Refusal
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.files import PathLike
from earmark.microphone.methods.entropy import most_often_chosen
from earmark.microphone.source import Reference
from earmark.microphone.study.features import LEAST_REPEATS, Device, Features, extract_features
from earmark.microphone.study.settings import StudySettings
from earmark.microphone.study.signals import Signals, describe_signals
from earmark.microphone.study.splits import SCHEMES, Scheme, split
from earmark.microphone.study.trials import Classified, Outcome, Trial, run_trial
from earmark.parallel import SERIAL, Workers


@dataclass(frozen=True)
class Cell:
    """A way of splitting and a condition. `decimation` is None for the `spectrum` method."""

    scheme: Scheme
    snr_db: float
    decimation: int | None


@dataclass(frozen=True)
class Result(Cell):
    """One classifier on one set of features, over all folds.

    `confusion` has a row for each true device. `tuned` is what most folds chose. Times are CPU
    seconds: to train on one fold, and to extract and to test one repeat.
    """

    features: str
    classifier: str
    accuracy: Rate
    confusion: np.ndarray
    tuned: dict[str, object]
    extraction_s: float
    training_s: float
    test_s: float


@dataclass(frozen=True)
class Ranking(Cell):
    """For each feature, in how many segments it is among the top ten, summed over `folds`."""

    selection: str
    names: tuple[str, ...]
    totals: NDArray[np.intp]
    folds: int

    @property
    def counts(self) -> Floats:
        """The mean over folds."""
        return self.totals / self.folds

    @property
    def chosen(self) -> list[int]:
        """The paper's numbers, from 1, of the ten features that rank most often."""
        return [int(index) + 1 for index in most_often_chosen(self.totals)]


@dataclass(frozen=True)
class Roc(Cell):
    """How well a two-class SVM on NCA's features tells two devices apart."""

    pair: str
    devices: tuple[str, str]
    false_positives: Floats
    true_positives: Floats
    equal_error_rate: float


@dataclass(frozen=True)
class Study:
    """Everything a study found. The first of `schemes` leads; `devices` are ordered by model."""

    settings: StudySettings
    schemes: dict[Scheme, int]
    devices: list[Device]
    signals: Signals
    results: list[Result]
    rankings: list[Ranking]
    rocs: list[Roc]
    inputs: list[Input]
    refused: list[Refusal]
    caveats: list[Caveat]

    @property
    def lead(self) -> Scheme:
        return next(iter(self.schemes))

    @property
    def repeats(self) -> int:
        return sum(len(device.sessions) for device in self.devices)

    def find(self, **wanted: object) -> list[Result]:
        """Return the results whose fields have these values, the cleanest condition first."""
        return [r for r in self.results if all(getattr(r, k) == v for k, v in wanted.items())]

    def result(self, scheme: Scheme, snr_db: float, decimation: int, features: str) -> Result:
        """Return one entry of the paper's Table 7, or of the `spectrum` column beside it."""
        wanted = {"decimation": decimation, "classifier": self.settings.classifier}
        (found,) = self.find(
            scheme=scheme,
            snr_db=snr_db,
            features=features,
            **({} if features == "spectrum" else wanted),
        )
        return found


def run_study(
    references: Sequence[Reference],
    cache: PathLike,
    settings: StudySettings | None = None,
    *,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Study:
    """Run the paper's experiments on `read_source(...)`'s references.

    Features and finished folds are kept in the folder `cache`, so an interrupted study goes on
    where it stopped. A cluster's workers must see that folder at the same path.
    """
    settings = settings or StudySettings()
    features = extract_features(references, cache, settings, audio=audio, workers=workers)
    grouping, devices = features.grouping, features.devices
    folds = {s: split(s, grouping, settings.folds, settings.seed) for s in SCHEMES}
    pairs = _pairs(devices)
    trials = [
        Trial(scheme, condition, test.tolist(), pairs)
        for scheme in SCHEMES
        for condition in settings.conditions()
        for test in folds[scheme]
    ]
    run = functools.partial(run_trial, features=features, settings=settings)
    by_cell = defaultdict(list)
    for outcome in workers.map(run, trials, "Cross-validating"):
        by_cell[Cell(outcome.trial.scheme, *outcome.trial.condition)].append(outcome)
    return Study(
        settings=settings,
        schemes={scheme: len(folds[scheme]) for scheme in SCHEMES if folds[scheme]},
        devices=devices,
        signals=describe_signals(features, settings.decimations[0]),
        results=[r for cell in by_cell.items() for r in _results(*cell, features, settings)],
        rankings=[r for cell in by_cell.items() for r in _rankings(*cell, settings)],
        rocs=[roc for cell in by_cell.items() for roc in _rocs(*cell, devices)],
        inputs=[file for device in devices + features.left_out for file in device.files],
        refused=features.refused,
        caveats=_caveats(features, folds["grouped"]),
    )


def _pairs(devices: list[Device]) -> dict[str, tuple[int, int]]:
    """As the paper does, take the first unit of the commonest model, with its nearest in order."""
    models = [device.model for device in devices]
    if not any(models):
        return {"first two devices": (0, 1)}
    ((commonest, units),) = Counter(filter(None, models)).most_common(1)
    first = models.index(commonest)
    others = [i for i, model in enumerate(models) if model not in ("", commonest)]
    pairs = {"same model": (first, first + 1)} if units > 1 else {}
    return pairs | ({"different models": (first, others[0])} if others else {})


def _results(
    cell: Cell, outcomes: list[Outcome], features: Features, settings: StudySettings
) -> list[Result]:
    truth = features.labels[np.concatenate([outcome.trial.test for outcome in outcomes])]

    def pool(fits: Sequence[Classified]) -> Result:
        predicted = np.concatenate([fit.predicted for fit in fits])
        confusion = np.zeros((len(features.devices),) * 2, int)
        np.add.at(confusion, (truth, predicted), 1)
        ((usual, _),) = Counter(fit.tuned for fit in fits).most_common(1)
        grid = settings.grid(usual.classifier) if usual else {}
        return Result(
            **vars(cell),
            features=fits[0].features,
            classifier=fits[0].classifier,
            accuracy=rate(predicted == truth, truth),
            confusion=confusion,
            tuned={name: getattr(usual, name) for name in grid},
            extraction_s=outcomes[0].extraction_s,
            training_s=float(np.median([fit.training_s for fit in fits])),
            test_s=sum(fit.test_s for fit in fits) / len(truth),
        )

    return [pool(fits) for fits in zip(*(outcome.fits for outcome in outcomes), strict=True)]


def _rankings(cell: Cell, outcomes: list[Outcome], settings: StudySettings) -> list[Ranking]:
    if cell.decimation is None:
        return []
    return [
        Ranking(
            **vars(cell),
            selection=selection,
            names=feature_names(settings.paper(cell.decimation).table),
            totals=np.sum([outcome.top_ten[selection] for outcome in outcomes], axis=0),
            folds=len(outcomes),
        )
        for selection in outcomes[0].top_ten
    ]


def _rocs(cell: Cell, outcomes: list[Outcome], devices: list[Device]) -> list[Roc]:
    rocs = []
    for pair in outcomes[0].pair_scores:
        by_device = zip(*(outcome.pair_scores[pair] for outcome in outcomes), strict=True)
        first, second = map(np.concatenate, by_device)
        if len(first) and len(second):
            false_alarms, misses = error_tradeoff(first, second)
            one, other = (devices[index].name for index in outcomes[0].trial.pairs[pair])
            rocs.append(
                Roc(
                    **vars(cell),
                    pair=pair,
                    devices=(one, other),
                    false_positives=false_alarms,
                    true_positives=1 - misses,
                    equal_error_rate=equal_error_rate(first, second),
                )
            )
    return rocs


def _caveats(features: Features, grouped: list[np.ndarray]) -> list[Caveat]:
    caveats = []
    if not grouped:
        text = (
            "No device has two sessions, so every fold trains and tests on the same set-up. Such "
            "figures show that these recordings can be told apart, by microphone and position "
            "together; they are not error rates for a recording made elsewhere."
        )
        caveats.append(Caveat("one-session", text))
    elif alone := [d.name for d in features.devices if len(set(d.sessions)) < 2]:
        text = f"With one session, these are never tested in the grouped folds: {', '.join(alone)}."
        caveats.append(Caveat("one-session", text))
    if few := [device.name for device in features.left_out]:
        text = f"Left out, with fewer than {LEAST_REPEATS} whole repeats: {', '.join(few)}."
        caveats.append(Caveat("device-left-out", text))
    return caveats
