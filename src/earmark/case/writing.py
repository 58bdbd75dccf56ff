"""A case as `findings.jsonl`, `report.html` and `hashes.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from earmark.case.findings import Case
from earmark.case.folder import EVIDENCE_FOLDERS
from earmark.case.report import case_sections, title
from earmark.errors import InputError
from earmark.findings import json_line
from earmark.io.files import PathLike
from earmark.io.outputs import atomic_write, beginning_with, check_output
from earmark.report.html import REPORT, write_report

FINDINGS_FILE, REPORT_FILE, HASHES_FILE = "findings.jsonl", "report.html", "hashes.jsonl"
_KINDS = {
    FINDINGS_FILE: beginning_with("list of findings", b'{"question":"'),
    HASHES_FILE: beginning_with("list of hashes", b'{"path":"'),
    REPORT_FILE: REPORT,
}


def check_destination(out: PathLike, folder: PathLike) -> None:
    """Make sure, before the work starts, that a case's results may be written into `out`."""
    evidence = [each for each in Path(folder).glob("*") if each.name.casefold() in EVIDENCE_FOLDERS]
    if any(Path(out).resolve().is_relative_to(each.resolve()) for each in evidence):
        raise InputError(out, "this is inside the evidence, which is never written to")
    for name, kind in _KINDS.items():
        check_output(Path(out, name), kind)


def findings_lines(case: Case) -> Iterator[bytes]:
    """Yield the lines of `findings.jsonl`."""
    for question, answer in case.answers():
        yield b'{"question":%b,%b' % (msgspec.json.encode(question), json_line(answer)[1:])


def write_case(case: Case, out: PathLike) -> None:
    """Write the findings, the hashes and the report into a folder, each atomically."""
    # None replaces the last run's until all three are made.
    with (
        atomic_write(Path(out, FINDINGS_FILE), _KINDS[FINDINGS_FILE]) as findings,
        atomic_write(Path(out, HASHES_FILE), _KINDS[HASHES_FILE]) as hashes,
    ):
        findings.writelines(findings_lines(case))
        hashes.writelines(map(json_line, case.inputs))
        write_report(Path(out, REPORT_FILE), title(case), case_sections(case))
