"""Ogg: the headers of Opus and Vorbis, and how packets are laid in pages."""

import struct
from collections import Counter

from earmark.io.containers.structure import Source, Structure, listed, text

_PAGE = struct.Struct("<4sxBqII4xB")
_FIRST_PAGE, _LAST_PAGE = 2, 4
_MOST_COMMENTS = 200
# Frame lengths in tenths of a millisecond, by the five top bits of an Opus packet (RFC 6716).
_OPUS_FRAMES = (100, 200, 400, 600) * 3 + (100, 200) * 2 + (25, 50, 100, 200) * 4
# Serial numbers are random unless a program fixes them, and then they are small.
_FIXED_SERIALS = 1000


def read_ogg(source: Source, found: Structure) -> None:
    found.note(container="ogg")
    position, pages, flags, missing = 0, 0, 0, 0
    packets_a_page: Counter[int] = Counter()
    next_page: dict[int, int] = {}
    while (head := source.read(position, _PAGE.size + 255)).startswith(b"OggS"):
        _, flags, granule, serial, number, segments = _PAGE.unpack_from(head)
        lengths = head[_PAGE.size : _PAGE.size + segments]
        position += _PAGE.size + segments
        if flags & _FIRST_PAGE or serial not in next_page:
            source.count_part()
        elif number != next_page[serial]:
            missing += 1
        next_page[serial] = number + 1
        if pages == 0:
            found.note(serial=serial if serial < _FIXED_SERIALS else "random")
            _read_identification(source.read(position, sum(lengths)), found)
        elif pages == 1:
            _read_tags(source.read(position, sum(lengths)), found)
        elif granule > 0:
            if not packets_a_page and found.traces.get("codec") == "opus" and sum(lengths) > 1:
                found.note(packet_length=_packet_length(source.read(position, 2).ljust(2)))
            packets_a_page[segments - lengths.count(255)] += 1
        position, pages = position + sum(lengths), pages + 1
    found.note(end_flag="set" if flags & _LAST_PAGE else "absent", streams=len(next_page))
    if packets_a_page:
        ((usual, count),) = packets_a_page.most_common(1)
        if (total := packets_a_page.total()) >= 3:
            found.note(packets_a_page=usual if count >= max(2, 0.9 * total - 2) else "varying")
    if missing:
        found.faults.append(f"The Ogg pages are out of sequence in {missing:,} place(s).")
    if position != source.size:
        found.faults.append("The file does not end where its last Ogg page does.")


def read_comments(block: bytes, found: Structure) -> int:
    """Note a Vorbis comment block's vendor and field names, and return where the block ends."""
    (length,) = struct.unpack_from("<I", block)
    found.note(vendor=text(block[4 : 4 + length]))
    (count,) = struct.unpack_from("<I", block, 4 + length)
    position, names = 8 + int(length), list[str]()
    # A picture can carry the comments on to further pages.
    while len(names) < min(count, _MOST_COMMENTS) and position + 4 <= len(block):
        (length,) = struct.unpack_from("<I", block, position)
        names.append(text(block[position + 4 : position + 4 + min(length, 40)]).split("=")[0])
        position += 4 + length
    found.note(comment_fields=listed(names))
    return position


def _read_identification(packet: bytes, found: Structure) -> None:
    if packet.startswith(b"OpusHead"):
        channels, pre_skip, rate = struct.unpack_from("<BHI", packet, 9)
        found.note(codec="opus", channels=channels, pre_skip=pre_skip, sample_rate=rate)
    elif packet.startswith(b"\x01vorbis"):
        channels, rate = struct.unpack_from("<BI", packet, 11)
        found.note(codec="vorbis", channels=channels, sample_rate=rate)


def _read_tags(packet: bytes, found: Structure) -> None:
    if packet.startswith(b"OpusTags"):
        padding = len(packet) - 8 - read_comments(packet[8:], found)
        found.note(tag_padding="present" if padding > 1 else "absent")
    elif packet.startswith(b"\x03vorbis"):
        read_comments(packet[7:], found)


def _packet_length(start: bytes) -> str:
    frames = (1, 2, 2, start[1] & 63)[start[0] & 3]
    return f"{frames * _OPUS_FRAMES[start[0] >> 3] / 10:g} ms"
