"""Entropy measures over the last axis of any array, in nats."""

from typing import TYPE_CHECKING

from earmark._lazy import lazy_exports

if TYPE_CHECKING:
    from earmark.entropy.bank import feature_bank
    from earmark.entropy.measures import (
        approximate_entropy,
        dispersion_entropy,
        fuzzy_entropy,
        permutation_entropy,
        renyi_entropy,
        sample_entropy,
        shannon_entropy,
    )
    from earmark.entropy.names import feature_names
    from earmark.entropy.rows import UndefinedEntropyWarning

MEASURES = ("shannon", "renyi", "permutation", "dispersion", "approximate", "sample", "fuzzy")

__all__ = [
    "MEASURES",
    "UndefinedEntropyWarning",
    "approximate_entropy",
    "dispersion_entropy",
    "feature_bank",
    "feature_names",
    "fuzzy_entropy",
    "permutation_entropy",
    "renyi_entropy",
    "sample_entropy",
    "shannon_entropy",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "bank": ["feature_bank"],
        "measures": [f"{name}_entropy" for name in MEASURES],
        "names": ["feature_names"],
        "rows": ["UndefinedEntropyWarning"],
    },
)
