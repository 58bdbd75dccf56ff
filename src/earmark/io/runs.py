"""Intact MP3 and FLAC, decoded a run of frames at a time.

Asking FFmpeg for one frame at a time costs more than decoding it. At the first thing out of order
these raise `NotIntact`, and a reader that can step over damage takes over.
"""

import itertools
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

# Whole frames, and how many samples the stream has had by their end.
_Run = tuple[bytes, int]

_flac_bytes_seen = 0


class NotIntact(Exception):
    """The samples so far are right, and the rest need another reader."""


def mp3_blocks(file: BinaryIO, frames: Frames) -> Iterator[Samples]:
    """Yield the samples of `frames`, without the encoder's delay and padding."""
    runs = (
        (read_at(file, start, end - start), min(k * RUN_FRAMES, frames.count) * frames.samples_each)
        for k, (start, end) in enumerate(itertools.pairwise(frames.cuts), 1)
    )
    done = 0
    for block in _decoded("mp3float", None, runs):
        yield block[max(0, frames.skipped - done) : max(0, frames.kept - done)]
        done += len(block)


def flac_blocks(file: BinaryIO, end: int) -> Iterator[tuple[int, Samples]]:
    """Yield the rate and the samples of a FLAC file of `end` bytes."""
    global _flac_bytes_seen
    _flac_bytes_seen += end
    if "av" not in sys.modules and _flac_bytes_seen < _FLAC_BYTES_BEFORE_LOADING:
        raise NotIntact
    info, position, is_last = read_at(file, 8, 34), 4, False
    while not is_last and position < end:
        header = read_at(file, position, 4)
        position, is_last = position + 4 + int.from_bytes(header[1:]), header[0] > 127
    layout = int.from_bytes(info[10:18])
    rate, channels, total = layout >> 44, (layout >> 41 & 7) + 1, layout % 2**36
    frame_samples = int.from_bytes(info[2:4])
    most_frames = _FLAC_RUN_VALUES // (channels * max(1, frame_samples))
    runs = _flac_runs(file, position, end, most_frames, frame_samples, total)
    for block in _decoded("flac", info, runs):
        yield rate, block


def _flac_runs(
    file: BinaryIO, position: int, end: int, most_frames: int, frame_samples: int, total: int
) -> Iterator[_Run]:
    sync, number = read_at(file, position, 3), 0
    if not sync.startswith(_FLAC_FIXED_SYNC):
        raise NotIntact
    while end - position > _FLAC_RUN_BYTES or total > (number + most_frames) * frame_samples:
        data = read_at(file, position, _FLAC_RUN_BYTES)
        cut = data.rfind(sync, 1)
        while cut > 0 and not 0 < _frame_number(data[cut + 4 : cut + 11]) - number <= most_frames:
            cut = data.rfind(sync, 1, cut)
        number = _frame_number(data[cut + 4 : cut + 11])
        if cut < 0 or number * frame_samples >= total:
            raise NotIntact
        yield data[:cut], number * frame_samples
        position += cut
    data = read_at(file, position, end - position)
    # FFmpeg would skip a second file's header, and with it the rest of the run.
    if b"fLaC" in data or data.count(_FLAC_FIXED_SYNC) > 2 * most_frames:
        raise NotIntact
    yield data, total


def _frame_number(coded: bytes) -> int:
    """Frames are numbered as UTF-8 numbers letters, but with no numbers left out."""
    width = 8 - (coded[0] ^ 0xFF).bit_length() if coded else 0
    number = coded[0] & 0x7F >> width if coded else -1
    for byte in coded[1:width]:
        number = number << 6 | byte & 0x3F
    return number


def _decoded(codec: str, setup: bytes | None, runs: Iterable[_Run]) -> Iterator[Samples]:
    import av

    decoder, joined = av.CodecContext.create(codec, "r"), av.AudioFifo()
    decoder.thread_count = 1
    if setup:
        decoder.extradata, decoder.options = setup, {"err_detect": "crccheck+explode"}
    for run, samples_by_its_end in runs:
        try:
            for frame in decoder.decode(av.Packet(run)):  # type: ignore[attr-defined]
                joined.write(frame)
        except (av.FFmpegError, ValueError) as error:  # ValueError: the format changes
            raise NotIntact from error
        # A frame that cannot be decoded may be dropped without an error.
        if joined.samples_written != samples_by_its_end or (whole := joined.read()) is None:
            raise NotIntact
        yield samples_of(whole)
