"""How a recording's container is built: what decoders pass over, and writers differ in."""

import re
import struct
from collections.abc import Callable
from typing import BinaryIO

from earmark.io.containers.chunks import read_aiff, read_flac, read_wav
from earmark.io.containers.matroska import read_matroska
from earmark.io.containers.mp4 import read_mp4
from earmark.io.containers.mpeg import read_mpeg
from earmark.io.containers.ogg import read_ogg
from earmark.io.containers.structure import BeyondLimitsError, Source, Structure
from earmark.io.ffmpeg import open_container
from earmark.io.files import PathLike, open_input

__all__ = ["Structure", "parse_structure", "read_structure"]

_PARSERS: dict[bytes, Callable[[Source, Structure], None]] = {
    rb"....(ftyp|moov|mdat|wide)": read_mp4,
    rb"OggS": read_ogg,
    rb"\x1a\x45\xdf\xa3": read_matroska,
    rb"(RIFF|RF64|BW64)....WAVE": read_wav,
    rb"FORM....AIF[FC]": read_aiff,
    rb"fLaC": read_flac,
    rb"#!AMR": lambda _, found: found.note(container="amr"),
    rb"caff": lambda _, found: found.note(container="caf"),
    rb"ID3|\xff[\xe2-\xff]": read_mpeg,
}
# FFmpeg lists these among the tags, but they are structure.
_NOT_TAGS = frozenset(
    {"major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id"}
    | {"creation_time", "language", "duration", "date_utc"}
)


def read_structure(path: PathLike) -> Structure:
    """Return a file's traces, tags and dates. A container that is not known gives no traces."""
    with open_input(path) as file:
        structure = parse_structure(file)
        # Loading FFmpeg costs more than the rest of the work on a plain file with no tags.
        if structure.may_have_tags:
            _read_tags(file, structure)
    return structure


def parse_structure(file: BinaryIO) -> Structure:
    """As `read_structure`, without the tags that FFmpeg reads. Damage is listed, not raised."""
    source, structure = Source(file), Structure()
    head = source.read(0, 12)
    parser = next((each for sign, each in _PARSERS.items() if re.match(sign, head, re.S)), None)
    try:
        if parser:
            parser(source, structure)
    except BeyondLimitsError:
        structure.faults.append(
            "The container has too many parts, or is nested too deeply, to read."
        )
    except struct.error:
        structure.faults.append("A part of the container is shorter than its kind requires.")
    return structure


def _read_tags(file: BinaryIO, structure: Structure) -> None:
    import av

    try:
        with open_container(file, probesize="32") as container:
            for tags in (container.metadata, *(s.metadata for s in container.streams.audio[:1])):
                for name, value in tags.items():
                    if name.lower() not in _NOT_TAGS:
                        structure.tag(name.lower(), value)
    except av.FFmpegError:
        return  # The decoder will give the reason.
