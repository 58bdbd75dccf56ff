"""What a camera says about itself: in a picture, in a clip, or in a saved response.

Most of it is a setting, not a specification: a 4 MP camera may well stream at 1280 × 720.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from earmark.io.images import Footage

_RESPONSE = re.compile(
    r"Envelope|ISAPI|DeviceInfo|DeviceCap|StreamingChannel(List)?|Get\w+Response|getDeviceInfo"
)
# The end of a leaf's path, in lower case, in ONVIF, Hikvision ISAPI, Tapo and Axis responses.
_LEAVES = {
    "model": r"(deviceinfo\w*\.model|device_model|brand\.prodnbr)",
    "brand": r"(deviceinfo\w*\.manufacturer|manufacturer_name|brand\.brand)",
    "wifi": r"issupportwireless",
    "resolution": r"(main\.resolutions?|properties\.image\.resolution)",
    "codec": r"(\.encoding|videocodectype|main\.encode_types?|properties\.image\.format)",
    "frame_rate": r"(frameratelimit|maxframerate)",
    "bit_rate": r"(bitratelimit|constantbitrate|vbruppercap|main\.bitrate)",
}
_SIDES = (
    ("Width", "Height"),
    ("@width", "@height"),
    ("videoResolutionWidth", "videoResolutionHeight"),
)
_EXIF_SETTINGS = {
    "ExposureTime": "shutter",
    "FNumber": "aperture",
    "ISOSpeedRatings": "iso",
    "FocalLength": "focal_length",
    "FocalLengthIn35mmFilm": "focal_length_35mm",
}
SETTINGS = frozenset({"resolution", "video_resolution", "codec", "frame_rate", "bit_rate"}) | {
    *_EXIF_SETTINGS.values()
}


class Response(NamedTuple):
    """The fields of a saved response, and which request it answers."""

    request: str
    fields: list[tuple[str, str]]


def footage_fields(footage: Footage) -> list[tuple[str, str]]:
    """Return the fields of a picture or a clip."""
    size = f"{footage.width}x{footage.height}"
    fields = {
        "brand": footage.tags.get("Make"),
        "model": footage.tags.get("Model"),
        "resolution": size,
        "video_resolution": footage.codec and size,
        "codec": footage.codec,
        "frame_rate": footage.frame_rate and round(footage.frame_rate),
        **{key: footage.tags.get(tag) for tag, key in _EXIF_SETTINGS.items()},
    }
    return [(key, _text(key, value)) for key, value in fields.items() if value]


def _text(key: str, value: str | float) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.0f}" if key == "iso" else f"{value:.8f}"


def response_in(document: Any) -> Response | None:
    """Return what an ONVIF, ISAPI, Tapo or Axis response says, or None if it is none of these."""
    if not isinstance(document, dict):
        return None
    nodes = list(_walk(document, ""))
    requests = [
        step
        for path, _ in nodes
        if path.count(".") <= 3 and _RESPONSE.fullmatch(step := path.rpartition(".")[2])
    ]
    if not requests and not any(key.startswith("root.Brand.") for key in document):
        return None
    found: dict[str, dict[str, None]] = {}
    for path, node in nodes:
        for key, text in _fields_at(path.lower(), node):
            found.setdefault(key, {})[text] = None
    if "brand" not in found and any("hikvision.com" in n for _, n in nodes if isinstance(n, str)):
        found["brand"] = {"Hikvision": None}
    fields = [(key, text) for key, texts in found.items() for text in texts]
    if "frame_rate" in found:
        fields = [field for field in fields if field[0] != "frame_rate"]
        fields.append(("frame_rate", max(found["frame_rate"], key=float)))
    return Response(requests[-1] if requests else "param.cgi", fields)


def _walk(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(node, list):
        for item in node:
            yield from _walk(item, path)
        return
    yield path, node
    for key, child in node.items() if isinstance(node, dict) else ():
        yield from _walk(child, path if key == "#text" else f"{path}.{key}")


def _fields_at(path: str, node: Any) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        # Only streams and sources count: masks and detection regions have a width and height too.
        is_picture = re.search(r"(resolution\w*|sourceconfiguration\w*\.bounds|video)$", path)
        for width, height in _SIDES if is_picture else ():
            sides = [node.get(width), node.get(height)]
            sides = [side.get("#text") if isinstance(side, dict) else side for side in sides]
            if all(str(side).isdecimal() and str(side).strip("0") for side in sides):
                yield "resolution", f"{sides[0]}x{sides[1]}"
        return
    text = "" if node is None else str(node).strip()
    key = next((key for key, end in _LEAVES.items() if re.search(end + "$", path)), "")
    if key in ("frame_rate", "bit_rate"):
        if re.fullmatch(r"0*[1-9]\d{0,8}(\.\d+)?", text, re.ASCII):
            # ISAPI counts frames per hundred seconds.
            yield key, f"{float(text) / (100 if path.endswith('maxframerate') else 1):.2f}"
    elif key == "codec" and "audio" not in path:
        yield key, re.sub(r"(?i)^jpeg$", "MJPEG", text)
    elif key and key != "codec" and text:
        yield key, text
