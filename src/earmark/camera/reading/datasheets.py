"""Datasheets in PDF, Markdown or plain text, and typed notes."""

import functools
import re
import statistics
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.models import Catalog
from earmark.camera.catalog.names import is_designation
from earmark.camera.reading import layout
from earmark.camera.reading.cells import Cell, are_level, cells_of, for_one_model, height
from earmark.camera.reading.lines import fields_in
from earmark.camera.reading.numerals import plain
from earmark.camera.reading.phrases import phrases_in
from earmark.camera.reading.sheet import Sheet, is_label, is_pair, sheet_from
from earmark.errors import InputError
from earmark.io.files import PathLike
from earmark.io.pdf import read_pdf

MAX_CHARACTERS = 100_000
TOO_LONG = f"it is longer than the limit of {MAX_CHARACTERS:,} characters for a datasheet"
MAX_PAGES = 16
MAX_CELLS_ON_A_PAGE = 1500

# Every word of a note is about the camera. A longer text has sales talk and accessories too.
_LONGEST_NOTE = 1200
_TITLE_LINES = 4
_MOST_MODELS = 8
# A scanner may stamp a page with its name.
_FEWEST_WORDS = 4
_RECORDER = "it describes a recorder, not a camera"
_NOT_A_CAMERA = {
    r"\b(?:user'?s? )?manual\b(?! (?:focus|vari|zoom|iris|lens))|\b(?:user|quick|install\w+)"
    r" (?:start )?guide|gu[ií]a de": "it is a manual, not a datasheet",
    r"\bkit\b": "it describes a kit, not one camera",
    r"\b[ndx]vr\b|\b[ndx]vr\d|\brecorder\b|grabador": _RECORDER,
}
_OF_A_RECORDER = re.compile(r"\b(?:hdd|sata|hard dis[kc]|disco duro|ip video input)\b", re.I)


def sheet_in_text(catalog: Catalog, text: str, name: str = "") -> Sheet:
    """Read a typed note, or a datasheet as plain text or Markdown."""
    lines = text.splitlines()
    if len(text) <= _LONGEST_NOTE:
        fields, loose = fields_in(catalog, lines)
        read = [phrases_in(catalog, line) for line in loose]
        return Sheet(
            fields + [field for one in read for field in one.fields],
            [mention for one in read for mention in one.mentions],
            [words for one in read for words in one.left_over],
            is_note=True,
        )
    rows = [line for line in lines if line.startswith("|")]
    prose = [line for line in lines if not line.startswith(("|", "![")) and re.search(r"\w", line)]
    pages = [_as_cells(rows[start : start + 200]) for start in range(0, len(rows), 200)]
    fields = [one for page in pages for one in _page(catalog, page).fields]
    return sheet_from(catalog, name, text, [line.strip("#* ") for line in prose[:2]], fields, prose)


def _as_cells(rows: Sequence[str]) -> list[Cell]:
    """Lay a Markdown table out as on a page: converters leave a label level with its middle."""
    cells = []
    for line, row in enumerate(rows):
        texts = [text.strip(" *") for text in row.strip().strip("|").split("|")]
        name, value = texts[0].replace("<br>", " "), " ".join(filter(None, texts[1:]))
        # Of two middle lines, a label is on the lower.
        for left, top, text in ((0, line - 0.2, name), (2, line, value.replace("<br>", "\n"))):
            cells += [Cell(text, left, left + 1, top, top + 1)] if text.strip("-: ") else []
    return cells


def sheets_in_pdf(catalog: Catalog, path: PathLike) -> list[Sheet]:
    """Return a sheet for each model that has a column of its own, or raise `InputError`."""
    pdf = read_pdf(path, most_pages=MAX_PAGES)
    if sum(map(len, pdf.pages)) < _FEWEST_WORDS:
        raise InputError(path, "the PDF is a scan, with no text to read; type its values instead")
    pages = [cells_of(words) for words in pdf.pages]
    text = "\n".join(cell.text for page in pages for cell in page)
    title = _title(pages)
    _refuse_other_things(path, title)
    if pdf.page_count > MAX_PAGES or max(map(len, pages)) > MAX_CELLS_ON_A_PAGE:
        limits = f"{MAX_PAGES} pages of {MAX_CELLS_ON_A_PAGE:,} cells"
        raise InputError(path, f"it is a manual or a brochure: a datasheet has at most {limits}")
    sheets = []
    for model, own in _by_model(pages):
        read = [_page(catalog, page) for page in own]
        fields = [("model", model)] if model else []
        fields += [field for page in read for field in page.fields]
        loose = [cell.text for page in read for cell in page.loose]
        sheets.append(sheet_from(catalog, PurePath(str(path)).stem, text, title, fields, loose))
    names = " ".join(name for name, _ in sheets[0].fields)
    if _OF_A_RECORDER.search(names) and not re.search(r"(?i)sensor|\blens", names):
        raise InputError(path, _RECORDER)
    return sheets


def _refuse_other_things(path: PathLike, title: Sequence[str]) -> None:
    heading = plain(" ".join(line for line in title if len(line) < 90)).lower()
    for pattern, reason in _NOT_A_CAMERA.items():
        is_camera = reason == _RECORDER and re.search(r"c[aá]m(?:era|ara)\b", heading)
        if re.search(pattern, heading) and not is_camera:
            raise InputError(path, reason)


def _page(catalog: Catalog, cells: Sequence[Cell]) -> layout.Page:
    return layout.read_page(
        cells, functools.partial(is_label, catalog), functools.partial(is_pair, catalog)
    )


def _title(pages: Sequence[Sequence[Cell]]) -> list[str]:
    """Return the largest lines of the first page."""
    first: Sequence[Cell] = next(filter(None, pages), [])
    worded = [cell for cell in first if re.search(r"[^\W\d_]", cell.text) and len(cell.text) > 2]
    usual = statistics.median_low([height(cell) for page in pages for cell in page] or [0])
    ranked = sorted(worded, key=lambda cell: (-round(height(cell)), cell.top))
    large = [cell for cell in ranked[:_TITLE_LINES] if height(cell) > 1.1 * usual]
    return [cell.text for cell in large or ranked[:2]]


def _by_model(pages: Sequence[list[Cell]]) -> Iterator[tuple[str, Sequence[list[Cell]]]]:
    """Yield each model that heads a column with its own pages, or else all pages once."""
    for number, cells in enumerate(pages):
        for label in (cell for cell in cells if vocabulary.role(cell.text)[0] == "model"):
            beside = (c for c in cells if c.left > label.right and are_level(c, label))
            heads = sorted(beside, key=lambda cell: cell.left)
            are_models = all(any(map(is_designation, head.text.split()[:2])) for head in heads)
            if 1 < len(heads) <= _MOST_MODELS and are_models:
                for head in heads:
                    own = [for_one_model(page, heads, head) for page in pages[number:]]
                    yield head.text, [*pages[:number], *own]
                return
    yield "", pages
