"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]

# Whether a path exists is left to the readers, so that one missing file does not stop a batch.
paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Seed of random choices."
)


def _allow_overwriting(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from earmark.io.outputs import overwriting

        context.with_resource(overwriting())


overwrite_option = click.option(
    "--overwrite",
    is_flag=True,
    expose_value=False,
    callback=_allow_overwriting,
    help="Replace outputs that earmark did not write. Inputs are never replaced.",
)


def report_option(command: Command) -> Command:
    """Add `--report`, and `--overwrite` for every output of the command."""
    report = click.option(
        "--report", metavar="FILE.html", type=click.Path(), help="Also write an HTML report."
    )
    return report(overwrite_option(command))


def workers_options(command: Command) -> Command:
    """Add `--jobs` and `--scheduler`; the command receives `workers`."""

    @click.option("--jobs", "-j", type=click.IntRange(1), help="Processes.  [default: all cores]")
    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    @functools.wraps(command)
    def with_workers(jobs: int | None, scheduler: str | None, **others: Any) -> None:
        from earmark.cli.output import progress_bar
        from earmark.parallel import Workers, available_cores

        jobs = jobs or available_cores()
        command(workers=Workers(jobs=jobs, scheduler=scheduler, progress=progress_bar), **others)

    return with_workers


def audio_options(command: Command) -> Command:
    """Add `--raw` and `--channel`; the command receives `audio`, an `AudioOptions`."""

    @click.option(
        "--raw",
        metavar="ENCODING:RATE[:CHANNELS]",
        help="The format of files without a header, such as s16le:16000.",
    )
    @click.option("--channel", type=click.IntRange(1), help="Use this channel, counted from 1.")
    @functools.wraps(command)
    def with_audio(raw: str | None, channel: int | None, **others: Any) -> None:
        from earmark.io.audio import AudioOptions, RawFormat

        stated = RawFormat.parse(raw) if raw else None
        command(audio=AudioOptions(raw=stated, channel=channel), **others)

    return with_audio
