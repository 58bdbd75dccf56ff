"""Matroska and WebM, up to the first cluster of sound."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from earmark.io.containers.structure import Source, Structure, listed, text

_HEADER, _SEGMENT, _INFO, _TRACKS, _CLUSTER = (
    0x1A45DFA3,
    0x18538067,
    0x1549A966,
    0x1654AE6B,
    0x1F43B675,
)
_TRACK, _AUDIO, _DATE = 0xAE, 0xE1, 0x4461
_NAMES = {
    0x114D9B74: "SeekHead",
    _INFO: "Info",
    _TRACKS: "Tracks",
    0x1254C367: "Tags",
    0x1C53BB6B: "Cues",
    _CLUSTER: "Cluster",
    0xEC: "Void",
    0xBF: "CRC",
    0x2AD7B1: "TimestampScale",
    0x4489: "Duration",
    0x4D80: "MuxingApp",
    0x5741: "WritingApp",
    0x73A4: "SegmentUUID",
    _DATE: "Date",
}
_EPOCH = datetime(2001, 1, 1, tzinfo=UTC)


class _Element(NamedTuple):
    id: int
    start: int
    end: int
    is_sized: bool

    @property
    def name(self) -> str:
        return _NAMES.get(self.id, f"{self.id:X}")


def read_matroska(source: Source, found: Structure) -> None:
    def fields(parent: _Element | None) -> dict[int, _Element]:
        return {each.id: each for each in _elements(source, parent)} if parent else {}

    def value(element: _Element | None) -> bytes:
        return source.read(element.start, min(element.end - element.start, 256)) if element else b""

    top = {each.id: each for each in _elements(source, _Element(0, 0, source.size, True), _SEGMENT)}
    found.note(
        container="matroska", document_type=text(value(fields(top.get(_HEADER)).get(0x4282)))
    )
    if _SEGMENT not in top:
        return
    parts = list(_elements(source, top[_SEGMENT], _CLUSTER))
    by_id = {part.id: part for part in parts}
    info = fields(by_id.get(_INFO))
    found.note(
        layout=listed(part.name for part in parts),
        segment_size="known" if top[_SEGMENT].is_sized else "unknown",
        info_fields=listed(each.name for each in info.values()),
        muxing_app=text(value(info.get(0x4D80))),
        writing_app=text(value(info.get(0x5741))),
    )
    if _CLUSTER in by_id:
        found.note(cluster_size="known" if by_id[_CLUSTER].is_sized else "unknown")
    if _DATE in info:
        (nanoseconds,) = struct.unpack(">q", value(info[_DATE]))
        found.dates["created"] = _EPOCH + timedelta(seconds=nanoseconds // 10**9)
    entries = _elements(source, by_id[_TRACKS]) if _TRACKS in by_id else ()
    tracks = [fields(entry) for entry in entries if entry.id == _TRACK]
    if track := next((each for each in tracks if _AUDIO in each), None):
        channels = int.from_bytes(value(fields(track[_AUDIO]).get(0x9F))[:8]) or 1
        found.note(tracks=len(tracks), codec=text(value(track.get(0x86))), channels=channels)
        if (private := value(track.get(0x63A2))).startswith(b"OpusHead"):
            pre_skip, rate = struct.unpack_from("<HI", private, 10)
            found.note(pre_skip=pre_skip, sample_rate=rate)


def _elements(source: Source, parent: _Element, last: int | None = None) -> Iterator[_Element]:
    """Yield an element's children, up to the first whose id is `last`."""
    position = parent.start
    while position < parent.end and (head := source.read(position, 12)):
        source.count_part()
        id_length = 9 - head[0].bit_length()
        if id_length > 4 or len(head) <= id_length or not head[id_length]:
            return
        size_length = 9 - head[id_length].bit_length()
        unknown = (1 << 7 * size_length) - 1
        size = int.from_bytes(head[id_length : id_length + size_length]) & unknown
        start = position + id_length + size_length
        position = parent.end if size == unknown else min(parent.end, start + size)
        element = _Element(int.from_bytes(head[:id_length]), start, position, size != unknown)
        yield element
        if element.id == last:
            return
