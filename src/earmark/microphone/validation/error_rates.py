"""Error rates of validation trials."""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from earmark.evidence import metrics
from earmark.evidence.metrics import Rate, rate
from earmark.microphone.validation.thresholds import Trials


class ErrorRates(msgspec.Struct, frozen=True):
    """Shares of held-out takes. `accuracy` counts the best candidate, named or not."""

    accuracy: Rate
    identified_rightly: Rate
    wrongly_named: Rate
    strangers_named: Rate
    eer: float
    cllr: float
    minimum_cllr: float

    @classmethod
    def of(cls, ratios: Trials, best: NDArray[np.intp], named: NDArray[np.bool_]) -> Self:
        """Summarise trials whose scores are log10 ratios, given each one's best device."""
        stranger, right = ratios.from_stranger, best == ratios.labels
        targets, others = ratios.targets, ratios.others
        return cls(
            accuracy=rate(right[~stranger]),
            identified_rightly=rate((named & right)[~stranger]),
            wrongly_named=rate((named & ~right)[~stranger]),
            strangers_named=rate(named[stranger]),
            eer=round(metrics.equal_error_rate(targets, others), 4),
            cllr=round(metrics.cllr(targets, others), 4),
            minimum_cllr=round(metrics.minimum_cllr(targets, others), 4),
        )
