"""Where the data begin, below titles, notes, a header and numbers that describe them."""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark._typing import Floats
from earmark.io.numbers import MISSING, is_number

Row = tuple[str, ...]

# How MATLAB, C and some instruments begin a comment.
NOTE = re.compile(r"%[^%]*[ =:]|%%|//|[*!;].")
# Seconds or milliseconds since 1970, from 2001 to 2033.
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3})?(?:[.,]\d*)?")
_WHOLE = re.compile(r"[1-9]\d{0,5}(?:[.,]0*)?")
_MOST_LEADING = 5
_LEAST_FOLLOWING = 20
# No decay is this abrupt: the value lies three whole ranges beyond those after it.
_FAR_RANGES = 3
# Tolerances are set in standard deviations, so a smaller effect on them can be let pass.
_HARMFUL_SPREAD = 1.1


class Top(NamedTuple):
    """`header` may be empty. `doubtful` says that numbers above `start` were passed over."""

    header: Row
    start: int
    doubtful: bool


def find_top(rows: Sequence[Row], numeric: list[int], *, guess: bool) -> Top:
    """Find the header and the first row of data. Only with `guess` can numbers be a preamble."""
    width = statistics.median_high(sum(map(bool, row)) for row in rows)
    dated = [i for i in range(max(map(len, rows))) if i not in numeric and _mostly_digits(rows, i)]
    header: Row = ()
    start, is_settled = 0, False
    for row in rows:
        filled, is_note = sum(map(bool, row)), bool(NOTE.match(row[0]))
        cells = [row[i] for i in numeric if i < len(row) and row[i]]
        values = [is_number(cell) or MISSING.fullmatch(cell) for cell in cells]
        is_dated = all(re.search(r"\d|^$", row[i]) for i in dated if i < len(row))
        if header:  # Below it, a row with one bad cell is data, and costs only that column.
            is_like_data = bool(dated) or 2 * sum(map(bool, values)) > len(values)
        else:
            is_like_data = all(values) and (filled > 1 or width == 1)
        if any(values) and not is_note and ((is_like_data and is_dated) or not guess):
            break
        start += 1
        # Titles above a header are narrower than it, and a row of units may follow it.
        is_wide = width == 1 or (filled + (not row[0]) > 1 and len(row) >= width)
        is_better = not is_settled or filled > sum(map(bool, header)) or width == 1
        if any(values):
            is_settled = False
        elif is_wide and is_better:
            header, is_settled = row, not is_note
    else:
        return Top((), 0, False)
    if not header and _is_numbered_header(rows[start:]):
        return Top(rows[start], start + 1, bool(rows[start][0]))
    if guess and not header:
        start += _clock_rows(rows[start:])
    above = (row for row in rows[:start] if not NOTE.match(row[0]))
    return Top(header, start, any(is_number(cell) for row in above for cell in row))


def _mostly_digits(rows: Sequence[Row], index: int) -> bool:
    """Whether a column holds dates, times or codes, among which a plain word stands out."""
    cells = [row[index] for row in rows if index < len(row)]
    return 2 * sum(bool(re.search(r"\d", cell)) for cell in cells) > len(rows)


def _is_numbered_header(rows: Sequence[Row]) -> bool:
    """pandas numbers the columns that have no name, and leaves the corner above its index blank."""
    if len(rows) < 3 or len(rows[0]) < 2:
        return False
    if not rows[0][0]:
        index = [row[0] for row in rows[1:]]
        return all(index) and (not is_number(index[0]) or index[:2] in (["0", "1"], ["1", "2"]))
    is_counted = rows[0] == tuple(map(str, range(len(rows[0]))))
    return is_counted and not any(map(str.isdecimal, rows[1] + rows[2]))


def _clock_rows(rows: Sequence[Row]) -> int:
    """Count the rows with a start time and a sample rate, as wristbands write above each column."""
    if len(rows) < 3 or any(_UNIX_TIME.fullmatch(cell) for cell in rows[1] + rows[2]):
        return 0
    is_timed = all(map(_UNIX_TIME.fullmatch, rows[0])) and all(map(_WHOLE.fullmatch, rows[1]))
    return 2 if is_timed and len(set(rows[1])) == 1 else 0


def far_off_lead(values: Floats) -> int:
    """Count the first values that lie so far from the rest that they may be a rate or a count."""
    rest = values[_MOST_LEADING:]
    if len(rest) < _LEAST_FOLLOWING:
        return 0
    with np.errstate(all="ignore"):
        if not values.std() > _HARMFUL_SPREAD * rest.std():
            return 0
        for count in range(_MOST_LEADING, 0, -1):
            low, high = values[count:].min(), values[count:].max()
            if max(values[count - 1] - high, low - values[count - 1]) > _FAR_RANGES * (high - low):
                return count
    return 0
