"""A file's samples as blocks of shape (time, channels), with a record of every repair.

libsndfile reads plain samples and FLAC, quickly and exactly. FFmpeg reads the rest, because
libsndfile silently returns only part of some MP3 and Opus files.
"""

import itertools
import os
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO, Self

import numpy as np
import soundfile

from earmark.dsp.resampling import Samples, resample_blocks
from earmark.errors import InputError, ParameterError
from earmark.findings import Caveat
from earmark.io import signatures
from earmark.io.ffmpeg import open_container
from earmark.io.files import PathLike, open_input
from earmark.io.integrity import TRUNCATED, check_integrity

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

MOST_CHANNELS = 64
RATES_HZ = range(1000, 768_001)
_BLOCK_VALUES = 2**17
_SUBTYPES = {
    "u8": "PCM_U8",
    "s8": "PCM_S8",
    "s16": "PCM_16",
    "s24": "PCM_24",
    "s32": "PCM_32",
    "f32": "FLOAT",
    "f64": "DOUBLE",
    "mulaw": "ULAW",
    "alaw": "ALAW",
}
_CODECS = {subtype: f"pcm_{encoding}" for encoding, subtype in _SUBTYPES.items()}
_UNKNOWN_FRAMES = 2**62
# Elsewhere a duration is estimated from the bit rate, so falling short of it means nothing.
_STATES_DURATION = frozenset({"mov", "matroska", "flac"})
# Timestamps jitter by less than the first; a jump past the second is a new clock, not a pause.
_PAUSE_S = (0.25, 600.0)
_AMR_PAUSE_BYTES = 6


@dataclass(frozen=True)
class RawFormat:
    """The format of headerless samples. `encoding` is spelt as FFmpeg does: s16le, mulaw, ..."""

    encoding: str
    rate: int
    channels: int = 1

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[us]8|mulaw|alaw|(s16|s24|s32|f32|f64)[lb]e", self.encoding):
            raise ParameterError(
                f"unknown encoding {self.encoding!r}: use u8, s8, mulaw, alaw, "
                "or s16, s24, s32, f32 or f64 followed by le or be"
            )
        if problem := _layout_problem(self.rate, self.channels):
            raise ParameterError(problem)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `ENCODING:RATE[:CHANNELS]`."""
        stated = re.fullmatch(r"(\w+)[:,](\d{1,9})(?:[:,](\d{1,9}))?", text.strip().lower())
        if not stated:
            raise ParameterError(f"{text!r} is not ENCODING:RATE[:CHANNELS], such as s16le:16000")
        return cls(stated[1], int(stated[2]), int(stated[3] or 1))


@dataclass
class Decoding:
    """What is learnt while decoding: the format by the first block, the rest by the last."""

    container: str = ""
    codec: str = ""
    rate: int = 0
    channels: int = 0
    frames: int = 0
    coded_bytes: int = 0
    speech_coded_bytes: int = 0
    filled_s: float = 0.0
    caveats: list[Caveat] = field(default_factory=list)

    def note(self, *caveats: Caveat) -> None:
        known = {caveat.code for caveat in self.caveats}
        self.caveats += [caveat for caveat in caveats if caveat.code not in known]


def decode(path: PathLike, raw: RawFormat | None, log: Decoding) -> Generator[Samples]:
    """Yield a file's blocks and fill in `log`."""
    with open_input(path) as file:
        for block in _blocks(path, file, raw, log):
            if problem := _layout_problem(log.rate, log.channels):
                raise InputError(path, problem)
            yield block
            log.frames += len(block)
    if not log.frames:
        raise InputError(path, "the file has a header but no samples")
    log.note(*signatures.extension_caveats(str(path), log.container))


def _layout_problem(rate: int, channels: int) -> str | None:
    if rate not in RATES_HZ:
        return f"the sample rate, {rate:,} Hz, is outside {RATES_HZ[0]:,} to {RATES_HZ[-1]:,} Hz"
    if not 1 <= channels <= MOST_CHANNELS:
        return f"{channels} channels are outside the limits of 1 to {MOST_CHANNELS}"
    return None


