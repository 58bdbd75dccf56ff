"""The probabilistic neural network (Specht, "Probabilistic neural networks", 1990)."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from earmark._typing import Floats
from earmark.errors import ParameterError
from earmark.learn.parzen import log_densities, squared_distances

# Widths tried, as multiples of the typical distance to the nearest other sample.
_WIDTHS = 2.0 ** np.arange(-4, 2.1, 0.5)
_MOST_SAMPLES_TRIED = 1000
_BATCH_DISTANCES = 2**20
# Further than any real sample, yet safe in arithmetic.
_LEFT_OUT = 1e150
# Keeps every probability above zero, so that a log loss stays finite.
_LEAST_LOG = -700.0


class PNNClassifier(ClassifierMixin, BaseEstimator):
    """A Gaussian on every training sample, summed by class; the largest sum wins.

    `sigma="auto"` takes the width with the best leave-one-out Brier score. `priors="equal"`
    averages the kernels of a class instead of summing them. Standardise the features first.

    >>> PNNClassifier().fit([[0], [1], [8], [9]], ["a", "a", "b", "b"]).predict([[7]]).item()
    'b'
    """

    def __init__(
        self,
        sigma: float | Literal["auto"] = "auto",
        priors: Literal["empirical", "equal"] = "empirical",
    ) -> None:
        self.sigma = sigma
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Store the samples. In choosing `sigma_`, samples of one group are left out together."""
        if self.sigma != "auto" and (isinstance(self.sigma, str) or not 0 < self.sigma < np.inf):
            raise ParameterError(f'sigma must be "auto" or a positive number, not {self.sigma!r}')
        if self.priors not in ("empirical", "equal"):
            raise ParameterError(f'priors must be "empirical" or "equal", not {self.priors!r}')
        samples, classes = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(classes)
        check_consistent_length(samples, groups)
        self.classes_, labels = np.unique(classes, return_inverse=True)
        order = np.argsort(labels, kind="stable")
        self.mean_ = samples.mean(axis=0)
        self.centres_ = samples[order] - self.mean_
        self.class_sizes_ = np.bincount(labels)
        if self.sigma == "auto":
            apart = order if groups is None else np.asarray(groups)[order]
            self.sigma_ = self._best_sigma(labels[order], apart)
        else:
            self.sigma_ = float(self.sigma)
        return self

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Return the log probability of each of `classes_`."""
        check_is_fitted(self)
        samples = validate_data(self, X, dtype=np.float64, reset=False) - self.mean_
        batches = gen_batches(len(samples), max(1, _BATCH_DISTANCES // len(self.centres_)))
        distances = (squared_distances(samples[batch], self.centres_) for batch in batches)
        logs = np.concatenate([self._log_posterior(each, self.sigma_) for each in distances])
        return logs.clip(min=_LEAST_LOG)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the most probable class."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _log_posterior(self, distances: Floats, sigma: float) -> Floats:
        joint = log_densities(distances, self.class_sizes_.tolist(), sigma)
        if self.priors == "empirical":
            joint += np.log(self.class_sizes_)
        joint -= joint.max(axis=1, keepdims=True)
        joint -= np.log(np.exp(joint).sum(axis=1, keepdims=True))
        return joint

    def _best_sigma(self, labels: NDArray[np.intp], groups: NDArray[Any]) -> float:
        tried = slice(None, None, -(-len(labels) // _MOST_SAMPLES_TRIED))
        distances = squared_distances(self.centres_[tried], self.centres_)
        distances[groups[tried, None] == groups] = _LEFT_OUT
        nearest = distances.min(axis=1)
        nearest = nearest[(nearest > 1e-12 * self.centres_.var()) & (nearest < _LEFT_OUT)]
        typical = np.median(nearest) if len(nearest) else self.centres_.var() or 1.0
        truth = np.eye(len(self.classes_))[labels[tried]]
        weights = 1 / self.class_sizes_[labels[tried]] if self.priors == "equal" else None

        def brier_score(sigma: float) -> float:
            errors = np.square(np.exp(self._log_posterior(distances, sigma)) - truth).sum(axis=1)
            return float(np.average(errors, weights=weights))

        return float(min(np.sqrt(typical) * _WIDTHS, key=brier_score))
