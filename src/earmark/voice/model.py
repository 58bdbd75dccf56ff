"""A voice model: something that scores speech, and what its scores mean."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from earmark.evidence.calibration import Calibration
from earmark.io.archive import Arrays, damage_reported, load_archive, save_archive
from earmark.io.files import PathLike
from earmark.voice import cepstral
from earmark.voice.network import features
from earmark.voice.network import layers as network

Method = Literal["network", "pnn", "svm"]

SHIPPED_PATH = Path(__file__).parent / "network" / "shipped.npz"
_KIND = "voice model"


class Validation(msgspec.Struct, frozen=True, kw_only=True):
    """Error rates, as shares, at the model's threshold. `material` says on what."""

    material: str
    natural_clips: int
    disguised_clips: int
    equal_error_rate: float
    false_alarms: float
    caught: float
    cllr: float


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """How scores become findings.

    `search_penalty` is taken off a stretch's score for each e-fold of places it could have been.
    `interval_tail` is the share of the network's belief left out at each end of an interval.
    """

    method: Method
    threshold: float
    calibration: Calibration
    search_penalty: float
    interval_tail: float
    validation: Validation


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
        return {
            "method": self.settings.method,
            "model_sha256": digest.hexdigest(),
            "threshold_log10_lr": self.log10_lr(self.settings.threshold),
        }

    def log10_lr(self, score: float) -> float:
        return round(float(self.settings.calibration.log10_lr(score)), 2) + 0.0

    def save(self, path: PathLike) -> None:
        save_archive(path, _KIND, self.settings, self.arrays)


def load_model(path: PathLike) -> VoiceModel:
    """Read a model saved by `train` or `recalibrate`."""
    model = VoiceModel(*load_archive(path, _KIND, Settings))
    # A trial run now spares a failure on every recording later.
    with damage_reported(path, _KIND):
        method = model.settings.method
        silence = np.zeros(features.RATE, np.float32)
        trial = (
            network.logits(model.network, features.extract(silence))
            if method == "network"
            else cepstral.scores(method, model.arrays, np.zeros((1, cepstral.STATISTICS)))
        )
        if not np.isfinite(trial).all():
            raise ValueError("its weights are not finite")
    return model


@functools.cache
def shipped_model() -> VoiceModel:
    """Return the model inside the package."""
    return VoiceModel(*load_archive(SHIPPED_PATH, _KIND, Settings))


def as_model(model: VoiceModel | PathLike | None) -> VoiceModel:
    if model is None:
        return shipped_model()
    return model if isinstance(model, VoiceModel) else load_model(model)
