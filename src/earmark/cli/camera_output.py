"""Showing cameras: a section each, or one table for many."""

from collections.abc import Iterable
from typing import Any

import click

# A report gives this many cameras of an inventory, the most doubtful, a section of their own.
_MOST_IN_FULL = 25


def present_cameras(
    answers: Iterable[Any], *, as_json: bool, report: str | None, csv: str | None
) -> None:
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
    is_claim = click.get_current_context().command.name == "verify"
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
