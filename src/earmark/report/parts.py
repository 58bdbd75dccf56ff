"""The parts of a report. A section is described once, then shown in a terminal or as HTML.

All text is plain text: the renderers escape it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from earmark.findings import Caveat, Refusal

if TYPE_CHECKING:
    import matplotlib.figure

Tone = Literal["found", "clear", "unsure", "refused"]


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Facts:
    """Names and their values."""

    items: Sequence[tuple[str, str]]
    caption: str = ""


@dataclass(frozen=True)
class Table:
    """Formatted cells; columns of numbers are aligned to the right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""

    def numeric_columns(self) -> list[bool]:
        """Return, for each column, whether it holds only numbers."""
        digits = set("0123456789+-−–.,%<>≥≤×/ ")
        return [
            all(set(row[index]) <= digits for row in self.rows)
            for index in range(len(self.columns))
        ]


@dataclass(frozen=True)
class Caveats:
    items: Sequence[Caveat]


@dataclass(frozen=True)
class Figure:
    """A picture that `draw` puts on an empty matplotlib figure, only if HTML is made."""

    caption: str
    draw: Callable[["matplotlib.figure.Figure"], None]
    inches: tuple[float, float] = (7.0, 2.8)


@dataclass(frozen=True)
class Section:
    """A heading, an optional verdict, a plain-words `summary`, and parts.

    A terminal shows `parts`, except figures; HTML shows `parts` and then `details`.
    """

    title: str
    summary: str = ""
    parts: Sequence["Part"] = ()
    details: Sequence["Part"] = ()
    verdict: str = ""

    def titled(self, title: str) -> "Section":
        """Return this section under another heading."""
        return replace(self, title=title)

    @property
    def tone(self) -> Tone:
        """Return the kind of verdict, which sets its colour."""
        return _TONES.get(self.verdict, "unsure")


Part = Paragraph | Facts | Table | Caveats | Figure | Section

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("identified", "disguised", "supported", "consistent"), "found"),
    **dict.fromkeys(("none-of-these", "not-detected", "not-in-catalog", "contradicted"), "clear"),
    "refused": "refused",
}


def refusal_section(refusal: Refusal) -> Section:
    """Describe an input that could not be used."""
    return Section(refusal.input.path, f"Not examined: {refusal.error}.", verdict="refused")
