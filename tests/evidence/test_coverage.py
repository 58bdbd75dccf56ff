"""In simulation, intervals cover and ratios mislead no more often than they say."""

import numpy as np
import pytest

from earmark.evidence.calibration import calibrate, empirical_bounds
from earmark.evidence.metrics import cllr, rate
from earmark.evidence.thresholds import threshold_for

FLEETS = pytest.mark.parametrize("devices", [2, 6, 34])
TAKES = 10


@FLEETS
@pytest.mark.parametrize("true_rate", [0.01, 0.09, 0.3, 0.5])
@pytest.mark.parametrize("likeness", [0.05, 1, 50], ids=["all-or-none", "varied", "alike"])
def test_intervals_cover_the_true_rate(devices, true_rate, likeness):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        own = rng.beta(likeness * true_rate, likeness * (1 - true_rate), devices)
        sources = np.repeat(np.arange(devices), rng.integers(1, 40, devices))
        found = rate(rng.random(len(sources)) < own[sources], sources)
        covered.append(found.low <= true_rate <= found.high)
    assert np.mean(covered) >= 0.93


def test_more_takes_of_the_same_devices_do_not_narrow_an_interval():
    few, many = (rate(np.zeros(34 * n), np.repeat(np.arange(34), n)) for n in (1, 50))
    assert few.high == many.high == pytest.approx(1 - 0.025 ** (1 / 34), abs=1e-4)
    assert many.high < 0.12
    assert many.described("devices") == "0.0% (0.0% to 10.3%, 1,700 trials of 34 devices)"


def trials(rng, devices, separation, tails=30):
    """Most of a score's spread belongs to its device."""
    true, false = (
        np.repeat(mean + rng.standard_t(tails, devices), TAKES)
        + rng.normal(0, 0.3, devices * TAKES)
        for mean in (separation, 0)
    )
    return true, false, np.repeat(np.arange(devices), TAKES)


@FLEETS
@pytest.mark.parametrize("separation", [0, 1.5, 4, 10])
@pytest.mark.parametrize("tails", [2, 30])
def test_a_ratio_of_k_misleads_at_most_once_in_k(devices, separation, tails):
    rng = np.random.default_rng(1)
    misleading = []
    for _ in range(120):
        true, false, sources = trials(rng, devices, separation, tails)
        fitted = calibrate(true, false, sources=(sources, sources))
        true, false, _ = trials(rng, 20, separation, tails)
        misleading.append([-fitted.log10_lr(true), fitted.log10_lr(false)])
    for k in (1.5, 2, 2.9, 5, 6.9, 10, 30):
        assert (np.array(misleading) >= np.log10(k)).mean(axis=(0, 2)).max() <= 1 / k


def test_ratios_stay_useful_without_errors():
    rng = np.random.default_rng(2)
    true, false, sources = trials(rng, 34, 12)
    fitted = calibrate(true, false, sources=(sources, sources))
    true, false, _ = trials(rng, 500, 12)
    assert cllr(fitted.log10_lr(true), fitted.log10_lr(false)) < 0.2
    assert 10**fitted.highest == pytest.approx(35)
    assert fitted.is_at_bound(round(fitted.highest, 2))
    assert not fitted.is_at_bound(1.0)


def test_misleading_validation_narrows_the_bound():
    sources = (np.arange(99), np.arange(99))
    true, false = np.full(99, 4.0), np.full(99, -4.0)
    assert empirical_bounds(true, false, sources=sources) == pytest.approx((-2, 2))
    false[:9] = 4
    assert empirical_bounds(true, false, sources=sources)[1] == pytest.approx(1)


def test_a_threshold_holds_for_new_sources():
    rng = np.random.default_rng(3)
    exceeded = []
    for _ in range(300):
        _, scores, sources = trials(rng, 34, 0)
        exceeded.append(np.mean(trials(rng, 50, 0)[1] > threshold_for(scores, sources, 0.1)))
    assert 0.05 < np.mean(exceeded) <= 0.1
