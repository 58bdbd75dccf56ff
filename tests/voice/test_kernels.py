import functools
import itertools
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

from earmark.dsp.resampling import resample
from earmark.learn import PNNClassifier
from earmark.voice import cepstral
from earmark.voice.model import SHIPPED_PATH, shipped_model
from earmark.voice.network import features, layers, outputs, repetition
from earmark.voice.network.modulation import is_modulated
from earmark.voice.network.rhythm import rhythm_evidence
from earmark.voice.segmentation import Charge, best_span, likeliest_states
from earmark.voice.training.thresholds import Scores, cross_validated, scale_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_matches_equal_direct_correlations(rng):
    excitation = rng.normal(size=(20, 80)).astype(np.float32)
    flat, start = excitation.ravel(), 12 * 80 - 24
    now = flat[start : start + 128]
    pasts = np.array([flat[start - lag : start - lag + 128] for lag in range(641)])
    direct = pasts @ now / np.linalg.norm(pasts, axis=1) / np.linalg.norm(now)
    np.testing.assert_allclose(repetition._matches(excitation)[12], direct, atol=1e-4)


def test_a_copy_at_a_fractional_lag_leaves_nothing_new(rng):
    hertz = np.arange(1, 22) / 50.4
    waves = np.cos(2 * np.pi * (np.outer(np.arange(1600), hertz) + rng.random(21)))
    excitation = (waves.sum(axis=1) / 6).reshape(20, 80).astype(np.float32)
    novelty, _ = repetition.repetition(excitation)
    assert novelty[4:-2].std() < 0.1 * excitation.std()


@pytest.mark.parametrize("hertz", [70, 160, 450])
def test_pitch_is_tracked(hertz):
    phase = 2 * np.pi * hertz * np.arange(8000) / 8000
    periodicity, octaves = features._pitch(sum(np.cos(k * phase) / k for k in range(1, 8)))
    assert np.median(periodicity) > 0.9
    assert 160 * 2 ** np.median(octaves) == pytest.approx(hertz, rel=0.03)


def test_statistics_are_means_and_correlations(rng):
    noise = rng.normal(size=8000).astype(np.float32)
    static = cepstral.mfcc(noise / noise.std(), 8000, top_hz=3600)[:, 1:]
    orders = [static, cepstral.deltas(static), cepstral.deltas(cepstral.deltas(static))]
    expected = [[*o.mean(axis=0), *np.corrcoef(o.T)[np.triu_indices(12, 1)]] for o in orders]
    np.testing.assert_allclose(cepstral.statistics(noise), np.ravel(expected), atol=1e-4)


def test_saved_classifiers_score_as_the_estimators_do(rng):
    disguised = np.arange(60) % 3 > 0
    rows, queries = rng.normal(size=(2, 60, 234)) + 0.2 * disguised[:, None]
    standard, asked = ((each - rows.mean(0)) / rows.std(0) for each in (rows, queries))
    pnn = PNNClassifier(priors="equal").fit(standard, disguised)
    expected = {
        "svm": SVC(class_weight="balanced").fit(standard, disguised).decision_function(asked),
        "pnn": np.diff(pnn.predict_log_proba(asked))[:, 0],
    }
    for method, scores in expected.items():
        fitted = cepstral.fit(method, rows, disguised, np.arange(60))
        np.testing.assert_allclose(cepstral.scores(method, fitted, queries), scores, atol=1e-5)


def test_the_best_span_is_that_of_a_full_search(rng):
    scores, weights = rng.normal(size=21), rng.uniform(0.2, 2, 21)
    scores[5:9] += 3
    every = [
        (np.average(scores[i : i + n], weights=weights[i : i + n]) - np.log(42 / n), i, i + n)
        for n in (1, 2, 4, 8, 16, 21)
        for i in range(22 - n)
    ]
    assert best_span(scores[:, None], weights, Charge(1), 42)[:3] == pytest.approx(max(every))


def test_length_alone_raises_no_false_alarms(rng):
    def alarms(windows):
        draws = rng.gumbel(size=(200, windows, 1))
        return np.mean(
            [best_span(d, np.ones(windows), Charge(1.2), windows).score > 2.5 for d in draws]
        )

    assert alarms(1800) <= alarms(1) > 0


def test_the_likeliest_states_are_those_of_a_full_search(rng):
    gains = rng.normal(size=(7, 3))
    best = max(
        itertools.product(range(3), repeat=7),
        key=lambda path: gains[range(7), path].sum() - 0.8 * np.count_nonzero(np.diff(path)),
    )
    assert tuple(likeliest_states(gains, 0.8)) == best


def test_a_stated_rate_comes_from_speakers_who_did_not_set_the_threshold(rng):
    def false_alarms():
        shifted, natural = (Scores.of(rng.normal(mean, size=12), range(12)) for mean in (2, 0))
        fitted = functools.partial(scale_of, false_alarms=0.05)
        return cross_validated(shifted, natural, fitted, "").false_alarms

    # The threshold is the highest of nine speakers, which a tenth exceeds one time in ten.
    assert np.mean([false_alarms() for _ in range(60)]) == pytest.approx(0.1, abs=0.02)


def test_the_shipped_model_is_small_and_bounded():
    assert SHIPPED_PATH.stat().st_size < 2_000_000
    settings = shipped_model().settings
    for scale in (settings.shifted, settings.altered):
        assert -3 < scale.log10_lr(-1e9) < 0 < scale.log10_lr(scale.threshold)
        assert scale.log10_lr(1e9) < 3


def test_the_numpy_network_equals_the_trained_one(sentences):
    """`training/release.py` recorded PyTorch's outputs, before the weights were rounded."""
    wide, weights = sentences[0][:32000], shipped_model().network
    found = features.extract(resample(wide, 16000, 8000))
    recorded = np.load(Path(__file__).with_name("pytorch-logits.npy"))
    logits, seams = np.split(recorded, [outputs.OUTPUTS])
    np.testing.assert_allclose(layers.seam_probabilities(weights, found), seams, atol=0.003)
    np.testing.assert_allclose(layers.logits(weights, found, seams, wide), logits, atol=0.03)


def pulses(rng, period, height):
    """Six seconds of seam probabilities: smooth noise, and a bump every `period` marks."""
    marks = rng.normal(size=1200)
    marks[np.arange(5, 1199, period).round().astype(int)] += height
    return np.convolve(marks, [0.25, 0.5, 0.25], "same").astype(np.float32).reshape(3, -1)


@pytest.mark.parametrize("period", [3.3, 6.4, 15.7, 21])
def test_steady_seams_are_evidence_and_noise_is_not(rng, period):
    starts = [800, 1200, 1600]
    assert rhythm_evidence(list(pulses(rng, period, 2)), starts).min() > 4
    quiet = [rhythm_evidence(list(pulses(rng, period, 0)), starts).max() for _ in range(30)]
    assert np.median(quiet) < 0
    assert max(quiet) < 5


def test_a_window_does_not_borrow_its_neighbours_rhythm(rng):
    windows = [*pulses(rng, 15.7, 4)[:2], pulses(rng, 15.7, 0)[2]]
    *spliced, natural = rhythm_evidence(windows, [0, 400, 800])
    assert natural < 2 < 10 < min(spliced)


@pytest.mark.parametrize("hertz", [10, 30, 90])
def test_a_ring_modulator_is_measured(sentences, hertz):
    window = sentences[1][8000:40000]
    carrier = np.sin(2 * np.pi * hertz * np.arange(32000) / 16000).astype(np.float32)
    assert (is_modulated(window), is_modulated(window * carrier)) == (False, True)
