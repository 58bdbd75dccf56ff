"""Everything found in a case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from earmark.case.folder import Details
from earmark.findings import Caveat, Finding, Input, Refusal
from earmark.questions.asking import Answers
from earmark.report.parts import Section


@dataclass(frozen=True)
class Examined:
    """The answers about one file, or about one of the cameras that a file lists."""

    subject: str
    answers: Answers

    def each(self) -> Iterator[tuple[str, Finding | Refusal]]:
        """Yield each finding or refusal, with the name of the question that it answers."""
        return ((name, answer) for name, given in self.answers.items() for answer in given)


@dataclass(kw_only=True)
class Case:
    """`refused` lists unusable references and catalogues, and `unused` files that had no use.

    `validation` has an entry for each question that was put, and `inputs` every file's hash.
    `caveats` come from reading the table of references.
    """

    details: Details
    examined: list[Examined] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    unused: Sequence[tuple[str, str]] = ()
    caveats: Sequence[Caveat] = ()
    inputs: Sequence[Input] = ()
    validation: dict[str, Section | None] = field(default_factory=dict)
    note: str = ""

    def answers(self) -> Iterator[tuple[str, Finding | Refusal]]:
        """Yield each finding or refusal, with the name of the question that it answers."""
        for examined in self.examined:
            yield from examined.each()
        yield from (("reference", refusal) for refusal in self.refused)

    @property
    def refusals(self) -> list[Refusal]:
        return [answer for _, answer in self.answers() if isinstance(answer, Refusal)]
