"""`earmark camera`."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earmark.cli import options

if TYPE_CHECKING:
    from earmark.camera import Catalog, Observation
    from earmark.io.files import NamedPath, PathLike
    from earmark.parallel import Workers

_DEMO = "demo"
_OUT_FILES = ("report.html", "accuracy.csv")


@click.group()
def camera() -> None:
    """Identify a camera's model from its specifications.

    \b
    Example:
      earmark camera identify --catalog demo --set weight=500g --set shape=dome
    """


def _pairs(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> list[tuple[str, str]]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, _value in pairs:
        if not equals or not name.strip():
            raise click.BadParameter(f"{name!r} is not of the form NAME=VALUE")
    return [(name.strip(), value.strip()) for name, _equals, value in pairs]


def _catalog_options(*, positional: bool = False) -> Callable[[options.Command], options.Command]:
    """Add `--catalog` and `--kind`; the command receives the loaded `catalog`."""

    def decorate(command: options.Command) -> options.Command:
        @click.option(
            "--catalog",
            "-c",
            "path",
            metavar="FILE",
            required=not positional,
            help='CSV, xlsx, JSON or YAML, a folder of them, or "demo" for a fictional one.',
        )
        @click.option(
            "--kind",
            "kinds",
            metavar="COLUMN=KIND",
            multiple=True,
            callback=_pairs,
            help="Declare a column: phrase, number, interval, collection or ignore.",
        )
        @functools.wraps(command)
        def with_catalog(
            path: str | None, kinds: Any, file: str | None = None, **others: Any
        ) -> None:
            from earmark.camera.catalog.loading import DEMO_CATALOG, catalog_files, load_catalog

            if (name := path or file) is None or (path and file):
                raise click.UsageError("Name one catalogue.")
            source = DEMO_CATALOG if name == _DEMO and not Path(name).is_file() else name
            _check_outputs(catalog_files(source))
            command(catalog=load_catalog(source, kinds=dict(kinds)), **others)

        return click.argument("file", required=False)(with_catalog) if positional else with_catalog

    return decorate


def _check_outputs(inputs: Sequence["PathLike"]) -> None:
    from earmark.cli.output import check_report
    from earmark.io.outputs import beginning_with, check_output
    from earmark.io.tables import table_kind
    from earmark.report.sections.camera import CSV_COLUMNS, VERIFICATION_CSV_COLUMNS

    context = click.get_current_context()
    check_report(context.params.get("report"), inputs)
    if csv := context.params.get("csv"):
        columns = VERIFICATION_CSV_COLUMNS if context.command is verify else CSV_COLUMNS
        check_output(csv, table_kind(columns), inputs)
    if out := context.params.get("out"):
        report, table = _in_folder(out)
        check_report(report, inputs)
        check_output(table, beginning_with("table", '\ufeff"dropped",'.encode()), inputs)


def _in_folder(out: str) -> list[str]:
    return [str(Path(out, name)) for name in _OUT_FILES]


def _observation_options(command: options.Command) -> options.Command:
    for option in (
        options.workers_options,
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
        _catalog_options(),
        click.argument("paths", metavar="[PATH...]", nargs=-1, type=click.Path(readable=False)),
    ):
        command = option(command)
    return command


def _inputs(
    catalog: "Catalog",
    paths: Sequence[str],
    values: Sequence[tuple[str, str]],
) -> tuple[list["NamedPath"], "Observation"]:
    from earmark.camera.reading.observations import interpret
    from earmark.cli.output import input_files

    if not paths and not values:
        raise click.UsageError("Give a PATH, or something known such as --set weight=500g.")
    files = input_files(paths) if paths else []
    _check_outputs(files)
    return files, interpret(catalog, values)


def _also_to_csv(
    answers: Iterable[Any], path: str | None, columns: Sequence[str], row: Callable[[Any], Any]
) -> Iterator[Any]:
    from earmark.io.tables import write_csv

    rows = []
    for answer in answers:
        rows += [row(answer)] if path else []
        yield answer
    if path:
        write_csv(path, columns, rows)


@camera.command()
@_observation_options
@click.option(
    "--method",
    type=click.Choice(["likelihood", "fscs"]),
    default="likelihood",
    show_default=True,
    help="Calibrated likelihood ratios, or the paper's weighted similarity.",
)
@click.option("--epsilon", default=1.0, show_default=True, help="FSCS: tolerance of numbers.")
@click.option("--threshold", type=float, help="FSCS: the least similarity that is an answer.")
def identify(
    paths: tuple[str, ...],
    catalog: "Catalog",
    values: list[tuple[str, str]],
    combine: bool,
    as_json: bool,
    report: str | None,
    csv: str | None,
    workers: "Workers",
    method: Any,
    epsilon: float,
    threshold: float | None,
) -> None:
    """Find the models that fit, and what to measure next.

    A PATH is a datasheet, a JSON listing, an inventory table, a picture, a video clip, a saved
    ONVIF or ISAPI response, or a folder of these. No camera is ever contacted.

    \b
    Example:
      earmark camera identify --catalog demo --set weight=1.5lb --set "size=Ø127 x 97 mm"
      earmark camera identify --catalog cameras.xlsx inventory.csv --csv results.csv
    """
    from earmark.camera import Method, identify_files
    from earmark.cli.output import present
    from earmark.report.sections.camera import CSV_COLUMNS, camera_section, csv_row

    files, known = _inputs(catalog, paths, values)
    chosen = Method(method, epsilon, threshold)
    found = identify_files(
        catalog, files, known=known, combine=combine, method=chosen, workers=workers
    )
    answers = _also_to_csv(found, csv, CSV_COLUMNS, csv_row)
    present(answers, camera_section, as_json=as_json, report=report, title="Camera models")


@camera.command()
@_observation_options
@click.option(
    "--model", "--claim", "model", metavar="NAME", help="[default: the one each input names]"
)
def verify(
    paths: tuple[str, ...],
    catalog: "Catalog",
    values: list[tuple[str, str]],
    combine: bool,
    as_json: bool,
    report: str | None,
    csv: str | None,
    workers: "Workers",
    model: str | None,
) -> None:
    """Check a claimed model, and list the features that contradict it.

    \b
    Example:
      earmark camera verify --catalog demo --model "Heron D210" --set weight=1.2kg
      earmark camera verify --catalog cctv_cameras.json saved_onvif_responses/
    """
    from earmark.camera import verify_files
    from earmark.cli.output import present
    from earmark.report.sections import camera as described

    files, known = _inputs(catalog, paths, values)
    if not (files or model or known.claim):
        raise click.UsageError("Name the claimed model with --model.")
    found = verify_files(catalog, files, model=model, known=known, combine=combine, workers=workers)
    answers = _also_to_csv(
        found, csv, described.VERIFICATION_CSV_COLUMNS, described.verification_csv_row
    )
    present(
        answers,
        described.verification_section,
        as_json=as_json,
        report=report,
        title="Claimed models",
    )


@camera.command("catalog")
@_catalog_options(positional=True)
@options.json_option
@options.report_option
def catalog_command(catalog: "Catalog", as_json: bool, report: str | None) -> None:
    """Show a catalogue's coverage, weights, unread values and identical models.

    \b
    Example:
      earmark camera catalog demo
      earmark camera catalog cameras.csv --kind "LED count=number" --json
    """
    from earmark.camera import survey
    from earmark.cli.output import present
    from earmark.report.camera_catalog import survey_section

    present([survey(catalog)], survey_section, as_json=as_json, report=report, title="Catalogue")


@camera.command()
@_catalog_options(positional=True)
@click.option("--feature", "features", metavar="NAME", multiple=True, help="[default: all]")
@click.option(
    "--steps",
    type=click.IntRange(1, 1000),
    default=20,
    show_default=True,
    help="Steps from none to all dropped.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1, 10_000),
    default=100,
    show_default=True,
    help="Tries of a model at each step.",
)
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    help="The most models to test.",
)
@click.option("--noise", default=0.0, help="Relative error of weights and lengths, such as 0.02.")
@click.option("--epsilon", default=1.0, show_default=True, help="FSCS: tolerance of numbers.")
@click.option("--threshold", default=0.5, show_default=True, help="FSCS: the least similarity.")
@click.option("--out", metavar="DIR", help=f"Write {' and '.join(_OUT_FILES)} here.")
@options.seed_option
@options.json_option
@options.report_option
def evaluate(
    catalog: "Catalog",
    features: tuple[str, ...],
    out: str | None,
    as_json: bool,
    report: str | None,
    **settings: Any,
) -> None:
    """Run the paper's experiments on a catalogue, with both methods and the ceiling.

    \b
    Example:
      earmark camera evaluate demo --out results
      earmark camera evaluate cameras.csv --noise 0.02 --steps 100 --repeats 1000
    """
    from earmark.camera import evaluation
    from earmark.cli.output import present
    from earmark.io.tables import write_csv
    from earmark.report.camera_catalog import evaluation_section

    if out and report:
        raise click.UsageError("--out already writes a report; leave out --report.")
    found = evaluation.evaluate(catalog, features=features or None, **settings)
    if out:
        report, table = _in_folder(out)
        write_csv(
            table,
            ("dropped", *found.accuracy),
            zip(found.dropped, *found.accuracy.values(), strict=True),
        )
    present([found], evaluation_section, as_json=as_json, report=report, title="Camera evaluation")
