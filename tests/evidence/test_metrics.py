import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from earmark.evidence import metrics


@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("separation", [0.2, 1.5, 9])
def test_measures_match_llreval_and_scikit_learn(decimals, separation):
    rng = np.random.default_rng(0)
    targets = rng.normal(separation, 1, 150).round(decimals)
    others = rng.normal(-0.5, 1, 400).round(decimals)
    eer, cllr, minimum = tarnon_2_eer_cllr_mincllr(targets * np.log(10), others * np.log(10))
    assert metrics.equal_error_rate(targets, others) == pytest.approx(eer, abs=1e-5)
    assert metrics.cllr(targets, others) == pytest.approx(cllr)
    assert metrics.minimum_cllr(targets, others) == pytest.approx(minimum, abs=1e-9)
    truth = np.arange(550) < 150
    expected = roc_auc_score(truth, np.concatenate([targets, others]))
    assert metrics.area_under_roc(targets, others) == pytest.approx(expected)


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_the_interval_is_clopper_and_pearsons(hits):
    found = metrics.rate(np.arange(40) < hits, np.arange(40))
    expected = binomtest(hits, 40).proportion_ci(method="exact")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-4)
