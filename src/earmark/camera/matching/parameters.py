"""The fitted numbers behind the likelihood ratios. `fitting.py` makes them."""

import functools

import msgspec

from earmark.camera.catalog.vocabulary import DATA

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


class Parameters(msgspec.Struct, frozen=True):
    """`features` holds reliabilities by feature, and by kind of comparison for all others.

    With n features, every weight is divided by 1 + `redundancy` × (n − 1), as for n readings
    with that correlation. The log odds of an
    unlisted sibling, before the prior, are `absence` applied to its log ratio.
    """

    features: dict[str, Reliability]
    redundancy: float
    absence: Line


@functools.cache
def shipped_parameters() -> Parameters:
    """Return the parameters fitted on real shop listings; see docs/camera.md."""
    return msgspec.json.decode((DATA / "parameters.json").read_bytes(), type=Parameters)
