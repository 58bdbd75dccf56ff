"""A study's results as records of plain values, for CSV files and JSON Lines."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from earmark.microphone.study.results import Cell, Study
from earmark.microphone.study.settings import FEATURE_SETS

Record = dict[str, Any]

TABLE_7_COLUMNS = (*FEATURE_SETS, "spectrum")


def _cell(cell: Cell, **values: object) -> Record:
    return {"folds": cell.scheme, "decimation": cell.decimation, "snr_db": cell.snr_db, **values}


def _accuracy(study: Study) -> Iterator[Record]:
    for r in study.results:
        share = r.accuracy
        yield _cell(r, features=r.features, classifier=r.classifier) | {
            "accuracy": share.value,
            "low_95": share.low,
            "high_95": share.high,
            "tested": share.trials,
        }


def table_7(study: Study) -> Iterator[Record]:
    """Yield the paper's summary, with the `spectrum` method beside it."""
    for scheme in study.schemes:
        for decimation in study.settings.decimations:
            for snr_db in sorted(study.settings.snrs_db):
                yield _cell(Cell(scheme, snr_db, decimation)) | {
                    features: study.result(scheme, snr_db, decimation, features).accuracy.value
                    for features in TABLE_7_COLUMNS
                }


def _feature_ranks(study: Study) -> Iterator[Record]:
    for ranking in study.rankings:
        chosen = ranking.chosen
        for number, (name, count) in enumerate(zip(ranking.names, ranking.counts, strict=True), 1):
            yield _cell(ranking, selection=ranking.selection, number=number, feature=name) | {
                "segments_in_top_ten": round(float(count), 3),
                "chosen": int(number in chosen),
            }


def _hyperparameters(study: Study) -> Iterator[Record]:
    for r in study.results:
        for name, value in r.tuned.items():
            yield _cell(r, features=r.features, classifier=r.classifier, name=name, value=value)


def _times(study: Study) -> Iterator[Record]:
    for r in study.results:
        yield _cell(r, features=r.features, classifier=r.classifier) | {
            "extraction_s_per_repeat": round(r.extraction_s, 7),
            "training_s_per_fold": round(r.training_s, 7),
            "test_s_per_repeat": round(r.test_s, 7),
        }


def _confusion(study: Study) -> Iterator[Record]:
    for r in study.results:
        for true, named in np.argwhere(r.confusion).tolist():
            yield _cell(r, features=r.features, classifier=r.classifier) | {
                "device": study.devices[true].name,
                "named": study.devices[named].name,
                "repeats": int(r.confusion[true, named]),
            }


def _equal_error_rates(study: Study) -> Iterator[Record]:
    for roc in study.rocs:
        first, second = roc.devices
        eer = round(roc.equal_error_rate, 4)
        yield _cell(roc, pair=roc.pair, first=first, second=second, equal_error_rate=eer)


def _roc_curves(study: Study) -> Iterator[Record]:
    for roc in study.rocs:
        for false, true in np.c_[roc.false_positives, roc.true_positives].round(5).tolist():
            yield _cell(roc, pair=roc.pair, false_positive_rate=false, true_positive_rate=true)


def _tolerances(study: Study) -> Iterator[Record]:
    for measure, curves in study.signals.by_tolerance.items():
        for device, curve in zip(study.devices, curves.round(6).tolist(), strict=True):
            for ratio, value in zip(study.signals.ratios.round(5).tolist(), curve, strict=True):
                entropy = value if np.isfinite(value) else None
                yield {"measure": measure, "device": device.name, "r": ratio, "entropy": entropy}


def _spectra(study: Study) -> Iterator[Record]:
    for device, levels in zip(study.devices, study.signals.levels_db, strict=True):
        for hertz, level in np.c_[study.signals.hertz, levels].round(2).tolist():
            yield {"device": device.name, "model": device.model, "hertz": hertz, "level_db": level}


TABLES: dict[str, Callable[[Study], Iterator[Record]]] = {
    "table7": table_7,
    "accuracy": _accuracy,
    "feature_ranks": _feature_ranks,
    "hyperparameters": _hyperparameters,
    "times": _times,
    "confusion": _confusion,
    "equal_error_rates": _equal_error_rates,
    "roc_curves": _roc_curves,
    "entropy_by_tolerance": _tolerances,
    "spectra": _spectra,
}
