"""What a camera or a recorder answers when asked: ONVIF, and the makers' own interfaces.

Most of it is a setting, not a specification: a 4 MP camera may well stream at 1280 × 720.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from earmark.errors import InputError
from earmark.io.files import PathLike

# A key, near the top of a document, that only a device's response has.
_RESPONSE = re.compile(
    r"Envelope|ISAPI|Dev(ice)?Info|DeviceCap|StreamingChannel(List)?|InputProxyChannel(List)?"
    r"|Get\w+Response|get(DeviceInfo|Video\w+)|device_info|ProbeMatch(es)?|Hello|propertyList|Enc"
    r"|Video(Encoder|Source)Configurations?|ResponseStatus|CGI_Result|deviceType|Encode|RemoteDevice"
)
_PARAMETERS = re.compile(
    r"\.root\.(Brand|Properties|Image)|\.video\.(main|minor)\.(resolution|encode)"
)
# The end of a leaf's path, in lower case, in the responses of ONVIF, Hikvision (ISAPI, SADP),
# Dahua, Axis, Tapo, Reolink and Foscam.
_LEAVES = {
    "model": r"((dev(ice)?info\w*|portdescriptor)\.model|device_model|\.prodnbr|productname)",
    "device type": r"(\.devicetype|probematch\.devicedescription)",
    "brand": r"(deviceinfo\w*\.manufacturer|manufacturer_name|(brand|list)\.brand|^\.vendor)",
    "serial number": r"(\.serial(number|no)?|devicesn|^\.sn)",
    "mac address": r"(macaddress|hwaddress|(probematch|basic_info)\.mac)",
    "ip address": r"(probematch\.ipv4address|portdescriptor\.ipaddress)",
    "device name": r"(inputproxychannel\.name)",
    "wifi": r"issupportwireless",
    "resolution": r"((main|minor)\.resolutions?|image(\.i\d)?(\.appearance)?\.resolution)",
    "codec": r"(\.encoding|ocodectype|main\.encode_types?|image\.format|o\.compression|vtype)",
    "frame_rate": r"(frameratelimit|maxframerate|video\.fps|stream\.framerate)",
    "bit_rate": r"(bitratelimit|constantbitrate|vbruppercap|(main|video|stream)\.bitrate)",
}
_LEAF = re.compile("|".join(f"(?P<f{n}>{end})$" for n, end in enumerate(_LEAVES.values())))
_SIDES = (
    ("Width", "Height"),
    ("width", "height"),
    ("@width", "@height"),
    ("videoResolutionWidth", "videoResolutionHeight"),
)
# Only streams and sources count: masks and detection regions have a width and height too.
_PICTURE = re.compile(r"(resolution\w*|source(configuration\w*)?\.bounds|video|(main|sub)stream)$")
_ONE_DEVICE = re.compile(
    r"\.(ProbeMatch|InputProxyChannel|StreamingChannel|Encode\.\d+|RemoteDevice\.[^.]+)$"
)
_SCOPE = re.compile(r"onvif://www\.onvif\.org/(hardware|name|manufacturer|mfr|mac)/(\S+)", re.I)
_SCOPES = {"hardware": "model", "name": "maker's words", "mac": "mac address"}


class Response(NamedTuple):
    """The fields of one device, and which request they answer.

    A field called "maker's words" is any text that may mention the maker.
    """

    request: str
    fields: list[tuple[str, str]]


def tree_of_assignments(text: str) -> dict[str, Any]:
    """Return lines such as "table.Encode[0].Video.Width=2560" as nested dictionaries."""
    tree: dict[str, Any] = {}
    for name, value in re.findall(r"(?m)^([A-Za-z][\w.:\[\]-]{0,200})=(.*?)\r?$", text):
        *steps, last = re.findall(r"[^.\[\]]+", name)[:20]
        node = tree
        for step in steps:
            if not isinstance(node.get(step), dict):
                node[step] = {}
            node = node[step]
        node[last] = value.strip("'\"")
    return tree


def responses_in(path: PathLike, document: Any) -> list[Response] | None:
    """Return each device in a response, or None if the document is none."""
    nodes = list(_walk(document[:64] if isinstance(document, list) else document, "", 4))
    requests = [step for at, _ in nodes if _RESPONSE.fullmatch(step := at.rpartition(".")[2])]
    if not requests and not any(_PARAMETERS.search(at) for at, _ in nodes):
        return None
    # A list of cameras may have a column "deviceType" too, but no firmware's terse neighbours.
    if set(requests) == {"deviceType"} and (isinstance(document, list) or "model" in document):
        return None
    _refuse_faults(path, nodes)
    nodes = list(_walk(document, ""))
    request = requests[-1] if requests else "parameters"
    devices: dict[tuple[bool, object], list[tuple[str, Any]]] = {}
    for place, (at, node) in enumerate(nodes):
        if isinstance(node, dict) and (kind := _ONE_DEVICE.search(at)):
            # A recorder numbers the streams of its third camera 301, 302 and so on.
            is_stream = kind[1] == "StreamingChannel"
            key = str(node.get("id", ""))[:-2] if is_stream else place
            devices.setdefault((is_stream, key), []).extend(_walk(node, at))
    models = {text for at, node in nodes for key, text in _fields_at(at, node) if key == "model"}
    is_one = len(devices) < 2 or (len(models) == 1 and all(is_stream for is_stream, _ in devices))
    return [Response(request, _fields(own)) for own in ([nodes] if is_one else devices.values())]


def _refuse_faults(path: PathLike, nodes: list[tuple[str, Any]]) -> None:
    for at, node in nodes:
        if at.endswith(("Body.Fault", ".ResponseStatus")):
            texts = (
                text for at, text in _walk(node, "") if isinstance(text, str) and "@" not in at
            )
            said = ", ".join(dict.fromkeys(t for t in texts if re.search("[A-Za-z]", t)))[:200]
            raise InputError(path, f"the device answered with a fault, not with its data: {said}")


def _fields(nodes: list[tuple[str, Any]]) -> list[tuple[str, str]]:
    found: dict[str, dict[str, None]] = {}
    for at, node in nodes:
        for key, text in _fields_at(at, node):
            found.setdefault(key, {})[text] = None
    if "brand" not in found and any("hikvision.com" in n for _, n in nodes if isinstance(n, str)):
        found["brand"] = {"Hikvision": None}
    if "frame_rate" in found:
        found["frame_rate"] = {max(found["frame_rate"], key=float): None}
    # Beside a model, this only says "IPCamera".
    if "model" in found:
        found.pop("device type", None)
    return [(key, text) for key, texts in found.items() for text in texts]


def _walk(node: Any, path: str, levels: int = 99) -> Iterator[tuple[str, Any]]:
    if isinstance(node, list):
        for item in node:
            yield from _walk(item, path, levels)
        return
    yield path, node
    for key, child in node.items() if isinstance(node, dict) and levels else ():
        yield from _walk(child, path if key == "#text" else f"{path}.{key}", levels - 1)


def _fields_at(path: str, node: Any) -> Iterator[tuple[str, str]]:
    path = path.lower().replace("@", "")
    if isinstance(node, dict):
        for width, height in _SIDES if _PICTURE.search(path) and "snap" not in path else ():
            sides = [node.get(width), node.get(height)]
            sides = [side.get("#text") if isinstance(side, dict) else side for side in sides]
            if all(str(side).isdecimal() and str(side).strip("0") for side in sides):
                yield "resolution", f"{sides[0]}x{sides[1]}"
        return
    text = "" if node is None else str(node).strip()
    for scope, value in _SCOPE.findall(text):
        yield _SCOPES.get(scope.lower(), "brand"), unquote(value)
    if path.endswith("xaddrs") and (host := re.search(r"//([\w.-]+)", text)):
        yield "ip address", host[1]
    leaf = _LEAF.search(path[-80:])
    key = list(_LEAVES)[int(str(leaf.lastgroup)[1:])] if leaf else ""
    if not key or not text or "audio" in path:
        return
    if key in ("frame_rate", "bit_rate"):
        if re.fullmatch(r"0*[1-9]\d{0,8}(\.\d+)?", text, re.ASCII):
            # ISAPI counts frames per hundred seconds.
            yield key, f"{float(text) / (100 if path.endswith('maxframerate') else 1):.2f}"
    elif key != "device type" or not text.isdecimal():
        yield key, re.sub(r"(?i)^jpeg$", "MJPEG", text)
