"""The parts of a report. A section is described once, then shown in a terminal or as HTML.

All text is plain text: the renderers escape it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from earmark.findings import Caveat, Refusal

if TYPE_CHECKING:
    import matplotlib.figure

Tone = Literal["alert", "found", "plain", "unsure", "refused"]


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
class Mark:
    """A stretch of a recording, or a moment if it ends as it starts."""

    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True)
class Timeline:
    """Marks along a recording, drawn and listed with their times. The page plays them."""

    caption: str
    duration_s: float
    marks: Sequence[Mark]


@dataclass(frozen=True)
class Lines:
    """Named curves over one axis. None leaves a gap."""

    caption: str
    x: Sequence[float]
    series: Mapping[str, Sequence[float | None]]
    x_label: str
    y_label: str
    log_x: bool = False


@dataclass(frozen=True)
class Bars:
    """Bars to either side of zero: for each label, one of each series."""

    caption: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Answer:
    """One question's answer in a sentence, with the caveats that change its meaning."""

    question: str
    verdict: str
    sentence: str
    caveats: Sequence[str] = ()


@dataclass(frozen=True)
class Row:
    """All the answers about one file. `anchor` is that of its section, if it has one."""

    subject: str
    answers: Sequence[Answer]
    anchor: str = ""


@dataclass(frozen=True)
class Overview:
    rows: Sequence[Row]


@dataclass(frozen=True)
class Figure:
    """A picture that `draw` puts on an empty matplotlib figure, only if HTML is made.

    It takes a tenth of a second, so it suits evaluations; a finding uses the charts above.
    """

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
    anchor: str = ""

    def titled(self, title: str) -> "Section":
        """Return this section under another heading."""
        return replace(self, title=title)


Part = Paragraph | Facts | Table | Overview | Caveats | Timeline | Lines | Bars | Figure | Section

# No verdict is green: finding nothing is never an all-clear.
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("disguised", "altered", "edited", "contradicted"), "alert"),
    **dict.fromkeys(("identified", "supported", "consistent", "linked"), "found"),
    **dict.fromkeys(("none-of-these", "not-in-catalog"), "found"),
    **dict.fromkeys(("not-detected", "as-recorded", "processed"), "plain"),
    "refused": "refused",
}


def tone(verdict: str) -> Tone:
    """Return the kind of a verdict, which sets its colour."""
    return _TONES.get(verdict, "unsure")


def clock(seconds: float) -> str:
    """Return a time as a player shows it, with tenths unless they are zero."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    rest = f"{tenths / 10:04.1f}".removesuffix(".0")
    return f"{hours}:{minutes:02}:{rest}" if hours else f"{minutes}:{rest}"


def when(mark: Mark) -> str:
    """Return a mark's time, or its first and last."""
    start, end = clock(mark.start_s), clock(mark.end_s)
    return start if start == end else f"{start}–{end}"


def refusal_section(refusal: Refusal) -> Section:
    """Describe an input that could not be used."""
    return Section(refusal.input.path, reason(refusal), verdict="refused")


def reason(refusal: Refusal) -> str:
    """Return why an input could not be used, as a sentence for a reader who types no commands."""
    clause = re.sub(r"(?<= )--[a-z-]+ ", "", refusal.error)
    return f"{clause[:1].upper()}{clause[1:]}."
