"""What earmark says about a camera."""

from typing import Any, Literal

import msgspec

from earmark.findings import Finding, Input, Propositions

Agreement = Literal["agrees", "close", "differs", "not listed"]
Verdict = Literal["identified", "shortlist", "not-in-catalog", "inconclusive"]
ClaimVerdict = Literal["consistent", "contradicted", "inconclusive", "not-in-catalog"]


class Unread(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value that was not used, and why. `place` is where a catalogue first has it."""

    field: str
    text: str
    problem: str
    place: str = ""


class SheetSummary(msgspec.Struct, frozen=True):
    """What one datasheet gave a catalogue: a model and its values by feature, or why nothing."""

    input: Input
    model: str | None = None
    read: dict[str, str] = {}
    unread: tuple[Unread, ...] = ()
    unrecognised: tuple[str, ...] = ()
    left_out: str | None = None


class Evidence(msgspec.Struct, frozen=True, gc=False):
    """One feature, as observed and as the catalogue has it for one model.

    `weight` is what it adds to the model's score: with the default method a log10 likelihood
    ratio against an average model of the catalogue, with FSCS a weighted similarity.
    """

    feature: str
    label: str
    observed: str
    listed: str | None
    agreement: Agreement
    weight: float


class Candidate(msgspec.Struct, frozen=True, gc=False):
    """A model. Those with the same `group` are equal in everything that was observed.

    FSCS gives a `score` and no `probability`. Only the first few candidates carry `evidence`.
    """

    name: str
    probability: float | None
    in_shortlist: bool
    group: int
    brand: str | None = None
    id: str | None = None
    score: float | None = None
    evidence: tuple[Evidence, ...] = ()


class Measurement(msgspec.Struct, frozen=True):
    """What to find out next, how, and what each of the leading models would show."""

    feature: str
    label: str
    how: str
    expected_bits: float
    expected: dict[str, str]


class Claim(msgspec.Struct, frozen=True):
    """How the evidence bears on a model that the camera is said to be."""

    model: str
    verdict: ClaimVerdict
    listed_as: str | None = None
    log10_lr: float | None = None
    propositions: Propositions | None = None
    contradictions: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()


class CameraFinding(Finding, frozen=True, kw_only=True):
    """Which model a camera is. `label` tells the cameras of one file apart.

    The probabilities of all models and `not_in_catalog_probability` add up to one. `log10_lr`
    weighs the best model against the others, as `propositions` say. `claim` is set if a model
    is stated. `settings` names the features of `observed` that only bound the camera.
    """

    label: str | None = None
    verdict: Verdict
    candidates: tuple[Candidate, ...]
    not_in_catalog_probability: float | None
    log10_lr: float | None
    propositions: Propositions | None
    observed: dict[str, Any]
    settings: tuple[str, ...] = ()
    next_measurement: Measurement | None
    claim: Claim | None = None
    unread: tuple[Unread, ...] = ()
    unrecognised: tuple[str, ...] = ()


class Verification(Finding, frozen=True, kw_only=True):
    """Whether a camera is the model it is claimed to be. `candidates` are the best fits."""

    label: str | None = None
    verdict: ClaimVerdict
    model: str
    listed_as: str | None
    log10_lr: float | None
    propositions: Propositions | None
    contradictions: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    candidates: tuple[Candidate, ...]
    observed: dict[str, Any]
    settings: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()
    unrecognised: tuple[str, ...] = ()
