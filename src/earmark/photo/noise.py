"""What is taken from one picture: its noise at two sizes, and a thumbnail.

Fine detail holds the most pixels of the pattern. But phones and JPEG smooth it away, and what
survives them, and shrinking, is measured better at half size. Every picture is first laid on its
long side.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark._typing import Singles
from earmark.dsp.rasters import Shape, halve, turned
from earmark.dsp.residuals import Pattern, curvature_residual, slope_residual
from earmark.findings import Input, Refusal
from earmark.io.exhibit import Exhibit
from earmark.io.files import PathLike
from earmark.io.mapped import Mapped, Spool, sha256_of
from earmark.io.pictures import Luminance, count_pixels, read_luminance
from earmark.parallel import Workers
from earmark.photo.likeness import Thumbnail, thumbnail
from earmark.photo.spectra import cleaned, rms, weighted_sum

# Fewer pixels a side leave too few tiles to judge a correlation by.
SMALLEST_SIDE = 128
# The period of JPEG's blocks at full and at half size.
_GRIDS = (8, 4)
# Taking a print needs this much, so large pictures get fewer processes than were asked for.
_BYTES_A_PIXEL, _BYTES_A_PROCESS, _MEMORY = 16, 60 * 2**20, 1200 * 2**20


class Noise:
    """A picture's residuals, each computed when it is first needed."""

    def __init__(self, pixels: Luminance) -> None:
        self.is_upright = pixels.shape[0] > pixels.shape[1]
        self.pixels = turned(pixels, int(self.is_upright))
        self.shape: Shape = (self.pixels.shape[0], self.pixels.shape[1])

    @functools.cached_property
    def _half(self) -> Singles:
        return halve(self.pixels)

    @functools.cached_property
    def fine(self) -> Pattern:
        return curvature_residual(self.pixels)

    @functools.cached_property
    def coarse(self) -> Pattern:
        return slope_residual(self._half)

    @functools.cached_property
    def as_coarse(self) -> Pattern:
        """The picture, unhalved, taken as the half-size version of a larger frame."""
        return slope_residual(self.pixels, resaved=True)

    @functools.cached_property
    def thumbnail(self) -> Thumbnail:
        return thumbnail(self._half)


@dataclass(frozen=True, eq=False)
class Print:
    """One picture's cleaned noise, on disk: `levels` are fine and coarse, or none if it is tiny.

    `weights` are what each level had before it was scaled, and `digest` is the same for all files
    with the same pixels.
    """

    input: Input
    shape: Shape
    digest: str
    levels: tuple[Mapped, ...]
    weights: tuple[float, ...]
    thumbnail: Mapped


def take_prints(
    paths: Sequence[PathLike], workers: Workers, label: str
) -> Iterator[Print | Refusal]:
    """Yield each picture's print, in order."""
    spool = Spool()
    if workers.jobs > 1:
        each = _BYTES_A_PIXEL * max(map(count_pixels, paths), default=0) + _BYTES_A_PROCESS
        workers = replace(workers, jobs=min(workers.jobs, max(1, _MEMORY // each)))
    for taken in workers.answer(_take, paths, label):
        if isinstance(taken, Refusal):
            yield taken
        else:
            file, shape, digest, levels, weights, small = taken
            yield Print(file, shape, digest, (*map(spool.put, levels),), weights, spool.put(small))


def _take(path: PathLike) -> tuple[Input, Shape, str, list[Pattern], tuple[float, ...], Thumbnail]:
    exhibit = Exhibit.of(path)
    noise = Noise(read_luminance(exhibit))
    shape, digest = noise.shape, sha256_of(noise.pixels)
    if shape[0] < SMALLEST_SIDE:
        return exhibit.input, shape, digest, [], (), thumbnail(noise.pixels)
    residuals, small = (noise.fine, noise.coarse), noise.thumbnail
    del noise
    levels = list(map(cleaned, residuals, _GRIDS))
    return exhibit.input, shape, digest, levels, tuple(map(rms, residuals)), small


def fingerprint(members: Sequence[tuple[Print, int]], level: int) -> tuple[Pattern, float]:
    """Return what prints, each turned by its quarters, have in common, and its share of signal."""
    height, width = members[0][0].levels[level].shape
    # Neighbours in a list often share a scene, which must not pass for agreement between halves.
    middle = (len(members) + 1) // 2
    halves = [members[:middle], members[middle:]]

    def total(half: int) -> Singles:
        values = np.zeros((height, width), np.float32)
        for each, quarters in halves[half]:
            pattern = np.rot90(each.levels[level].read(), quarters)
            for top in range(0, height, 32):
                values[top : top + 32] += pattern[top : top + 32] * np.float32(each.weights[level])
        return values

    return weighted_sum(total, (height, width), _GRIDS[level], halves=min(2, len(members)))
