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

__all__ = [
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
        "measures": [name for name in __all__ if name.endswith("_entropy")],
        "names": ["feature_names"],
        "rows": ["UndefinedEntropyWarning"],
    },
)
