"""What earmark says about the microphone behind a recording."""

from typing import Literal

import msgspec

from earmark.findings import Finding, Propositions
from earmark.microphone.validation.error_rates import ErrorRates

Verdict = Literal["identified", "none-of-these", "inconclusive"]
Claim = Literal["supported", "contradicted", "inconclusive"]
Reach = Literal["unit", "model"]

# Both propositions end in this if the references are from one session.
SAME_SETUP = ", in the set-up of the references"


class Candidate(msgspec.Struct, frozen=True):
    """`probability` assumes even odds, beforehand, that the device is enrolled at all."""

    name: str
    model: str | None
    probability: float
    log10_lr: float


class Differences(msgspec.Struct, frozen=True):
    """How far the file's spectrum lies above that of a few devices, in dB at each of `hertz`."""

    hertz: tuple[int, ...]
    by_device: dict[str, tuple[float, ...]]


class Comparison(Finding, frozen=True, kw_only=True):
    """`reach` says whether the evidence singles out the best candidate or only its model.

    Every name has one; otherwise it is None unless a stated model stands out. `error_rates` are
    from cross-validating the references under the condition that this file was compared in.
    `differences` is None where no ratio is given.
    """

    candidates: tuple[Candidate, ...]
    reach: Reach | None
    propositions: Propositions
    error_rates: ErrorRates
    differences: Differences | None = None


class Identification(Comparison, frozen=True, kw_only=True):
    """Every enrolled device is among the `candidates`, best first, whatever the verdict."""

    verdict: Verdict


class Verification(Comparison, frozen=True, kw_only=True):
    """The evidence for and against one claimed `device`."""

    verdict: Claim
    device: str
    log10_lr: float
