import struct

import numpy as np
import pytest

from earmark import load_audio, voice

RATE = 16000


@pytest.fixture(scope="session")
def speech():
    """About ten seconds of one reader, at 16 kHz."""
    recordings = [load_audio(path) for path in voice.sample_paths()]
    assert {each.rate for each in recordings} == {RATE}
    return np.concatenate([each.samples for each in recordings])


@pytest.fixture
def saved(tmp_path):
    """`saved(samples, rate, encoder, bit_rate)` is the path of a new file."""
    from benchmarks.origin_material import save

    def write(samples, rate=RATE, *coding):
        return save(tmp_path / f"file-{len(list(tmp_path.iterdir()))}", samples, rate, *coding)

    return write


@pytest.fixture
def handy(tmp_path):
    """`handy(samples)` is a WAV file laid out as a Zoom handy recorder's."""

    def chunk(name, body):
        return struct.pack("<4sI", name, len(body)) + body + b"\0" * (len(body) % 2)

    def write(samples, *, model="H5", steps=1, after=b"", rate=RATE, name="take.wav"):
        maker = f"ZOOM Handy Recorder {model}".encode()
        broadcast = struct.pack("256x32s32x18s264x", maker, b"2020-01-0112:00:00")
        body = (
            chunk(b"bext", broadcast + (b"A=PCM,F=16000\r\n" * steps).ljust(256, b"\0"))
            + chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16))
            + chunk(b"PAD ", bytes(100))
            + chunk(b"data", np.round(samples * 32767).astype("<i2").tobytes())
            + after
        )
        (tmp_path / name).write_bytes(chunk(b"RIFF", b"WAVE" + body))
        return tmp_path / name

    return write
