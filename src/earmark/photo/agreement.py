"""How the prints of pictures of one size agree, pair by pair, and the groups that they form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Flags, Floats, Singles
from earmark.photo.likeness import SAME_VIEW, stands_out, views_of
from earmark.photo.noise import Print
from earmark.photo.placements import turns_of
from earmark.photo.tiles import Grid, score_of_sums

# Pictures, by their index, and the number of the turn that brings each into line.
Group = dict[int, int]

# A single picture's fine noise is mostly not the pattern, so the coarse level weighs twice as much:
# its tiles have a quarter of the pixels, and so half the spread.
_LEVEL_WEIGHTS = (1.0, 4.0)
_VALUES_AT_ONCE = 4_000_000
# Copies at quality 75 pass both. Bursts reach 0.85 in content, and real flat fields 0.2 in noise.
_COPY_CONTENT, _COPY_NOISE = 0.9, 0.3
_REGIONS = 6


@dataclass(frozen=True)
class Agreement:
    """`scores[k, i, j]` is that of picture i with picture j at turn k; so are `correlations`.

    `regions` splits each correlation over a grid, as it lies on picture i. Pairs that show one view
    are not `usable`, since their content would pass for a pattern.
    """

    scores: Floats
    correlations: Floats
    regions: Singles
    usable: Flags
    copies: Flags

    @classmethod
    def of(cls, prints: Sequence[Print]) -> "Agreement":
        scores, correlations, regions = _pairs(prints)
        sketches = views_of(each.thumbnail.read() for each in prints)
        content, _ = sketches.likeness(sketches)
        content = np.maximum(content, content.T)
        others = ~np.eye(len(prints), dtype=bool)
        equal = np.equal.outer(*[np.array([each.digest for each in prints])] * 2)
        new = ~np.tril(equal, -1).any(axis=1)
        noise = correlations.max(axis=0) * (others & np.outer(new, new))
        alone = stands_out(noise)
        copies = equal | (noise > _COPY_NOISE) & ((content > _COPY_CONTENT) | (alone & alone.T))
        return cls(
            scores, correlations, regions, others & ~copies & (content < SAME_VIEW), copies & others
        )

    def originals(self) -> list[int]:
        """Return, for each picture, the first that it is a copy of, or else itself."""
        firsts = list(range(len(self.copies)))
        for later, earlier in zip(*np.nonzero(np.tril(self.copies)), strict=True):
            firsts[later] = min(firsts[later], firsts[earlier])
        return firsts

    def between(self, first: Group, second: Group) -> Floats | None:
        """Return two groups' score at each turn of the second, or None if no pair is usable."""
        ours, theirs = list(first), list(second)
        usable = self.usable[np.ix_(ours, theirs)]
        if not usable.any():
            return None
        totals = [
            (self._aligned(self.scores, first, second, turn) * usable).sum()
            for turn in range(len(self.scores))
        ]
        # Pictures that share a pattern are not independent witnesses.
        repeats = np.prod(
            [self._aligned(self.correlations, g, g, 0).sum() / len(g) for g in (first, second)]
        )
        scores: Floats = np.array(totals) / np.sqrt(usable.sum() * max(repeats, 1))
        return scores

    def share(self, first: Group, second: Group, turn: int) -> float:
        """Return how much of their patterns two groups have in common: 1 for one camera.

        It is taken region by region, since each group may show its pattern in other places.
        """
        if len(first) == 1 or len(second) == 1:
            return 1.0
        second = {index: (own + turn) % len(self.scores) for index, own in second.items()}
        ours, theirs = (self._by_region(group, group).clip(0) for group in (first, second))
        return float(self._by_region(first, second).sum() / (np.sqrt(ours * theirs).sum() + 1e-12))

    def _by_region(self, first: Group, second: Group) -> Floats:
        usable = self.usable[np.ix_(list(first), list(second))]
        sums = (self._aligned(self.regions, first, second, 0) * usable[..., None, None]).sum(axis=1)
        quarters = 4 // len(self.scores)
        turned = [
            np.rot90(own, turn * quarters) for own, turn in zip(sums, first.values(), strict=True)
        ]
        mean: Floats = np.sum(turned, axis=0, dtype=float) / max(usable.sum(), 1)
        return mean

    def _aligned(self, pairs: NDArray[Any], first: Group, second: Group, turn: int) -> Floats:
        turns = np.array([*second.values()]) + turn - np.array([*first.values()])[:, None]
        aligned: Floats = pairs[turns % len(pairs), np.array([*first])[:, None], [*second]]
        return aligned

    def groups(self, members: Sequence[int], bar: float, least_share: float) -> list[Group]:
        """Join pictures while any two groups pass the bar, the most alike first. Largest first."""
        chosen = np.ix_(range(len(self.scores)), members, members)
        counts = self.usable[np.ix_(members, members)].astype(float)
        everything = self.correlations[chosen]
        scores, correlations = self.scores[chosen] * counts, everything * counts
        groups: list[Group] = [{member: 0} for member in members]
        while True:
            sizes = np.array([len(group) or 1 for group in groups])
            repeats = np.maximum(np.diag(everything[0]) / sizes, 1)
            needed = bar * np.sqrt(np.maximum(counts, 1) * np.outer(repeats, repeats))
            passing = np.argwhere(np.triu(scores > needed, 1))
            likeness = correlations[tuple(passing.T)] / counts[tuple(passing.T[1:])]
            for candidate in passing[np.argsort(-likeness, kind="stable")]:
                turn, kept, joined = candidate.tolist()
                if self.share(groups[kept], groups[joined], turn) >= least_share:
                    break
            else:
                return sorted(filter(None, groups), key=len, reverse=True)
            for sums in (scores, correlations, everything, counts[None]):
                sums[:, kept] += np.roll(sums[:, joined], turn, axis=0)
                sums[:, :, kept] += np.roll(sums[:, :, joined], -turn, axis=0)
                sums[:, joined] = sums[:, :, joined] = 0
            groups[kept] |= {i: (own + turn) % len(scores) for i, own in groups[joined].items()}
            groups[joined] = {}


