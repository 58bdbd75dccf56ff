from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats

from earmark.dsp.rasters import halve, resample, turned
from earmark.dsp.residuals import curvature_residual, slope_residual
from earmark.photo.spectra import cleaned, rms, to_pattern
from earmark.photo.tiles import Grid, bar, discounted, score, tile_sums

RANDOM = np.random.default_rng(0)
INSIDE = np.s_[4:-4, 4:-4]


def weighted(values, floor, side=3):
    return values / (ndimage.uniform_filter(values**2, side) + floor)


def naive_curvature(grey):
    around = sum(np.roll(grey, step, axis) for step in (1, -1) for axis in (0, 1)) / 4
    return 7.5 * weighted(grey - around, 2)


def naive_slopes(grey, floor=3, side=3):
    slopes = [weighted(grey - np.roll(grey, 1, axis), floor, side) for axis in (0, 1)]
    return 5 * sum(slope - np.roll(slope, -1, axis) for axis, slope in enumerate(slopes))


@pytest.mark.parametrize("shape", [(40, 51), (131, 2000)])
@pytest.mark.parametrize(
    ("fast", "naive"),
    [
        (curvature_residual, naive_curvature),
        (slope_residual, naive_slopes),
        (partial(slope_residual, resaved=True), partial(naive_slopes, floor=10, side=5)),
    ],
)
def test_residuals_equal_their_definitions(fast, naive, shape):
    pixels = (RANDOM.normal(0, 3, shape) + np.linspace(10, 260, shape[1])).clip(0, 255)
    grey = pixels.astype(np.uint8).astype(float)
    expected = (naive(grey) * np.sqrt(grey) * (grey < 250)).clip(-127, 127)
    assert abs(fast(pixels.astype(np.uint8)) - expected)[INSIDE].max() < 0.501


@pytest.mark.parametrize(("shape", "part"), [((50, 77), (1, 1)), ((150, 260), (0.75, 1))])
def test_resampling_agrees_with_pillow(shape, part):
    pixels = RANDOM.uniform(0, 255, (160, 210)).astype(np.float32)
    box = (0, 80 * (1 - part[0]), 210, 80 * (1 + part[0]))
    expected = Image.fromarray(pixels).resize(shape[::-1], Image.Resampling.LANCZOS, box)
    np.testing.assert_allclose(resample(pixels, shape, part), expected, atol=0.01)


def test_halving_and_turning():
    pixels = RANDOM.integers(0, 256, (140, 90), np.uint8)
    np.testing.assert_array_equal(halve(pixels), pixels.reshape(70, 2, 45, 2).mean(axis=(1, 3)))
    odd = pixels[1:, 1:]
    np.testing.assert_allclose(halve(odd[::-1, ::-1]), halve(odd)[::-1, ::-1], atol=0.01)
    for quarters in range(4):
        np.testing.assert_array_equal(turned(pixels, quarters), np.rot90(pixels, quarters))


def test_tile_sums_equal_their_definition_at_every_turn():
    residual, pattern = RANDOM.integers(-50, 50, (2, 96, 96), np.int8)
    sums = tile_sums(residual, [pattern], Grid(6, 6), range(4))[0] * 24 * rms(residual) * 16
    for quarters in range(4):
        products = residual.astype(float) * np.rot90(pattern, -quarters)
        expected = products.reshape(6, 16, 6, 16).sum(axis=(1, 3))
        np.testing.assert_allclose(sums[quarters], expected, atol=1e-6)


@pytest.mark.parametrize("tiles", [8, 28])
def test_a_score_is_students_t_as_a_normal_deviate(tiles):
    values = RANDOM.normal(5 / tiles, 1, (tiles, tiles))
    chance = stats.ttest_1samp(values.ravel(), 0, alternative="greater").pvalue
    assert score(values) == pytest.approx(stats.norm.isf(chance), abs=0.01)


def test_a_few_tiles_cannot_pass_the_bar_however_well_they_match():
    tiles = RANDOM.normal(size=(24, 32))
    tiles[:2, :10] = 1e4
    assert score(tiles) < bar(1)


def test_each_further_comparison_raises_the_bar():
    assert 4.8 < bar(1) < bar(2) < bar(16) < bar(1000) < 7
    assert discounted(bar(1000), 1000) == pytest.approx(bar(1), abs=0.05)


@pytest.mark.parametrize("shape", [(256, 384), (300, 410)])
def test_cleaning_removes_what_units_of_a_model_share(shape):
    rows, columns = np.indices(shape)
    shared = RANDOM.normal(size=(8, 8))[rows % 8, columns % 8] + np.sin(0.9 * rows + 1.9 * columns)
    shared += RANDOM.normal(size=(shape[0], 2))[rows, columns % 2] + RANDOM.normal(size=shape[1])
    own = RANDOM.normal(size=(2, *shape))
    first, second = (cleaned(to_pattern((each + shared / 3).astype("f")), 8) for each in own)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.01
    assert np.corrcoef(first.ravel(), own[0].ravel())[0, 1] > 0.85
