"""The frames of a bare AAC file. It has no clock, and FFmpeg drops what lies between them."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from earmark.io.mp3 import after_tags
from earmark.io.spans import find_all, read_at

_SYNC = re.compile(rb"\xff[\xf0\xf1\xf8\xf9]")
_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
_HEADER_BYTES, _FRAME_SAMPLES = 7, 1024
# Three headers in their right places do not happen by chance.
_TELLING_FRAMES = 3


def begins_at(file: BinaryIO, position: int) -> bool:
    """Whether frames begin at `position`."""
    for _ in range(_TELLING_FRAMES):
        if not (size := _frame_size(file, position)):
            return False
        position += size
    return True


def unbroken(file: BinaryIO, start: int, size: int) -> Iterator[tuple[int, int, float]]:
    """Yield the start and end of each run of frames, and the seconds lost before it."""
    lost_s = 0.0
    while True:
        position, last, count = start, start, 0
        while length := _frame_size(file, position):
            last, position, count = position, position + length, count + 1
            # Streams put tags between their frames, which FFmpeg passes over.
            if read_at(file, position, 3) == b"ID3":
                position = after_tags(file, position)
        resumed = (at for at in find_all(file, _SYNC, last + 1, size) if begins_at(file, at))
        if position >= size or (following := next(resumed, None)) is None:
            yield start, size, lost_s
            return
        # The damage begins in the last frame or right after it.
        yield start, last, lost_s
        frame_s = _FRAME_SAMPLES / _RATES[read_at(file, start + 2, 1)[0] >> 2 & 15]
        start, lost_s = following, frame_s * round((following - last) * count / (position - start))


def _frame_size(file: BinaryIO, position: int) -> int:
    header = read_at(file, position, _HEADER_BYTES)
    if len(header) < _HEADER_BYTES or not _SYNC.match(header) or header[2] >> 2 & 15 >= len(_RATES):
        return 0
    size = int.from_bytes(header[3:6]) >> 5 & 0x1FFF
    return size if size > _HEADER_BYTES else 0
