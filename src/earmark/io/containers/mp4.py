"""MP4, M4A, 3GP and QuickTime: the order of the boxes and the habits within them."""

import itertools
import re
import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from earmark.io.containers.structure import Source, Structure, code, encoder_mark, listed, text

_CONTAINERS = frozenset({"moov", "trak", "edts", "mdia", "minf", "stbl", "udta"})
_EPOCH = datetime(1904, 1, 1, tzinfo=UTC)
_UNIX_EPOCH_S = 2_082_844_800
_LATEST_DATE_S = 2**33
_WINDOWS_BUILD = bytes.fromhex("5ca708fb328e4205a861650eca0a9596")
_MOST_TOP_BOXES = 200
_MOST_EDITS = 1000
# Encoders' lead-in and padding, and the lag of a phone's sound behind its picture, are shorter.
_HIDDEN_S = 0.5
_STREAM_DESCRIPTOR = re.compile(
    rb"esds\0{4}\x03(?P<long>[\x80-\xff]{0,3}).(?P<id>..).\x04[\x80-\xff]{0,3}..{9}(?P<bit_rate>.{4})"
    rb"(?:\x05[\x80-\xff]{0,3}.(?P<config>..))?",
    re.S,
)


class _Box(NamedTuple):
    name: str
    start: int
    end: int
    is_wide: bool
    children: tuple["_Box", ...]

    def find(self, *path: str) -> "_Box":
        """Return the first box on a path below this one, or an empty box."""
        if not path:
            return self
        return next((box for box in self.children if box.name == path[0]), _ABSENT).find(*path[1:])

    @property
    def layout(self) -> str:
        return listed(box.name + "64" * box.is_wide for box in self.children)


_ABSENT = _Box("", 0, 0, False, ())


class _Header(NamedTuple):
    created: int
    modified: int
    timescale: int
    duration: int
    language: int

    @property
    def duration_s(self) -> float:
        return self.duration / max(self.timescale, 1)


def read_mp4(source: Source, found: Structure) -> None:
    def body(box: _Box, limit: int = 512) -> bytes:
        return source.read(box.start, min(box.end - box.start, limit))

    top = tuple(itertools.islice(_boxes(source, 0, source.size, 0), _MOST_TOP_BOXES))
    file = _Box("", 0, source.size, False, top)
    brands, movie = body(file.find("ftyp")), file.find("moov")
    found.note(container="mp4", layout=re.sub(r"( moof mdat(64)?)+.*", " moof mdat", file.layout))
    if brands:
        compatible = (code(brands[at : at + 4]) for at in range(8, len(brands), 4))
        found.note(brand=code(brands[:4]), brand_version=int.from_bytes(brands[4:8]))
        found.note(compatible_brands=listed(compatible))
    if (build := body(file.find("uuid"))).startswith(_WINDOWS_BUILD):
        found.note(Windows_build=text(build[20:]))
    if top and len(top) < _MOST_TOP_BOXES and top[-1].end != source.size:
        found.faults.append("The file does not end where its last box does.")
    tracks = [box for box in movie.children if box.name == "trak"]
    track = next((t for t in tracks if body(t.find("mdia", "hdlr"))[8:12] == b"soun"), None)
    if track is None:
        return
    whole, media = _header(body(movie.find("mvhd"))), _header(body(track.find("mdia", "mdhd")))
    tables, user = track.find("mdia", "minf", "stbl"), movie.find("udta")
    found.note(
        movie_boxes=movie.layout,
        track_boxes=track.layout,
        sample_tables=tables.layout,
        user_boxes=user.layout,
        tracks=len(tracks),
        handler=text(body(track.find("mdia", "hdlr"))[24:]).lstrip("".join(map(chr, range(32)))),
        track_flags=int.from_bytes(body(track.find("tkhd"))[1:4]),
        language="".join(chr(96 + (media.language >> by & 31)) for by in (10, 5, 0)).strip("`"),
        movie_timescale="the track's" if whole.timescale == media.timescale else whole.timescale,
    )
    _read_description(body(tables.find("stsd")), found)
    wide = tables.find("co64") is not _ABSENT
    first_chunk = body(tables.find("co64" if wide else "stco"))[8 : 16 if wide else 12]
    if first_chunk and len(tracks) == 1:
        found.note(encoder_mark=encoder_mark(source.read(int.from_bytes(first_chunk), 32)))
    _read_dates(whole, media, found)
    found.tag("date", text(body(user.find("date"))))
    if edits := body(track.find("edts", "elst"), 8 + 20 * _MOST_EDITS):
        _read_edit_list(edits, whole, media, found)
    elif len(tracks) == 1 and abs(whole.duration_s - media.duration_s) > _HIDDEN_S:
        found.faults.append(
            f"The header gives a length of {whole.duration_s:.1f} s, and the track one of "
            f"{media.duration_s:.1f} s."
        )


