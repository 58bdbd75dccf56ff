import numpy as np
import pytest

from earmark.evidence.calibration import calibrate
from earmark.evidence.strength import in_words


def test_the_true_ratio_of_two_gaussians_is_recovered():
    rng = np.random.default_rng(0)
    calibration = calibrate(
        rng.normal(11, 1, 5000), rng.normal(9, 1, 50_000), sources=(range(5000), range(50_000))
    )
    scores = np.array([9, 10, 11.5])
    assert calibration.log10_lr(scores) == pytest.approx(2 * (scores - 10) / np.log(10), abs=0.06)


def test_ratios_are_bounded_by_the_sources():
    sources = (np.arange(99), np.arange(500) % 9)
    calibration = calibrate(np.full(99, 5.0), np.zeros(500), sources=sources)
    assert calibration.log10_lr([-1e9, 1e9]) == pytest.approx([-2, 1])


def test_scores_that_point_the_wrong_way_give_no_evidence():
    assert not calibrate([0, 1, 2], [1, 2, 3], sources=(range(3), range(3))).log10_lr([-5, 5]).any()


def test_words_name_the_favoured_proposition():
    assert "130 times more probable if B than if A: moderately strong" in in_words(-2.1, "A", "B")
    assert "about as probable" in in_words(0.1, "A", "B")
