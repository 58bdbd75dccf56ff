"""A picture made small, to be looked at."""

import io

from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

from earmark.errors import InputError
from earmark.io.files import PathLike, open_input

_FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "WEBP", "GIF")
_LONGEST_SIDE = 900


def thumbnail(path: PathLike) -> bytes:
    """Return a picture as a small, upright JPEG without its metadata."""
    register_heif_opener()
    small = io.BytesIO()
    with open_input(path) as file:
        try:
            with Image.open(file, formats=_FORMATS) as picture:
                picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                ImageOps.exif_transpose(picture).convert("RGB").save(small, "JPEG", quality=85)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(path, "the picture cannot be shown") from error
    return small.getvalue()
