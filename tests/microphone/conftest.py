import numpy as np
import pytest
import soundfile

from earmark import load_audio, microphone, voice
from earmark.dsp.acoustics import convolve, minimum_phase, smooth_curve
from earmark.dsp.degradation import add_noise
from earmark.dsp.resampling import resample

RATE = 16_000


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """No test reads or writes the user's own cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    """Six simulated phones on one rig, and a stranger."""
    folder = tmp_path_factory.mktemp("fleet")
    microphone.simulate(folder, devices=6, repeats=10, strangers=1)
    return folder


@pytest.fixture(scope="session")
def library(fleet):
    return microphone.enroll(fleet)


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """`record(device, sentence, speed)` is a file of a shipped sentence through a made-up device.

    Another speed makes another voice.
    """
    folder = tmp_path_factory.mktemp("speech")
    sentences = [load_audio(path).samples for path in voice.sample_paths()]
    hertz = np.fft.rfftfreq(1024, 1 / RATE)

    def write(device, sentence, speed=1.0):
        rng = np.random.default_rng(device)
        colouring = 4 * smooth_curve(hertz, 0.5, rng) + np.convolve(
            rng.normal(0, 1.5, len(hertz)), np.ones(3), "same"
        )
        speech = resample(sentences[sentence], RATE * speed, RATE)
        heard = add_noise(convolve(speech, minimum_phase(colouring))[: len(speech)], 55, rng)
        path = folder / f"{device}-{sentence}-{speed}.wav"
        soundfile.write(path, 0.5 * heard / np.abs(heard).max(), RATE)
        return path

    return write


@pytest.fixture(scope="session")
def speakers(record):
    """Three devices, each enrolled with the same eight voices."""
    speeds = (0.8, 0.95, 1.1, 1.3, 1.5, 1.7, 1.9, 2.1)
    return microphone.enroll(
        [
            microphone.Reference(record(device, n % 2 * 2, speed), f"d{device}", "", str(speed))
            for device in range(3)
            for n, speed in enumerate(speeds)
        ]
    )
