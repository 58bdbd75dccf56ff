"""One fold under one condition: select and tune on its training rows, then name its test rows."""

import math
import time
from dataclasses import dataclass

import msgspec
import numpy as np

from earmark._typing import Floats, Indices, Labels
from earmark.microphone.methods.bands import band_edges
from earmark.microphone.methods.entropy import (
    PaperSettings,
    Selection,
    fit_paper_scorer,
    most_often_chosen,
    top_ten_counts,
)
from earmark.microphone.methods.spectrum import fit_discriminant
from earmark.microphone.study.cache import fingerprint
from earmark.microphone.study.features import Features
from earmark.microphone.study.settings import (
    CLASSIFIER_NAMES,
    FEATURE_SETS,
    ClassifierName,
    StudySettings,
    Treatment,
)
from earmark.microphone.study.splits import Scheme, split
from earmark.microphone.takes.alignment import spread_evenly
from earmark.microphone.validation.folds import Grouping

SELECTIONS: tuple[Selection, ...] = ("relieff", "nca")
_TUNING_FOLDS = 3


class Trial(msgspec.Struct, frozen=True):
    """`test` lists the rows held out. `pairs` names the pairs of devices to draw ROC curves for."""

    scheme: Scheme
    condition: Treatment
    test: list[int]
    pairs: dict[str, tuple[int, int]]


class Classified(msgspec.Struct, frozen=True):
    """One classifier on one set of features. Times are CPU seconds, after selection and tuning."""

    features: str
    classifier: str
    tuned: PaperSettings | None
    predicted: list[int]
    training_s: float
    test_s: float


class Outcome(msgspec.Struct, frozen=True):
    """What came of a trial.

    `top_ten` counts, by selection and feature, the segments whose top ten hold the feature.
    `pair_scores` holds the test rows of each device of a pair, scored in favour of the first.
    """

    trial: Trial
    extraction_s: float
    fits: list[Classified]
    top_ten: dict[str, list[int]] = {}
    pair_scores: dict[str, tuple[list[float], list[float]]] = {}


@dataclass(frozen=True)
class _Repeats:
    """`labels` number all the study's devices; `grouping` numbers only those present."""

    values: Floats
    labels: Labels
    grouping: Grouping

    def __getitem__(self, rows: Indices) -> "_Repeats":
        return _Repeats(self.values[rows], self.labels[rows], self.grouping[rows])

    def holding_out(self, test: Indices) -> tuple["_Repeats", "_Repeats"]:
        return self[np.delete(np.arange(len(self.labels)), test)], self[test]


def run_trial(trial: Trial, features: Features, settings: StudySettings) -> Outcome:
    """Return a trial's outcome, from the cache if it has been run before."""
    searched = settings.full, settings.classifier, settings.sample, settings.seed
    leading = trial.condition[1] == settings.decimations[0]
    name = fingerprint(features.names, trial, searched, leading)
    if outcome := features.cache.find(name, Outcome):
        return outcome
    values, seconds = features.load(trial.condition)
    everything = _Repeats(values, features.labels, features.grouping)
    train, test = everything.holding_out(np.array(trial.test))
    outcome = Outcome(trial, seconds / len(values), [])
    if trial.condition[1] is None:
        outcome.fits.append(_fit_spectrum(train, test, features))
    else:
        _run_paper(train, test, settings, leading, outcome)
    features.cache.save(name, outcome, {})
    return outcome


