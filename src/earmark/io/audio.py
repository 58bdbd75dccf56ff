"""Recordings as received: whole, or in blocks when they are long."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark.dsp.resampling import Samples
from earmark.errors import InputError
from earmark.findings import Caveat, Input
from earmark.io.decoding import RawFormat, decode
from earmark.io.files import PathLike, describe_input
from earmark.io.log import Decoding, Seam
from earmark.io.outputs import Kind, atomic_write
from earmark.io.packets import FAINT_POWER_RATIO
from earmark.io.spool import Spool

__all__ = [
    "DEFAULT_AUDIO",
    "AudioOptions",
    "AudioStream",
    "RawFormat",
    "Recording",
    "audio_kind",
    "load_audio",
    "open_audio",
    "write_audio",
]

LONGEST_S = 48 * 3600
MOST_SAMPLES_LOADED = 2**29
# A file with fewer values than this is decoded once, however often it is read.
_KEPT_VALUES = 2**23
# Some programs write 32-bit integers into float files; nothing real goes beyond that.
_LARGEST_SAMPLE = 2.0**32
# A channel 60 dB below the loudest holds only hiss or crosstalk.
_SILENT_POWER_RATIO = 1e-6
_SAME_SOUND_CORRELATION = 0.98


@dataclass(frozen=True)
class Recording:
    """One channel of a file: `samples` (float32, full scale 1) at the file's own `rate`."""

    samples: Samples
    rate: int
    input: Input
    codec: str
    channels: int
    caveats: tuple[Caveat, ...]

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate


