import doctest

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.utils.estimator_checks import check_estimator

from earmark import ParameterError
from earmark.learn import NCASelector, ReliefF, nca, relieff
from earmark.learn.manhattan import STRIPE


def samples(count, features, classes, informative=3):
    random = np.random.default_rng(count)
    y = random.integers(classes, size=count)
    x = random.standard_normal((count, features))
    x[:, :informative] += 2 * random.standard_normal((classes, informative))[y]
    return x, y


def naive_relieff(x, y, k):
    x = (x - x.min(axis=0)) / np.ptp(x, axis=0)
    distances, weights = cdist(x, x, "cityblock"), np.zeros(x.shape[1])
    for i in range(len(x)):
        for label in set(y):
            near = [j for j in distances[i].argsort() if y[j] == label and j != i][:k]
            share = -1 if label == y[i] else np.mean(y == label) / np.mean(y != y[i])
            if near:
                weights += share * np.abs(x[near] - x[i]).mean(axis=0)
    return weights / len(x)


def naive_nca_loss(weights, x, y, penalty):
    distances = cdist(x, x, "cityblock", w=weights**2)
    np.fill_diagonal(distances, np.inf)
    correct = (softmax(-distances, axis=1) * (y[:, None] == y)).sum(axis=1)
    return 1 - correct.mean() + penalty * weights @ weights


@pytest.mark.parametrize("selector", [ReliefF(), NCASelector(max_iter=5)], ids=repr)
def test_scikit_learn_accepts_the_estimator(selector):
    check_estimator(selector, on_skip=None)


@pytest.mark.parametrize("module", [nca, relieff])
def test_docstring_examples(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize(("count", "classes", "k"), [(9, 3, 1), (150, 3, 10), (131, 34, 4)])
def test_relieff_matches_its_twin(count, classes, k):
    x, y = samples(count, 11 + count, classes)
    found = ReliefF(n_neighbors=k).fit(x, y).feature_importances_
    np.testing.assert_allclose(found, naive_relieff(x, y, k), atol=1e-12)


def test_relieff_weighs_misses_by_class_prior():
    x, y = np.array([[0, 1, 2, 3, 5, 6, 9, 10]]).T, [0, 0, 0, 0, 1, 1, 2, 2]
    assert ReliefF(n_neighbors=1).fit(x, y).feature_importances_ == pytest.approx(0.38333, abs=1e-5)


def test_relieff_takes_34_integer_labels_as_classes():
    x, y = samples(340, 6, 34)
    renamed = np.random.default_rng(0).permutation(34)[y]
    np.testing.assert_allclose(
        ReliefF().fit(x, y).feature_importances_, ReliefF().fit(x, renamed).feature_importances_
    )


@pytest.mark.parametrize("most_held", [0, 3000])
def test_nca_loss_and_gradient_match_their_twins(monkeypatch, most_held):
    monkeypatch.setattr(nca, "_MOST_FOR_LBFGS", most_held)
    x, y = samples(141, 29, 4)
    weights = np.linspace(-0.5, 0.8, 29)
    loss, gradient = nca.Objective(x, y, 0.01, 2).loss_and_gradient(
        weights, range(0, len(x), STRIPE)
    )
    assert loss == pytest.approx(naive_nca_loss(weights, x, y, 0.01), abs=1e-12)
    numerical = approx_fprime(weights, naive_nca_loss, 1e-7, x, y, 0.01)
    np.testing.assert_allclose(gradient, numerical, atol=1e-6)


def test_nca_loss_is_finite_for_distant_samples():
    selector = NCASelector(standardize=False).fit([[0], [1000], [3000], [4000]], [0, 0, 1, 1])
    assert 0 <= selector.loss_ < 0.25


@pytest.mark.parametrize(
    "selector", [ReliefF(3), NCASelector(3), NCASelector(3, solver="sgd")], ids=repr
)
def test_informative_features_are_kept_on_any_number_of_threads(selector):
    x, y = samples(600, 20, 8)
    x[:, 5], x[:, 6] = 7, x[:, 6] * 1e6
    alone = selector.set_params(threads=1).fit(x, y).feature_importances_
    np.testing.assert_array_equal(selector.transform(x), x[:, :3])
    assert alone[5] == 0
    np.testing.assert_array_equal(
        selector.set_params(threads=2).fit(x, y).feature_importances_, alone
    )


@pytest.mark.parametrize(
    "selector",
    [ReliefF(0), ReliefF(n_neighbors=0), NCASelector(solver="x"), NCASelector(length_scale=0)],
    ids=repr,
)
def test_bad_settings_are_refused(selector):
    with pytest.raises(ParameterError):
        selector.fit(*samples(20, 4, 2))
