"""The `earmark photo` commands that make, change, list and evaluate libraries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from earmark.cli import options
from earmark.cli.encoding import encoding_option

if TYPE_CHECKING:
    from earmark.findings import Refusal
    from earmark.parallel import Workers
    from earmark.photo import Library, Reference

library_argument = click.argument("library", type=click.Path(readable=False))
_source_argument = click.argument("source", type=click.Path(readable=False))


def _references(
    source: str, encoding: str | None, *, library: str | None = None, report: str | None = None
) -> "list[Reference]":
    from earmark.cli.output import check_report, warn
    from earmark.io.archive import archive_kind
    from earmark.io.outputs import check_output
    from earmark.photo import read_source
    from earmark.photo.library import KIND

    references = read_source(
        source,
        on_skip=lambda path: warn(f"{path}: skipped, not a reference"),
        encoding=encoding,
        on_caveat=lambda caveat: warn(f"{source}: {caveat.text}"),
    )
    inputs = [source, *(reference.path for reference in references)]
    check_report(report, inputs)
    if library:
        check_output(library, archive_kind(KIND), inputs)
    return references


def _announce(
    library: "Library", path: str, as_json: bool, refused: "Sequence[Refusal]" = ()
) -> None:
    from earmark.cli.output import exit_if_refused, print_json, show
    from earmark.report.sections.photo import library_section

    if as_json:
        print_json(library.contents)
    else:
        show(library_section(library, path))
    exit_if_refused(refused)


@click.command()
@_source_argument
@encoding_option
@click.option("--output", "-o", metavar="LIBRARY", required=True, help="The file to write.")
@options.overwrite_option
@options.json_option
@options.workers_options
def enroll(
    source: str, encoding: str | None, output: str, as_json: bool, workers: "Workers"
) -> None:
    """Make a library of cameras from their pictures.

    SOURCE is a folder DEVICE/[SESSION/]FILE, or a table with the columns path and device, and
    optionally model and session.

    \b
    Example:
      earmark photo enroll references/ -o cameras.earmark
    """
    from earmark import photo
    from earmark.cli.output import warn
    from earmark.io.outputs import exclusive

    library = photo.enroll(_references(source, encoding, library=output), workers=workers)
    with exclusive(output, on_wait=warn):
        library.save(output)
    _announce(library, output, as_json, library.refused)


@click.command()
@library_argument
@_source_argument
@encoding_option
@options.json_option
@options.workers_options
def add(library: str, source: str, encoding: str | None, as_json: bool, workers: "Workers") -> None:
    """Add cameras, or more pictures of enrolled ones, to a library.

    \b
    Example:
      earmark photo add cameras.earmark newly-seized/
    """
    from earmark.cli.output import warn
    from earmark.io.outputs import exclusive
    from earmark.photo import Library

    with exclusive(library, on_wait=warn):
        before = Library.load(library)
        after = before.add(_references(source, encoding, library=library), workers=workers)
        after.save(library)
    _announce(after, library, as_json, after.refused[len(before.refused) :])


@click.command()
@library_argument
@click.argument("devices", metavar="DEVICE...", nargs=-1, required=True)
@options.json_option
def remove(library: str, devices: tuple[str, ...], as_json: bool) -> None:
    """Remove cameras, and the thumbnails of their pictures, from a library.

    \b
    Example:
      earmark photo remove cameras.earmark phone-07
    """
    from earmark.cli.output import warn
    from earmark.io.outputs import exclusive
    from earmark.photo import Library

    with exclusive(library, on_wait=warn):
        after = Library.load(library).remove(devices)
        after.save(library)
    _announce(after, library, as_json)


@click.command("list")
@library_argument
@options.json_option
def list_devices(library: str, as_json: bool) -> None:
    """Check a library, and list its cameras and how good their fingerprints are.

    \b
    Example:
      earmark photo list cameras.earmark
    """
    from earmark.photo import Library

    enrolled = Library.load(library)
    enrolled.check()
    _announce(enrolled, library, as_json)


@click.command()
@_source_argument
@encoding_option
@options.json_option
@options.report_option
@options.workers_options
def evaluate(
    source: str, encoding: str | None, as_json: bool, report: str | None, workers: "Workers"
) -> None:
    """Measure error rates on your own pictures: as taken, re-saved and shrunk.

    \b
    Example:
      earmark photo evaluate references/ --report evaluation.html
    """
    from earmark import photo
    from earmark.cli.output import exit_if_refused, print_json, show
    from earmark.report.html import write_report
    from earmark.report.record import record_section
    from earmark.report.sections.photo import evaluation_section

    evaluation = photo.evaluate(_references(source, encoding, report=report), workers=workers)
    section = evaluation_section(evaluation)
    if as_json:
        print_json(evaluation)
    else:
        show(section)
    if report:
        record = record_section(evaluation.refused, evaluation.files)
        write_report(report, "Photo evaluation", [section, record])
    exit_if_refused(evaluation.refused)


@click.command()
@click.option("--out", metavar="DIR", required=True, help="The folder to write into.")
@click.option(
    "--devices", type=click.IntRange(1, 100), default=3, show_default=True, help="Cameras."
)
@options.seed_option
@options.overwrite_option
def simulate(out: str, devices: int, seed: int) -> None:
    """Write pictures of simulated sensors, as a case folder to try the commands on.

    \b
    Example:
      earmark photo simulate --out practice
    """
    from earmark import photo
    from earmark.cli.output import show
    from earmark.report.parts import Facts, Section

    truth = photo.simulate(out, devices=devices, seed=seed)
    sources = [(str(path), name or "a camera that is not enrolled") for path, name in truth.items()]
    show(Section(out, "Simulated sensors. They took these questioned pictures:", [Facts(sources)]))


COMMANDS = (enroll, add, remove, list_devices, evaluate, simulate)
