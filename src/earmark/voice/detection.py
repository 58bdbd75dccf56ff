"""Was this voice pitch-shifted, or changed in another way?"""

import numpy as np
from numpy.typing import ArrayLike

from earmark.errors import InputError, ParameterError
from earmark.findings import Caveat, Input
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.exhibit import Exhibit
from earmark.io.files import PathLike
from earmark.voice.findings import VoiceFinding
from earmark.voice.model import VoiceModel, as_model
from earmark.voice.network.inference import listen
from earmark.voice.verdict import judge

# Training went down to a band of 2.2 kHz.
MIN_RATE = 5000


def detect(
    path: PathLike,
    *,
    model: VoiceModel | PathLike | None = None,
    audio: AudioOptions = DEFAULT_AUDIO,
) -> VoiceFinding:
    """Check a recording of any length, in every channel that has a sound of its own.

    `model` comes from `recalibrate` or `train`, and is the shipped one by default. Raises
    `InputError` if the file cannot be used.

    >>> from earmark import voice
    >>> voice.detect(voice.sample_paths()[1]).verdict
    'not-detected'
    """
    exhibit = Exhibit.of(path, audio)
    model, stream, audio = as_model(model), exhibit.stream, exhibit.audio
    if stream.rate < MIN_RATE:
        raise InputError(path, f"a sample rate of {stream.rate} Hz is too low to examine a voice")
    channels = stream.distinct_channels
    numbered = len(channels) > 1 or (stream.channels > 1 and audio.channel is not None)
    heard = {
        channel if numbered else None: listen(
            stream.blocks(channel), stream.rate, model.network, with_statistics=model.is_cepstral
        )
        for channel in channels
    }
    caveats = stream.caveats
    if len(channels) > 1:
        text = f"Channels {', '.join(map(str, channels))} differ, so each was checked."
        caveats = (*stream.repairs, Caveat("channels-checked", text))
    return judge(heard, model, stream.input, stream.duration_s, caveats)


def detect_samples(
    samples: ArrayLike, rate: int, *, model: VoiceModel | PathLike | None = None
) -> VoiceFinding:
    """Check one channel in memory: `samples` of shape (time,), at any level, at `rate` in Hz.

    >>> detect_samples(np.zeros(16000), 16000).verdict
    'inconclusive'
    """
    model, signal = as_model(model), np.asarray(samples, np.float32)
    if signal.ndim != 1 or not np.isfinite(signal).all() or rate < MIN_RATE:
        raise ParameterError(f"give one channel of finite samples at {MIN_RATE} Hz or more")
    heard = listen([signal], rate, model.network, with_statistics=model.is_cepstral)
    return judge({None: heard}, model, Input("samples"), len(signal) / rate)
