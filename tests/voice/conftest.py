import numpy as np
import pytest
import soundfile
from threadpoolctl import threadpool_limits

import earmark
from earmark import voice


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def sentences():
    return [earmark.load_audio(path).samples for path in voice.sample_paths()]


@pytest.fixture(scope="session")
def speech(sentences):
    """Ten seconds of one natural voice, at 16 kHz."""
    return np.concatenate(sentences)[:160000]


@pytest.fixture(scope="session")
def raised(speech):
    return voice.shift_pitch(speech, 16000, 6)


@pytest.fixture
def wav(tmp_path):
    """`wav(left, right)` writes those channels and returns the path."""

    def write(*channels, rate=16000, name="sound.wav"):
        soundfile.write(tmp_path / name, np.column_stack(channels), rate)
        return tmp_path / name

    return write
