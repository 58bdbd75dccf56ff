"""`earmark camera`."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earmark.cli import options
from earmark.cli.encoding import encoding_option

if TYPE_CHECKING:
    from earmark.camera import Catalog
    from earmark.io.files import PathLike
    from earmark.parallel import Workers

_DEMO = "demo"
# A report gives this many cameras of an inventory, the most doubtful, a section of their own.
_MOST_IN_FULL = 25
_TYPED = re.compile(r"(?!.*\.[A-Za-z]\w{1,4}$)(?![./~\\])(?!\S*[/\\]$).+")
_OUT_FILES = ("report.html", "accuracy.csv")


@click.group()
def camera() -> None:
    """Identify a camera's model from its specifications.

    \b
    Example:
      earmark camera identify --catalog demo "dome, 500 g"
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
        columns = VERIFICATION_CSV_COLUMNS if context.command is verify else CSV_COLUMNS
        check_output(csv, table_kind(columns), inputs)
    if table := context.params.get("table"):
        if Path(table).suffix.lower() != ".csv":
            raise click.UsageError("The table is written as CSV; end its name in .csv.")
        check_output(table, CATALOG_TABLE, inputs)
    if out := context.params.get("out"):
        report, table = _in_folder(out)
        check_report(report, inputs)
        check_output(table, beginning_with("table", '\ufeff"dropped",'.encode()), inputs)


def _in_folder(out: str) -> list[str]:
    return [str(Path(out, name)) for name in _OUT_FILES]


def _observation_options(command: options.Command) -> options.Command:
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
        _catalog_options(),
        options.workers_options,
        click.argument("paths", metavar="[PATH...]", nargs=-1, type=click.Path(readable=False)),
    ):
        command = option(command)
    return command


def _inputs(
    catalog: "Catalog",
    paths: Sequence[str],
    values: Sequence[tuple[str, str]],
    text: str | None,
    model: str | None,
) -> dict[str, Any]:
    """Return the arguments that `identify_files` and `verify_files` have in common."""
    from earmark.camera.reading.observations import interpret, observe
    from earmark.cli.output import input_files

    # Words that name no file, and do not look like a file's name, describe the camera.
    words = [one for one in paths if not os.path.lexists(one) and _TYPED.fullmatch(one)]
    typed = observe(catalog, "\n".join([text or "", " ".join(words)]))
    if words and not (typed.claim or typed.values):
        words, typed = [], observe(catalog, text or "")
    paths = [one for one in paths if one not in words]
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


def _present(answers: Iterable[Any], *, as_json: bool, report: str | None, csv: str | None) -> None:
    """Print a section for each camera, or one table for many; write the CSV and the report."""
    from earmark.cli import output
    from earmark.findings import Refusal
    from earmark.io.tables import write_csv
    from earmark.report.sections import camera as described
    from earmark.report.sections import camera_inventory as inventory

    kept = []
    for answer in answers:
        kept += [answer] if report or csv or not as_json or isinstance(answer, Refusal) else []
        if as_json:
            output.print_json(answer)
    is_claim = click.get_current_context().command is verify
    if csv and is_claim:
        write_csv(
            csv, inventory.VERIFICATION_CSV_COLUMNS, map(inventory.verification_csv_row, kept)
        )
    elif csv:
        write_csv(csv, inventory.CSV_COLUMNS, map(inventory.csv_row, kept))
    findings = [one for one in kept if not isinstance(one, Refusal)]
    refused = [one for one in kept if isinstance(one, Refusal)]
    describe: Any = described.verification_section if is_claim else described.camera_section
    table = []
    if inventory.is_inventory(findings):
        findings = inventory.doubtful_first(findings)
        table, findings = [inventory.inventory_section(findings)], findings[:_MOST_IN_FULL]
    for section in () if as_json else table or map(describe, findings):
        output.show(section)
    if report:
        _write_report(report, [*table, *map(describe, findings)], kept, is_claim=is_claim)
    if refused and as_json:
        click.get_current_context().exit(1)
    output.exit_if_refused(refused)


def _write_report(path: str, sections: list[Any], answers: list[Any], *, is_claim: bool) -> None:
    from earmark.camera.matching.parameters import shipped_validation
    from earmark.report.html import write_report
    from earmark.report.record import record_section
    from earmark.report.sections.camera import validation_section

    is_fscs = click.get_current_context().params.get("method") == "fscs"
    sections += [] if is_fscs else [validation_section(shipped_validation())]
    title = "Is the camera the claimed model?" if is_claim else "Which camera model is it?"
    write_report(path, title, [*sections, record_section(answers)])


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
    text: str | None,
    model: str | None,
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

    A PATH is a datasheet (PDF or text), a listing, an inventory, a photo, a clip, a saved device
    response, a network scan, or a folder of these. Words in its place describe the camera. A
    model that is stated is checked. No camera is ever contacted.

    \b
    Example:
      earmark camera identify --catalog demo "turret, 4MP, 1.5 lb, Ø127 x 97 mm"
      earmark camera identify --catalog datasheets/ inventory.csv --csv results.csv
    """
    from earmark.camera import Method, Observation, identify_files

    given = _inputs(catalog, paths, values, text, model)
    given["known"] = given["known"].updated(Observation({}, claim=model))
    chosen = Method(method, epsilon, threshold)
    found = identify_files(catalog, **given, combine=combine, method=chosen, workers=workers)
    _present(found, as_json=as_json, report=report, csv=csv)


@camera.command()
@_observation_options
def verify(
    paths: tuple[str, ...],
    catalog: "Catalog",
    values: list[tuple[str, str]],
    text: str | None,
    model: str | None,
    combine: bool,
    as_json: bool,
    report: str | None,
    csv: str | None,
    workers: "Workers",
) -> None:
    """Check a claimed model, and list the features that contradict it.

    \b
    Example:
      earmark camera verify --catalog demo --model "Heron D210" --set weight=1.2kg
      earmark camera verify --catalog cctv_cameras.json saved_onvif_responses/
    """
    from earmark.camera import verify_files

    given = _inputs(catalog, paths, values, text, model)
    if not (given["paths"] or model or given["known"].claim):
        raise click.UsageError("Name the claimed model with --model.")
    found = verify_files(catalog, **given, model=model, combine=combine, workers=workers)
    _present(found, as_json=as_json, report=report, csv=csv)


@camera.command("catalog")
@options.workers_options
@_catalog_options(positional=True)
@click.option(
    "--output", "-o", "table", metavar="TABLE.csv", help="Write it as a table to correct."
)
@options.json_option
@options.report_option
def catalog_command(
    catalog: "Catalog", table: str | None, as_json: bool, report: str | None, workers: "Workers"
) -> None:
    """Show a catalogue, or make one from a folder of datasheets.

    It lists what was read from each datasheet and what was not, the files that were left out, each
    feature's coverage, and the models that cannot be told apart.

    \b
    Example:
      earmark camera catalog datasheets/ -o cameras.csv
      earmark camera catalog cameras.csv --kind "LED count=number" --json
    """
    from earmark.camera import survey, write_catalog
    from earmark.cli.output import present
    from earmark.report.sections.camera_catalog import survey_section

    if table:
        write_catalog(catalog, table)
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
    from earmark.report.sections.camera_catalog import evaluation_section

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
