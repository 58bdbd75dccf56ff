"""Feature selectors and a classifier, as scikit-learn estimators."""

from typing import TYPE_CHECKING

from earmark._lazy import lazy_exports

if TYPE_CHECKING:
    from earmark.learn.nca import NCASelector
    from earmark.learn.pnn import PNNClassifier
    from earmark.learn.relieff import ReliefF

__all__ = ["NCASelector", "PNNClassifier", "ReliefF"]
__getattr__ = lazy_exports(
    __name__, {"nca": ["NCASelector"], "pnn": ["PNNClassifier"], "relieff": ["ReliefF"]}
)
