"""The error rates that reports state. `python -m benchmarks.origin --save` measures them."""

from pathlib import Path

import msgspec

from earmark.evidence.metrics import Rate

STORED = Path(__file__).with_name("validation.json")


class Validation(msgspec.Struct, frozen=True):
    """What was tested, and each rate with the plural of what its interval counts."""

    material: str
    rates: dict[str, tuple[Rate, str]]


def measured() -> Validation:
    """Return the rates stored with this version."""
    return msgspec.json.decode(STORED.read_bytes(), type=Validation)
