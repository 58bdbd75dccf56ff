"""MP3 and bare AAC: what stands before the first frame, in it, and after the last."""

import re

from earmark.io import mp3
from earmark.io.containers.structure import Source, Structure, encoder_mark

_MODES = ("stereo", "joint stereo", "two channels", "mono")
_SEARCHED = 4096
_TAGS_AT_THE_END = {b"TAG": "ID3v1", b"APETAGEX": "APE", b"LYRICSBEGIN": "Lyrics"}
# Encoders differ in whether they count their own header and their last frames.
_MISCOUNT = 3
# OPPO's recorder notes a level this often, for the waveform that it draws.
_OPPO_LEVEL_S = 0.07


def read_mpeg(source: Source, found: Structure) -> None:
    head, start = source.read(0, 4).ljust(4), mp3.after_tags(source.file, 0)
    found.note(ID3=f"2.{head[3]}" if head.startswith(b"ID3") else "absent")
    if re.match(rb"\xff[\xf0\xf1\xf8\xf9]", lead := source.read(start, 40)):
        found.note(container="aac", encoder_mark=encoder_mark(lead))
        return
    first = mp3.next_frames(source.file, start, min(source.size, start + _SEARCHED))
    if first is None or (rate := mp3.rate_at(source.file, first)) is None:
        return
    frames, _ = mp3.walk(source.file, first, source.size, rate)
    lead, end = source.read(first, 200), frames.cuts[-1]
    summary = re.search(rb"Xing|Info|VBRI", lead[4:42])
    # A frame may keep its data in those before it, which the first of a recording cannot.
    borrows = int.from_bytes(lead[4 if lead[1] & 1 else 6 :][:2]) >> (7 if rate >= 32000 else 8)
    length_s = max(frames.count, 1) * frames.samples_each / rate
    found.note(
        container="mp3",
        summary_frame=summary[0].decode() if summary else "absent",
        encoder_mark=encoder_mark(lead if summary else b""),
        first_frame="depends on an earlier one" if borrows or first > start else "whole",
        sample_rate=rate,
        channel_mode=_MODES[lead[3] >> 6],
        bit_rate=f"{(end - frames.cuts[0]) / length_s / 125:.0f} kb/s",
        trailer=_trailer(source, end),
    )
    if levels := _oppo_levels(source):
        # A pause breaks the run of frames, so the length is judged by the size.
        whole_s = length_s * (source.size - first) / max(end - first, 1)
        is_longer = levels.count(b",") * _OPPO_LEVEL_S > 1.03 * whole_s + 1
        found.note(trailer="levels and marks", level_table="too long" if is_longer else "fits")
    if frames.stated and abs(frames.stated - frames.count) > _MISCOUNT:
        found.faults.append(
            f"The header counts {frames.stated:,} frames, but {frames.count:,} follow it."
        )


def _trailer(source: Source, end: int) -> str:
    """Describe what follows the frames."""
    if end >= source.size:
        return "none" if end == source.size else "a broken frame"
    rest = source.read(end, 16)
    return next((name for sign, name in _TAGS_AT_THE_END.items() if rest.startswith(sign)), "other")


def _oppo_levels(source: Source) -> bytes:
    """Return the text that stands before a closing record of its own length, if there is one."""
    start = max(0, source.size - _SEARCHED)
    closing = re.search(rb"mark(.{4})mark", source.read(start, _SEARCHED), re.S)
    length = int.from_bytes(closing[1]) if closing else 0
    return source.read(start + closing.start() - length, length) if closing else b""
