"""`earmark inspect`."""

from typing import TYPE_CHECKING

import click

from earmark.cli import options

if TYPE_CHECKING:
    from earmark.io.audio import AudioOptions
    from earmark.parallel import Workers


@click.command()
@options.paths_argument
@options.audio_options
@options.json_option
@options.report_option
@options.workers_options
def inspect(
    paths: tuple[str, ...],
    audio: "AudioOptions",
    as_json: bool,
    report: str | None,
    workers: "Workers",
) -> None:
    """Show what each file is, its quality, and what was repaired.

    \b
    Example:
      earmark inspect evidence/
      earmark inspect call.pcm --raw s16le:8000 --json
    """
    from earmark.cli.output import answer, check_report, input_files
    from earmark.questions.inspection import InspectionQuestion

    files = input_files(paths)
    check_report(report, files)
    answer(
        InspectionQuestion(), files, audio=audio, as_json=as_json, report=report, workers=workers
    )
