"""The reference pictures in a folder `DEVICE/[SESSION/]FILE`, a table or a case."""

from collections.abc import Iterable

from earmark.errors import InputError
from earmark.io.exhibit import Exhibit
from earmark.io.files import NamedPath
from earmark.io.manifests import OnCaveat, OnSkip, Source, read_references
from earmark.io.manifests import Reference as Reference

_SUFFIXES = frozenset({".jpg", ".jpeg", ".heic", ".heif", ".png", ".tif", ".tiff"})


def read_source(
    source: Source,
    *,
    on_skip: OnSkip = lambda _: None,
    encoding: str | None = None,
    on_caveat: OnCaveat = lambda _: None,
) -> list[Reference]:
    """List the pictures of a source. Recordings and other files among them are left out."""
    return read_references(
        source, accepts=_is_picture, on_skip=on_skip, encoding=encoding, on_caveat=on_caveat
    )


def by_device(references: Iterable[Reference]) -> dict[str, list[Reference]]:
    """Return each device's references, in order."""
    devices: dict[str, list[Reference]] = {}
    for reference in references:
        devices.setdefault(reference.device, []).append(reference)
    return devices


def _is_picture(path: NamedPath) -> bool:
    # A file that is named as a picture, or cannot be opened, is listed so that its fault is told.
    try:
        return path.location.suffix.lower() in _SUFFIXES or Exhibit(path).medium == "picture"
    except InputError:
        return not path.location.exists()
