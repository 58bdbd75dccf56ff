"""What the camera commands are given: a catalogue, and what is known of the cameras."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earmark.cli import options
from earmark.cli.encoding import encoding_option

if TYPE_CHECKING:
    from earmark.camera import Catalog
    from earmark.io.files import PathLike

_DEMO = "demo"
_FILE_NAME = re.compile(r"\.[A-Za-z]\w{1,4}$|^[./~\\].|[/\\]$")
OUT_FILES = ("report.html", "accuracy.csv")


def _pairs(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> list[tuple[str, str]]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, _value in pairs:
        if not equals or not name.strip():
            raise click.BadParameter(f"{name!r} is not of the form NAME=VALUE")
    return [(name.strip(), value.strip()) for name, _equals, value in pairs]


def catalog_options(*, positional: bool = False) -> Callable[[options.Command], options.Command]:
    """Add `--catalog` and `--kind`; the command receives the loaded `catalog`."""

    def decorate(command: options.Command) -> options.Command:
        @click.option(
            "--catalog",
            "-c",
            "path",
            metavar="FILE",
            required=not positional,
            help='A table (CSV, xlsx, JSON, YAML), a folder of tables or datasheets, or "demo".',
        )
        @click.option(
            "--kind",
            "kinds",
            metavar="COLUMN=KIND",
            multiple=True,
            callback=_pairs,
            help="Declare a column: phrase, number, interval, collection or ignore.",
        )
        @encoding_option
        @functools.wraps(command)
        def with_catalog(
            path: str | None,
            kinds: Any,
            encoding: str | None,
            file: str | None = None,
            **others: Any,
        ) -> None:
            from earmark.camera.catalog.loading import DEMO_CATALOG, load_catalog
            from earmark.io.files import expand
            from earmark.parallel import SERIAL

            if (name := path or file) is None or (path and file):
                raise click.UsageError("Name one catalogue.")
            source = DEMO_CATALOG if name == _DEMO and not Path(name).is_file() else name
            _check_outputs(expand([source]))
            workers = others.get("workers", SERIAL)
            catalog = load_catalog(source, kinds=dict(kinds), encoding=encoding, workers=workers)
            command(catalog=catalog, **others)

        return click.argument("file", required=False)(with_catalog) if positional else with_catalog

    return decorate


def _check_outputs(inputs: Sequence["PathLike"]) -> None:
    from earmark.camera.catalog.building import CATALOG_TABLE
    from earmark.cli.output import check_report
    from earmark.io.outputs import beginning_with, check_output
    from earmark.io.tables import table_kind
    from earmark.report.sections.camera_inventory import CSV_COLUMNS, VERIFICATION_CSV_COLUMNS

    context = click.get_current_context()
    check_report(context.params.get("report"), inputs)
    if csv := context.params.get("csv"):
        columns = VERIFICATION_CSV_COLUMNS if context.command.name == "verify" else CSV_COLUMNS
        check_output(csv, table_kind(columns), inputs)
    if table := context.params.get("table"):
        if Path(table).suffix.lower() != ".csv":
            raise click.UsageError("The table is written as CSV; end its name in .csv.")
        check_output(table, CATALOG_TABLE, inputs)
    if out := context.params.get("out"):
        report, table = in_folder(out)
        check_report(report, inputs)
        check_output(table, beginning_with("table", '\ufeff"dropped",'.encode()), inputs)


def in_folder(out: str) -> list[str]:
    """Return the paths of an evaluation's report and table."""
    return [str(Path(out, name)) for name in OUT_FILES]


def observation_options(command: options.Command) -> options.Command:
    """Add the arguments and options that `identify` and `verify` share."""
    for option in (
        click.option("--csv", metavar="FILE.csv", help="Also write one row for each camera."),
        options.report_option,
        options.json_option,
        click.option("--combine", is_flag=True, help="All PATHs describe one camera."),
        click.option(
            "--set",
            "values",
            metavar="FEATURE=VALUE",
            multiple=True,
            callback=_pairs,
            help="Something known about the camera, or about every camera in the PATHs.",
        ),
        click.option("--text", metavar="WORDS", help='The same in plain words: "dome, 8MP".'),
        click.option(
            "--model",
            "--claim",
            "model",
            metavar="NAME",
            help="[default: the one each input names]",
        ),
        catalog_options(),
        options.workers_options,
        click.argument("paths", metavar="[PATH...]", nargs=-1, type=click.Path(readable=False)),
    ):
        command = option(command)
    return command


def given_cameras(
    catalog: "Catalog",
    paths: Sequence[str],
    values: Sequence[tuple[str, str]],
    text: str | None,
    model: str | None,
) -> dict[str, Any]:
    """Return the arguments that `identify_files` and `verify_files` have in common."""
    from earmark.camera.reading.observations import interpret, observe
    from earmark.cli.output import input_files

    # The shell cuts an unquoted "dome / 8MP" into words, of which "/" is also the root folder.
    named = [one for one in paths if one != "/"]
    are_words = not any(os.path.lexists(one) or _FILE_NAME.search(one) for one in named)
    spoken = observe(catalog, " ".join(paths) if are_words else "")
    words = spoken.claim or spoken.values or spoken.unread
    paths = [] if words else named
    typed = spoken.updated(observe(catalog, text or "")) if words else observe(catalog, text or "")
    if not (paths or values or text or words or model):
        raise click.UsageError('Give a PATH, or something known such as "dome, 500 g".')
    files = input_files(paths) if paths else []
    _check_outputs(files)
    encoding = click.get_current_context().params["encoding"]
    return {
        "paths": files,
        "known": typed.updated(interpret(catalog, values)),
        "encoding": encoding,
    }
