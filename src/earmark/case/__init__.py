"""From a folder of evidence to findings and a report."""

from earmark.case.demonstration import demo
from earmark.case.examination import Case, Examined, examine, examine_recordings
from earmark.case.writing import write_case

__all__ = ["Case", "Examined", "demo", "examine", "examine_recordings", "write_case"]
