"""The calibration and the error rates that ship with earmark. `benchmarks/photo.py` writes them."""

import functools
from pathlib import Path

import msgspec

from earmark.evidence.calibration import Calibration
from earmark.photo.findings import ErrorRates

FILE = Path(__file__).with_name("validation.json")


class Validation(msgspec.Struct, frozen=True):
    """No camera behind the `error_rates` was among those that set the `calibration`."""

    calibration: Calibration
    error_rates: ErrorRates


@functools.cache
def shipped() -> Validation:
    """Return what was measured on public photos."""
    return msgspec.json.decode(FILE.read_bytes(), type=Validation)