def _blocks(
    path: PathLike, file: BinaryIO, raw: RawFormat | None, log: Decoding
) -> Iterator[Samples]:
    head = file.read(signatures.HEAD_BYTES)
    if reason := signatures.known_non_audio(head):
        raise InputError(path, reason)
    if raw and not signatures.has_header(head) and not _opens_as_bare_frames(file, head):
        yield from _read_headerless(file, raw, log)
        return
    integrity = check_integrity(file, head)
    log.note(*integrity.caveats)
    if signatures.is_pcm_container(head) and not integrity.read_past_length:
        try:
            with _sound_file(file) as sound:
                if sound.subtype in _CODECS and sound.frames < _UNKNOWN_FRAMES:
                    yield from _read_sound_file(sound, log)
                    if log.frames >= sound.frames:
                        return
        except soundfile.LibsndfileError:
            pass  # FFmpeg takes over where libsndfile stopped, and can step over damage.
    options = {"ignore_length": "1"} if integrity.read_past_length else {}
    yield from _skip(_read_with_ffmpeg(path, file, head, options, log), log.frames)


def _skip(blocks: Iterable[Samples], frames: int) -> Iterator[Samples]:
    for block in blocks:
        if frames < len(block):
            yield block[frames:]
        frames = max(0, frames - len(block))


def _sound_file(file: BinaryIO, **stated: object) -> soundfile.SoundFile:
    # libsndfile closes a descriptor that it fails on, so it gets a copy. The copy shares the
    # position that `file` has buffered ahead of, hence the seek to the end.
    file.seek(0, os.SEEK_END)
    descriptor = os.dup(file.fileno())
    os.lseek(descriptor, 0, os.SEEK_SET)
    return soundfile.SoundFile(descriptor, **stated)


