"""What tools write about cameras they found or streams they probed: nmap, SDP and ffprobe."""

import base64
import binascii
import re
from collections.abc import Iterator
from typing import Any

from earmark.camera.reading.devices import Response
from earmark.io.images import coded_size

_Fields = Iterator[tuple[str, str]]

_SDP_CODECS = {"H264": "h264", "H265": "hevc", "JPEG": "MJPEG", "MP4V-ES": "MPEG-4"}
_CAMERA_SERVICE = re.compile(r"\brtsp\b|webcam|camera|onvif", re.IGNORECASE)
_FFMPEG_STREAM = re.compile(r"Stream #\d+:\d+.*?Video: (\w+).*?, (\d+x\d+)(?:.*?([\d.]+) fps)?")


def found_in_document(document: Any) -> list[Response] | None:
    """Return what nmap's XML or ffprobe's JSON says, or None for any other document."""
    if not isinstance(document, dict):
        return None
    if isinstance(scan := document.get("nmaprun"), dict):
        return [Response("nmap", list(_host(host))) for host in _each(scan, "host")]
    streams = _each(document, "streams")
    if any({"codec_name", "codec_type"} & stream.keys() for stream in streams):
        tags = next(iter(_each(next(iter(_each(document, "format")), {}), "tags")), {})
        named = [(key.rpartition(".")[2].lower(), str(text)) for key, text in tags.items()]
        fields = [field for stream in streams for field in _stream(stream)]
        return [Response("ffprobe", fields + [f for f in named if f[0] in ("make", "model")])]
    return None


def found_in_text(text: str) -> list[Response] | None:
    """Return what an SDP description, or nmap's or ffprobe's printout, says."""
    if re.search(r"(?m)^v=0\s*$", text) and re.search(r"(?m)^m=\w+ ", text):
        return [Response("SDP", list(_session(text)))]
    if "Nmap scan report for " in text:
        hosts = text.split("Nmap scan report for ")[1:]
        return [Response("nmap", list(_printed_host(host))) for host in hosts]
    if "[STREAM]" in text:
        blocks = (re.findall(r"(?m)^(\w+)=(.*?)\r?$", part) for part in text.split("[STREAM]"))
        return [Response("ffprobe", [f for block in blocks for f in _stream(dict(block))])]
    printed = (found for line in text.splitlines() if (found := _FFMPEG_STREAM.search(line[:400])))
    if first := next(printed, None) if "Stream #" in text else None:
        pairs = zip(("codec", "resolution", "frame_rate"), first.groups(), strict=True)
        return [Response("ffprobe", [(name, value) for name, value in pairs if value])]
    return None


def looks_like_a_camera(host: Response) -> bool:
    """Tell whether a scanned host offers what a camera does."""
    return any(name == "service" and _CAMERA_SERVICE.search(text) for name, text in host.fields)


def _each(node: dict[str, Any], key: str) -> list[dict[str, Any]]:
    below = node.get(key)
    return [one for one in (below if isinstance(below, list) else [below]) if isinstance(one, dict)]


def _host(host: dict[str, Any]) -> _Fields:
    """A product is named after nmap's signature, which fits many models: only its maker counts."""
    for ports in _each(host, "ports"):
        for port in _each(ports, "port"):
            is_open = all(state.get("@state") == "open" for state in _each(port, "state"))
            for service in _each(port, "service") if is_open else ():
                yield "maker's words", str(service.get("@product", ""))
                said = (service.get(f"@{name}", "") for name in ("name", "devicetype", "product"))
                yield "service", " ".join(map(str, said))
    for address in _each(host, "address"):
        is_hardware = address.get("@addrtype") == "mac"
        yield "mac address" if is_hardware else "ip address", str(address.get("@addr", ""))
        yield "maker's words", str(address.get("@vendor", ""))


def _printed_host(text: str) -> _Fields:
    yield "ip address", text.partition("\n")[0].strip()
    for service, product in re.findall(r"(?m)^\d+/tcp +open +(\S+) *(.*)$", text):
        yield from (("maker's words", product), ("service", f"{service} {product}"))
    for address, vendor in re.findall(r"MAC Address: (\S+) \((.*)\)", text):
        yield from (("mac address", address), ("maker's words", vendor))


def _stream(stream: dict[str, Any]) -> _Fields:
    is_cover = any(one.get("attached_pic") for one in _each(stream, "disposition"))
    if re.fullmatch(r"[1-9]\d{0,5}", str(stream.get("width"))) and not is_cover:
        yield "resolution", f"{stream['width']}x{stream.get('height')}"
        yield "codec", str(stream.get("codec_name", ""))
        if rate := re.fullmatch(r"(\d{1,9})/([1-9]\d{0,8})", str(stream.get("avg_frame_rate"))):
            yield "frame_rate", str(round(int(rate[1]) / int(rate[2])) or "")


def _session(text: str) -> _Fields:
    for media in (part for part in re.split(r"(?m)^m=", text) if part.startswith("video")):
        named = re.findall(r"a=rtpmap:\d+ ([\w-]+)/", media)
        codec = next((_SDP_CODECS[n.upper()] for n in named if n.upper() in _SDP_CODECS), "")
        yield "codec", codec
        yield from (("frame_rate", r) for r in re.findall(r"a=(?:x-)?framerate: ?([\d.]+)", media))
        stated = re.search(r"a=(?:framesize:\d+ |x-dimensions: ?)(\d+)[-,](\d+)", media)
        size = _declared_size(codec, media) or (stated and stated.groups())
        if size:
            yield "resolution", f"{size[0]}x{size[1]}"


def _declared_size(codec: str, media: str) -> tuple[int, int] | None:
    lists = re.findall(r"sprop-(?:parameter-sets|[vsp]ps)=([\w+/=,]{4,2000})", media)
    try:
        sets = [base64.b64decode(one + "==") for found in lists for one in found.split(",")]
    except (binascii.Error, ValueError):
        return None
    return coded_size(codec, sets) if sets and codec in ("h264", "hevc") else None
