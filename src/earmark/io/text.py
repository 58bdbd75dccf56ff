"""Text files in whatever encoding they were saved."""

import codecs

from earmark.errors import InputError, ParameterError
from earmark.findings import Caveat
from earmark.io.files import PathLike, read_bytes

MAX_TEXT_BYTES = 256 * 2**20

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The Windows code pages that a short file is enough to tell apart. Central European is left
# out: with it, the diameter sign of a Western file is read as a Czech letter.
_CODE_PAGES = {
    "cp1252": "Windows-1252 (Western)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "gb18030": "GB 18030 (Chinese)",
    "cp932": "Shift JIS (Japanese)",
}


class Text(str):
    """A file's text. `caveats` names the encoding, if one had to be assumed."""

    caveats: tuple[Caveat, ...] = ()


def encoding_named(name: str) -> str:
    """Return Python's name for a text encoding, or raise `ParameterError`."""
    try:
        " ".encode(name)
    except (LookupError, ValueError) as error:
        raise ParameterError(f"unknown text encoding {name!r}; try utf-8 or cp1250") from error
    return codecs.lookup(name).name


def decode_text(path: PathLike, data: bytes, encoding: str | None = None) -> Text:
    """Return the text in `data`, which was read from `path`. `encoding` overrules the guess."""
    chosen = encoding_named(encoding) if encoding else _guess(data)
    if chosen is None:
        raise InputError(path, "this is not a text file")
    try:
        text = Text(data.decode(chosen).removeprefix("\ufeff"))
    except UnicodeError as error:
        fault = f"is not {encoding}" if encoding else "is damaged or mixes encodings"
        raise InputError(path, f"the text {fault}; save it as UTF-8") from error
    if not encoding and chosen in _CODE_PAGES and not text.isascii():
        assumed = (
            f"{path} is not Unicode and was read as {_CODE_PAGES[chosen]}. "
            "If letters look wrong, state its encoding."
        )
        text.caveats = (Caveat("encoding-assumed", assumed),)
    return text


def read_text(path: PathLike, *, limit: int = MAX_TEXT_BYTES, encoding: str | None = None) -> Text:
    """Return the text of a file, with its line ends as they were saved."""
    return decode_text(path, read_bytes(path, limit=limit), encoding)


def _guess(data: bytes) -> str | None:
    import chardet

    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data),
        compat_names=False,
        include_encodings=(*_UNICODE, *_CODE_PAGES),
    )
    # A lone diameter sign ties with a Cyrillic letter.
    best = max(guesses, key=lambda guess: (guess["confidence"], guess["encoding"] == "cp1252"))
    return best["encoding"]
