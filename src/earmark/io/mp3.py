"""The frames of an MP3 file: where they run unbroken, and what lies between and after them.

MP3 has no clock and often no length, so decoders pass over joins, lost bytes and a missing end.
"""

import itertools
import re
from dataclasses import dataclass, replace
from typing import BinaryIO

from earmark.io.spans import find_all, read_at

# Frames that are decoded in one call: about a second.
RUN_FRAMES = 48
# Three headers in their right places do not happen by chance.
_TELLING_FRAMES = 3
# What a decoder adds to the delay that an encoder states.
_DECODER_DELAY = 529
_SYNC = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_OPENINGS = frozenset({b"Xing", b"Info", b"VBRI"})
_NO_SOUND = bytes(7)
_FILLER = re.compile(rb"([\x00\x55\xaa\xff])\1{7}")
_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_KILOBITS = {
    True: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    False: (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}


def _frame_sizes(version: int, rate_code: int) -> dict[bytes, int]:
    """Map the first three bytes of each Layer III header at one rate to its frame's length."""
    rate, first = _RATES[version][rate_code], version == 3
    return {
        bytes([0xFF, 0xE2 | version << 3 | unguarded, code << 4 | rate_code << 2 | flags]): (
            (144_000 if first else 72_000) * kilobits // rate + (flags >> 1)
        )
        for code, kilobits in enumerate(_KILOBITS[first], 1)
        for unguarded, flags in itertools.product(range(2), range(4))
    }


_SIZES = {_RATES[v][code]: _frame_sizes(v, code) for v in _RATES for code in range(3)}


@dataclass(frozen=True)
class Frames:
    """`count` frames that follow one another. `cuts` are places between them, first to last.

    The decoded samples from `skipped` up to `kept` are the recording; the rest are the encoder's.
    `stated` is the count in the encoder's own header frame, if it wrote one.
    """

    rate: int
    count: int
    cuts: list[int]
    skipped: int
    kept: int
    stated: int | None

    @property
    def samples_each(self) -> int:
        return 1152 if self.rate >= 32000 else 576


def after_tags(file: BinaryIO, position: int) -> int:
    """Return the place after any ID3 tags, and the zeros that pad them, at `position`."""
    while True:
        head = read_at(file, position, 4096)
        if head.startswith(b"ID3"):
            size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
            position += 10 + size
        elif head.startswith(b"TAG"):
            position += 128
        elif head.startswith(b"\0"):
            position += len(head) - len(head.lstrip(b"\0"))
        else:
            return position


def rate_at(file: BinaryIO, position: int) -> int | None:
    """Return the sample rate of the frames that begin at `position`, if any do."""
    header = read_at(file, position, 3)
    rate = next((rate for rate, sizes in _SIZES.items() if header in sizes), None)
    for _ in range(_TELLING_FRAMES):
        if rate is None or header not in _SIZES[rate]:
            return None
        position += _SIZES[rate][header]
        header = read_at(file, position, 3)
    return rate


def next_frames(file: BinaryIO, start: int, end: int) -> int | None:
    """Return the first place from `start` at which frames begin."""
    return next((at for at in find_all(file, _SYNC, start, end) if rate_at(file, at)), None)


def has_encoder_header(file: BinaryIO, position: int) -> bool:
    """Whether the frame at `position` is the one with which an encoder opens a file."""
    return _encoder_header(read_at(file, position, 64)) is not None


def follows_filler(file: BinaryIO, position: int) -> bool:
    """Whether the frame before `position` had ended its sound and was being padded out."""
    return bool(_FILLER.fullmatch(read_at(file, position - 8, 8)))


def walk(file: BinaryIO, start: int, end: int, rate: int) -> tuple[Frames, int]:
    """Follow frames from `start`. Also return where the last of them begins.

    That one may be shorter than it says; the last of the `cuts` is where it should end.
    """
    sizes, first = _SIZES[rate], read_at(file, start, 256)
    stated, delay, padding = _encoder_header(first) or (None, None, 0)
    position = last = start + (sizes[first[:3]] if _encoder_header(first) else 0)
    cuts, count, header = [], 0, read_at(file, position, 40)
    while position < end and (size := sizes.get(header[:3])):
        # An encoder's header frame has zeros where others describe their sound.
        if header[6:13] == _NO_SOUND and _encoder_header(header):
            break
        if not count % RUN_FRAMES:
            cuts.append(position)
        count, last, position = count + 1, position, position + size
        header = file.read(size)[size - 40 :] if size >= 40 else read_at(file, position, 40)
    frames = Frames(rate, count, [*cuts, position], 0, 0, stated)
    total = count * frames.samples_each
    skipped = 0 if delay is None else delay + _DECODER_DELAY
    kept = min(total, total - padding + _DECODER_DELAY) if count == stated else total
    return replace(frames, skipped=skipped, kept=kept), last


def _encoder_header(frame: bytes) -> tuple[int | None, int | None, int] | None:
    """Return the count of frames, the delay and the padding that a file's first frame states."""
    place = next((at for at in (13, 21, 36) if frame[at : at + 4] in _OPENINGS), None)
    if place is None:
        return None
    if frame.startswith(b"VBRI", place):
        return None, None, 0
    flags = int.from_bytes(frame[place + 4 : place + 8])
    count = int.from_bytes(frame[place + 8 : place + 12]) if flags & 1 else None
    lame = place + 8 + sum(size for bit, size in enumerate((4, 4, 100, 4)) if flags >> bit & 1)
    if frame[lame : lame + 4] not in (b"LAME", b"Lavf", b"Lavc"):
        return count or None, None, 0
    delay, padding = divmod(int.from_bytes(frame[lame + 21 : lame + 24]), 4096)
    return count or None, delay, padding
