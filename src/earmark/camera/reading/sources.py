"""From a file of any supported kind to the cameras that it describes."""

import re
from dataclasses import replace
from pathlib import PurePath

from earmark.camera.catalog.models import Catalog
from earmark.camera.reading import datasheets, devices, discovery, records
from earmark.camera.reading.devices import Response
from earmark.camera.reading.footage import from_footage
from earmark.camera.reading.inventories import from_pieces, from_table, labelled
from earmark.camera.reading.lines import knows
from earmark.camera.reading.observations import STREAM_FEATURES, Observation, from_sheet, interpret
from earmark.errors import InputError
from earmark.findings import Caveat
from earmark.io.documents import MAX_DOCUMENT_BYTES, input_of, parse_documents, syntax_of
from earmark.io.files import PathLike, open_input
from earmark.io.images import read_footage
from earmark.io.pdf import is_pdf
from earmark.io.tables import TABLE_SUFFIXES
from earmark.io.text import read_text

_WORD_PROCESSORS = (".docx", ".doc", ".odt", ".rtf")
_LONGEST_PRINTOUT = 16 * 2**20


def read_observations(
    catalog: Catalog, path: PathLike, *, encoding: str | None = None
) -> list[Observation]:
    """Read the cameras in a file.

    Args:
        catalog: Its column names, brands and models are recognised.
        path: A datasheet (PDF, text, Markdown), note, listing, inventory, picture, raw photo,
            clip, saved response or network scan.
        encoding: That of a text file, if it is not to be guessed.

    Returns:
        One observation for each camera. Where there are several, each has a `label`.

    Raises:
        InputError: The file cannot be read, or says nothing about a camera.
    """
    source = input_of(path)
    suffix = PurePath(str(path)).suffix.lower()
    with open_input(path) as file:
        head = file.read(64)
    if suffix in _WORD_PROCESSORS:
        raise InputError(path, "word-processor files are not read; save it as PDF or text")
    if is_pdf(head):
        sheets = [from_sheet(catalog, one) for one in datasheets.sheets_in_pdf(catalog, path)]
        found = labelled(
            ((one.claim or "", replace(one, label=None)) for one in sheets), always=False
        )
    elif footage := read_footage(path):
        found = [from_footage(catalog, footage)]
    elif suffix in (*TABLE_SUFFIXES, ".xls"):
        found = from_table(catalog, path, encoding)
    else:
        found = _from_text(catalog, path, encoding)
    if not any(
        one.values or one.unread or one.claim or one.request or one.caveats for one in found
    ):
        unknown = [name[:40] for one in found[:1] for name in one.unrecognised[:3]]
        among = f" (not understood: {', '.join(unknown)})" if unknown else ""
        raise InputError(path, f"no camera specification was found in it{among}")
    return [replace(observation, input=source) for observation in found]


def _from_text(catalog: Catalog, path: PathLike, encoding: str | None) -> list[Observation]:
    text = read_text(path, limit=MAX_DOCUMENT_BYTES, encoding=encoding)
    if syntax_of(path, text):
        found = _from_documents(catalog, path, parse_documents(path, text))
    elif responses := _printed(path, text):
        found = _from_responses(catalog, path, responses)
    elif _has_header(catalog, text):
        return from_table(catalog, path, encoding)
    elif len(text) > datasheets.MAX_CHARACTERS:
        raise InputError(path, datasheets.TOO_LONG)
    elif not (found := from_pieces(catalog, text)):
        sheet = datasheets.sheet_in_text(catalog, text, PurePath(str(path)).stem)
        found = [replace(from_sheet(catalog, sheet), label=None)]
    if text.caveats and any(one.values or one.claim for one in found):
        found = [replace(one, caveats=(*one.caveats, *text.caveats)) for one in found]
    return found


def _printed(path: PathLike, text: str) -> list[Response] | None:
    if len(text) > _LONGEST_PRINTOUT:
        return None
    return discovery.found_in_text(text) or devices.responses_in(
        path, devices.tree_of_assignments(text)
    )


def _has_header(catalog: Catalog, text: str) -> bool:
    for line in text[:5000].splitlines()[:10]:
        cells = [cell.strip(' "') for cell in re.split(r"[\t;,]", line)]
        if sum(knows(catalog, cell) for cell in cells) >= max(2, 0.6 * len(cells)):
            return len(text.strip().splitlines()) > 1
    return False


def _from_documents(catalog: Catalog, path: PathLike, documents: list[object]) -> list[Observation]:
    if len(documents) == 1:
        responses = discovery.found_in_document(documents[0])
        responses = devices.responses_in(path, documents[0]) if responses is None else responses
        if responses is not None:
            return _from_responses(catalog, path, responses)
    entries = [list(records.flatten(entry).items()) for entry in records.entries_in(documents)]
    cameras = (interpret(catalog, fields, is_row=len(entries) > 1) for fields in entries)
    return labelled(((f"entry {n}", one) for n, one in enumerate(cameras, 1)), always=False)


def _from_responses(catalog: Catalog, path: PathLike, found: list[Response]) -> list[Observation]:
    cameras = [_from_response(catalog, response) for response in found]
    is_scan = not found or found[0].request == "nmap"
    if is_scan:
        pairs = zip(found, cameras, strict=True)
        kept = [
            one
            for host, one in pairs
            if _is_listed(catalog, one) or discovery.looks_like_a_camera(host)
        ]
        if not kept:
            raise InputError(
                path, f"none of the {len(found)} hosts in the scan looks like a camera"
            )
        if skipped := len(found) - len(kept):
            text = (
                f"{skipped} of the {len(found)} hosts show no sign of a camera, and were left out."
            )
            kept[0] = replace(kept[0], caveats=[Caveat("hosts-skipped", text)])
        cameras = kept
    return labelled(((f"device {n}", one) for n, one in enumerate(cameras, 1)), always=is_scan)


def _is_listed(catalog: Catalog, host: Observation) -> bool:
    return (
        "brand" in catalog.columns and host.values.get("brand") in catalog.columns["brand"].values
    )


def _from_response(catalog: Catalog, response: Response) -> Observation:
    fields = [
        (name, text) for name, text in response.fields if name not in ("service", "maker's words")
    ]
    words = (text for name, text in response.fields if name == "maker's words")
    makers = [("brand", brand) for text in words for brand in catalog.index.brands_in(text)]
    is_branded = any(name == "brand" for name, _ in fields)
    found = interpret(catalog, fields + ([] if is_branded else makers[:1]), ".")
    settings = STREAM_FEATURES & found.values.keys()
    return replace(found, settings=frozenset(settings), request=response.request)
