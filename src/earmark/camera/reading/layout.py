"""Labels and their values, from where they stand on a page.

A PDF's text comes in drawing order, which says nothing of its tables. Each label that the
vocabulary knows marks a column of labels with a column of values to its right. The values' lines
are shared out among the labels so that each label is level with the middle, or the top, of its own.
"""

import functools
import math
import re
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from earmark.camera.reading.cells import (
    Cell,
    are_level,
    are_stacked,
    by_line,
    height,
    joined,
    middle,
    text_of,
)

# In heights of a line: how far a value may be from its label, and one line from the next.
_NEAR, _WRAP_PITCH, _LONGEST_PITCH = 1.6, 1.7, 2.6
_MOST_LINES_OF_A_VALUE, _MOST_COLUMNS = 12, 12
# What it costs, against a label's being off its place: a label without a value, which is a
# heading; a line without a label; a label that is aligned in another way than the others are.
_HEADING, _STRAY, _OTHER_WAY = 0.6, 1.2, 0.4
# A label may be this far off for nothing.
_SLOPPY = 0.2
_UNFINISHED = re.compile(r"(?:\b(?:and|of|de|or|with)|[&/,-])$", re.IGNORECASE)
_INLINE = re.compile(r"([^:]+?) ?: ?\S")

_Row = tuple[Cell, list[Cell]]


class Page(NamedTuple):
    """Labels with their values, and the other cells, column by column."""

    fields: list[tuple[str, str]]
    loose: list[Cell]


def read_page(
    cells: Sequence[Cell], is_label: Callable[[str], bool], is_pair: Callable[[str, str], bool]
) -> Page:
    """Pair each label with its value, starting with the two columns that make most sense.

    `is_pair` tells whether a text can be read as the value of a label.
    """
    everything = _unwrapped(cells, is_label)
    labels = dict.fromkeys(cell for cell in everything if is_label(cell.text))
    seeds = {label: seed for label in labels if (seed := _seed(label, everything))}
    # These hold a label and its value already.
    whole = {c for c in everything if (found := _INLINE.match(c.text)) and is_label(found[1])}
    free = set(everything)
    pairs: list[tuple[Cell, str]] = []
    column = functools.cache(_column)

    def sense(rows: Sequence[_Row]) -> int:
        known = [(name, lines) for name, lines in rows if name in labels]
        read = sum(is_pair(name.text, text_of(lines)) for name, lines in known)
        values = [line for _, lines in rows for line in lines]
        # Two lists may stand side by side, and words round a picture.
        is_list = 2 * sum(line in labels or line in whole for line in values) > len(values)
        is_alone = read == 1 and not (len(rows) <= 2 and are_level(known[0][0], known[0][1][0]))
        return 0 if is_list or is_alone or 3 * read < len(known) else read

    while starts := _widest({k: v for k, v in seeds.items() if k in free and v in free}):
        tables = (column(*_in_line(label, seed, free, whole)) for label, seed in starts)
        if not sense(rows := max(tables, key=sense)):
            break
        for name, lines in rows:
            free -= {name, *lines}
            pairs.append((name, text_of(lines)))
    # Two tables may stand side by side; the left one is read first.
    left, right = min((c.left for c in cells), default=0), max((c.right for c in cells), default=0)

    def reading_order(cell: Cell) -> tuple[bool, float, float]:
        return cell.left > left + 0.42 * (right - left), middle(cell), cell.left

    pairs.sort(key=lambda pair: reading_order(pair[0]))
    return Page([(name.text, value) for name, value in pairs], sorted(free, key=reading_order))


def _widest(seeds: dict[Cell, Cell]) -> list[tuple[Cell, Cell]]:
    """Of the labels and values that start at the same places, return the widest of each."""
    alike: dict[tuple[int, int], list[Cell]] = {}
    for label, seed in seeds.items():
        alike.setdefault(
            (round(label.left / height(label)), round(seed.left / height(label))), []
        ).append(label)
    return [
        (
            max(own, key=lambda c: c.right),
            max((seeds[label] for label in own), key=lambda c: c.right),
        )
        for own in sorted(alike.values(), key=len, reverse=True)[:_MOST_COLUMNS]
    ]


