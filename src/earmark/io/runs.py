"""Intact MP3 and FLAC, decoded a run of frames at a time.

Asking FFmpeg for one frame at a time costs more than decoding it. At the first thing out of order
these raise `NotIntact`, and a reader that can step over damage takes over.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from earmark.dsp.resampling import Samples
from earmark.io.ffmpeg import samples_of
from earmark.io.mp3 import RUN_FRAMES, Frames
from earmark.io.spans import read_at

# FFmpeg decodes FLAC a fifth faster than libsndfile, but takes 0.1 s to load: one small file
# should not wait for that, and a batch should not go without it.
_FLAC_BYTES_BEFORE_LOADING = 2**22
_FLAC_RUN_BYTES = 2**16
# Silence takes a few bytes a frame, so a run is also bounded in samples.
_FLAC_RUN_VALUES = 2**20
_FLAC_FIXED_SYNC = b"\xff\xf8"

_flac_bytes_seen = 0


class NotIntact(Exception):
    """The samples so far are right, and the rest need another reader."""


def mp3_blocks(file: BinaryIO, frames: Frames) -> Iterator[Samples]:
    """Yield the samples of `frames`, without the encoder's delay and padding."""
    cuts, done = frames.cuts, 0
    runs = (read_at(file, cuts[k], cuts[k + 1] - cuts[k]) for k in range(len(cuts) - 1))
    for index, block in enumerate(_decoded("mp3float", None, runs), 1):
        # A frame that cannot be decoded is dropped without an error.
        whole = frames.count if index == len(cuts) - 1 else index * RUN_FRAMES
        if done + len(block) != whole * frames.samples_each:
            raise NotIntact
        yield block[max(0, frames.skipped - done) : max(0, frames.kept - done)]
        done += len(block)


def flac_blocks(file: BinaryIO, start: int, end: int) -> Iterator[tuple[int, Samples]]:
    """Yield the rate and the samples of the FLAC stream from `start` to `end`."""
    global _flac_bytes_seen
    _flac_bytes_seen += end - start
    if "av" not in sys.modules and _flac_bytes_seen < _FLAC_BYTES_BEFORE_LOADING:
        raise NotIntact
    info, position, is_last = read_at(file, start + 8, 34), start + 4, False
    while not is_last and position < end:
        header = read_at(file, position, 4)
        position, is_last = position + 4 + int.from_bytes(header[1:]), header[0] > 127
    layout = int.from_bytes(info[10:18])
    rate, channels, total = layout >> 44, (layout >> 41 & 7) + 1, layout % 2**36
    most_frames = _FLAC_RUN_VALUES // (channels * max(1, int.from_bytes(info[2:4])))
    done = 0
    for block in _decoded("flac", info, _flac_runs(file, position, end, most_frames)):
        done += len(block)
        yield rate, block
    if done != total:
        raise NotIntact


def _flac_runs(file: BinaryIO, position: int, end: int, most_frames: int) -> Iterator[bytes]:
    sync, number = read_at(file, position, 3), 0
    if not sync.startswith(_FLAC_FIXED_SYNC):
        raise NotIntact
    while position < end:
        data = read_at(file, position, min(_FLAC_RUN_BYTES, end - position))
        cut = len(data)
        while (cut := data.rfind(sync, 1, cut)) > 0:
            # Frames are numbered as UTF-8 numbers letters.
            letter = data[cut + 4 : cut + 8].decode(errors="surrogateescape")[:1]
            if letter and number < ord(letter) <= number + most_frames:
                number = ord(letter)
                break
        else:
            if position + len(data) < end or data.count(sync) > most_frames:
                raise NotIntact
            cut = len(data)
        yield data[:cut]
        position += cut


def _decoded(codec: str, setup: bytes | None, runs: Iterable[bytes]) -> Iterator[Samples]:
    import av

    decoder, joined = av.CodecContext.create(codec, "r"), av.AudioFifo()
    decoder.thread_count = 1
    if setup:
        decoder.extradata, decoder.options = setup, {"err_detect": "crccheck+explode"}
    for run in runs:
        try:
            for frame in decoder.decode(av.Packet(run)):  # type: ignore[attr-defined]
                joined.write(frame)
        except (av.FFmpegError, ValueError) as error:  # ValueError: the format changes
            raise NotIntact from error
        if (whole := joined.read()) is None:
            raise NotIntact
        yield samples_of(whole)
