"""Error rates of verdicts on trials that set none of their thresholds."""

from typing import NamedTuple, Self

import msgspec
import numpy as np

from earmark._typing import Flags, Floats
from earmark.evidence import metrics
from earmark.evidence.metrics import Rate, rate
from earmark.microphone.validation.trials import Trials


class Decisions(NamedTuple):
    """For each take: whether its best device is `named`; each device's ratio and exclusion."""

    named: Flags
    log10_lrs: Floats
    excluded: Flags


class ErrorRates(msgspec.Struct, frozen=True):
    """Shares of held-out takes, with intervals that count devices.

    `accuracy` counts the best candidate, named or not, and leaves out devices that their owners'
    voices could give away. `wrongly_excluded` counts takes whose own device was ruled out, which
    is the error of both `none-of-these` and `contradicted`.
    """

    accuracy: Rate
    identified_rightly: Rate
    wrongly_named: Rate
    wrongly_excluded: Rate
    strangers_named: Rate
    eer: float
    cllr: float
    minimum_cllr: float

    @classmethod
    def of(cls, trials: Trials, decided: Decisions, telling: Flags) -> Self:
        """Summarise real devices' trials. `telling` marks the devices that count for accuracy."""
        genuine, sources = trials.is_genuine, trials.sources
        right = np.nanargmax(trials.scores, axis=1) == sources
        targets, others = decided.log10_lrs[trials.is_source], decided.log10_lrs[trials.is_other]

        def share(outcomes: Flags, among: Flags = genuine) -> Rate:
            return rate(outcomes[among], sources[among])

        return cls(
            accuracy=share(right, genuine & telling[sources]),
            identified_rightly=share(decided.named & right),
            wrongly_named=share(decided.named & ~right),
            wrongly_excluded=share((decided.excluded & trials.is_source).sum(axis=1) > 0),
            strangers_named=share(decided.named, ~genuine),
            eer=round(metrics.equal_error_rate(targets, others), 4),
            cllr=round(metrics.cllr(targets, others), 4),
            minimum_cllr=round(metrics.minimum_cllr(targets, others), 4),
        )
