"""A voice model: something that scores speech, and what its scores mean."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from earmark._typing import Floats
from earmark.evidence.calibration import Calibration
from earmark.evidence.metrics import Rate
from earmark.io.archive import Arrays, damage_reported, load_archive, save_archive
from earmark.io.files import PathLike
from earmark.voice import cepstral
from earmark.voice.network import envelope, features, layers, outputs
from earmark.voice.segmentation import Charge, combined

Method = Literal["network", "pnn", "svm"]

SHIPPED_PATH = Path(__file__).parent / "network" / "shipped.npz"
KIND = "voice model"
# Format 2 added fields and arrays, so one header reads both.
FORMAT_VERSION = 2


class Validation(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a model did on trials that set none of its thresholds. `material` says on what.

    `rates` has each kind of right and wrong verdict, with an interval that counts speakers. A model
    saved by version 0.1 has none, and its shares come from the trials that set its threshold.
    """

    material: str
    natural_clips: int
    disguised_clips: int
    equal_error_rate: float
    false_alarms: float
    caught: float
    cllr: float
    rates: dict[str, Rate] = {}


class Scale(msgspec.Struct, frozen=True):
    """What one kind of score means: where its verdict begins, and its likelihood ratio.

    `margin` is the least log odds against each rival other than natural speech.
    """

    threshold: float
    calibration: Calibration
    charge: Charge = Charge(0)
    margin: float = 0.0

    def passes(self, against: Sequence[float]) -> bool:
        """Return whether these log odds, against natural speech and other rivals, are enough."""
        beaten = all(odds > self.margin for odds in against[1:])
        return beaten and float(combined(np.array(against))) > self.threshold

    def log10_lr(self, score: float | Floats) -> float:
        return round(float(self.calibration.log10_lr(score)), 2) + 0.0


class Settings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How scores become findings.

    `altered` is the scale of any change. That of a shift is spelt out, as in format 1.
    `interval_tail` is the share of the network's belief left out at each end of an interval.
    """

    method: Method
    threshold: float
    calibration: Calibration
    search_penalty: float
    interval_tail: float
    validation: Validation
    part_charge: float = 0.0
    margin: float = 0.0
    altered: Scale | None = None

    @property
    def shifted(self) -> Scale:
        charge = Charge(self.search_penalty, self.part_charge)
        return Scale(self.threshold, self.calibration, charge, self.margin)


@dataclass(frozen=True, eq=False)
class VoiceModel:
    """The shipped network, a recalibrated copy of it, or a PNN or SVM from `train`."""

    settings: Settings
    arrays: Arrays

    @property
    def is_cepstral(self) -> bool:
        return self.settings.method != "network"

    @functools.cached_property
    def network(self) -> Arrays:
        """The weights that find speech and estimate a shift, which a PNN or SVM cannot."""
        if self.is_cepstral:
            return shipped_model().network
        return {name: array.astype(np.float32) for name, array in self.arrays.items()}

    @functools.cached_property
    def provenance(self) -> dict[str, Any]:
        """What a finding records. The hash covers settings and arrays, saved or not."""
        digest = hashlib.sha256(msgspec.json.encode(self.settings))
        for array in self.arrays.values():
            digest.update(array.tobytes())
        recorded = {
            "method": self.settings.method,
            "model_sha256": digest.hexdigest(),
            "threshold_log10_lr": self.settings.shifted.log10_lr(self.settings.threshold),
        }
        if self.is_cepstral:
            recorded["network_sha256"] = shipped_model().provenance["model_sha256"]
        return recorded

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `load_model` reads."""
        save_archive(path, KIND, self.settings, self.arrays, version=FORMAT_VERSION)


def load_model(path: PathLike) -> VoiceModel:
    """Read a model saved by `train` or `recalibrate`, of this or an earlier version.

    Raises `InputError` if the file is not a voice model, or is damaged.
    """
    model = _read(path)
    # A trial run now spares a failure on every recording later.
    with damage_reported(path, KIND):
        if not np.isfinite(_trial_run(model)).all():
            raise ValueError("its weights are not finite")
    return model


def _trial_run(model: VoiceModel) -> Floats:
    if (method := model.settings.method) != "network":
        return cepstral.scores(method, model.arrays, np.zeros((1, cepstral.STATISTICS)))
    silence = np.zeros(envelope.RATE, np.float32)
    found = features.extract(silence[: features.RATE])
    marks = layers.seam_probabilities(model.network, found)
    return outputs.widened(layers.logits(model.network, found, marks, silence))


def _read(path: PathLike) -> VoiceModel:
    return VoiceModel(*load_archive(path, KIND, *[Settings] * FORMAT_VERSION))


@functools.cache
def shipped_model() -> VoiceModel:
    """Return the model inside the package."""
    return _read(SHIPPED_PATH)


def as_model(model: VoiceModel | PathLike | None) -> VoiceModel:
    if model is None:
        return shipped_model()
    return model if isinstance(model, VoiceModel) else load_model(model)
