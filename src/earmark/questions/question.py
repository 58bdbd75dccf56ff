"""What every question provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from earmark.findings import Finding, Input, Refusal
from earmark.io.exhibit import Exhibit, Medium
from earmark.parallel import Workers
from earmark.report.parts import Section

if TYPE_CHECKING:
    from earmark.questions.material import Material

Found = TypeVar("Found", bound=Finding)
Earlier = Mapping[str, Sequence[Finding | Refusal]]


class Question(ABC, Generic[Found]):
    """One question, set up with its model, library or catalogue.

    The class methods need only a finding, so a report never runs an analysis again.
    """

    # Its key in `findings.jsonl`, its heading in a table, and the question in words.
    name: ClassVar[str]
    label: ClassVar[str]
    title: ClassVar[str]
    # What a case decodes its stored answers into.
    finding_type: ClassVar[type[Finding]]
    # The kinds of file that it is put to.
    media: ClassVar[tuple[Medium, ...]] = ("recording",)
    # The verdicts that a reader must not miss.
    notable: ClassVar[frozenset[str]] = frozenset()
    # In a sentence: what no answer to this question says anything about.
    not_sought: ClassVar[str] = ""
    # What a case lacks when `for_case` returns None, such as "reference recordings".
    needs: ClassVar[str] = ""

    # The files besides the exhibit that answers depend on, and those that proved unusable.
    rests_on: Sequence[Input] = ()
    refused: Sequence[Refusal] = ()

    @classmethod
    def for_case(cls, material: "Material") -> Self | None:
        """Set the question up for a case, or return None if the case gives it nothing to use.

        Raises `EarmarkError` if what it is given is unusable.
        """
        return cls()

    def accepts(self, exhibit: Exhibit) -> bool:
        """Return whether a case should put this question to a file."""
        return exhibit.medium in self.media

    @abstractmethod
    def measurer(self) -> Callable[[Exhibit], Any]:
        """Return the work on one file, which may be sent to other processes."""

    def conclude(
        self, measured: Any, earlier: Earlier, workers: Workers
    ) -> Sequence[Found | Refusal]:
        """Turn what was measured into findings, in the process that holds the question.

        `earlier` has this file's answers to the questions before, by name, if any were put.
        """
        return [measured]

    @classmethod
    def own_files(cls, cameras: Sequence[Exhibit]) -> Sequence[Exhibit]:
        """Return the files of a case's `cameras/` that are to be examined by this question."""
        return ()

    def own_findings(self, workers: Workers) -> Iterable[Found | Refusal]:
        """Yield the findings about those files."""
        return ()

    def validation(self) -> Section | None:
        """Describe how often this question's answers were wrong in tests."""
        return None

    @classmethod
    @abstractmethod
    def summary(cls, finding: Found) -> str:
        """Return the answer in a short sentence that a non-specialist can repeat."""

    @classmethod
    @abstractmethod
    def section(cls, finding: Found) -> Section:
        """Describe a finding in full."""

    @classmethod
    def subject(cls, finding: Found) -> str:
        """Return what a finding is about: its file, unless a file describes several things."""
        return finding.input.path

    @classmethod
    def is_notable(cls, finding: Found) -> bool:
        """Return whether a finding needs a reader's attention."""
        return getattr(finding, "verdict", None) in cls.notable
