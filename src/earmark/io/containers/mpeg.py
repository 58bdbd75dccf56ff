"""MP3 and bare AAC: what stands before the first frame, in it, and after the last."""

import re
from typing import NamedTuple

from earmark.io.containers.structure import Source, Structure, encoder_mark, listed

_KILOBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
_MODES = ("stereo", "joint stereo", "two channels", "mono")
_SEARCHED_FOR_FIRST_FRAME = 4096
_READ_AT_ONCE = 2**20
_TAGS_AT_THE_END = {b"TAG": "ID3v1", b"APETAGEX": "APE", b"LYRICSBEGIN": "Lyrics"}


class _Frame(NamedTuple):
    length: int
    kilobits: int
    rate: int
    is_mpeg_1: bool


def read_mpeg(source: Source, found: Structure) -> None:
    start, head = 0, source.read(0, 10)
    found.note(ID3="absent")
    if head.startswith(b"ID3") and len(head) == 10:
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
        found.note(ID3=f"2.{head[3]}")
    lead = source.read(start, _SEARCHED_FOR_FIRST_FRAME)
    if re.match(rb"\xff[\xf0\xf1\xf8\xf9]", lead):
        found.note(container="aac", encoder_mark=encoder_mark(lead[:40]))
        return
    skipped = next((at for at in range(len(lead)) if _frame(lead[at : at + 4])), 0)
    lead = lead[skipped:]
    if (first := _frame(lead[:4])) is None:
        return
    summary = re.search(rb"Xing|Info|VBRI", lead[4:42])
    side = lead[4 if lead[1] & 1 else 6 :].ljust(2)
    borrowed = int.from_bytes(side[:2]) >> (7 if first.is_mpeg_1 else 8)
    end, frames, bit_rates = _walk(source, start + skipped, skip_first=bool(summary))
    found.note(
        container="mp3",
        summary_frame=summary[0].decode() if summary else "absent",
        encoder_mark=encoder_mark(lead[: first.length] if summary else b""),
        first_frame="depends on an earlier one" if borrowed or skipped else "whole",
        sample_rate=first.rate,
        channel_mode=_MODES[lead[3] >> 6],
        stated_bit_rate=f"{min(bit_rates)} kb/s" if len(bit_rates) == 1 else "variable",
        trailer=_trailer(source, end),
    )
    if summary and summary[0] != b"VBRI":
        fields = lead[4 + summary.end() :][:8]
        stated = int.from_bytes(fields[4:])
        if len(fields) == 8 and fields[3] & 1 and stated and abs(stated - frames) > 3:
            found.faults.append(f"The header counts {stated:,} frames, but {frames:,} follow it.")


def _frame(header: bytes) -> _Frame | None:
    """Return the measures of a Layer III frame, if this is the header of one."""
    if len(header) < 4 or header[0] != 0xFF or header[1] & 0xE6 != 0xE2:
        return None
    version, rate_index = header[1] >> 3 & 3, header[2] >> 2 & 3
    kilobits = _KILOBITS[version == 3][header[2] >> 4]
    if version == 1 or rate_index == 3 or not kilobits:
        return None
    rate = (44100, 48000, 32000)[rate_index] // (4, 0, 2, 1)[version]
    length = (144_000 if version == 3 else 72_000) * kilobits // rate + (header[2] >> 1 & 1)
    return _Frame(length, kilobits, rate, version == 3)


def _walk(source: Source, start: int, *, skip_first: bool) -> tuple[int, int, set[int]]:
    """Return where the unbroken run of frames ends, how many they are, and their bit rates."""
    known: dict[bytes, _Frame | None] = {}
    count, bit_rates = -skip_first, set()
    while len(block := source.read(start, _READ_AT_ONCE)) >= 4:
        at = 0
        while at + 4 <= len(block):
            if (header := block[at : at + 3]) not in known:
                known[header] = _frame(header + b"\0")
            if (frame := known[header]) is None:
                return start + at, count, bit_rates
            if count >= 0:
                bit_rates.add(frame.kilobits)
            at, count = at + frame.length, count + 1
        start += at
    return start, count, bit_rates


def _trailer(source: Source, end: int) -> str:
    """Describe what follows the frames."""
    if end >= source.size:
        return "none" if end == source.size else "a broken frame"
    rest = source.read(end, 16)
    kinds = [name for sign, name in _TAGS_AT_THE_END.items() if rest.startswith(sign)]
    tail = source.read(max(end, source.size - 4096), 4096)
    if re.search(rb"\d,-?\d+,?mark.{4}mark", tail, re.S):
        kinds.append("levels and marks")
    return listed(kinds or ["other bytes"])
