"""Real speech for the origin benchmarks, and the means to code and save it."""

import itertools
from collections import defaultdict

import av
import numpy as np
import soundfile

from benchmarks.data import CORPORA
from earmark.dsp.resampling import resample

# Each corpus's folder, its files, and how a file's path names its speaker.
_SPEECH = {
    "speechocean": ("jimbozhang/speechocean762", "WAVE/*/*.WAV", lambda path: path.parent.name),
    "actors": ("neonbjb/tortoise-tts", "**/sdap_*/**/*.wav", lambda path: _folder(path, "sdap_")),
    "kerstin": ("rhasspy/dataset-voice-kerstin", "verified/*.flac", lambda _: "kerstin"),
    "festvox": ("debian/festvox-ru", "**/*.wav", lambda _: "festvox"),
    "survey": ("Sakshee5/alphanumeric-audio-dataset", "audio_data/*/*.wav", lambda path: path.stem),
}
_CONTAINERS = {"aac": "mp4", "libmp3lame": "mp3", "libopus": "ogg", "ac3": "ac3", "mp2": "mp2"}
_CONTAINERS |= {"wmav2": "asf", "pcm_mulaw": "wav"}


def _folder(path, prefix):
    return next(part for part in path.parts if part.startswith(prefix))


def speakers(corpus, *, design=False):
    """Return each speaker's files. Every other speaker, or half of a lone one, is for design."""
    folder, pattern, speaker = _SPEECH[corpus]
    files = defaultdict(list)
    for path in sorted((CORPORA / folder).glob(pattern)):
        files[f"{corpus}/{speaker(path)}"].append(path)
    if len(files) == 1:
        return {
            name: each[len(each) // 2 :] if not design else each[: len(each) // 2]
            for name, each in files.items()
        }
    return dict(itertools.islice(sorted(files.items()), not design, None, 2))


def speech(files, seconds, rate, rng):
    """Return up to `seconds` of one speaker's clips, each at most once, end to end."""
    clips, length = [], 0
    for index in rng.permutation(len(files)):
        samples, own_rate = soundfile.read(files[index], dtype="float32", always_2d=True)
        clips.append(resample(samples[:, 0], own_rate, rate))
        if (length := length + len(clips[-1])) >= seconds * rate:
            break
    return np.concatenate(clips)[: int(seconds * rate)]


def save(path, samples, rate, encoder=None, bit_rate=0):
    """Write 16-bit WAV, or code with one of FFmpeg's encoders. Return the path."""
    samples = np.clip(samples, -1, 1).astype(np.float32)
    if encoder is None:
        soundfile.write(path, samples, rate, "PCM_16", format="WAV")
    elif encoder == "vorbis":
        with soundfile.SoundFile(path, "w", rate, 1, "VORBIS", format="OGG") as file:
            for start in range(0, len(samples), rate):
                file.write(samples[start : start + rate])
    else:
        if encoder in ("libopus", "ac3"):
            samples, rate = resample(samples, rate, 48000), 48000
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        with av.open(str(path), "w", format=_CONTAINERS[encoder]) as output:
            stream = output.add_stream(encoder, rate, layout="mono")
            stream.codec_context.bit_rate = bit_rate
            output.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def cut(samples, rate, rng):
    """Remove 0.1 to 1.5 s at least 2 s from each end. Return the rest and the time of the cut."""
    length = int(rng.uniform(0.1, 1.5) * rate)
    at = rng.integers(2 * rate, len(samples) - length - 2 * rate)
    return np.delete(samples, slice(at, at + length)), at / rate


def patch(samples, rate, rng):
    """Paste 0.75 s over another place, at another level. Return the sound and both times."""
    length = int(0.75 * rate)
    while abs(np.diff(places := rng.integers(len(samples) - length, size=2))[0]) < length:
        pass
    source, target = places
    patched = samples.copy()
    patched[target : target + length] = rng.uniform(0.4, 1.3) * samples[source : source + length]
    return patched, source / rate, target / rate
