"""Opening a file with FFmpeg (through PyAV) so that it can never cause another to be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from av.container import InputContainer

# Containers that hold their own audio or video. Playlists, scripts and manifests are left out.
_SELF_CONTAINED = (
    "aac,ac3,act,aea,aiff,amr,ape,asf,au,avi,avr,caf,codec2,dhav,dsf,dss,dts,dv,eac3,epaf,flac,flv,"
    "h264,hevc,hxvs,iff,ifv,ilbc,ingenient,ircam,iv8,ivf,lc3,live_flv,lmlm4,loas,luodat,lvf,m4v,"
    "matroska,mlp,mmf,mov,mp3,mpc,mpc8,mpeg,mpegts,mpegvideo,mxf,mxg,nc,nistsphere,nsp,nsv,nut,"
    "nuv,ogg,oma,paf,pvf,qcp,rm,shn,sox,swf,tak,truehd,tta,voc,vqf,w64,wav,wtv,wv,wve,xwma"
)


@contextmanager
def open_container(file: BinaryIO, **options: str) -> Iterator["InputContainer"]:
    """Open a file from `open_input` by its content. Raises `av.FFmpegError` if it cannot."""
    import av

    file.seek(0)
    # Without a name, FFmpeg can take no hint from the extension.
    nameless: Any = SimpleNamespace(read=file.read, seek=_forgiving_seek(file), tell=file.tell)
    guards = {"protocol_whitelist": "none", "format_whitelist": _SELF_CONTAINED}
    # PyAV 19 always tolerates tags that are not UTF-8, and dropped the argument.
    tags: Any = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    with av.open(nameless, "r", container_options=guards | options, **tags) as container:
        yield container


def _forgiving_seek(file: BinaryIO) -> Any:
    def seek(offset: int, whence: int = 0) -> int:
        # Damaged files send FFmpeg to impossible places; it expects a status, not an exception.
        try:
            return file.seek(offset, whence)
        except (OSError, ValueError):
            return -1

    return seek
