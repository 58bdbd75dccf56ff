"""The end of every report: what was examined, with what, so that it can be done again."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import msgspec

import earmark
from earmark.findings import Finding, Input, Refusal
from earmark.report.parts import Facts, Part, Section, Table

_NUMERICAL_LIBRARIES = (
    "numpy",
    "scipy",
    "av",
    "soundfile",
    "soxr",
    "scikit-learn",
    "numba",
    "pillow",
    "pillow-heif",
    "pypdfium2",
)


def software() -> list[tuple[str, str]]:
    """Return the versions of earmark, Python and the libraries that can change a number."""
    return [
        ("earmark", earmark.__version__),
        ("Python", platform.python_version()),
        *((library, version(library)) for library in _NUMERICAL_LIBRARIES),
    ]


def record_section(answers: Sequence[msgspec.Struct], also_read: Sequence[Input] = ()) -> Section:
    """List refused files, the hash of every input, settings and versions."""
    findings = [answer for answer in answers if isinstance(answer, Finding)]
    refused = [(a.input.path, a.error) for a in answers if isinstance(a, Refusal)]
    examined = [answer.input for answer in answers if isinstance(answer, Finding | Refusal)]
    hashes = dict.fromkeys((i.path, i.sha256) for i in (*examined, *also_read) if i.sha256)
    settings = dict.fromkeys(pair for finding in findings for pair in _flatten(finding.provenance))
    parts: list[Part] = [
        Table(columns, rows, caption)
        for columns, rows, caption in (
            (("File", "Reason"), refused, "Files that could not be examined"),
            (("File", "SHA-256"), list(hashes), "Inputs"),
            (("Setting", "Value"), list(settings), "Models and settings"),
        )
        if rows
    ]
    return Section("Record", details=[*parts, Facts(software(), "Software")])


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in msgspec.to_builtins(settings).items():
        name = f"{prefix}{key.replace('_', ' ')}"
        if isinstance(value, dict):
            yield from _flatten(value, f"{name}: ")
        elif value is not None:
            yield (
                name,
                ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value),
            )
