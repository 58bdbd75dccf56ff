"""What a picture or a clip shows of its camera. All but its maker and model are settings."""

import re
from dataclasses import replace

from earmark.camera.catalog.models import Catalog
from earmark.camera.reading.observations import Observation, interpret
from earmark.findings import Caveat
from earmark.io.images import Footage

_EXIF_SETTINGS = {
    "ExposureTime": "shutter",
    "FNumber": "aperture",
    "ISOSpeedRatings": "iso",
    "FocalLength": "focal_length",
    "FocalLengthIn35mmFilm": "focal_length_35mm",
}
# Firmware writes its version into the same tag, perhaps after one of these words.
_OF_FIRMWARE = re.compile(r"ver(sion)?|firmware|digital|camera|build|user|release|keys|hdr", re.I)
# No sensor is wider than this, so such a picture was stitched.
_WIDEST_SHAPE = 2.4
_STITCHED = Caveat("size-not-used", "The picture is a panorama, so its size was not used.")


def from_footage(catalog: Catalog, footage: Footage) -> Observation:
    """Return what a picture's or a clip's size and tags say."""
    size, tags = footage.width and f"{footage.width}x{footage.height}", footage.tags
    fields = {
        "brand": tags.get("Make"),
        "model": tags.get("Model"),
        "resolution": size,
        "video_resolution": footage.codec and size,
        "codec": footage.codec,
        "frame_rate": footage.frame_rate and round(footage.frame_rate),
        **{key: tags.get(tag) for tag, key in _EXIF_SETTINGS.items()},
    }
    found = interpret(catalog, [(k, _text(k, value)) for k, value in fields.items() if value], ".")
    # Digital zoom is counted into the equivalent focal length, and not into the lens's range.
    withheld = {"focal_length_35mm"} if float(tags.get("DigitalZoomRatio", 1)) > 1 else set()
    caveats = []
    if software := _software(footage):
        text = f'Its Software tag says "{software[:80]}". Software can resize, and rewrite tags'
        caveats.append(Caveat("software-tag", f"{text}, so the size was not used."))
    elif max(footage.width, footage.height) > _WIDEST_SHAPE * min(footage.width, footage.height):
        caveats += [] if footage.codec else [_STITCHED]
    withheld |= {"resolution", "video_resolution"} if caveats else set()
    settings = frozenset(found.values.keys() - {"brand"})
    return replace(found, settings=settings, withheld=frozenset(withheld), caveats=caveats)


def _software(footage: Footage) -> str:
    """Return the Software tag, unless it is the camera's own firmware."""
    software = str(footage.tags.get("Software", ""))
    own = f"{footage.tags.get('Make', '')} {footage.tags.get('Model', '')}".lower()
    words = re.findall(r"(?<![^\W_])[^\W\d_]{4,}", software)
    is_firmware = all(word.lower() in own or _OF_FIRMWARE.fullmatch(word) for word in words)
    return "" if is_firmware else software


def _text(key: str, value: str | float) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.0f}" if key == "iso" else f"{value:.8f}"
