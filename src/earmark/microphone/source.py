"""Reference recordings, from a folder `DEVICE/[SESSION/]FILE` or from a table."""

from collections import defaultdict
from collections.abc import Iterable

from earmark.io.files import NamedPath
from earmark.io.manifests import OnCaveat, OnSkip, Reference, Source, read_references

__all__ = ["Reference", "Source", "by_device", "read_source"]

# A device's pictures may lie beside its recordings. Anything else is tried as audio, so that a
# recording which cannot be read is reported rather than passed over.
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".tif", ".tiff", ".webp", ".dng")


def read_source(
    source: Source,
    *,
    on_skip: OnSkip = lambda _: None,
    encoding: str | None = None,
    on_caveat: OnCaveat = lambda _: None,
) -> list[Reference]:
    """List the recordings in a folder, a table (`path,device[,model,session]`) or a case folder."""
    return read_references(
        source, accepts=_may_be_audio, on_skip=on_skip, encoding=encoding, on_caveat=on_caveat
    )


def by_device(references: Iterable[Reference]) -> dict[str, list[Reference]]:
    """Group references, keeping their order."""
    groups = defaultdict(list)
    for reference in references:
        groups[reference.device].append(reference)
    return dict(groups)


def _may_be_audio(path: NamedPath) -> bool:
    return path.location.suffix.lower() not in _PICTURE_SUFFIXES
