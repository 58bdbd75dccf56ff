"""`earmark case`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from earmark.cli import options
from earmark.cli.encoding import encoding_option

if TYPE_CHECKING:
    from earmark.case import Case
    from earmark.io.audio import AudioOptions
    from earmark.parallel import Workers

# A longer list would scroll the summary off the screen.
_MOST_ROWS = 25


@click.command()
@click.argument("folder", type=click.Path(readable=False))
@click.option("--out", metavar="DIR", required=True, help="For report.html and findings.jsonl.")
@click.option("--check", is_flag=True, help="Only compare the files with the hashes in DIR.")
@click.option("--name", help="The case's name, for the report.  [default: the folder's]")
@click.option("--examiner", help="For the report.")
@click.option("--date", help="For the report, as you want it written.")
@options.overwrite_option
@encoding_option
@options.audio_options
@options.json_option
@options.workers_options
def case(
    folder: str,
    out: str,
    check: bool,
    audio: "AudioOptions",
    encoding: str | None,
    as_json: bool,
    workers: "Workers",
    **heading: str | None,
) -> None:
    """Examine a folder of evidence and write a report.

    FOLDER holds questioned/ and, optionally, references/DEVICE/[SESSION/] and cameras/ (a
    catalogue, and what is known of each camera). Run again, it does only the missing work.

    \b
    Example:
      earmark case evidence/ --out results/ --name "Case 17"
      earmark case evidence/ --out results/ --check
    """
    if check:
        _check(folder, out, as_json)
        return
    import msgspec

    from earmark.case import examine, write_case
    from earmark.case.writing import check_destination
    from earmark.cli.output import note_skipped, warn

    check_destination(out, folder)
    found = examine(
        folder,
        out=out,
        audio=audio,
        encoding=encoding,
        workers=workers,
        on_skip=note_skipped,
        on_wait=warn,
    )
    given = {
        field: text.encode(errors="replace").decode() for field, text in heading.items() if text
    }
    found.details = msgspec.structs.replace(found.details, **given)
    write_case(found, out)
    conclude(found, out, as_json)


def conclude(found: "Case", out: str, as_json: bool = False) -> None:
    """Print the summary and where the report is; exit with 1 if any file was refused."""
    from earmark.case.overview import needs_attention, overview_row, was_examined
    from earmark.case.report import summary_section
    from earmark.case.writing import REPORT_FILE, findings_lines
    from earmark.cli.output import exit_if_refused, show
    from earmark.report.parts import Overview, Section

    if as_json:
        click.echo(b"".join(findings_lines(found)), nl=False)
    else:
        show(summary_section(found))
        files = list(filter(was_examined, found.examined))
        if len(files) > _MOST_ROWS:
            files = list(filter(needs_attention, files))
        more = f"The first {_MOST_ROWS} that need attention." * (len(files) > _MOST_ROWS)
        if files:
            show(Section("Files", more, [Overview(list(map(overview_row, files[:_MOST_ROWS])))]))
        click.echo(f"\nReport: {Path(out, REPORT_FILE)}")
    exit_if_refused(found.refusals)


def _check(folder: str, out: str, as_json: bool) -> None:
    from earmark.case import check
    from earmark.cli.output import print_json, show
    from earmark.report.parts import Section, Table

    checked = check(folder, out)
    counts = Counter(each.status for each in checked)
    if as_json:
        for each in checked:
            print_json(each)
    else:
        odd = [(each.input.path, each.status) for each in checked if each.status != "unchanged"]
        summary = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        show(Section(folder, f"Files: {summary}.", [Table(("File", "Now"), odd)] if odd else []))
    if counts["changed"] or counts["missing"]:
        click.get_current_context().exit(1)