def _run_paper(
    train: _Repeats, test: _Repeats, settings: StudySettings, leading: bool, outcome: Outcome
) -> None:
    """Compare sets of features and, at the `leading` decimation, classifiers and pairs too."""
    sample = _sample(train, settings.sample)
    chosen = {"all": np.arange(train.values.shape[2]), "moments": np.arange(3)}
    for selection in SELECTIONS:
        counts = top_ten_counts(sample.values, sample.labels, selection)
        outcome.top_ten[selection] = counts.tolist()
        chosen[selection] = most_often_chosen(counts)

    # With one session left to train on, tuning can only shuffle it.
    inner = split(outcome.trial.scheme, sample.grouping, _TUNING_FOLDS, settings.seed)
    inner = inner or split("shuffled", sample.grouping, _TUNING_FOLDS, settings.seed)
    splits = [sample.holding_out(rows) for rows in inner]

    def tune(features: str, classifier: ClassifierName) -> PaperSettings:
        return _best_of(settings.candidates(classifier), splits, chosen[features])

    variants = [(features, settings.classifier) for features in FEATURE_SETS]
    variants += [("all", classifier) for classifier in CLASSIFIER_NAMES if leading]
    tuned = {variant: tune(*variant) for variant in dict.fromkeys(variants)}
    for (features, _), best in tuned.items():
        outcome.fits.append(_fit(train, test, best, features, chosen[features]))
    if leading:
        svm = tuned.get(("nca", "svm")) or tune("nca", "svm")
        for name, pair in outcome.trial.pairs.items():
            outcome.pair_scores[name] = _score_pair(train, test, pair, svm, chosen["nca"])


def _sample(rows: _Repeats, most: int) -> _Repeats:
    """Return about `most` rows, spread over every device's recordings."""
    if len(rows.labels) <= most:
        return rows
    devices = np.unique(rows.labels)
    each = max(_TUNING_FOLDS, most // len(devices))
    members = (np.flatnonzero(rows.labels == device).tolist() for device in devices)
    return rows[np.concatenate([spread_evenly(indices, each) for indices in members])]


def _best_of(
    candidates: list[PaperSettings], splits: list[tuple[_Repeats, _Repeats]], chosen: Labels
) -> PaperSettings:
    """Return the first candidate with the fewest errors over the splits."""
    best, fewest = candidates[0], math.inf
    for candidate in candidates:
        errors = 0
        for train, test in splits:
            if errors >= fewest:
                break
            predicted = _fit(train, test, candidate, "", chosen).predicted
            errors += int(np.not_equal(predicted, test.labels).sum())
        if errors < fewest:
            best, fewest = candidate, errors
    return best


def _fit(
    train: _Repeats, test: _Repeats, tuned: PaperSettings, features: str, chosen: Labels
) -> Classified:
    devices, labels = np.unique(train.labels), train.grouping.labels
    started = time.thread_time()
    scorer = fit_paper_scorer(train.values, labels, tuned, chosen)
    trained = time.thread_time()
    # In parts, so that a large test fold never meets a large training fold all at once.
    parts = np.array_split(test.values, len(test.values) // 256 + 1)
    predicted = devices[np.concatenate([scorer.scores(part).argmax(axis=1) for part in parts])]
    times = trained - started, time.thread_time() - trained
    return Classified(features, tuned.classifier, tuned, predicted.tolist(), *times)


def _fit_spectrum(train: _Repeats, test: _Repeats, features: Features) -> Classified:
    devices, labels = np.unique(train.labels), train.grouping.labels
    setups = train.grouping.setups
    bins = np.diff(band_edges(features.rate)) * features.duration_s
    started = time.thread_time()
    discriminant = fit_discriminant(train.values, labels, bins=bins, setups=setups)
    trained = time.thread_time()
    predicted = devices[discriminant.scores(test.values).argmax(axis=1)]
    times = trained - started, time.thread_time() - trained
    return Classified("spectrum", "lda", None, predicted.tolist(), *times)


def _score_pair(
    train: _Repeats, test: _Repeats, pair: tuple[int, int], tuned: PaperSettings, chosen: Labels
) -> tuple[list[float], list[float]]:
    train, test = (rows[np.flatnonzero(np.isin(rows.labels, pair))] for rows in (train, test))
    if not len(test.labels):
        return [], []
    scorer = fit_paper_scorer(
        train.values, (train.labels == pair[1]).astype(np.intp), tuned, chosen
    )
    rows = test.values[:, :, chosen].reshape(len(test.labels), -1)
    # With two classes, the support for one rises with the SVM's margin.
    support = scorer.classifier.support((rows - scorer.mean) / scorer.spread)[:, 0]
    first = test.labels == pair[0]
    return support[first].tolist(), support[~first].tolist()
