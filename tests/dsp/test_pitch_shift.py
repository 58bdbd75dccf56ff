import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.dsp.formants import move_formants
from earmark.dsp.pieces import pieces
from earmark.dsp.pitch_shift import shift_blocks
from earmark.errors import ParameterError

RATE = 16000
NOISE = np.random.default_rng(0).normal(size=6000).astype(np.float32)


def joined(blocks):
    return np.concatenate(list(blocks))


def tone(hertz, rate=RATE):
    return np.sin(2 * np.pi * hertz * np.arange(rate) / rate).astype(np.float32)


def peak_hz(second):
    return np.abs(np.fft.rfft(second)).argmax()


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("semitones", [-24, -7, -0.5, 2, 12, 24])
def test_a_tone_moves_by_the_interval_and_keeps_its_level(rate, semitones):
    shifted = joined(shift_blocks([tone(220, rate)], rate, semitones))
    assert len(shifted) == rate
    assert peak_hz(shifted) == pytest.approx(220 * 2 ** (semitones / 12), rel=0.01, abs=1)
    assert shifted.std() == pytest.approx(0.5**0.5, rel=0.04)


@given(st.lists(st.integers(0, 6000), max_size=5), st.floats(-24, 24), st.integers(1, 6000))
def test_the_result_does_not_depend_on_how_the_stream_is_cut(cuts, semitones, length):
    sound = NOISE[:length]
    for process in (shift_blocks, move_formants):
        whole = joined(process([sound], RATE, semitones))
        assert len(whole) == length
        cut = joined(process(np.split(sound, sorted(cuts)), RATE, semitones))
        np.testing.assert_allclose(cut, whole, atol=1e-3)


def test_channels_of_opposite_polarity_are_shifted_alike():
    shifted = joined(shift_blocks([np.column_stack([tone(200), -tone(200)])], RATE, 12))
    np.testing.assert_allclose(shifted[:, 0], -shifted[:, 1], atol=1e-6)
    assert peak_hz(shifted[:, 0]) == 400


@pytest.mark.parametrize("semitones", [25, float("nan"), float("-inf")])
def test_impossible_shifts_are_refused(semitones):
    with pytest.raises(ParameterError, match="within"):
        shift_blocks([NOISE], RATE, semitones)


def test_a_formant_moves_and_the_harmonics_stay():
    vowel = sum(tone(hz) / (1 + ((hz - 1000) / 200) ** 2) for hz in range(100, 8000, 100))
    assert peak_hz(joined(move_formants([vowel], RATE, 4.5))) == 1300
    np.testing.assert_allclose(joined(move_formants([vowel], RATE, 0)), vowel, atol=1e-4)


def test_a_short_remainder_stays_with_the_last_piece():
    assert [len(piece) for piece in pieces(np.split(NOISE, 12), 2800, least=500)] == [2800, 3200]
