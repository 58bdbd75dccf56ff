"""Sections as text for a terminal."""

from collections.abc import Iterator, Sequence

import rich.table
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from earmark.report.parts import (
    Caveats,
    Facts,
    Overview,
    Paragraph,
    Part,
    Section,
    Table,
    Timeline,
    tone,
    when,
)

_STYLES = {
    "alert": "bold magenta",
    "found": "bold cyan",
    "plain": "bold",
    "unsure": "bold yellow",
    "refused": "red",
}
# A file name could otherwise move the cursor, or reorder what is on the line.
_CONTROLS = (*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


def printable(text: str) -> str:
    """Return `text` on one line, with control characters spelt out."""
    return text.translate(_ESCAPES)


def show(section: Section, console: Console) -> None:
    """Print a section's heading, summary and parts."""
    console.print(_heading(section), soft_wrap=True)
    for renderable in _body(section):
        console.print(Padding.indent(renderable, 2))


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def _heading(section: Section) -> Text:
    heading = _text(section.title, "bold")
    if section.verdict:
        heading.append(": ").append(section.verdict, _STYLES[tone(section.verdict)])
    return heading


def _body(section: Section) -> Iterator[RenderableType]:
    if section.summary:
        yield _text(section.summary)
    for part in section.parts:
        yield from _render(part)


def _render(part: Part) -> Iterator[RenderableType]:
    if isinstance(part, Facts | Table | Timeline) and part.caption:
        yield _text(part.caption, "italic")
    match part:
        case Paragraph():
            yield _text(part.text)
        case Facts():
            yield _grid((), [False, False], part.items)
        case Table():
            yield _grid(part.columns, part.numeric_columns(), part.rows)
        case Timeline():
            yield _grid((), [False, False], [(when(mark), mark.label) for mark in part.marks])
        case Overview():
            rows = [
                (
                    row.subject * (not place),
                    one.question,
                    one.verdict,
                    " ".join([one.sentence, *one.caveats]),
                )
                for row in part.rows
                for place, one in enumerate(row.answers)
            ]
            yield _grid(("File", "Question", "Verdict", "In plain words"), [False] * 4, rows)
        case Caveats():
            yield from (_text(f"! {caveat.text}", "yellow") for caveat in part.items)
        case Section():
            yield _heading(part)
            yield from (Padding.indent(renderable, 2) for renderable in _body(part))


def _grid(
    columns: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[str]]
) -> rich.table.Table:
    grid = rich.table.Table(box=None, show_header=bool(columns), pad_edge=False, header_style="dim")
    for index, is_number in enumerate(numeric):
        header = _text(columns[index]) if columns else ""
        grid.add_column(header, justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_text, row))
    return grid
