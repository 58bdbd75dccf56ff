"""Cells of text on a page: how words join into them, and how they stand to one another."""

import re
from collections.abc import Callable, Iterable, Sequence

from earmark.io.pdf import Word

Cell = Word

# In heights of a line. Words further apart than the first are in different cells.
_WORD_GAP, _WIDE_SPACE, _SPACE = 0.9, 0.3, 0.08
_COLUMN_REACH = 4
# A headline and the small print beside it are different cells.
_SIZES = 3


def height(cell: Cell) -> float:
    return cell.bottom - cell.top


def middle(cell: Cell) -> float:
    return (cell.top + cell.bottom) / 2


def joined(first: Cell, second: Cell, between: str = " ") -> Cell:
    """Return one cell that holds both."""
    return Cell(
        first.text + between + second.text,
        *(min(first.left, second.left), max(first.right, second.right)),
        *(min(first.top, second.top), max(first.bottom, second.bottom)),
    )


def are_level(one: Cell, other: Cell) -> bool:
    """Tell whether two cells are on one line."""
    overlap = min(one.bottom, other.bottom) - max(one.top, other.top)
    return overlap > 0.5 * min(height(one), height(other))


def are_stacked(one: Cell, other: Cell) -> bool:
    """Tell whether one cell is above the other, at least in part."""
    return min(one.right, other.right) > max(one.left, other.left)


def cells_of(words: Sequence[Cell]) -> list[Cell]:
    """Join the words that follow one another closely on a line."""
    starts = _runs(words, lambda _: False)
    edges: dict[int, list[Cell]] = {}
    for cell in starts:
        edges.setdefault(round(cell.left), []).append(cell)

    def starts_column(word: Cell) -> bool:
        """Tell a value that a long label nearly touches: it is in line with those around it."""
        in_line = (c for x in (-1, 0, 1) for c in edges.get(round(word.left) + x, ()))
        near = [c for c in in_line if abs(middle(c) - middle(word)) < _COLUMN_REACH * height(word)]
        return sum(abs(cell.left - word.left) < 0.1 * height(word) for cell in near) > 1

    return [cell for cell in _runs(words, starts_column) if re.search(r"[^\W_]|^[-/]$", cell.text)]


def _runs(words: Sequence[Cell], starts_column: Callable[[Cell], bool]) -> list[Cell]:
    cells: list[Cell] = []
    for word in words:
        if cells and are_level(last := cells[-1], word):
            gap = (word.left - last.right) / max(height(word), height(last))
            is_alike = 1 / _SIZES < height(word) / height(last) < _SIZES
            if (
                -0.5 < gap < _WORD_GAP
                and is_alike
                and not (gap > _WIDE_SPACE and starts_column(word))
            ):
                cells[-1] = joined(last, word, " " if gap > _SPACE else "")
                continue
        cells.append(word)
    return cells


def text_of(cells: Sequence[Cell]) -> str:
    return "\n".join(" ".join(cell.text for cell in line) for line in by_line(cells))


def by_line(cells: Iterable[Cell]) -> list[list[Cell]]:
    """Return the cells line by line, each line from the left."""
    lines: list[list[Cell]] = []
    for cell in sorted(cells, key=lambda c: (middle(c), c.left)):
        if lines and are_level(lines[-1][0], cell):
            lines[-1].append(cell)
        else:
            lines.append([cell])
    return [sorted(line, key=lambda cell: cell.left) for line in lines]


def for_one_model(cells: Sequence[Cell], heads: Sequence[Cell], chosen: Cell) -> list[Cell]:
    """Return a page whose models stand side by side under `heads`, as if it had only one.

    A value that is alone on its line is shared by all.
    """

    def nearest(cell: Cell) -> Cell:
        return min(heads, key=lambda head: min(abs(head.left - cell.left), _apart(head, cell)))

    edge = heads[0].left - (heads[1].left - heads[0].left) / 2
    values = [c for c in cells if c.left > edge and c.right > heads[0].left]
    kept = [cell for cell in cells if cell not in values]
    for cell in values:
        beside = [one for one in values if abs(middle(one) - middle(cell)) < 0.9 * height(cell)]
        columns = {nearest(one) for one in beside}
        own = min(
            columns, key=lambda head: (abs(heads.index(head) - heads.index(chosen)), head.left)
        )
        if nearest(cell) == own:
            kept.append(cell._replace(left=heads[0].left, right=heads[-1].right))
    return kept


def _apart(one: Cell, other: Cell) -> float:
    return abs(one.left + one.right - other.left - other.right) / 2
