"""What earmark says about one input. Each question extends `Finding` with its own fields."""

from typing import Any

import msgspec


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    """The file a finding is about."""

    path: str
    sha256: str | None = None


class Caveat(msgspec.Struct, frozen=True):
    """Something to know before relying on a finding: a stable `code` and a full sentence."""

    code: str
    text: str


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """An answer about one input.

    `provenance` holds what a rerun needs (version, method, settings, hashes of models) and
    never a time or a machine, so that a rerun is identical. Numbers are finite and rounded.
    """

    input: Input
    caveats: tuple[Caveat, ...] = ()
    provenance: dict[str, Any] = {}


class Refusal(msgspec.Struct, frozen=True):
    """An input that could not be used, and why."""

    input: Input
    error: str


def json_line(answer: msgspec.Struct) -> bytes:
    """Return one line of JSON Lines."""
    return msgspec.json.encode(answer) + b"\n"