def _pairs(prints: Sequence[Print]) -> tuple[Floats, Floats, Singles]:
    grid, turns = Grid.over(prints[0].shape), turns_of(prints[0].shape)
    squares = np.zeros((len(turns), len(prints), len(prints)))
    regions = np.zeros((_REGIONS, _REGIONS, *squares.shape), np.float32)
    down, across = ((_REGIONS * (np.arange(count) + 0.5) / count).astype(int) for count in grid)
    for row in range(grid.rows):
        tiles = np.zeros((grid.columns, *squares.shape), np.float32)
        for level, weight in enumerate(_LEVEL_WEIGHTS):
            height, width = grid.tile(prints[0].levels[level].shape)
            step = max(8, _VALUES_AT_ONCE // (len(prints) * width * grid.columns))
            for top in range(row * height, (row + 1) * height, step):
                rows = slice(top, min(top + step, (row + 1) * height))
                strips = _strips(prints, level, rows, grid)
                for turn, strip in enumerate(strips):
                    tiles[:, turn] += np.float32(weight) * (strips[0] @ strip.swapaxes(1, 2))
        for column, tile in zip(across, tiles, strict=True):
            regions[down[row], column] += tile
            squares += np.square(tile, dtype=float)
    total = regions.sum(axis=(0, 1), dtype=float)
    scale = np.outer(*[np.sqrt(np.diag(total[0])).clip(1)] * 2)
    regions /= scale
    scores = score_of_sums(total, squares, grid.rows * grid.columns)
    return _symmetric(scores), _symmetric(total / scale), regions.transpose(2, 3, 4, 0, 1)


def _strips(prints: Sequence[Print], level: int, rows: slice, grid: Grid) -> Singles:
    """Return some rows of every print at every turn, shaped (turns, tiles, prints, pixels)."""
    turns, width = turns_of(prints[0].shape), grid.tile(prints[0].levels[level].shape)[1]
    shape = (len(turns), grid.columns, len(prints), rows.stop - rows.start, width)
    strips = np.empty(shape, np.float32)
    for index, each in enumerate(prints):
        pattern = each.levels[level].read()
        for turn, quarters in enumerate(turns):
            strip = np.rot90(pattern, quarters)[rows, : width * grid.columns]
            strips[turn, :, index] = strip.reshape(len(strip), -1, width).swapaxes(0, 1)
    return strips.reshape(*shape[:3], -1)


def _symmetric(pairs: Floats) -> Floats:
    """Tiles leave out a margin, so turning one picture is not quite turning the other back."""
    symmetric: Floats = (pairs + pairs[-np.arange(len(pairs))].swapaxes(1, 2)) / 2
    return symmetric