def _unwrapped(cells: Sequence[Cell], is_label: Callable[[str], bool]) -> list[Cell]:
    """Join the lines of the labels that run over two or three."""
    waiting, done = sorted(cells, key=lambda cell: cell.top, reverse=True), []
    while waiting:
        cell = waiting.pop()
        line = height(cell)
        while len(cell.text) < 60 and not re.search(r"\d", cell.text):
            below = next((one for one in reversed(waiting[-40:]) if are_stacked(cell, one)), None)
            if not below or below.bottom - cell.bottom > _WRAP_PITCH * line:
                break
            whole = joined(cell, below)
            carries_on = _UNFINISHED.search(cell.text) or re.match(r"[a-z(&]", below.text)
            are_two = is_label(cell.text) and is_label(below.text)
            has_value = [_has_neighbour(part, cells) for part in (cell, below)]
            is_heading = has_value == [False, True] and is_label(below.text)
            is_name = is_label(whole.text) and (
                carries_on or not (are_two or is_heading or all(has_value))
            )
            if not (is_name or (carries_on and not has_value[1] and _has_neighbour(whole, cells))):
                break
            waiting.remove(below)
            cell = whole
        done.append(cell)
    return done


def _has_neighbour(cell: Cell, cells: Sequence[Cell]) -> bool:
    reach = 0.25 * height(cell)
    return any(one.left > cell.right and abs(middle(one) - middle(cell)) < reach for one in cells)


def _seed(label: Cell, cells: Sequence[Cell]) -> Cell | None:
    """Return a cell of the column of values: the nearest to the right, about as high."""
    near = [
        cell
        for cell in cells
        if cell.left > label.right
        and abs(middle(cell) - middle(label)) < height(label) / 2 + _NEAR * height(cell)
    ]
    if not near:
        return None
    leftmost = min(near, key=lambda cell: (cell.left, cell.top))
    column = [cell for cell in near if are_stacked(cell, leftmost)]
    return min(column, key=lambda cell: (abs(middle(cell) - middle(label)), cell.left))


def _in_line(
    label: Cell, seed: Cell, cells: set[Cell], whole: set[Cell]
) -> tuple[frozenset[Cell], frozenset[Cell]]:
    """Return the cells above and below a label, and those above and below its value."""
    names = {c for c in cells - whole if are_stacked(c, label) and c.right < seed.right}
    values = {c for c in cells if are_stacked(c, seed) and c.left > label.right - height(seed)}
    return frozenset(names - values), frozenset(values)


def _column(labels: frozenset[Cell], values: frozenset[Cell]) -> list[_Row]:
    """Return the labels that have a value, each with its cells."""
    names, cut = sorted(labels, key=lambda c: (middle(c), c.left)), by_line(values)
    if not (lines := [functools.reduce(joined, cells) for cells in cut]):
        return []
    unit = statistics.median(map(height, lines))
    _, runs = min(_shared_out(names, lines, unit, at_top) for at_top in (False, True))
    return [
        (name, [cell for cells in cut[first:last] for cell in cells])
        for name, (first, last) in zip(names, runs, strict=True)
        if last > first
    ]


def _shared_out(
    names: Sequence[Cell], lines: Sequence[Cell], unit: float, at_top: bool
) -> tuple[float, list[tuple[int, int]]]:
    """Return the least cost of giving each name a run of lines, in order, and those runs."""
    costs = [_STRAY * used for used in range(len(lines) + 1)]
    steps = []
    # A value never reaches past the label before it, or the one after it.
    levels = [-math.inf, *map(middle, names), math.inf]
    for name, above, below in zip(names, levels, levels[2:], strict=False):
        after = [cost + _HEADING for cost in costs]
        runs = [(used, used) for used in range(len(after))]
        for first, top in enumerate(lines):
            if not above < middle(top) < middle(name) + unit:
                continue
            for last in range(first, min(first + _MOST_LINES_OF_A_VALUE, len(lines))):
                pitch = lines[last].top - lines[max(last - 1, first)].top
                if pitch > _LONGEST_PITCH * unit or (last > first and middle(lines[last]) > below):
                    break
                off_middle = abs(middle(name) - (top.top + lines[last].bottom) / 2) / unit
                off_top = abs(name.top + min(height(name), unit * 1.3) / 2 - middle(top)) / unit
                usual, other = (off_top, off_middle) if at_top else (off_middle, off_top)
                cost = costs[first] + 2 * max(min(usual, other + _OTHER_WAY) - _SLOPPY, 0)
                if cost < after[last + 1]:
                    after[last + 1], runs[last + 1] = cost, (first, last + 1)
        for used in range(1, len(after)):
            if after[used - 1] + _STRAY < after[used]:
                after[used], runs[used] = after[used - 1] + _STRAY, runs[used - 1]
        costs = after
        steps.append(runs)
    chosen, used = [], len(lines)
    for runs in reversed(steps):
        chosen.append(runs[used])
        used = runs[used][0]
    # Where both ways fit, as when every value has one or three lines, tables are centred.
    return costs[-1] + at_top * math.sqrt(len(names)) * 0.1, chosen[::-1]
