"""The kernel that sums fuzzy memberships over pairs of templates (Chen and others, 2007).

The Chebyshev distance is the largest of a few linear functions of the difference between two
templates, one for each face of a cube. So exp(-distance) is the least of a few products
exp(face(a)) * exp(-face(b)), and a pair needs no exp. Sorting by the first face fixes its sign,
which rules out other faces. Powers of one membership give four tolerances at once.
"""

import functools
import math

import numpy as np

from earmark.entropy.distribution import MEAN
from earmark.entropy.rows import Floats, Integers
from earmark.jit.compiler import kernel, subroutine
from earmark.jit.lanes import LANES, lesser, load, spread, total

# Sums are for 1, 2, 3 and 4 times the tolerance: powers 12, 6, 4 and 3 of one membership.
MULTIPLES = (1, 2, 3, 4)
_ROOT = 12
# A product of two exponentials of this size still fits a float64.
_LARGEST_EXPONENT = 350.0


def project(
    rows: Floats,
    moments: Floats,
    tolerances: Floats,
    size: int,
    count: int,
    *,
    delay: int = 1,
    centred: bool = True,
    power: float = 1.0,
) -> Floats:
    """Return (rows, faces, count): the first `count` templates of `size` points on each face."""
    faces = _faces(size, centred)
    projections = np.zeros((len(rows), len(faces), count))
    _project(rows, moments, tolerances, power, faces, delay, projections)
    return projections


def membership_sums(projections: Floats, count: int, power: float = 1.0) -> Floats:
    """Return (2, rows, multiples): sums over pairs of the first `count` templates, then of all."""
    rows, faces, _ = projections.shape
    sums = np.zeros((2, rows, len(MULTIPLES)))
    orders = projections[:, 0, :count].argsort()
    _sum_pairs(projections, orders, power, np.empty((count, faces)), np.empty((faces, LANES)), sums)
    return sums


@functools.lru_cache
def _faces(size: int, centred: bool) -> Floats:
    """Return (faces, size): the faces that can be largest when the first is not negative."""
    axes = np.eye(size) - (1 / size if centred else 0)
    if centred and size == 2:
        return axes[:1]
    if centred and size == 3:
        # Three differences sum to zero, so a positive one is outdone by the negative one.
        return np.vstack([axes[:1], -axes[1:]])
    return np.vstack([axes, -axes[1:]])


@kernel
def _project(
    rows: Floats,
    moments: Floats,
    tolerances: Floats,
    power: float,
    faces: Floats,
    delay: int,
    projections: Floats,
) -> None:
    for row in range(len(rows)):
        mean = moments[MEAN, row]
        # Only a constant series has no tolerance, and all its templates are alike.
        scale = (_ROOT * tolerances[row]) ** (-1 / power) if tolerances[row] > 0 else 0.0
        for face in range(len(faces)):
            projection = projections[row, face]
            for k in range(faces.shape[1]):
                x, weight = rows[row, k * delay :], faces[face, k] * scale
                for i in range(len(projection)):
                    projection[i] += (x[i] - mean) * weight


@kernel
def _sum_pairs(
    projections: Floats, orders: Integers, power: float, rising: Floats, tile: Floats, sums: Floats
) -> None:
    count, faces = rising.shape
    for row in range(len(projections)):
        projection = projections[row]
        factorable = power == 1
        for face in range(faces):
            for i in range(count):
                exponent = projection[face, np.uint64(orders[row, i])]
                factorable &= abs(exponent) < _LARGEST_EXPONENT
                rising[i, face] = math.exp(exponent)
        if not factorable:
            _add_directly(projection, np.int64(0), count, power, sums[0, row])
        elif faces == 1:
            _add_along_line(rising, sums[0, row])
        else:
            _add_tiles(rising, tile, sums[0, row])
        for multiple in range(sums.shape[2]):
            sums[1, row, multiple] = sums[0, row, multiple]
        _add_directly(projection, count, projection.shape[1], power, sums[1, row])


@subroutine
def _add_directly(projection: Floats, first: int, last: int, power: float, sums: Floats) -> None:
    """Pair each template from `first` to `last` with those before it, at one exp a pair."""
    for j in range(first, last):
        for i in range(j):
            distance = 0.0
            for face in range(len(projection)):
                gap = abs(projection[face, i] - projection[face, j])
                distance = gap if gap > distance else distance
            if power != 1:
                distance = distance * distance if power == 2 else distance**power
            root = math.exp(-distance)
            cube = root * root * root
            sums[0] += (cube * cube) * (cube * cube)
            sums[1] += cube * cube
            sums[2] += cube * root
            sums[3] += cube


@subroutine
def _add_along_line(rising: Floats, sums: Floats) -> None:
    """With one face, each template's sum over those before it follows from its neighbour's."""
    one = two = three = four = 0.0
    for i in range(1, len(rising)):
        root = rising[i - 1, 0] / rising[i, 0]
        cube = root * root * root
        one = (one + 1) * (cube * cube) * (cube * cube)
        two = (two + 1) * (cube * cube)
        three = (three + 1) * (cube * root)
        four = (four + 1) * cube
        sums[0] += one
        sums[1] += two
        sums[2] += three
        sums[3] += four


@subroutine
def _add_tiles(rising: Floats, tile: Floats, sums: Floats) -> None:
    """Pair a few sorted templates at a time with all those before them."""
    count, faces = rising.shape
    for start in range(0, count, LANES):
        width = LANES if start + LANES < count else count - start
        for face in range(faces):
            for lane in range(LANES):
                tile[face, lane] = 1 / rising[start + lane, face] if lane < width else 0.0
        one = two = three = four = spread(0.0)
        for i in range(start + width - 1):
            if i >= start:
                # A zero takes this lane out of the pairs with itself and with later templates.
                tile[0, i - start] = 0.0
            root = spread(rising[i, 0]) * load(tile, 0)
            for face in range(1, faces):
                root = lesser(root, spread(rising[i, face]) * load(tile, face * LANES))
            cube = root * root * root
            sixth = cube * cube
            one += sixth * sixth
            two += sixth
            three += cube * root
            four += cube
        sums[0] += total(one)
        sums[1] += total(two)
        sums[2] += total(three)
        sums[3] += total(four)