def _boxes(source: Source, start: int, end: int, depth: int) -> Iterator[_Box]:
    while start + 8 <= end and len(head := source.read(start, 16)) >= 8:
        source.count_part(depth)
        size, is_wide = int.from_bytes(head[:4]), head[:4] == b"\0\0\0\1"
        size = int.from_bytes(head[8:]) if is_wide else size or end - start
        inside, name = start + (16 if is_wide else 8), code(head[4:8])
        if start + size < inside:
            return
        within = _boxes(source, inside, min(end, start + size), depth + 1)
        yield _Box(
            name, inside, start + size, is_wide, tuple(within) if name in _CONTAINERS else ()
        )
        start += size


def _header(body: bytes) -> _Header:
    return _Header(*struct.unpack_from(">QQIQH" if body[:1] == b"\1" else ">IIIIH", body, 4))


def _read_description(body: bytes, found: Structure) -> None:
    name, channels, rate = struct.unpack_from(">4s16xH6xH", body, 12)
    found.note(codec=code(name), sample_rate=rate, channels=channels)
    if descriptor := _STREAM_DESCRIPTOR.search(body):
        form = "long" if descriptor["long"] else "short"
        found.note(
            stream_descriptor=f"{form}, id {int.from_bytes(descriptor['id'])}",
            bit_rate=f"{round(int.from_bytes(descriptor['bit_rate']) / 1000)} kb/s",
        )
        # The description's own count is 2 for some writers, whatever was coded.
        if descriptor["config"]:
            found.note(channels=descriptor["config"][1] >> 3 & 15)


def _read_dates(whole: _Header, media: _Header, found: Structure) -> None:
    stamps = {"created": whole.created, "modified": whole.modified, "track created": media.created}
    # Early versions of Android counted from 1970, which would put their files in the 1940s.
    from_1970 = 0 < whole.created < _UNIX_EPOCH_S
    found.note(header_dates="from 1970" if from_1970 else "set" if whole.created else "empty")
    for name, seconds in stamps.items():
        if 0 < seconds < _LATEST_DATE_S:
            found.dates[name] = _EPOCH + timedelta(seconds=seconds + from_1970 * _UNIX_EPOCH_S)


def _read_edit_list(body: bytes, whole: _Header, media: _Header, found: Structure) -> None:
    entry = struct.Struct(">Qq4x" if body[0] else ">Ii4x")
    count = min(int.from_bytes(body[4:8]), max(0, len(body) - 8) // entry.size)
    played_s, shown_s, reached_s = 0.0, 0.0, None
    for length, start in entry.iter_unpack(body[8 : 8 + count * entry.size]):
        length_s, start_s = length / max(whole.timescale, 1), start / max(media.timescale, 1)
        if start >= 0:
            if reached_s is not None and abs(start_s - reached_s) > _HIDDEN_S / 5:
                found.splices.append(played_s)
            shown_s, reached_s = shown_s + length_s, start_s + length_s
        played_s += length_s
    if shown_s and (hidden_s := media.duration_s - shown_s) > _HIDDEN_S:
        found.faults.append(f"An edit list hides {hidden_s:.1f} s of the sound from players.")
