"""What earmark says about one input. Each question extends `Finding` with its own fields."""

from typing import Any, Self

import msgspec

from earmark.errors import InputError


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    """The file a finding is about."""

    path: str
    sha256: str | None = None


class Caveat(msgspec.Struct, frozen=True):
    """Something to know before relying on a finding: a stable `code` and a full sentence."""

    code: str
    text: str


class Propositions(msgspec.Struct, frozen=True):
    """The two explanations that a `log10_lr` compares, as clauses. Positive favours the first."""

    first: str
    second: str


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

    @classmethod
    def of(cls, error: InputError) -> Self:
        return cls(Input(error.path), error.reason)


def at_bound(log10_lr: float) -> Caveat:
    """Return the caveat of a ratio that was cut off by what validation can support."""
    times = float(f"{10 ** abs(log10_lr):.2g}")
    text = f"The ratio is at its bound: the validation cannot support more than {times:,g} to 1."
    return Caveat("ratio-at-bound", text)


def json_line(answer: msgspec.Struct) -> bytes:
    """Return one line of JSON Lines."""
    return msgspec.json.encode(answer) + b"\n"