def _read_sound_file(sound: soundfile.SoundFile, log: Decoding) -> Iterator[Samples]:
    container = sound.format.lower()
    log.container = "wav" if container in ("wavex", "rf64") else container
    log.codec = "flac" if container == "flac" else _CODECS[sound.subtype]
    log.rate, log.channels = sound.samplerate, sound.channels
    if log.container != "wav" and re.search(
        r"(SSND|data|riff|Size) +: \d+ \(should be", sound.extra_info
    ):
        log.note(TRUNCATED)
    size = max(1, _BLOCK_VALUES // sound.channels)
    while len(block := sound.read(size, "float32", always_2d=True)):
        yield block


def _read_headerless(file: BinaryIO, raw: RawFormat, log: Decoding) -> Iterator[Samples]:
    text = f"The file has no header and was read as stated: {raw.encoding}, {raw.rate} Hz."
    log.note(Caveat("format-stated", text))
    with _sound_file(
        file,
        format="RAW",
        subtype=_SUBTYPES[re.sub("[lb]e$", "", raw.encoding)],
        endian="BIG" if raw.encoding.endswith("be") else "LITTLE",
        samplerate=raw.rate,
        channels=raw.channels,
    ) as sound:
        yield from _read_sound_file(sound, log)


def _opens_as_bare_frames(file: BinaryIO, head: bytes) -> bool:
    """MP3 and AAC may begin with only a sync word, which a sample can look like."""
    if not re.match(rb"\xff[\xe2\xe3\xf0-\xfd]", head):
        return False
    import av

    try:
        with open_container(file) as container:
            return len(list(itertools.islice(container.decode(audio=0), 8))) == 8
    except (av.FFmpegError, IndexError):
        return False


def _read_with_ffmpeg(
    path: PathLike, file: BinaryIO, head: bytes, options: dict[str, str], log: Decoding
) -> Iterator[Samples]:
    import av

    try:
        with open_container(file, **options) as container:
            stream = _choose_stream(path, container, log)
            pieces = _decode_packets(path, container, stream, log)
            for (rate, channels), stretch in itertools.groupby(pieces, lambda p: (p[0], len(p[1]))):
                log.rate, log.channels = log.rate or rate, log.channels or channels
                blocks = _gather(planes for _, planes in stretch)
                if (rate, channels) != (log.rate, log.channels):
                    blocks = _conform(blocks, rate, channels, log)
                yield from blocks
            _check_duration(container, stream, log)
    except av.FFmpegError as error:
        detail = str(error.strerror).lower()
        raise InputError(path, signatures.why_unreadable(head, detail)) from error


def _choose_stream(path: PathLike, container: "InputContainer", log: Decoding) -> "av.AudioStream":
    streams = container.streams.audio
    if not streams:
        raise InputError(path, "the file has no audio stream")
    if streams[0].codec_context is None:
        raise InputError(path, "the audio is in a codec that earmark cannot decode")
    if len(streams) > 1:
        text = f"The file has {len(streams)} audio tracks; only the first was read."
        log.note(Caveat("track-chosen", text))
    log.container = container.format.name.split(",")[0]
    codec = streams[0].codec_context.codec.canonical_name
    log.codec = re.sub("[lb]e$", "", codec) if codec.startswith("pcm_") else codec
    return streams[0]


def _decode_packets(
    path: PathLike, container: "InputContainer", stream: "av.AudioStream", log: Decoding
) -> Iterator[tuple[int, Samples]]:
    """Yield the rate and samples (channels, time) of each frame, with silence in the gaps."""
    rate, channels = stream.codec_context.sample_rate, stream.codec_context.channels
    tick = float(stream.time_base or 0)
    clock, decoded_s = None, 0.0

    def silence(seconds: float) -> Iterator[tuple[int, Samples]]:
        log.filled_s += seconds
        for left in range(round(seconds * rate) if channels else 0, 0, -rate):
            yield rate, np.zeros((channels, min(left, rate)), np.float32)

    for packet in _packets(container, stream, log):
        log.coded_bytes += packet.size
        # An Opus packet's first byte names its mode; those below 128 use the speech coder.
        if log.codec == "opus" and packet.size and memoryview(packet)[0] < 128:
            log.speech_coded_bytes += packet.size
        decoded = _decoded(stream, packet, log.codec)
        if decoded is None:
            lost = min((packet.duration or 0) * tick, 1.0)
            yield from silence(lost)
            clock = None if clock is None else clock + lost
            continue
        for frame in decoded:
            start = None if frame.pts is None else frame.pts * tick
            if (
                start is not None
                and clock is not None
                and _PAUSE_S[0] < start - clock < _PAUSE_S[1]
            ):
                yield from silence(start - clock)
            planes = _planes(frame)
            rate, channels = frame.sample_rate, len(planes)
            decoded_s += frame.samples / rate
            clock = None if start is None else start + frame.samples / rate
            yield rate, planes
    if log.filled_s and not decoded_s:
        raise InputError(path, f"none of the {log.codec} audio can be decoded")
    if log.filled_s:
        kind = "comfort-noise pauses" if log.codec.startswith("amr") else "missing or damaged audio"
        text = f"{log.filled_s:.2f} s of {kind} were filled with silence to keep the timeline."
        log.note(Caveat("gaps-filled", text))


def _decoded(
    stream: "av.AudioStream", packet: "av.Packet[av.AudioStream]", codec: str
) -> "list[av.AudioFrame] | None":
    """Return a packet's frames, or None if it holds no recorded sound."""
    import av

    # Some versions of FFmpeg make up noise for AMR's pauses, which would pass for the device's.
    if codec.startswith("amr") and 0 < packet.size <= _AMR_PAUSE_BYTES:
        return None
    try:
        return stream.decode(packet)
    except av.FFmpegError:
        return None


def _packets(
    container: "InputContainer", stream: "av.AudioStream", log: Decoding
) -> Iterator["av.Packet[av.AudioStream]"]:
    import av

    try:
        yield from container.demux(stream)
    except (av.FFmpegError, IndexError):  # PyAV's answer to a stream that appears midway
        log.note(Caveat("truncated", "The file is damaged: only the part before that was read."))


def _planes(frame: "av.AudioFrame") -> Samples:
    values = frame.to_ndarray()
    if not frame.format.is_planar:
        values = values.reshape(frame.samples, -1).T
    if values.dtype.kind == "f":
        return values.astype(np.float32, copy=False)
    scaled: Samples = values.astype(np.float32) / np.float32(2 ** (8 * values.itemsize - 1))
    return scaled - 1 if values.dtype.kind == "u" else scaled


def _gather(pieces: Iterable[Samples]) -> Iterator[Samples]:
    held: list[Samples] = []
    values = 0
    for piece in pieces:
        held.append(piece)
        values += piece.size
        if values >= _BLOCK_VALUES:
            yield np.concatenate(held, axis=1).T
            held, values = [], 0
    if values:
        yield np.concatenate(held, axis=1).T


def _conform(
    blocks: Iterable[Samples], rate: int, channels: int, log: Decoding
) -> Iterator[Samples]:
    text = (
        f"The format changes at {log.frames / log.rate:.1f} s, from {log.rate} Hz and "
        f"{log.channels} channel(s) to {rate} Hz and {channels}, as when files are joined. "
        "The rest was converted to the first format."
    )
    log.note(Caveat("format-change", text))
    sources = np.minimum(np.arange(log.channels), channels - 1)
    return resample_blocks((block[:, sources] for block in blocks), rate, log.rate)


def _check_duration(container: "InputContainer", stream: "av.AudioStream", log: Decoding) -> None:
    if log.container not in _STATES_DURATION or not log.frames:
        return
    if stream.duration and stream.time_base:
        stated_s = float(stream.duration * stream.time_base)
    else:
        stated_s = (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0
    if log.frames / log.rate < stated_s - _PAUSE_S[0]:
        log.note(TRUNCATED)
