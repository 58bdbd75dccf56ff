"""`earmark camera`."""

from typing import TYPE_CHECKING, Any

import click

from earmark.cli import options
from earmark.cli.camera_options import (
    OUT_FILES,
    catalog_options,
    given_cameras,
    in_folder,
    observation_options,
)
from earmark.cli.camera_output import present_cameras

if TYPE_CHECKING:
    from earmark.camera import Catalog
    from earmark.parallel import Workers


@click.group()
def camera() -> None:
    """Identify a camera's model from its specifications.

    \b
    Example:
      earmark camera identify --catalog demo "dome, 500 g"
    """


@camera.command()
@observation_options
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

    given = given_cameras(catalog, paths, values, text, model)
    given["known"] = given["known"].updated(Observation({}, claim=model))
    chosen = Method(method, epsilon, threshold)
    found = identify_files(catalog, **given, combine=combine, method=chosen, workers=workers)
    present_cameras(found, as_json=as_json, report=report, csv=csv)


@camera.command()
@observation_options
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

    given = given_cameras(catalog, paths, values, text, model)
    if not (given["paths"] or model or given["known"].claim):
        raise click.UsageError("Name the claimed model with --model.")
    found = verify_files(catalog, **given, model=model, combine=combine, workers=workers)
    present_cameras(found, as_json=as_json, report=report, csv=csv)


@camera.command("catalog")
@options.workers_options
@catalog_options(positional=True)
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
@catalog_options(positional=True)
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
@click.option("--out", metavar="DIR", help=f"Write {' and '.join(OUT_FILES)} here.")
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
        report, table = in_folder(out)
        write_csv(
            table,
            ("dropped", *found.accuracy),
            zip(found.dropped, *found.accuracy.values(), strict=True),
        )
    present([found], evaluation_section, as_json=as_json, report=report, title="Camera evaluation")
