import numpy as np
import pytest

from earmark.dsp.mfcc import deltas, mfcc
from earmark.errors import ParameterError


@pytest.mark.parametrize(
    ("rate", "size", "hop", "top"), [(8000, 256, 80, 3600), (22050, 512, 200, None)]
)
def test_mfccs_equal_librosas(rate, size, hop, top):
    librosa = pytest.importorskip("librosa")
    sound = np.random.default_rng(0).normal(size=rate) * np.geomspace(1, 1e-6, rate)
    theirs = librosa.feature.mfcc(
        y=sound, sr=rate, n_mfcc=13, n_fft=size, hop_length=hop, n_mels=20, fmax=top,
        window="hamming", center=False, htk=True,
    )  # fmt: skip
    ours = mfcc(sound, rate, frame_size=size, hop=hop, top_hz=top)
    np.testing.assert_allclose(ours, theirs.T, atol=1e-3)


def test_deltas_are_least_squares_slopes():
    rows = np.random.default_rng(1).normal(size=(9, 3))
    slopes = [np.polyfit(range(5), rows[i : i + 5], 1)[0] for i in range(5)]
    np.testing.assert_allclose(deltas(rows)[2:-2], slopes)


def test_a_signal_shorter_than_a_frame_has_no_rows():
    assert mfcc(np.ones(100), 8000).shape == (0, 13)


def test_two_channels_are_refused():
    with pytest.raises(ParameterError, match="one channel"):
        mfcc(np.ones((8000, 2)), 8000)
