"""Where each recording in a file begins and ends, and signs that it was cut short or never closed.

Decoders pass over all of these: of files joined end to end, most read only the first.
"""

import re
import struct
import sys
from collections.abc import Iterator
from typing import BinaryIO, Literal, NamedTuple

from earmark.findings import Caveat
from earmark.io import adts, mp3, signatures
from earmark.io.log import TRUNCATED, SeamKind
from earmark.io.spans import find_all, read_at

# Writers that cannot seek back leave a length near the top of the signed or unsigned range.
_UNKNOWN_LENGTHS = (range(2**31 - 2**17, 2**31 + 1), range(2**32 - 2**17, 2**32))
# Fewer stray bytes than this are padding or a tag, not lost audio.
_LEAST_LOST_AUDIO_BYTES = 1024
# Recorders put tables of levels and bookmarks after an MP3's frames: 0.2% of the file in OPPO's.
_LARGEST_TRAILER_SHARE = 0.05
_MOST_CHUNKS = 1000
_OGG_PAGE = struct.Struct("<4sxB20xB")
_OGG_FIRST_PAGE, _OGG_LAST_PAGE = 2, 4
_OGG_LATER_PAGE = re.compile(rb"OggS\0[\0\1\4\5]")
# WhatsApp and Telegram never mark a stream's end. Writers that do also name themselves in a tag.
_NO_END_MARK = re.compile(rb"OpusTags.\0\0\0(?!Lavf|ffmpeg)[ -~]*\0\0\0\0", re.S)
_MP4_BOXES = (b"mdat", b"moov", b"moof", b"mfra", b"free", b"meta", b"udta", b"uuid", b"sidx")
_FLAC_FRAME = re.compile(rb"\xff\xf8[\x10-\xff][\0-\xaf]")
_TS_PACKET = 188
_ASF_FILE_SIZE = re.compile(rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11.{32}(.{8}).{40}(.)", re.S)
_EBML_HEADER, _SEGMENT, _CLUSTER = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"


class Part(NamedTuple):
    """The bytes of one recording. `seam` is how it follows the last, with `lost_s` between them."""

    start: int
    end: int
    head: bytes
    caveats: tuple[Caveat, ...] = ()
    read_past_length: bool = False
    frames: mp3.Frames | None = None
    seam: SeamKind = "joined"
    lost_s: float = 0.0


def find_parts(file: BinaryIO, size: int) -> Iterator[Part]:
    """Yield the recordings in a file, which is nearly always one."""
    start = 0
    while start < size:
        head = read_at(file, start, signatures.HEAD_BYTES)
        if head.startswith((b"ID3", b"\xff")):
            first = mp3.after_tags(file, start)
            if mp3.rate_at(file, first):
                yield from _mp3_parts(file, first, size)
                return
            if adts.begins_at(file, first):
                for begin, end, lost_s in adts.unbroken(file, first, size):
                    yield Part(begin, end, head, seam="gap" if lost_s else "joined", lost_s=lost_s)
                return
        end = _end(file, start, size, head)
        yield _checked(file, Part(start, end, head))
        start = end


def _end(file: BinaryIO, start: int, size: int, head: bytes) -> int:
    """Return where another file begins, or else `size`."""
    stated = _stated_end(file, start, size, head)
    if stated in (size, size - 1) or (opening := signatures.opening_like(head)) is None:
        return size
    if stated and stated > start and signatures.has_header(read_at(file, min(stated, size), 16)):
        return stated
    if head.startswith(b"OggS"):  # Each of its tracks has an opening page.
        start = next(find_all(file, _OGG_LATER_PAGE, start, size), size)
    return next(find_all(file, opening, start + 1, size), size)


def _stated_end(file: BinaryIO, start: int, size: int, head: bytes) -> int | None:
    if head.startswith((b"RIFF", b"RIFX", b"FORM")):
        order: Literal["little", "big"] = "little" if head.startswith(b"RIFF") else "big"
        return start + 8 + int.from_bytes(head[4:8], order)
    if head.startswith(b"RF64"):
        return start + 8 + int.from_bytes(head[20:28], "little")
    if head[4:8] == b"ftyp":
        return _mp4_end(file, start, size)
    if head.startswith(b"caff"):
        return _caf_end(file, start + 8, size)
    if head.startswith(_EBML_HEADER):
        return _matroska_end(file, start, size)
    if head[: 3 * _TS_PACKET : _TS_PACKET] == b"GGG":
        return size + (start - size) % _TS_PACKET
    if (asf := _ASF_FILE_SIZE.search(head)) and not asf[2][0] & 1:  # 1 marks a broadcast
        return start + int.from_bytes(asf[1], "little")
    return _ogg_end(file, start, size)[0] if head.startswith(b"OggS") else None


def _checked(file: BinaryIO, part: Part) -> Part:
    start, end, head = part[:3]
    if head[:4] in (b"RIFF", b"RIFX", b"RF64") and head[8:12] == b"WAVE":
        return _check_wav(file, part)
    if head.startswith(b"fLaC"):
        return part._replace(caveats=after_flac(file, part))
    if head.startswith(b"OggS"):
        stated, closed = _ogg_end(file, start, end)
        if stated <= end and not closed and not _NO_END_MARK.search(head):
            text = "The Ogg stream has no end mark, so it may be damaged or cut short."
            return part._replace(caveats=(Caveat("truncated", text),))
    else:
        stated = _stated_end(file, start, end, head) or end
    is_cut = stated > end and not _is_unknown(stated - start - 8)
    return part._replace(caveats=(TRUNCATED,)) if is_cut else part


def _is_unknown(length: int) -> bool:
    return any(length in lengths for lengths in _UNKNOWN_LENGTHS)


def _check_wav(file: BinaryIO, part: Part) -> Part:
    chunk = struct.Struct(">4sI" if part.head.startswith(b"RIFX") else "<4sI")
    position, wide_length = part.start + 12, None
    for _ in range(_MOST_CHUNKS):
        if position + chunk.size > part.end:
            break
        header = read_at(file, position, 24)
        tag, length = chunk.unpack_from(header)
        position += chunk.size
        if tag == b"ds64":
            wide_length = int.from_bytes(header[16:24], "little")
        if tag == b"data":
            length = length if wide_length is None else wide_length
            after = read_at(file, min(part.end, position + length), 9)
            caveat, read_on = _check_wav_data(length, part.end - position, after, chunk)
            return part._replace(caveats=(caveat,), read_past_length=read_on) if caveat else part
        position += length + length % 2
    return part


def _check_wav_data(
    length: int, present: int, after: bytes, chunk: struct.Struct
) -> tuple[Caveat | None, bool]:
    """Return any caveat, and whether audio follows the stated end."""
    spare = present - length
    if spare < 0:
        text = "The header gives no length, so the file was read to its end."
        return Caveat("length-repaired", text) if _is_unknown(length) else TRUNCATED, False
    if spare <= length % 2:
        return None, False
    for tail in (after, after[length % 2 :]):
        is_chunk = len(tail) >= chunk.size and re.match(rb"[A-Za-z_][\w ]{3}", tail)
        if tail.startswith((b"ID3", b"TAG")) or (is_chunk and chunk.unpack_from(tail)[1] < spare):
            return None, False
    # FFmpeg, which reads past the length, misreads some big-endian WAV.
    if (length and spare < _LEAST_LOST_AUDIO_BYTES) or chunk.format[0] == ">":
        return _trailing(spare), False
    text = (
        f"The header states {length:,} bytes of audio but {present:,} follow it, as when a "
        "recording is never closed. All of them were read."
    )
    return Caveat("length-repaired", text), True


def _trailing(count: int) -> Caveat:
    return Caveat("trailing-bytes", f"{count:,} bytes after the end of the audio were not read.")


def after_flac(file: BinaryIO, part: Part) -> tuple[Caveat, ...]:
    """Name what follows a FLAC stream. It states no size, but its last frame should be last."""
    head = part.head
    frame_samples, total = int.from_bytes(head[10:12]), int.from_bytes(head[18:26]) % 2**36
    number, largest = (total - 1) // max(1, frame_samples), int.from_bytes(head[15:18])
    if not largest or not 0 <= number <= sys.maxunicode:
        return ()
    coded = chr(number).encode(errors="surrogatepass")

    def last_frames(start: int, end: int) -> Iterator[int]:
        starts = find_all(file, _FLAC_FRAME, start, end)
        return (at for at in starts if read_at(file, at + 4, len(coded)) == coded)

    near = max(part.start, part.end - largest - _LEAST_LOST_AUDIO_BYTES)
    if any(last_frames(near, part.end)):
        return ()
    found = max(last_frames(part.start, near), default=None)
    return (_trailing(part.end - found - largest),) if found else ()


def _ogg_end(file: BinaryIO, position: int, size: int) -> tuple[int, bool]:
    """Return where the pages end or a new stream begins, and whether the last is marked so."""
    flags = _OGG_FIRST_PAGE
    while position < size:
        header = read_at(file, position, _OGG_PAGE.size)
        if not b"OggS".startswith(header[:4]):
            break
        if len(header) < _OGG_PAGE.size:
            return position + _OGG_PAGE.size, False
        _, page_flags, segments = _OGG_PAGE.unpack(header)
        if page_flags & _OGG_FIRST_PAGE and not flags & _OGG_FIRST_PAGE:
            break
        flags = page_flags
        position += _OGG_PAGE.size + segments + sum(file.read(segments))
    return position, bool(flags & _OGG_LAST_PAGE)


def _mp4_end(file: BinaryIO, start: int, size: int) -> int:
    """Return where the boxes end or a new file begins."""
    position = start
    while position + 8 <= size:
        header = read_at(file, position, 16)
        length, kind = int.from_bytes(header[:4]), header[4:8]
        length = int.from_bytes(header[8:]) if length == 1 else length or size - position
        is_stray = length < 8 or (position + length > size and kind not in _MP4_BOXES)
        if is_stray or (kind == b"ftyp" and position > start):
            break
        position += length
    return position


def _caf_end(file: BinaryIO, position: int, size: int) -> int:
    while position + 12 <= size and re.match(rb"(?!caff)[a-z]{4}\0", read_at(file, position, 5)):
        position += 12 + int.from_bytes(read_at(file, position + 4, 8))
    return position


def _matroska_end(file: BinaryIO, start: int, size: int) -> int:
    """Return where the elements end or a new file begins. Browsers state only the blocks' sizes."""
    position = start
    while position < size:
        header = read_at(file, position, 12).ljust(12, b"\x01")
        name = header[: 9 - header[0].bit_length()]
        if len(name) > 4 or not header[len(name)] or (name == _EBML_HEADER and position > start):
            break
        width = 9 - header[len(name)].bit_length()
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(header[len(name) : len(name) + width]) & unknown
        is_open = length == unknown and name in (_SEGMENT, _CLUSTER)
        position += len(name) + width + (0 if is_open else length)
        if name == _SEGMENT and not is_open:
            break
    return position


def _mp3_parts(file: BinaryIO, start: int | None, size: int) -> Iterator[Part]:
    seam: SeamKind = "joined"
    lost_s, missing = 0.0, 0
    while start is not None and (rate := mp3.rate_at(file, start)):
        frames, last = mp3.walk(file, start, size, rate)
        end = frames.cuts[-1]
        missing = frames.stated or missing
        missing -= frames.count
        # A frame is at least 24 bytes long, and may hold a false header of its own.
        beyond = mp3.after_tags(file, end)
        following = beyond if mp3.rate_at(file, beyond) else mp3.next_frames(file, last + 24, size)
        if following is not None and following < end:
            frames = mp3.walk(file, start, last, rate)[0]
        is_new = following is not None and (
            mp3.has_encoder_header(file, following)
            or read_at(file, end, 3) in (b"ID3", b"TAG")
            or following == end
        )
        caveats: tuple[Caveat, ...] = ()
        if end > size:
            frames, caveats = mp3.walk(file, start, last, rate)[0], (TRUNCATED,)
        elif following is None or is_new:
            caveats = (TRUNCATED,) if missing > 1 else _trailer(file, end, following or size, size)
        head = read_at(file, start, signatures.HEAD_BYTES)
        yield Part(start, frames.cuts[-1], head, caveats, False, frames, seam, lost_s)
        if following is None or is_new:
            seam, lost_s, missing = "joined", 0.0, 0
        elif following < end and mp3.follows_filler(file, following):
            seam, lost_s, missing = "paused", 0.0, missing
        else:
            # As many frames as would fit, at the size of those before them.
            each = (frames.cuts[-1] - frames.cuts[0]) / frames.count if frames.count else end - last
            lost = max(1, round((following - frames.cuts[-1]) / max(each, 24)))
            seam, lost_s, missing = "gap", lost * frames.samples_each / rate, 0
        start = following


def _trailer(file: BinaryIO, start: int, end: int, size: int) -> tuple[Caveat, ...]:
    head = read_at(file, start, 8)
    if 0 < end - start < 3 and head.startswith(b"\xff"):
        return (TRUNCATED,)
    is_tag = head.startswith((b"ID3", b"TAG", b"APETAGEX", b"LYRICS"))
    is_small = end - start < max(_LEAST_LOST_AUDIO_BYTES, _LARGEST_TRAILER_SHARE * size)
    return () if is_tag or is_small else (_trailing(end - start),)
