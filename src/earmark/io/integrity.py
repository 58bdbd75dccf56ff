"""Signs that a recording was cut short, never closed or joined, which decoders pass over."""

import os
import re
import struct
from typing import BinaryIO, NamedTuple

from earmark.findings import Caveat

TRUNCATED = Caveat("truncated", "The file ends early: only the part that is present was read.")

# Writers that cannot seek back leave a length near the top of the signed or unsigned range.
_UNKNOWN_LENGTHS = (range(2**31 - 2**17, 2**31 + 1), range(2**32 - 2**17, 2**32))
# Fewer stray bytes than this are padding or a tag, not lost audio.
_LEAST_LOST_AUDIO_BYTES = 1024
_MOST_CHUNKS = 1000
_OGG_PAGE = struct.Struct("<4sxB20xB")
_OGG_FIRST_PAGE, _OGG_LAST_PAGE = 2, 4


class Integrity(NamedTuple):
    caveats: tuple[Caveat, ...] = ()
    read_past_length: bool = False


def check_integrity(file: BinaryIO, head: bytes) -> Integrity:
    """Compare what a container says of its length with what is there."""
    size = os.fstat(file.fileno()).st_size
    if head[:4] in (b"RIFF", b"RIFX", b"RF64") and head[8:12] == b"WAVE":
        return _check_wav(file, size, "big" if head[:4] == b"RIFX" else "little")
    if head.startswith(b"OggS"):
        return _check_ogg(file, size)
    if head.startswith(b"ID3") or head[0] == 0xFF:
        return _check_mp3(file, size, head)
    return Integrity()


def _check_wav(file: BinaryIO, size: int, order: str) -> Integrity:
    chunk = struct.Struct(">4sI" if order == "big" else "<4sI")
    position, wide_length = 12, None
    for _ in range(_MOST_CHUNKS):
        file.seek(position)
        header = file.read(24)
        if len(header) < chunk.size:
            break
        tag, length = chunk.unpack_from(header)
        position += chunk.size
        if tag == b"ds64":
            wide_length = int.from_bytes(header[16:24], "little")
        if tag == b"data":
            length = length if wide_length is None else wide_length
            file.seek(min(size, position + length))
            return _check_wav_data(length, size - position, file.read(9), chunk)
        position += length + length % 2
    return Integrity()


def _check_wav_data(length: int, present: int, after: bytes, chunk: struct.Struct) -> Integrity:
    spare = present - length
    if spare < 0:
        if any(length in lengths for lengths in _UNKNOWN_LENGTHS):
            text = "The header gives no length, so the file was read to its end."
            return Integrity((Caveat("length-repaired", text),))
        return Integrity((TRUNCATED,))
    for tail in (after, after[length % 2 :]):
        is_chunk = len(tail) >= chunk.size and re.match(rb"(?!RIFF)[A-Za-z_][\w ]{3}", tail)
        if tail.startswith((b"ID3", b"TAG")) or (is_chunk and chunk.unpack_from(tail)[1] < spare):
            return Integrity()
    if spare <= length % 2:
        return Integrity()
    # FFmpeg, which reads past the length, misreads some big-endian WAV.
    if (length and spare < _LEAST_LOST_AUDIO_BYTES) or chunk.format[0] == ">":
        text = f"{spare:,} bytes after the stated end of the audio were not read."
        return Integrity((Caveat("trailing-bytes", text),))
    text = (
        f"The header states {length:,} bytes of audio but {present:,} follow it, as when a "
        "recording is never closed or files are joined. All of them were read."
    )
    return Integrity((Caveat("length-repaired", text),), read_past_length=True)


def _check_ogg(file: BinaryIO, size: int) -> Integrity:
    position, links, flags = 0, 0, 0
    while position + _OGG_PAGE.size <= size:
        file.seek(position)
        signature, page_flags, segments = _OGG_PAGE.unpack(file.read(_OGG_PAGE.size))
        if signature != b"OggS":
            break
        links += bool(page_flags & _OGG_FIRST_PAGE and not flags & _OGG_FIRST_PAGE)
        flags = page_flags
        position += _OGG_PAGE.size + segments + sum(file.read(segments))
    caveats = []
    if links > 1:
        text = f"The file holds {links} Ogg streams, one after the other; they were joined."
        caveats.append(Caveat("chained-streams", text))
    if position > size:
        caveats.append(TRUNCATED)
    elif not flags & _OGG_LAST_PAGE:
        text = "The Ogg stream has no end mark, so it may be damaged or cut short."
        caveats.append(Caveat("truncated", text))
    return Integrity(tuple(caveats))


def _check_mp3(file: BinaryIO, size: int, head: bytes) -> Integrity:
    start = 0
    if head.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
    file.seek(start)
    # A Xing header whose two lowest flags are set gives the frame count, then the byte count.
    xing = re.search(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", file.read(64), re.S)
    return Integrity((TRUNCATED,) if xing and int.from_bytes(xing[1]) > size else ())
