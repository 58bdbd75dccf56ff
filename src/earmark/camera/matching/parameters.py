"""The fitted numbers behind the likelihood ratios, and the error rates measured with them."""

import functools

import msgspec

from earmark.camera.catalog.vocabulary import DATA
from earmark.evidence.calibration import Calibration
from earmark.evidence.metrics import Rate

# The share of comparisons at each level of agreement, by the level's name, and "wrong".
Mixture = dict[str, float]
WRONG = "wrong"


class Reliability(msgspec.Struct, frozen=True):
    """How a feature's observed value relates to the true model's, and to a similar model's.

    `weight`, at most 1, discounts what other features have already said.
    """

    same_model: Mixture
    sibling: Mixture
    weight: float


class Line(msgspec.Struct, frozen=True):
    slope: float
    intercept: float


class Confidence(msgspec.Struct, frozen=True):
    """How summed log ratios become probabilities.

    Agreement that a sibling would not share counts `contrast` times more, and every sum is
    multiplied by `sharpness`. A share `muddled` of all sources copies another model's figures;
    for those, sums count only `muddled_sharpness` times as much. A share `misfiled` says nothing
    about its camera, which keeps every probability short of certainty.
    """

    contrast: float = 0.0
    sharpness: float = 1.0
    muddled: float = 0.0
    muddled_sharpness: float = 1.0
    misfiled: float = 0.0


class Parameters(msgspec.Struct, frozen=True):
    """`features` holds reliabilities by feature, and by kind of comparison for all others.

    For a model that lists n of the observed features, every weight is divided by
    1 + `redundancy` × (n − 1), as for n readings with that correlation. The log odds of an unlisted
    sibling, before the prior, are `absence` applied to its log ratio. A model is identified from a
    probability of `identified_at`.
    `ratio` bounds the likelihood ratio of one model against the others.
    """

    features: dict[str, Reliability]
    redundancy: float = 0.0
    confidence: Confidence = Confidence()
    absence: Line = Line(1.0, 0.0)
    identified_at: float = 0.9
    ratio: Calibration = Calibration(1.0, 0.0, 0.0, 0.0)


class Validation(msgspec.Struct, frozen=True):
    """Rates on shop listings of brands that took no part in fitting. Intervals count models."""

    identified: Rate
    identified_wrongly: Rate
    shortlist_misses: Rate
    listed_called_unlisted: Rate
    unlisted_identified: Rate
    true_claims_contradicted: Rate
    false_claims_consistent: Rate
    look_alike_claims_consistent: Rate


@functools.cache
def shipped_parameters() -> Parameters:
    """Return the parameters fitted on real shop listings; see docs/camera.md."""
    return msgspec.json.decode((DATA / "parameters.json").read_bytes(), type=Parameters)


@functools.cache
def shipped_validation() -> Validation:
    """Return the error rates that go with the shipped parameters."""
    return msgspec.json.decode((DATA / "validation.json").read_bytes(), type=Validation)
