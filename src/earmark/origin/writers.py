"""Name the program that wrote a file, by rules over its structure."""

import functools
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from earmark.errors import InputError
from earmark.findings import Caveat
from earmark.io.containers import Structure
from earmark.io.files import PathLike, read_bytes
from earmark.origin.findings import Writer, WriterKind

SHIPPED_RULES = Path(__file__).with_name("writers.toml")
_LARGEST_RULES = 2**20


class _Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kind: WriterKind
    traces: dict[str, str]
    title: str = ""
    usual: dict[str, str] = {}
    named_by: str = ""


class _RulesFile(msgspec.Struct, forbid_unknown_fields=True):
    writer: list[_Rule]


@dataclass(frozen=True)
class Rules:
    """Rules in the order they are tried, and the hash of the files they came from."""

    rules: tuple[_Rule, ...]
    sha256: str

    def identify(self, structure: Structure) -> tuple[Writer | None, list[Caveat]]:
        """Return the writer, and whatever in the file disagrees with it."""
        seen = structure.traces | {f"tag {name}": value for name, value in structure.tags.items()}
        rule = next((each for each in self.rules if not _misfits(each.traces, seen)), None)
        against = self._claims_against(rule, structure)
        if rule is None:
            return None, against
        title = rule.title or rule.name
        if unusual := _misfits(rule.usual, seen):
            text = f"The file is unusual for {title} in: {'; '.join(_stated(unusual, seen))}."
            against.append(Caveat("unusual-structure", text))
        fitting = [name for name in (*rule.traces, *rule.usual) if name not in unusual]
        traces = _stated([name for name in fitting if name in seen], seen)
        return Writer(name=rule.name, title=title, kind=rule.kind, traces=traces), against

    def _claims_against(self, found: _Rule | None, structure: Structure) -> list[Caveat]:
        tags = [f"{name}={value}" for name, value in structure.tags.items()]
        tags.append(f"encoder={structure.traces.get('encoder mark')}")
        claimed = [
            rule.title or rule.name
            for rule in self.rules
            if rule.named_by
            and any(re.fullmatch(rule.named_by, tag, re.S) for tag in tags)
            # One converter's tag surviving in another's file says nothing new.
            and not (found and (rule.name == found.name or rule.kind == found.kind == "converter"))
        ]
        if not claimed:
            return []
        built = f"is that of {found.title or found.name}" if found else "is not known to be theirs"
        text = f"The file names {' and '.join(dict.fromkeys(claimed))}, but its structure {built}."
        return [Caveat("tags-disagree", text)]


def load_rules(path: PathLike | None = None) -> Rules:
    """Return the shipped rules, after those of the TOML file at `path` if one is given.

    Raises `InputError` if the file is not a list of rules.
    """
    shipped = _shipped()
    if path is None:
        return shipped
    own = _read(path)
    for rule in own.rules:
        if not rule.traces:
            raise InputError(path, f"the rule for {rule.name} has no traces, so it fits every file")
        for pattern in (*rule.traces.values(), *rule.usual.values(), rule.named_by):
            try:
                re.compile(pattern)
            except re.error as error:
                reason = f"{pattern!r}, in the rule for {rule.name}, is not a regular expression"
                raise InputError(path, f"{reason} ({error})") from error
    both = hashlib.sha256((own.sha256 + shipped.sha256).encode()).hexdigest()
    return Rules(own.rules + shipped.rules, both)


@functools.cache
def _shipped() -> Rules:
    return _read(SHIPPED_RULES)


def _read(path: PathLike) -> Rules:
    content = read_bytes(path, limit=_LARGEST_RULES)
    try:
        rules = msgspec.toml.decode(content.decode("utf-8-sig"), type=_RulesFile).writer
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(path, f"these are not rules for writers: {error}") from error
    return Rules(tuple(rules), hashlib.sha256(content).hexdigest())


def _misfits(patterns: dict[str, str], seen: dict[str, str]) -> list[str]:
    return [name for name, each in patterns.items() if not re.fullmatch(each, seen.get(name, ""))]


def _stated(names: list[str], seen: dict[str, str]) -> tuple[str, ...]:
    return tuple(f"{name}: {seen.get(name) or 'none'}" for name in names)
