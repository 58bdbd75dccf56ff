"""JSON, JSON Lines, YAML and XML as plain trees of dicts, lists and scalars, within limits."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from earmark.errors import InputError
from earmark.findings import Input
from earmark.io.files import PathLike, describe_input

MAX_DOCUMENT_BYTES = 192 * 2**20
MAX_XML_CHARACTERS = 16 * 2**20
MAX_NODES = 12_000_000
MAX_DEPTH = 40
# How many more values YAML aliases may bring in than the file itself spells out.
MAX_ALIAS_GROWTH = 100

_SYNTAX_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    ".xml": "xml",
}
_SPACE = re.compile(r"\s*")


class _TooMuch(Exception):
    """A limit was passed; the argument says which."""


_TOO_DEEP = f"it is nested more than the limit of {MAX_DEPTH} levels deep"
_TOO_MANY = f"it holds more than the limit of {MAX_NODES:,} values"


def input_of(path: PathLike) -> Input:
    """Return a file's name and hash, which an exhibit knows already."""
    return getattr(path, "input", None) or describe_input(path)


def syntax_of(path: PathLike, text: str = "") -> str | None:
    """Return "json", "yaml" or "xml" from a file's name, or failing that from its text."""
    if named := _SYNTAX_BY_SUFFIX.get(PurePath(str(path)).suffix.lower()):
        return named
    if re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return "json"
    return "xml" if re.match(r"\s*<(?:\?xml|[\w:-]+\s+(?:xmlns|version|scanner))", text) else None


def parse_documents(path: PathLike, text: str) -> list[Any]:
    """Return each document in `text`, which was read from `path`.

    YAML and XML scalars stay text. The values of a repeated key become a list.
    """
    syntax = syntax_of(path, text)
    if syntax is None:
        raise InputError(path, "this is not JSON, YAML or XML")
    parse = {"json": _json, "yaml": _yaml, "xml": _xml}[syntax]
    try:
        return list(parse(re.sub(r"\A\s*```\w*|```\s*\Z", "", text) if "```" in text else text))
    except _TooMuch as error:
        raise InputError(path, str(error)) from error
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise InputError(path, f"this is not valid {syntax.upper()}: {reason}") from error


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) == len(pairs):
        return mapping
    repeated: dict[str, list[Any]] = {}
    for key, value in pairs:
        repeated.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in repeated.items()}


def _json(text: str) -> Iterator[Any]:
    if sum(map(text.count, ",[{")) > MAX_NODES:
        raise _TooMuch(_TOO_MANY)
    # Half a surrogate pair is valid JSON but not text: it could be neither printed nor written.
    text = re.sub(
        r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w",
        lambda escape: escape[1] or r"\ufffd",
        text,
        flags=re.IGNORECASE,
    )
    decoder = json.JSONDecoder(object_pairs_hook=_mapping, strict=False)
    place = 0
    while (place := _SPACE.match(text, place).end()) < len(text):  # type: ignore[union-attr]
        try:
            document, place = decoder.raw_decode(text, place)
        except RecursionError as error:
            raise _TooMuch(_TOO_DEEP) from error
        _check_depth(document)
        yield document


def _check_depth(document: Any) -> None:
    level: Iterable[Any] = [document]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise _TooMuch(_TOO_DEEP)


def _yaml(text: str) -> Iterator[Any]:
    """Build trees from parser events: no tag is acted on, and limits apply while reading."""
    import yaml

    open_nodes: list[tuple[list[Any], str | None, int]] = []
    children: list[Any] = []
    anchors: dict[str, tuple[Any, int]] = {}
    nodes = 0
    try:
        parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(str(text))
        while event := parser.get_event():
            kind = type(event)
            if kind is yaml.ScalarEvent:
                children.append(None if event.value == "~" else event.value)
                if event.anchor:
                    anchors[event.anchor] = (children[-1], 1)
            elif kind in (yaml.MappingStartEvent, yaml.SequenceStartEvent):
                open_nodes.append((children, event.anchor, nodes))
                children = []
                if len(open_nodes) > MAX_DEPTH:
                    raise _TooMuch(_TOO_DEEP)
            elif kind in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
                node = _yaml_mapping(children) if kind is yaml.MappingEndEvent else children
                children, anchor, nodes_before = open_nodes.pop()
                children.append(node)
                if anchor:
                    anchors[anchor] = (node, nodes - nodes_before)
            elif kind is yaml.AliasEvent:
                if event.anchor not in anchors:
                    raise ValueError(f"the alias *{event.anchor} refers to nothing before it")
                children.append(anchors[event.anchor][0])
                nodes += anchors[event.anchor][1]
                if nodes > MAX_ALIAS_GROWTH * len(text):
                    raise _TooMuch("its aliases expand to far more than the file holds")
            elif kind is yaml.DocumentEndEvent:
                if anchors:
                    _check_depth(children[-1])
                yield children.pop()
            nodes += 1
            if nodes > MAX_NODES:
                raise _TooMuch(_TOO_MANY)
    except yaml.YAMLError as error:
        raise ValueError(str(error).replace('in "<unicode string>", ', "at ")) from error


def _yaml_mapping(children: list[Any]) -> dict[str, Any]:
    mapping = _mapping(list(zip(map(str, children[::2]), children[1::2], strict=True)))
    merged = mapping.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        if isinstance(defaults, dict):
            mapping = defaults | mapping
    return mapping


def _xml(text: str) -> Iterator[Any]:
    """Yield one tree without namespaces; attributes are "@name", text beside them "#text"."""
    from defusedxml import DefusedXmlException, ElementTree

    if len(text) > MAX_XML_CHARACTERS:
        raise _TooMuch(f"it is larger than the limit of {MAX_XML_CHARACTERS // 2**20} MiB for XML")
    levels: list[list[tuple[str, Any]]] = [[]]
    try:
        for event, element in ElementTree.iterparse(io.StringIO(text.lstrip()), ("start", "end")):
            if event == "start":
                levels.append([(f"@{_local(name)}", value) for name, value in element.items()])
                if len(levels) > MAX_DEPTH:
                    raise _TooMuch(_TOO_DEEP)
                continue
            children, content = levels.pop(), (element.text or "").strip()
            if children and content:
                children.append(("#text", content))
            levels[-1].append((_local(element.tag), _mapping(children) if children else content))
    except DefusedXmlException as error:
        raise _TooMuch("it declares XML entities, which are never expanded") from error
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from error
    yield _mapping(levels[0])


def _local(name: str) -> str:
    return name.rpartition("}")[2]