class AudioStream:
    """A file that can be read in blocks, any number of times. Channels count from 1.

    `rate`, `channels`, `codec` and `container` are known at once. `duration_s`, `bit_rate` and
    `caveats` are complete, and a fault deep in a long file raises, once `blocks` has run out.
    `on_read`, if set, is told the seconds reached as each block is handed out.
    """

    def __init__(self, path: PathLike, raw: RawFormat | None, channel: int | None) -> None:
        self.path, self._raw, self._asked = path, raw, channel
        self.on_read: Callable[[float], None] | None = None
        self._log = Decoding()
        self._unread: Iterator[Samples] | None = self._decode(self._log)
        self._head: list[Samples] = []
        self._channels_read: set[int] = set()
        values = 0
        for block in self._unread:
            self._head.append(block)
            values += block.size
            if values > _KEPT_VALUES:
                break
        self.is_in_memory = values <= _KEPT_VALUES
        self.rate, self.channels = self._log.rate, self._log.channels
        self.codec, self.container = self._log.codec, self._log.container
        if channel is not None and self.channels > 1 and not 1 <= channel <= self.channels:
            raise InputError(path, f"there is no channel {channel}: the file has {self.channels}")

    @functools.cached_property
    def input(self) -> Input:
        return describe_input(self.path)

    @property
    def duration_s(self) -> float:
        return self._log.frames / self.rate

    @property
    def bit_rate(self) -> int | None:
        """Mean bits a second of a lossy codec, or None for plain and lossless audio."""
        plain = self.codec.startswith(("pcm_s", "pcm_u", "pcm_f"))
        if plain or self.codec in ("flac", "alac", "wavpack", "ape", "tta", "wmalossless"):
            return None
        # Only G.711, at one byte a sample, is lossy yet not read as packets.
        coded = self._log.coded_bytes or self._log.frames * self.channels
        return round(8 * coded / self.duration_s)

    @property
    def speech_coded(self) -> bool:
        """Whether Opus mostly used its speech coder."""
        return 2 * self._log.speech_coded_bytes > self._log.coded_bytes

    @property
    def repairs(self) -> tuple[Caveat, ...]:
        """The caveats of decoding, without that of the choice of channel."""
        return tuple(self._log.caveats)

    @property
    def seams(self) -> tuple[Seam, ...]:
        """Where files were joined, the clock jumped, or silence was put in."""
        return tuple(self._log.seams)

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        if self.channels == 1:
            return self.repairs
        text = f"Channel {self.channel} of {self.channels} was used: {self._channel_reason()}."
        return (*self.repairs, Caveat("channel-chosen", text))

    @functools.cached_property
    def channel(self) -> int:
        """The channel that `blocks` reads by default. Channels are never averaged."""
        if self.channels == 1:
            return 1
        if self._asked:
            return self._asked
        power = np.diag(self._covariance)
        return int(np.argmax(power >= FAINT_POWER_RATIO * power.max())) + 1

    @functools.cached_property
    def distinct_channels(self) -> tuple[int, ...]:
        """`channel`, then each other with a sound of its own, such as the far end of a call."""
        kept = [self.channel - 1]
        if self.channels > 1 and not self._asked:
            alike = np.abs(self._correlation) > _SAME_SOUND_CORRELATION
            for other in np.flatnonzero(self._audible).tolist():
                if not alike[other, kept].any():
                    kept.append(other)
        return tuple(index + 1 for index in kept)

    def blocks(self, channel: int | None = None) -> Iterator[Samples]:
        """Yield one channel from the start, in blocks of a few seconds."""
        index = (channel or self.channel) - 1
        sounded = False
        self._channels_read.add(index)
        # Decoding every channel again for each one would take time quadratic in their number.
        if not self.is_in_memory and self.channels > 2 and len(self._channels_read) > 1:
            blocks = self._watched(self._spool.channel(index))
        else:
            blocks = (np.ascontiguousarray(block[:, index]) for block in self.all_channels())
        for samples in blocks:
            sounded = sounded or bool(samples[-1] or samples.any())
            yield samples
        if not sounded:
            raise InputError(self.path, f"channel {index + 1} holds only digital silence")

    def all_channels(self) -> Iterator[Samples]:
        """Yield blocks of shape (time, channels) from the start."""
        return self._watched(self._from_start())

    def _watched(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        frames = 0
        for block in blocks:
            frames += len(block)
            if self.on_read:
                self.on_read(frames / self.rate)
            yield block

    def _from_start(self) -> Iterator[Samples]:
        if self.is_in_memory:
            yield from self._head
        elif self._unread is not None:
            head, rest, self._head, self._unread = self._head, self._unread, [], None
            yield from itertools.chain(head, rest)
        else:
            log = Decoding()
            yield from self._decode(log)
            self._log = log

    def _decode(self, log: Decoding) -> Iterator[Samples]:
        first, varies = None, False
        for block in decode(self.path, self._raw, log):
            values = block.ravel("K")
            if not np.vdot(values, values) <= _LARGEST_SAMPLE**2:
                self._refuse_wild(block, log)
            if log.frames + len(block) > LONGEST_S * log.rate:
                raise InputError(self.path, f"the audio is longer than {LONGEST_S // 3600} hours")
            first = values[0] if first is None else first
            varies = varies or values[-1] != first or bool((values != first).any())
            yield block
        if not varies:
            raise InputError(self.path, "the file holds only digital silence")

    def _refuse_wild(self, block: Samples, log: Decoding) -> None:
        for first in np.flatnonzero(~(np.abs(block) <= _LARGEST_SAMPLE).all(axis=1))[:1]:
            kind = "NaN" if np.isnan(block[first]).any() else "infinite or far beyond full scale"
            at = (log.frames + first) / log.rate
            raise InputError(self.path, f"samples are {kind}, the first at {at:.3f} s")

    @functools.cached_property
    def _spool(self) -> Spool:
        return Spool(self.path, self.all_channels())

    @functools.cached_property
    def _covariance(self) -> NDArray[np.float64]:
        products, sums = np.zeros((self.channels, self.channels)), np.zeros(self.channels)
        for block in self.all_channels():
            crossed, summed = _moments(block.T)
            # In single precision, a channel that is mostly an offset would drown in rounding.
            if (2 * summed**2 > len(block) * np.diag(crossed)).any():
                crossed, summed = _moments(block.T.astype(float))
            products += crossed
            sums += summed
        return products - np.outer(sums, sums) / self._log.frames

    @property
    def _correlation(self) -> NDArray[np.float64]:
        spread = np.sqrt(np.maximum(np.diag(self._covariance), 1e-30))
        correlation: NDArray[np.float64] = self._covariance / np.outer(spread, spread)
        return correlation

    @property
    def _audible(self) -> NDArray[np.bool_]:
        power = np.diag(self._covariance)
        audible: NDArray[np.bool_] = power > _SILENT_POWER_RATIO * power.max()
        return audible

    def _channel_reason(self) -> str:
        if self._asked:
            return "it was asked for"
        if self._audible.sum() == 1:
            return "only it has sound"
        if self._correlation[self.channel - 1].min() < -_SAME_SOUND_CORRELATION:
            return "another is its inverted copy, so their average would be silence"
        if len(self.distinct_channels) == 1:
            return "the channels hold the same sound"
        return "the channels differ, and another can be chosen"


def _moments(planes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the sums of products and the sums of channels. A few are quicker pair by pair."""
    if len(planes) > 4:
        return planes @ planes.T, planes.sum(axis=1)
    crossed = np.empty((len(planes), len(planes)))
    for one, other in itertools.combinations_with_replacement(range(len(planes)), 2):
        crossed[one, other] = crossed[other, one] = planes[one].dot(planes[other])
    return crossed, np.einsum("ct->c", planes).astype(float)


def _stated(raw: RawFormat | str | None) -> RawFormat | None:
    return RawFormat.parse(raw) if isinstance(raw, str) else raw


def open_audio(
    path: PathLike, *, raw: RawFormat | str | None = None, channel: int | None = None
) -> AudioStream:
    """Open a recording of any length, to be read in blocks.

    `raw` states the format of a file without a header, such as "s16le:16000". `channel` counts
    from 1 and has no effect on a mono file. Raises `InputError` if the file cannot be used.
    """
    return AudioStream(path, _stated(raw), channel)


def load_audio(
    path: PathLike, *, raw: RawFormat | str | None = None, channel: int | None = None
) -> Recording:
    """Read one channel of a recording, at its own rate. The arguments are `open_audio`'s."""
    stream = open_audio(path, raw=raw, channel=channel)
    blocks = list(stream.blocks()) if stream.is_in_memory else [_grown(stream)]
    samples = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
    return Recording(
        samples, stream.rate, stream.input, stream.codec, stream.channels, stream.caveats
    )


def _grown(stream: AudioStream) -> Samples:
    """Join a long file's blocks in a growing buffer, which needs half the memory of a list."""
    buffer = bytearray()
    for block in stream.blocks():
        buffer += block.data
        if len(buffer) > MOST_SAMPLES_LOADED * block.itemsize:
            reason = "the audio is too long to hold in memory; read it in blocks"
            raise InputError(stream.path, reason)
    return np.frombuffer(buffer, np.float32)


@dataclass(frozen=True, kw_only=True)
class AudioOptions:
    """`open_audio`'s options, as one value to pass along with a batch."""

    raw: RawFormat | str | None = None
    channel: int | None = None

    def open(self, path: PathLike) -> AudioStream:
        return open_audio(path, raw=self.raw, channel=self.channel)

    def load(self, path: PathLike) -> Recording:
        return load_audio(path, raw=self.raw, channel=self.channel)

    def rate_of(self, path: PathLike) -> int:
        """Return a file's sample rate, reading only its first block."""
        log = Decoding()
        next(decode(path, _stated(self.raw), log))
        return log.rate


DEFAULT_AUDIO = AudioOptions()


def audio_kind(name: str) -> Kind:
    """Return a kind of sound, such as "test sound", that `write_audio` names in the file's tags."""

    def recognises(file: BinaryIO) -> bool:
        try:
            with soundfile.SoundFile(file) as sound:
                return bool(sound.software.startswith(f"earmark {name}"))
        except soundfile.LibsndfileError:
            return False

    return Kind(name, recognises)


def write_audio(
    path: PathLike,
    blocks: Iterable[Samples],
    rate: int,
    *,
    kind: str = "recording",
    channels: int = 1,
    bits: int = 16,
) -> None:
    """Write blocks atomically as WAV, FLAC or AIFF, by the extension of `path`."""
    container = PurePath(path).suffix.lstrip(".").upper()
    if container not in ("WAV", "FLAC", "AIFF"):
        raise InputError(path, "name the output .wav, .flac or .aiff")
    with atomic_write(path, audio_kind(kind)) as file:
        try:
            with soundfile.SoundFile(
                file.fileno(), "w", rate, channels, f"PCM_{bits}", format=container, closefd=False
            ) as sound:
                sound.software = f"earmark {kind}"
                for block in blocks:
                    sound.write(block)
        except soundfile.LibsndfileError as error:
            reason = error.error_string.rstrip(".").lower()
            raise InputError(path, f"cannot be written: {reason} (is the disk full?)") from error
