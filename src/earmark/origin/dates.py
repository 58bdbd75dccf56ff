"""Where a file's dates disagree with one another."""

import contextlib
import re
from datetime import UTC, datetime, timedelta

from earmark.findings import Caveat
from earmark.io.containers import Structure

# A writer may stamp the start or the end of a recording, and pauses and transcribing take a while.
_SAME_SITTING = timedelta(hours=1)
_ANY_TIME_ZONE = timedelta(hours=14)
_CLOCK_TICK = timedelta(seconds=2)
_DATE_TAG = re.compile(r"(date|year|.*creationdate)( \(another\))?")


def disagreeing_dates(structure: Structure, duration_s: float) -> list[Caveat]:
    """Return one caveat that lists the disagreements, or none."""
    if (created := structure.dates.get("created")) is None:
        return []
    slack = _SAME_SITTING + timedelta(seconds=duration_s)
    faults = []
    if modified := structure.dates.get("modified"):
        if modified < created - _CLOCK_TICK:
            faults.append(f"it was modified ({shown(modified)}) before it was created")
        elif modified > created + slack:
            faults.append(f"it was modified later, at {shown(modified)}")
    if (track := structure.dates.get("track created")) and abs(track - created) > slack:
        faults.append(f"its sound track dates from {shown(track)}")
    faults += [
        f"its tag '{name}' says {value}"
        for name, value in structure.tags.items()
        if _DATE_TAG.fullmatch(name) and _excludes(value, created, slack)
    ]
    if not faults:
        return []
    text = f"The header dates the file to {shown(created)}, but {', and '.join(faults)}."
    return [Caveat("dates-disagree", text)]


def shown(moment: datetime) -> str:
    """Return a date in ISO form. It has no zone if the recorder kept local time."""
    return moment.isoformat().replace("+00:00", "Z")


def _excludes(stated: str, created: datetime, slack: timedelta) -> bool:
    """Return whether a tag's year, day or moment cannot be that of `created`."""
    with contextlib.suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{4}", stated):
            first, length = datetime(int(stated), 1, 1), timedelta(days=366)
        else:
            first = datetime.fromisoformat(stated)
            length = timedelta(days=len(stated) <= len("2020-01-01"))
        if first.tzinfo is None or created.tzinfo is None:
            slack += _ANY_TIME_ZONE
        first, created = (each.replace(tzinfo=each.tzinfo or UTC) for each in (first, created))
        return not first - slack <= created <= first + length + slack
    return False
