"""What earmark says about a picture."""

from typing import Literal

import msgspec

from earmark.evidence.metrics import Rate
from earmark.findings import Caveat, Finding, Propositions

Reach = Literal["unit", "model"]

NOT_SOUGHT = (
    "Retouching, generated pictures, a pattern planted on purpose, and a camera's pattern in a "
    "picture that was cropped off centre, zoomed, straightened or mirrored"
)


def not_sought() -> Caveat:
    """Return the caveat that every finding about a picture carries."""
    return Caveat("not-sought", f"{NOT_SOUGHT} were not looked for.")


class ErrorRates(msgspec.Struct, frozen=True):
    """What became of pictures that were not among the references. Intervals count cameras.

    `named_rightly` is given for each treatment of the pictures. `strangers_named` is measured with
    each picture's own camera taken out of the library, and `wrong_comparisons` counts the pairs of
    a picture and another camera's fingerprint that were scored.
    """

    named_rightly: dict[str, Rate]
    named_wrongly: Rate
    strangers_named: Rate
    wrong_comparisons: int


class Candidate(msgspec.Struct, frozen=True):
    """`score` is None if the picture cannot lie on this camera's frame. Chance gives 0 ± 1.

    `log10_lr` is never below 0, since a low score excludes nothing. `probability` assumes even
    odds, beforehand, that the camera is enrolled at all.
    """

    name: str
    model: str | None
    probability: float
    log10_lr: float
    score: float | None


class Alignment(msgspec.Struct, frozen=True):
    """The picture is the whole frame, or its middle if `cropped`, at `scale`."""

    scale: float
    cropped: bool


class Comparison(Finding, frozen=True, kw_only=True):
    """Every enrolled camera is among the `candidates`, best first, whatever the verdict.

    `bar` is the score needed, given the number of `comparisons` made. `reach` is "unit" if another
    unit of the model was tested and told apart, else "model"; it and `alignment` are None unless
    the verdict names a camera. `error_rates` were measured on public photos of other cameras.
    """

    candidates: tuple[Candidate, ...]
    reach: Reach | None
    bar: float
    comparisons: int
    alignment: Alignment | None
    propositions: Propositions
    error_rates: ErrorRates


class Identification(Comparison, frozen=True, kw_only=True):
    """Which enrolled camera took a picture."""

    verdict: Literal["identified", "inconclusive"]


class Verification(Comparison, frozen=True, kw_only=True):
    """The evidence for one claimed `device`."""

    verdict: Literal["supported", "inconclusive"]
    device: str
    log10_lr: float


class Link(Finding, frozen=True, kw_only=True):
    """Pictures with one `group` share a pattern. `score` is this one's with the rest of its group.

    Two groups may still be from one camera.
    """

    verdict: Literal["linked", "inconclusive"]
    group: int | None
    group_size: int
    score: float | None
