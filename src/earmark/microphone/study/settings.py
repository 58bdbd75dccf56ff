"""What a study varies, and the grids it searches."""

import itertools
import math
from typing import Any, Literal

import msgspec

from earmark.errors import ParameterError
from earmark.microphone.methods.entropy import PaperSettings

ClassifierName = Literal["svm", "knn", "tree"]
# An SNR in dB and a decimation, or None for the `spectrum` method, which uses the whole band.
Treatment = tuple[float, int | None]

CLASSIFIER_NAMES: tuple[ClassifierName, ...] = ("svm", "knn", "tree")
# The columns of the paper's Table 7.
FEATURE_SETS = ("all", "nca", "relieff", "moments")
TABLE_7_SNRS = (60.0, 30.0, 10.0, -5.0)
SWEPT_SNRS = (60.0, 50.0, 40.0, 30.0, 20.0, 10.0, 5.0, 0.0, -5.0)

# A tie goes to the earlier value, so each list starts at the paper's choice for its hammer, or
# for the tree at no limit. Minkowski distance is left out: at MATLAB's default it is Euclidean.
_POWERS = [2.0**k for k in (4, 7, 3, 8, 2, 9, 1, 10)]
_GRIDS: dict[bool, dict[ClassifierName, dict[str, list[Any]]]] = {
    False: {
        "svm": {"kernel_scale": [32.0, 8.0, 128.0], "box_constraint": [64.0, 4.0, 512.0]},
        "knn": {"metric": ["euclidean", "chebyshev"], "neighbours": [1, 5]},
        "tree": {"criterion": ["gini"], "most_splits": [None, 12]},
    },
    True: {
        "svm": {"kernel_scale": [32.0, 64.0, *_POWERS], "box_constraint": [64.0, 32.0, *_POWERS]},
        "knn": {"metric": ["euclidean", "chebyshev"], "neighbours": [*range(1, 11)]},
        "tree": {"criterion": ["gini", "entropy"], "most_splits": [None, *range(12, 1, -1)]},
    },
}


class StudySettings(msgspec.Struct, frozen=True, kw_only=True):
    """The first of `decimations` is the one that most figures show.

    `full` searches the whole of the paper's Table 2. `classifier` is the one that compares sets
    of features. Selection and tuning see at most `sample` recordings of each training fold, and
    `repeats` limits the recordings of each device.
    """

    decimations: tuple[int, ...] = (20, 40, 60)
    snrs_db: tuple[float, ...] = TABLE_7_SNRS
    folds: int = 10
    full: bool = False
    classifier: ClassifierName = "svm"
    segment_bins: int = 110
    sample: int = 1000
    repeats: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, values in (("decimations", self.decimations), ("SNRs", self.snrs_db)):
            if not values or len(set(values)) < len(values):
                raise ParameterError(f"give one or more {name}, each once")
        if not all(math.isfinite(snr) and abs(snr) <= 200 for snr in self.snrs_db):
            raise ParameterError("an SNR must lie between -200 and 200 dB")
        if self.folds < 2:
            raise ParameterError("a study needs at least two folds")

    def conditions(self) -> list[Treatment]:
        """Return every SNR with every decimation, the cleanest first."""
        snrs_db = sorted(map(float, self.snrs_db), reverse=True)
        return list(itertools.product(snrs_db, (*self.decimations, None)))

    def paper(self, decimation: int) -> PaperSettings:
        """Return the settings of the paper's features at one decimation."""
        return PaperSettings(decimation=decimation, segment_bins=self.segment_bins)

    def grid(self, classifier: ClassifierName) -> dict[str, list[Any]]:
        """Return the values tried for each of a classifier's two hyperparameters."""
        return _GRIDS[self.full][classifier]

    def candidates(self, classifier: ClassifierName) -> list[PaperSettings]:
        """Return every point of a classifier's grid."""
        grid = self.grid(classifier)
        return [
            PaperSettings(classifier=classifier, **dict(zip(grid, values, strict=True)))
            for values in itertools.product(*grid.values())
        ]
