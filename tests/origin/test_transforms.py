import numpy as np
import pytest

from earmark.dsp.codec_transforms import MP3_SPAN, mdct_lines, mp3_lines
from earmark.dsp.degradation import transcode
from earmark.origin.grids.excerpt import Excerpt
from earmark.origin.grids.grid import Grid, Transform, significance

NOISE = 0.1 * np.random.default_rng(0).standard_normal(44100).astype(np.float32)


def test_mdct_equals_its_definition():
    time, line = np.arange(2048), np.arange(1024)[:, None]
    basis = np.exp(-1j * np.pi / 1024 * (time + 512.5) * (line + 0.5)) * np.sqrt(2 / 1024)
    expected = basis @ (NOISE[700:2748] * np.sin(np.pi * (time + 0.5) / 2048))
    np.testing.assert_allclose(mdct_lines(NOISE[:2748], 700, "sine")[1], expected, atol=1e-5)


@pytest.mark.parametrize("window", ["sine", "kbd", "vorbis"])
def test_windows_keep_the_energy(window):
    padded = np.pad(NOISE[:8192], 1024)
    energy = np.sum(np.square(mdct_lines(padded, 1024, window).real))
    assert energy == pytest.approx(np.sum(np.square(padded)), rel=1e-4)


def test_mp3_analysis_recovers_the_decoders_zeros():
    decoded = transcode(NOISE, 44100, "mp3", 96_000)
    zeros = [np.mean(np.abs(mp3_lines(decoded[at:], 576).real[:, :300]) < 1e-5) for at in (47, 48)]
    assert zeros[0] > 0.3
    assert zeros[1] < 0.01


def test_too_few_samples_give_no_frames():
    assert mp3_lines(NOISE[: MP3_SPAN - 1], 576).shape == (0, 576)
    assert mdct_lines(NOISE[:2047], 1024, "kbd").shape == (0, 1024)


@pytest.mark.parametrize(("codec", "shape"), [("mp3", "mp3"), ("aac", "kbd")])
def test_the_quick_scan_peaks_where_scoring_every_offset_does(speech, codec, shape):
    excerpt = Excerpt(transcode(speech[:32000], 16000, codec, 32_000)[333:], 16000, 0)
    transform = Transform(shape, 16000)
    naive = [
        significance(excerpt.score(Grid(transform, offset, 1e-3), 0.6, 1.2).scores)
        for offset in range(transform.frame)
    ]
    assert excerpt.scan(transform, 0.3, 1.5).argmax() == np.argmax(naive)


def test_scores_are_standard_normal_off_a_grid():
    excerpt = Excerpt(NOISE, 44100, 0)
    grids = (Grid(Transform("kbd", 44100), offset, 1e-3) for offset in range(0, 1024, 32))
    scores = np.concatenate([excerpt.score(grid, 0, 1).scores for grid in grids])
    assert abs(scores.mean()) < 0.1
    assert 0.8 < scores.std() < 1.1
