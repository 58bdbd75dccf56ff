"""Sections as one self-contained HTML file."""

import functools
import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

import earmark
from earmark.io.files import PathLike
from earmark.io.outputs import Kind, atomic_write
from earmark.report.parts import Row, Section, clock, tone, when

if TYPE_CHECKING:
    import jinja2


def _has_our_footer(file: BinaryIO) -> bool:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 200))
    return bool(re.search(rb"<footer>Made with earmark [^<]*</footer>\s*</body>", file.read()))


REPORT = Kind("report", _has_our_footer)


@functools.cache
def templates() -> "jinja2.Environment":
    """Return the report's templates, with every value escaped."""
    import jinja2

    from earmark.report.charts import plot, time_ticks
    from earmark.report.figures import figure_svg

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("earmark.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        {each.__name__: each for each in (clock, plot, time_ticks, tone, when)},
        svg=figure_svg,
        kind=lambda part: type(part).__name__,
        in_words=lambda verdict: verdict.replace("-", " ").replace("refused", "not examined"),
    )
    environment.globals["version"] = earmark.__version__
    return environment


def render_section(section: Section) -> str:
    """Return one section, to be placed in a page that has the report's style sheet."""
    return _macro("render", section, 2)


def render_answers(row: Row) -> str:
    """Return a row's answers, likewise."""
    return _macro("answers", row)


def _macro(name: str, *arguments: object) -> str:
    return str(getattr(templates().get_template("parts.html").module, name)(*arguments))


def write_report(path: PathLike, title: str, sections: Iterable[Section]) -> None:
    """Write a page atomically, holding one section's pictures at a time."""
    page = templates().get_template("report.html").generate(title=title, sections=sections)
    with atomic_write(path, REPORT) as file:
        file.writelines(piece.encode() for piece in page)
