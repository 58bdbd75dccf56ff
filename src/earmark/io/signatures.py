"""What a file is, judged by its first bytes and never by its name."""

import re
from pathlib import PurePath

from earmark.findings import Caveat

HEAD_BYTES = 512

_PCM_CONTAINER = re.compile(
    rb"(RIFF|RIFX|RF64|BW64)....WAVE|riff\x2e\x91|FORM....AIF[FC]|caff|NIST_1A|\.snd|fLaC", re.S
)
_OTHER_CONTAINER = re.compile(rb"ID3|OggS|#!AMR|....ftyp|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75", re.S)
_ELSEWHERE = "the audio is in another file"
_NOT_AUDIO = (
    (rb"\x00\x05\x16\x07", "this is a macOS sidecar file, not audio"),
    (rb"(\xef\xbb\xbf)?(#EXTM3U|\[playlist\])", f"this is a playlist: {_ELSEWHERE}"),
    (rb"ffconcat", f"this is an FFmpeg concat list: {_ELSEWHERE}"),
    (rb"version https://git-lfs", f"this is a Git LFS pointer: {_ELSEWHERE}"),
    (rb"(?i)\s*<(!doctype html|html)", "this is an HTML page, not audio (a failed download?)"),
    (rb"%PDF", "this is a PDF document, not audio"),
    (rb"PK\x03\x04", "this is a zip archive or an office document, not audio"),
    (rb"\x89PNG|\xff\xd8\xff[\xdb\xe0-\xef]|GIF8", "this is a picture, not audio"),
    (rb"\x02?#!SILK", "this is a bare SILK stream, which earmark cannot decode"),
)
_TEXT = re.compile(rb"(\xef\xbb\xbf)?[\t\r\n -~]+")
_EXTENSIONS = {
    "wav": {".wav", ".bwf", ".rf64"},
    "aiff": {".aiff", ".aif", ".aifc"},
    "flac": {".flac"},
    "mp3": {".mp3", ".mp2"},
    "aac": {".aac"},
    "ogg": {".ogg", ".oga", ".ogv", ".opus"},
    "mov": {".m4a", ".mp4", ".mov", ".3gp", ".3ga", ".m4v", ".m4b"},
    "matroska": {".webm", ".mkv", ".mka", ".weba"},
    "asf": {".wma", ".wmv", ".asf"},
    "amr": {".amr", ".awb"},
    "raw": {".raw", ".pcm"},
}


def is_pcm_container(head: bytes) -> bool:
    """Return whether this is FLAC or a container that usually holds plain samples."""
    return bool(_PCM_CONTAINER.match(head))


def has_header(head: bytes) -> bool:
    """Return whether the file begins with the signature of a common container."""
    return is_pcm_container(head) or bool(_OTHER_CONTAINER.match(head))


def known_non_audio(head: bytes) -> str | None:
    """Return what the file is instead, if it is known to hold no audio."""
    return next((reason for pattern, reason in _NOT_AUDIO if re.match(pattern, head)), None)


def why_unreadable(head: bytes, detail: str) -> str:
    """Return the likeliest reason that no decoder could open the file."""
    if head[4:8] == b"ftyp":
        return (
            "the MP4 index (moov) is missing or damaged: the recording was cut off before its end"
        )
    if has_header(head):
        return f"the header is damaged or incomplete ({detail})"
    if _TEXT.fullmatch(head):
        return "this is text, not audio"
    return (
        "no audio header was found; if this is headerless PCM, state its format, "
        "such as --raw s16le:16000"
    )


def extension_caveats(name: str, container: str) -> list[Caveat]:
    """Report an extension that belongs to another container."""
    extension = PurePath(name).suffix.lower()
    promised = next((kind for kind, known in _EXTENSIONS.items() if extension in known), container)
    if promised == container or container == "raw":
        return []
    actual = "MP4" if container == "mov" else container.upper()
    return [Caveat("wrong-extension", f"The file is named {extension} but holds {actual}.")]
