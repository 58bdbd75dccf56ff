"""`earmark case`."""

from typing import TYPE_CHECKING

import click

from earmark.cli import options

if TYPE_CHECKING:
    from earmark.case import Case
    from earmark.io.audio import AudioOptions
    from earmark.parallel import Workers


@click.command()
@click.argument("folder", type=click.Path(readable=False))
@click.option("--out", metavar="DIR", required=True, help="For report.html and findings.jsonl.")
@options.overwrite_option
@options.audio_options
@options.workers_options
def case(folder: str, out: str, audio: "AudioOptions", workers: "Workers") -> None:
    """Examine a folder of evidence and write a report.

    FOLDER holds questioned/ and, optionally, references/DEVICE/[SESSION/] and cameras/ (a
    catalog.* file and what is known of each camera).

    \b
    Example:
      earmark case evidence/ --out results/
    """
    from earmark.case import examine, write_case
    from earmark.case.writing import check_destination
    from earmark.cli.output import note_skipped

    check_destination(out, folder)
    examined = examine(folder, audio=audio, workers=workers, on_skip=note_skipped)
    write_case(examined, out)
    conclude(examined, out)


def conclude(examined: "Case", out: str) -> None:
    """Print the summary and where the report is; exit with 1 if any file was refused."""
    from pathlib import Path

    from earmark.case.writing import summary_section
    from earmark.cli.output import exit_if_refused, show

    show(summary_section(examined))
    click.echo(f"\nReport: {Path(out, 'report.html')}")
    exit_if_refused(examined.refusals)
