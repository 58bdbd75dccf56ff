"""Entropy measures over the last axis of any array, in nats."""

from typing import TYPE_CHECKING

from earmark._lazy import lazy_exports

if TYPE_CHECKING:
    from earmark.entropy.bank import feature_bank
    from earmark.entropy.names import feature_names
    from earmark.entropy.rows import UndefinedEntropyWarning

__all__ = ["UndefinedEntropyWarning", "feature_bank", "feature_names"]
__getattr__ = lazy_exports(
    __name__,
    {"bank": ["feature_bank"], "names": ["feature_names"], "rows": ["UndefinedEntropyWarning"]},
)
