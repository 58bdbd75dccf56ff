"""Filters, denoisers and codecs: what devices and apps do to any voice, changed or not."""

import io
import subprocess
from fractions import Fraction

import av
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
import soundfile

from earmark.dsp.acoustics import minimum_phase
from earmark.dsp.degradation import transcode
from earmark.dsp.resampling import resample
from earmark.dsp.spectra import frames, hann

NARROW_RATE = 8000


def convolved(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    return scipy.signal.fftconvolve(samples, response.astype(np.float32))[: len(samples)]


def filtered(samples: np.ndarray, rate: int, gain_db) -> np.ndarray:
    """Apply the minimum-phase filter whose gain in dB is `gain_db(hertz)`, as a device would."""
    size = 1024
    return convolved(samples, minimum_phase(gain_db(np.fft.rfftfreq(size, 1 / rate)))[: size // 2])


def equalised(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    knots = np.geomspace(60, rate / 2, rng.integers(4, 14))
    gains = rng.normal(0, rng.uniform(1, 6), len(knots))
    low = rng.uniform(50, 400) if rng.random() < 0.4 else 10
    high = rng.uniform(2200, 7500) if rng.random() < 0.25 else rate
    low_order, high_order = rng.integers(2, 12), rng.integers(4, 40)

    def gain_db(hertz: np.ndarray) -> np.ndarray:
        edges = (1 + (low / (hertz + 1)) ** low_order) * (1 + (hertz / high) ** high_order)
        return np.interp(hertz, knots, gains) - np.minimum(10 * np.log10(edges), 70)

    return filtered(samples, rate, gain_db)


def compressed(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Even out the level, or gate the pauses."""
    size = round(rate * rng.uniform(0.02, 0.2))
    power = scipy.ndimage.uniform_filter1d(np.square(samples), size).clip(1e-12)
    power /= power.mean()
    if rng.random() < 0.5:
        return samples * (power + 0.01) ** -rng.uniform(0.1, 0.4)
    return samples * power**2 / (power**2 + 10 ** rng.uniform(-6, -3))


def spectra_of(samples: np.ndarray, size: int, hop: int) -> np.ndarray:
    return scipy.fft.rfft(frames(np.pad(samples, size), size, hop) * hann(size))


def overlap_added(spectra: np.ndarray, hop: int, length: int) -> np.ndarray:
    """Invert `spectra_of`, up to a gain. The hop must divide the size."""
    made = scipy.fft.irfft(spectra)
    count, size = made.shape
    parts = (made * hann(size)).reshape(count, -1, hop)
    total = np.zeros((count + size // hop, hop), np.float32)
    for index in range(size // hop):
        total[index : index + count] += parts[:, index]
    return total.ravel()[size : size + length]


def denoised(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Subtract or gate the noise, as phones and editors do. The rest warbles like a vocoder."""
    if rng.random() < 0.2:
        return through_ffmpeg(samples, rate, ("afftdn", f"nr={rng.integers(8, 30)}:nf=-35"))
    hop = int(rng.choice([0.004, 0.005, 0.008, 0.016, 0.032]) * rate)
    spectra = spectra_of(samples, 4 * hop, hop)
    power = np.square(np.abs(spectra)) + 1e-20
    noise = np.quantile(power[4:-4], 0.2, axis=0) * rng.uniform(3, 20)
    gain = 1 - noise / power if rng.random() < 0.6 else np.float32(power > 2 * noise)
    gain = np.maximum(gain, 10 ** -rng.uniform(0.4, 2))
    if rng.random() < 0.5:
        gain = scipy.ndimage.uniform_filter(gain, rng.integers(1, 8, 2))
    return overlap_added(spectra * gain, hop, len(samples))


def _frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    planar = np.ascontiguousarray(samples, np.float32)[None]
    frame = av.AudioFrame.from_ndarray(planar, format="flt", layout="mono")
    frame.sample_rate, frame.pts, frame.time_base = int(rate), 0, Fraction(1, int(rate))
    return frame


def through_ffmpeg(samples: np.ndarray, rate: int, *chain: tuple[str, str]) -> np.ndarray:
    """Run FFmpeg's filters in this process, which saves starting the program for each clip."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=int(rate), format="flt", layout="mono")
    nodes = [graph.add(*each) for each in (*chain, ("aformat", "flt"))]
    graph.link_nodes(source, *nodes, graph.add("abuffersink")).configure()
    graph.push(_frame(samples, rate))
    graph.push(None)
    made = []
    try:
        while True:
            made.append(graph.pull().to_ndarray()[0])
    except av.EOFError:
        return np.concatenate(made)


def through_opus(samples: np.ndarray, rate: int, kilobits: int, voip: bool, effort: int):
    encoder, decoder = (
        av.CodecContext.create("libopus", "w"),
        av.CodecContext.create("libopus", "r"),
    )
    encoder.sample_rate, encoder.layout, encoder.format = rate, "mono", "flt"
    encoder.bit_rate = 1000 * int(kilobits)
    encoder.options = {"application": "voip" if voip else "audio", "compression_level": str(effort)}
    decoder.layout = "mono"
    packets = [*encoder.encode(_frame(samples, rate)), *encoder.encode(None)]
    decoded = [frame.to_ndarray()[0] for packet in packets for frame in decoder.decode(packet)]
    return resample(np.concatenate(decoded) / 32768, 48000, rate)[: len(samples)]


def _narrow_band(code):
    def coded(samples: np.ndarray, rate: int, *settings) -> np.ndarray:
        narrow = (resample(samples, rate, NARROW_RATE).clip(-1, 1) * 32767).astype(np.int16)
        return resample(code(narrow, *settings) / 32768, NARROW_RATE, rate)[: len(samples)]

    return coded


def _piped(samples: np.ndarray, *commands: str) -> np.ndarray:
    data = samples.tobytes()
    for command in commands:
        data = subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout
    return np.frombuffer(data, np.int16)


@_narrow_band
def through_telephone(samples: np.ndarray, subtype: str = "GSM610") -> np.ndarray:
    coded = io.BytesIO()
    soundfile.write(coded, samples, NARROW_RATE, subtype, format="WAV")
    coded.seek(0)
    return soundfile.read(coded, len(samples), dtype="int16")[0]


@_narrow_band
def through_amr(samples: np.ndarray, mode: int) -> np.ndarray:
    raw = "-t s16 -r 8000 -c 1 -"
    return _piped(samples, f"sox -R {raw} -t amr-nb -C {mode} -", f"sox -R -t amr-nb - {raw}")


@_narrow_band
def through_codec2(samples: np.ndarray, mode: str) -> np.ndarray:
    return _piped(samples, f"c2enc {mode} - -", f"c2dec {mode} - -")


def coded(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Pass the sound through one of the codecs that keep a voice's waveform."""
    draw = rng.random()
    if draw < 0.42:
        kilobits = rng.choice([8, 12, 16, 16, 16, 24])
        return through_opus(samples, rate, kilobits, rng.random() < 0.5, rng.choice([2, 4, 4, 10]))
    if draw < 0.54:
        return transcode(samples, rate, "mp3", 1000 * int(rng.choice([16, 24, 32])))
    if draw < 0.68:
        return transcode(samples, rate, "aac", 1000 * int(rng.choice([12, 16, 24, 32])))
    if draw < 0.87:
        return through_telephone(samples, rate)
    if draw < 0.94:
        return through_amr(samples, rate, rng.choice([0, 4, 7, 7]))
    return through_telephone(samples, rate, str(rng.choice(["ULAW", "G721_32", "IMA_ADPCM"])))
