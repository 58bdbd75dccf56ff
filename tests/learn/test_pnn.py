import numpy as np
import pytest
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import check_estimator

from earmark.errors import ParameterError
from earmark.learn import PNNClassifier


def blobs(dimensions, gap, count=90, seed=0):
    labels = np.arange(count) % 5 // 2
    return np.random.default_rng(seed).normal(size=(count, dimensions)) + gap * labels[
        :, None
    ], labels


def test_it_is_a_scikit_learn_estimator():
    check_estimator(PNNClassifier(), on_skip=None)


@pytest.mark.parametrize("priors", ["empirical", "equal"])
def test_probabilities_equal_those_of_kernel_densities(priors):
    (samples, labels), (queries, _) = blobs(4, 1), blobs(4, 1, seed=1)
    densities = [KernelDensity(bandwidth=0.7).fit(samples[labels == k]) for k in range(3)]
    joint = np.exp([density.score_samples(queries) for density in densities]).T
    joint *= np.bincount(labels) if priors == "empirical" else 1
    found = PNNClassifier(0.7, priors).fit(samples, labels).predict_proba(queries)
    np.testing.assert_allclose(found, joint / joint.sum(axis=1, keepdims=True), atol=1e-9)


@pytest.mark.parametrize("sigma", ["auto", 0.01])
def test_thousands_of_dimensions_and_a_large_offset_do_no_harm(sigma):
    (samples, labels), (queries, truth) = blobs(3000, 0.5), blobs(3000, 0.5, seed=1)
    pnn = PNNClassifier(sigma).fit(samples + 1e8, labels)
    assert pnn.score(queries + 1e8, truth) == 1
    assert np.isfinite(pnn.predict_log_proba(queries + 1e8)).all()


def test_groups_keep_near_copies_from_narrowing_the_kernel():
    samples, labels = blobs(5, 0.7)
    copies, labels = np.vstack([samples, samples + 1e-3]), np.tile(labels, 2)
    apart = PNNClassifier().fit(copies, labels, groups=np.tile(range(90), 2))
    assert apart.sigma_ > 20 * PNNClassifier().fit(copies, labels).sigma_


@pytest.mark.parametrize("settings", [{"sigma": 0}, {"sigma": "wide"}, {"priors": "flat"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ParameterError):
        PNNClassifier(**settings).fit(*blobs(2, 1))
