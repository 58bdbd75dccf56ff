"""The paper's SVM, k-NN and tree: fitted by scikit-learn, then kept and run as plain arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats, Labels
from earmark.microphone.methods.bands import squared_distances

if TYPE_CHECKING:
    from earmark.microphone.methods.entropy import PaperSettings


def _rbf_kernel(rows: Floats, others: Floats, gamma: float) -> Floats:
    # In place: on thousands of repeats this matrix is most of a study's memory.
    exponents = squared_distances(rows, others)
    exponents *= -gamma
    return np.exp(exponents, out=exponents)


@dataclass(frozen=True)
class SupportVectors:
    """An RBF SVM, one against one, in libsvm's layout."""

    vectors: Floats
    coefficients: Floats
    intercepts: Floats
    counts: NDArray[np.intp]
    gamma: Floats

    def support(self, rows: Floats) -> Floats:
        """Return each class's share of the duels it wins, with margins breaking ties."""
        kernel = _rbf_kernel(rows, self.vectors, float(self.gamma))
        bounds = np.cumsum(self.counts)[:-1]
        pairs = zip(
            np.split(kernel, bounds, 1), np.split(self.coefficients, bounds, 1), strict=True
        )
        pull = np.stack([values @ weights.T for values, weights in pairs], axis=1)
        classes = len(self.counts)
        first, second = np.triu_indices(classes, 1)
        margins = np.zeros((len(rows), classes, classes))
        margins[:, first, second] = pull[:, first, second - 1] + pull[:, second, first]
        margins[:, first, second] += self.intercepts
        margins -= margins.swapaxes(1, 2)
        total = margins.sum(axis=2)
        support: Floats = ((margins > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))) / classes
        return support


@dataclass(frozen=True)
class Neighbours:
    """k nearest neighbours."""

    vectors: Floats
    labels: Labels
    count: NDArray[np.intp]
    chebyshev: NDArray[np.bool_]

    def support(self, rows: Floats) -> Floats:
        """Return each class's share of the neighbours; the nearer class wins a tie."""
        if self.chebyshev:
            distances = np.array([np.abs(self.vectors - row).max(axis=1) for row in rows])
        else:
            distances = squared_distances(rows, self.vectors)
        nearest = self.labels[np.argsort(distances, axis=1, kind="stable")[:, : int(self.count)]]
        weights = 1 + 0.5 ** np.arange(1, nearest.shape[1] + 1)
        votes = nearest[:, None, :] == np.arange(self.labels.max() + 1)[:, None]
        support: Floats = votes @ weights / weights.sum()
        return support


@dataclass(frozen=True)
class Tree:
    """A decision tree; `children` is −1 at the leaves."""

    children: NDArray[np.intp]
    features: NDArray[np.intp]
    thresholds: Floats
    shares: Floats

    def support(self, rows: Floats) -> Floats:
        """Return each class's share of the leaf that a row reaches."""
        nodes, single = np.zeros(len(rows), np.intp), rows.astype(np.float32)
        # Counting the steps keeps an altered file from looping for ever.
        for _ in self.children:
            inner = np.flatnonzero(self.children[nodes, 0] >= 0)
            if not len(inner):
                break
            at = nodes[inner]
            right = single[inner, self.features[at]] > self.thresholds[at]
            nodes[inner] = self.children[at, right.astype(np.intp)]
        return self.shares[nodes]


Classifier = SupportVectors | Neighbours | Tree


def fit_classifier(rows: Floats, labels: Labels, settings: "PaperSettings") -> Classifier:
    """Fit to standardised rows and labels 0 upward."""
    if settings.classifier == "knn" or not labels.any():
        chebyshev = np.array(settings.metric == "chebyshev")
        return Neighbours(rows, labels, np.array(settings.neighbours), chebyshev)
    if settings.classifier == "tree":
        from sklearn.tree import DecisionTreeClassifier

        leaves = settings.most_splits and settings.most_splits + 1
        grower = DecisionTreeClassifier(
            criterion=settings.criterion, max_leaf_nodes=leaves, random_state=0
        )
        tree = grower.fit(rows, labels).tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        return Tree(children, tree.feature.copy(), tree.threshold.copy(), tree.value[:, 0].copy())
    from sklearn.svm import SVC

    gamma = settings.kernel_scale**-2
    # BLAS computes the whole kernel several times faster than libsvm does piecemeal.
    precomputed = len(rows) <= 6000
    svm = SVC(
        C=settings.box_constraint, gamma=gamma, kernel="precomputed" if precomputed else "rbf"
    )
    svm.fit(_rbf_kernel(rows, rows, gamma) if precomputed else rows, labels)
    # scikit-learn flips libsvm's signs when there are two classes.
    sign = -1 if len(svm.classes_) == 2 else 1
    coefficients, intercepts = sign * svm.dual_coef_, sign * svm.intercept_
    return SupportVectors(
        rows[svm.support_], coefficients, intercepts, svm.n_support_, np.array(gamma)
    )
