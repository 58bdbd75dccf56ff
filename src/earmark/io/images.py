"""What a picture or a video clip says about its camera. No pixel is decoded."""

import math
import re
import warnings
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, BinaryIO

from earmark.errors import InputError
from earmark.io.ffmpeg import open_container
from earmark.io.files import PathLike, open_input

_PICTURE = re.compile(rb"\xff\xd8\xff|\x89PNG|II\*\0|MM\0\*|RIFF....WEBP|GIF8|BM....\0\0\0\0", re.S)
_VIDEO = re.compile(
    rb"....(ftyp|moov|mdat)|\x1a\x45\xdf\xa3|RIFF....AVI |FLV\x01|\0\0\0?\x01[^\0]|DHAV|IMKH"
    rb"|\x30\x26\xb2\x75|(....)?G[\x40-\x5f]\x00.{185}(....)?G",
    re.S,
)
_VIDEO_SUFFIXES = {".ts", ".mts", ".m2ts", ".dav", ".264", ".h264", ".265", ".h265", ".mxf", ".mpg"}
# Pillow's other readers are left out: one of them starts Ghostscript.
_PICTURE_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP")
_EXIF_DIRECTORY = 0x8769
_EXIF_TEXT = {"Make": 0x010F, "Model": 0x0110, "Software": 0x0131}
_EXIF_NUMBERS = {
    "ExposureTime": 0x829A,
    "FNumber": 0x829D,
    "ISOSpeedRatings": 0x8827,
    "FocalLength": 0x920A,
    "FocalLengthIn35mmFilm": 0xA405,
}


@dataclass(frozen=True)
class Footage:
    """A picture or clip. `tags` uses EXIF's names; only a clip has a codec and a frame rate."""

    width: int
    height: int
    codec: str | None = None
    frame_rate: float | None = None
    tags: dict[str, str | float] = field(default_factory=dict)


def read_footage(path: PathLike) -> Footage | None:
    """Return the properties of a picture or a clip, or None if the file is neither."""
    with open_input(path) as file:
        head = file.read(512)
        file.seek(0)
        if _PICTURE.match(head):
            return _picture(path, file)
        if _VIDEO.match(head) or PurePath(str(path)).suffix.lower() in _VIDEO_SUFFIXES:
            return _clip(path, file)
    return None


def _picture(path: PathLike, file: BinaryIO) -> Footage:
    from PIL import Image

    try:
        # Pillow warns of large pictures and odd tags, which matters only to those who decode.
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(file, "r", _PICTURE_FORMATS) as im,
        ):
            # The base class reads only the header; PNG's own method would decode the picture.
            exif = Image.Image.getexif(im)
            return Footage(*im.size, tags=_exif_tags({**exif, **exif.get_ifd(_EXIF_DIRECTORY)}))
    except Image.DecompressionBombError as error:
        raise InputError(path, "the picture has more than the limit of 178 megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(path, "the picture's header is damaged or incomplete") from error


def _exif_tags(exif: dict[int, Any]) -> dict[str, str | float]:
    tags: dict[str, str | float] = {}
    for name, tag in _EXIF_TEXT.items():
        if isinstance(text := exif.get(tag), str) and text.strip("\0 "):
            tags[name] = text.strip("\0 ")
    for name, tag in _EXIF_NUMBERS.items():
        # Zero, and zero over zero, are how EXIF says "unknown".
        if hasattr(number := exif.get(tag), "real") and 0 < float(number or 0) < math.inf:
            tags[name] = float(number or 0)
    return tags


def _clip(path: PathLike, file: BinaryIO) -> Footage:
    import av

    try:
        with open_container(file) as container:
            videos = [
                s for s in container.streams.video if s.codec_context and s.codec_context.width
            ]
            if not videos:
                raise InputError(path, "the file has no video stream that earmark can read")
            video = max(videos, key=lambda s: s.codec_context.width * s.codec_context.height)
            tags: dict[str, str | float] = {
                name.title(): text
                for key, text in container.metadata.items()
                if (name := key.rpartition(".")[2].lower()) in ("make", "model")
            }
            # A bare stream has no clock; FFmpeg would report its own default.
            timed = video.average_rate and container.format.name not in ("h264", "hevc")
            rate = float(video.average_rate or 0) if timed else None
            coded = video.codec_context
            return Footage(coded.width, coded.height, coded.codec.canonical_name, rate, tags)
    except av.FFmpegError as error:
        raise InputError(path, f"the video cannot be read ({error.strerror})".lower()) from error
