"""Text files in whatever encoding they were saved."""

from earmark.errors import InputError
from earmark.io.files import PathLike, read_bytes

MAX_TEXT_BYTES = 256 * 2**20

# Unicode, and the Windows code pages that a short file is enough to tell apart. Central
# European is left out: with it, the diameter sign of a Western file is read as a Czech letter.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "cp932"),
)


def decode_text(path: PathLike, data: bytes) -> str:
    """Return the text in `data`, which was read from `path`."""
    import chardet

    guess = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)
    if guess["encoding"] is None:
        raise InputError(path, "this is not a text file")
    try:
        return data.decode(guess["encoding"])
    except UnicodeError as error:
        raise InputError(
            path, "the text is damaged or mixes encodings; save it as UTF-8"
        ) from error


def read_text(path: PathLike, *, limit: int = MAX_TEXT_BYTES) -> str:
    """Return the text of a file, with its line ends as they were saved."""
    return decode_text(path, read_bytes(path, limit=limit))
