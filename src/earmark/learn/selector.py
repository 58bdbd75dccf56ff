"""What the feature selectors share: checks on the data, and keeping the best features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from earmark._typing import Floats, Integers
from earmark.errors import ParameterError
from earmark.jit.arguments import whole


class WeighingSelector(SelectorMixin, BaseEstimator):
    """A selector that weighs every feature against class labels and keeps the heaviest."""

    n_features_to_select: int

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Set `feature_importances_` from samples (N, features) and their classes (N,)."""
        whole("n_features_to_select", self.n_features_to_select)
        samples, classes = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(classes)
        self.classes_, labels = np.unique(classes, return_inverse=True)
        if len(self.classes_) < 2:
            raise ParameterError("features cannot be weighed with one class")
        self.feature_importances_ = self._weigh(samples, labels.astype(np.int64))
        return self

    def _weigh(self, samples: Floats, labels: Integers) -> Floats:
        raise NotImplementedError

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        best_first = np.argsort(-self.feature_importances_, kind="stable")
        return best_first.argsort() < self.n_features_to_select

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
