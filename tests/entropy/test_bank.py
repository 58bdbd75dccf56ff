import math

import numpy as np
import pytest

from earmark import ParameterError
from earmark.entropy import UndefinedEntropyWarning, feature_bank, feature_names
from tests.entropy import naive


@pytest.mark.filterwarnings("ignore::earmark.entropy.UndefinedEntropyWarning")
@pytest.mark.parametrize("length", [5, 6, 9, 17, 62, 110, 246, 530])
def test_bank_matches_its_twin(length):
    random = np.random.default_rng(length)
    rows = np.array(
        [
            random.rayleigh(size=length),
            random.integers(0, 6, length),
            np.r_[1e4, random.random(length - 1)],
        ]
    )
    expected = [naive.bank(row) for row in rows]
    np.testing.assert_allclose(feature_bank(rows), expected, rtol=1e-11, atol=1e-11)


def test_columns_have_the_papers_numbers():
    four, five = (dict(enumerate(feature_names(table), start=1)) for table in (4, 5))
    assert [four[k] for k in (8, 24, 25, 41)] == [
        f"dispersion_m{m}_c{c}" for m in (2, 3) for c in (3, 4)
    ]
    assert (len(four), four[27], four[33]) == (41, "approximate_m3_r0.03", "sample_m3_r0.1")
    assert (len(five), five[24], five[39]) == (39, "dispersion_m3_c3", "fuzzy_m3_r0.4")
    x = np.random.default_rng(0).random(300)
    np.testing.assert_array_equal(
        feature_bank(x, table=5, finite=True), np.delete(feature_bank(x, finite=True), [23, 40])
    )
    with pytest.raises(ParameterError, match="table"):
        feature_bank(x, table=6)


@pytest.mark.filterwarnings("error")
def test_finite_features_for_classifiers():
    rows = [np.zeros(12), np.full(12, 0.1), np.arange(12.0)]
    zeros, constant, ramp = feature_bank(rows, finite=True)
    np.testing.assert_allclose(zeros, constant, atol=1e-15)
    assert constant[:7] == pytest.approx([0, 0, 0] + [math.log(12)] * 4)
    assert ramp[feature_names().index("sample_m2_r0.1")] == pytest.approx(math.log(45))
    assert ramp[feature_names().index("sample_m3_r0.1")] == pytest.approx(math.log(36))
    with pytest.warns(UndefinedEntropyWarning, match="3 of 3"):
        feature_bank(rows)


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_only_the_deviation_depends_on_scale(scale):
    x = np.random.default_rng(1).rayleigh(size=200)
    expected = feature_bank(x, finite=True)
    expected[0] *= scale
    np.testing.assert_allclose(feature_bank(x * scale, finite=True), expected, rtol=1e-11)
