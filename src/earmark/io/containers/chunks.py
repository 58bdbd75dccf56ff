"""WAV, AIFF and FLAC: flat lists of chunks around plain or lossless samples."""

import contextlib
import re
import struct
from collections.abc import Iterator
from datetime import datetime

from earmark.io.containers.ogg import read_comments
from earmark.io.containers.structure import Source, Structure, code, listed, text

_WITHOUT_TAGS = frozenset({"fmt", "data", "fact", "PEAK", "JUNK", "FLLR", "COMM", "SSND"})
_FLAC_BLOCKS = (
    "STREAMINFO",
    "PADDING",
    "APPLICATION",
    "SEEKTABLE",
    "COMMENT",
    "CUESHEET",
    "PICTURE",
)
_LONGEST_CHUNK_READ = 2**14


def read_wav(source: Source, found: Structure) -> None:
    found.note(container="wav")
    chunks = _read_chunks(source, "<", found)
    if form := chunks.get("fmt"):
        tag, channels, rate, bits = struct.unpack_from("<HHI6xH", form)
        found.note(format_chunk=f"{len(form)} bytes, tag {tag}", channels=channels)
        found.note(sample_rate=rate, bits=bits)
    if (information := chunks.get("LIST", b"")).startswith(b"INFO"):
        found.note(info_fields=listed(_info_fields(information)))
    if broadcast := chunks.get("bext"):
        originator, stamp = struct.unpack_from("256x32s32x18s", broadcast)
        found.note(originator=text(originator), broadcast_chunk=f"{len(broadcast)} bytes")
        found.note(coding_steps=len(re.findall(rb"A=", broadcast[602:])))
        # The standard allows any separators.
        with contextlib.suppress(ValueError):
            digits = re.sub(r"\D", "", text(stamp))
            found.dates["created"] = datetime.strptime(digits, "%Y%m%d%H%M%S")


def read_aiff(source: Source, found: Structure) -> None:
    found.note(container="aiff")
    _read_chunks(source, ">", found)


def read_flac(source: Source, found: Structure) -> None:
    found.note(container="flac")
    position, names = 4, []
    while len(head := source.read(position, 4)) == 4:
        source.count_part()
        kind, length = head[0] & 127, int.from_bytes(head[1:])
        names.append(_FLAC_BLOCKS[kind] if kind < len(_FLAC_BLOCKS) else str(kind))
        if names[-1] == "COMMENT":
            read_comments(source.read(position + 4, min(length, _LONGEST_CHUNK_READ)), found)
        position += 4 + length
        if head[0] & 128:
            break
    found.note(layout=listed(names))
    found.may_have_tags = found.traces.get("comment fields", "none") != "none"


def _read_chunks(source: Source, order: str, found: Structure) -> dict[str, bytes]:
    """Note the layout, and return the start of the first chunk of each name."""
    position, names, chunks = 12, [], dict[str, bytes]()
    while re.fullmatch(rb"[ -~]{4}.{4}", head := source.read(position, 8), re.S):
        source.count_part()
        name, (length,) = code(head[:4]), struct.unpack(order + "4xI", head)
        names.append(name)
        if name in ("fmt", "LIST", "bext", "ds64"):
            chunks.setdefault(name, source.read(position + 8, min(length, _LONGEST_CHUNK_READ)))
        if name == "data" and "ds64" in chunks:
            (length,) = struct.unpack_from("<8xQ", chunks["ds64"])
        position += 8 + length + length % 2
    found.note(layout=listed(names))
    found.may_have_tags = not _WITHOUT_TAGS.issuperset(names)
    if abs(position - source.size) > 1:
        found.faults.append("The file does not end where its last chunk does.")
    return chunks


def _info_fields(information: bytes) -> Iterator[str]:
    position = 4
    while position + 8 <= len(information):
        name, length = struct.unpack_from("<4sI", information, position)
        yield code(name)
        position += 8 + length + length % 2
