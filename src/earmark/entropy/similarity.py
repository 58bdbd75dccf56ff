"""The kernel that sums fuzzy memberships over pairs of templates (Chen and others, 2007).

The Chebyshev distance is the largest of a few linear functions of the difference between two
templates, one for each face of a cube. So exp(-distance) is the least of a few products
exp(face(a)) * exp(-face(b)), and a pair needs no exp. Sorting by the first face fixes its sign,
which rules out other faces. Powers of one membership give four tolerances at once.

Between centred templates of three or four points it is also the Manhattan distance along three
axes, which takes fewer products still. Axes are handled as faces, with `summed` set.
"""

import functools
import math
from typing import Any

import numpy as np

from earmark._typing import Floats, Integers
from earmark.entropy.distribution import MEAN
from earmark.jit.compiler import kernel, subroutine
from earmark.jit.elementary import exp
from earmark.jit.lanes import LANES, lesser, load, spread, total

# Sums are for 1, 2, 3 and 4 times the tolerance: powers 12, 6, 4 and 3 of one membership.
MULTIPLES = (1, 2, 3, 4)
_ROOT = 12
# A product of two exponentials of this size still fits a float64.
_LARGEST_EXPONENT = 350.0
# Measured: with fewer templates than this, visiting every pair is quicker.
_WORTH_SWEEPING = 4000
_LATER_LANES = np.triu(np.ones((LANES, LANES)), 1)


def total_membership(
    rows: Floats,
    moments: Floats,
    tolerances: Floats,
    size: int,
    count: int,
    delay: int,
    centred: bool,
    power: float,
) -> Floats:
    """Return each row's sum over all pairs of its first `count` templates of `size` points."""
    faces, summed = faces_of(size, centred), centred and size in (3, 4)
    projections = np.zeros((len(rows), len(faces), count))
    project(rows, moments, tolerances, power, faces, delay, projections)
    if centred and size == 3 and power == 1 and count > _WORTH_SWEEPING:
        return np.array([_sweep_hexagon(2 * row[1], 2 * row[2]) for row in projections])
    sums = np.zeros((2, len(rows), len(MULTIPLES)))
    orders = projections[:, 0].argsort()
    sum_pairs(projections, orders, count, summed, power, sums)
    return sums[0, :, 0]


def _sweep_hexagon(second: Floats, third: Floats) -> float:
    """Sum over centred templates of three points, in N log N.

    The first face is the sum of the other two, and which face is largest depends only on how two
    templates are ordered on each. That makes three sums over pairs that two orders agree on.
    """
    first = second + third
    by_second, by_third = second.argsort(), third.argsort()
    # Ties follow the second face, or a pair could fall in all three sums.
    by_first = by_second[first[by_second].argsort(kind="stable")]
    sweeps = (
        (first, by_second, by_third),
        (second, by_first, by_third[::-1].copy()),
        (third, by_first, by_second[::-1].copy()),
    )
    return sum(
        _sum_agreeing(face * _ROOT, order, other, np.empty_like(order), np.empty((len(face), 2)))
        for face, order, other in sweeps
    )


@functools.lru_cache
def faces_of(size: int, centred: bool) -> Floats:
    """Return (faces, size): the faces that can be largest when the first is not negative."""
    axes = np.eye(size) - (1 / size if centred else 0)
    if centred and size == 2:
        return axes[:1]
    if centred and size == 3:
        # Three differences sum to zero, so the largest in size is half the sum of all three sizes.
        return np.vstack([axes[:1], -axes[1:]]) / 2
    if centred and size == 4:
        # Each of four differences is a signed sum of these three, and all signs occur.
        return (axes[:1] + axes[1:]) / 2
    return np.vstack([axes, -axes[1:]])


@kernel
def project(
    rows: Floats,
    moments: Floats,
    tolerances: Floats,
    power: float,
    faces: Floats,
    delay: int,
    projections: Floats,
) -> None:
    """Add to `projections` (rows, faces, templates) each template's place on each face."""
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
def sum_pairs(
    projections: Floats, orders: Integers, count: int, summed: bool, power: float, sums: Floats
) -> None:
    """Add to `sums` (2, rows, multiples) the pairs of the first `count` templates, then of all.

    Each row of `orders` begins with those templates, in the order of their first face.
    """
    faces = projections.shape[1]
    rising, tile = np.empty((count, faces + summed)), np.empty((faces + 1, LANES))
    for row in range(len(projections)):
        projection = projections[row]
        reach = 0.0
        for i in range(count):
            # A NaN among the places could have disturbed their order.
            template = np.uint64(min(orders[row, i], count - 1))
            if summed:
                u, v, w = projection[0, template], projection[1, template], projection[2, template]
                rising[i, 0], rising[i, 1] = u - v - w, 2 * v
                rising[i, 2], rising[i, 3] = 2 * w, -u - v - w
                size = abs(u) + abs(v) + abs(w)
                reach = reach if size < reach else size
            else:
                for face in range(faces):
                    rising[i, face] = place = projection[face, template]
                    reach = reach if abs(place) < reach else abs(place)
        flat = rising.reshape(rising.size)
        for i in range(len(flat)):
            flat[i] = exp(flat[i])
        if power != 1 or not reach < _LARGEST_EXPONENT:
            _add_directly(projection, 0, count, summed, power, sums[0, row])
        elif faces == 1:
            _add_along_line(rising, sums[0, row])
        else:
            _add_tiles(rising, summed, tile, sums[0, row])
        for multiple in range(sums.shape[2]):
            sums[1, row, multiple] = sums[0, row, multiple]
        _add_directly(projection, count, projection.shape[1], summed, power, sums[1, row])


@subroutine
def _add_directly(
    projection: Floats, first: int, last: int, summed: bool, power: float, sums: Floats
) -> None:
    """Pair each template from `first` to `last` with those before it, at one exp a pair."""
    for j in range(first, last):
        for i in range(j):
            distance = 0.0
            for face in range(len(projection)):
                gap = abs(projection[face, i] - projection[face, j])
                distance = distance + gap if summed else gap if gap > distance else distance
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
def _add_tiles(rising: Floats, summed: bool, tile: Floats, sums: Floats) -> None:
    """Pair a few sorted templates at a time with all those before them."""
    count, faces = rising.shape
    for start in range(0, count, LANES):
        width = LANES if start + LANES < count else count - start
        for face in range(faces):
            for lane in range(LANES):
                value = rising[start + lane, face] if lane < width else 0.0
                tile[face, lane] = value if summed or lane >= width else 1 / value
        one = two = three = four = spread(0.0)
        # A zero takes a lane out of the pairs with itself and with later templates.
        if summed:
            second, third, own = load(tile, LANES), load(tile, 2 * LANES), load(tile, 3 * LANES)
            for i in range(start + width - 1):
                if i >= start:
                    own = own * load(_LATER_LANES, (i - start) * LANES)
                # exp(-|a - b|) is the lesser of exp(2a) and exp(2b), over exp(a + b).
                root = spread(rising[i, 0]) * lesser(spread(rising[i, 1]), second)
                root = root * (own * lesser(spread(rising[i, 2]), third))
                one, two, three, four = _add_powers(root, one, two, three, four)
        else:
            for i in range(start + width - 1):
                if i >= start:
                    tile[0, i - start] = 0.0
                root = spread(rising[i, 0]) * load(tile, 0)
                for face in range(1, faces):
                    root = lesser(root, spread(rising[i, face]) * load(tile, face * LANES))
                one, two, three, four = _add_powers(root, one, two, three, four)
        sums[0] += total(one)
        sums[1] += total(two)
        sums[2] += total(three)
        sums[3] += total(four)


@subroutine
def _add_powers(root: Any, one: Any, two: Any, three: Any, four: Any) -> tuple[Any, Any, Any, Any]:
    cube = root * root * root
    sixth = cube * cube
    return one + sixth * sixth, two + sixth, three + cube * root, four + cube


@kernel
def _sum_agreeing(
    face: Floats, order: Integers, other: Integers, ranks: Integers, tree: Floats
) -> float:
    """Sum exp(face[i] - face[j]) over pairs with i before j in both orders.

    A node of the Fenwick tree holds its highest face and its sum relative to that, so no
    exponent is ever positive.
    """
    for rank in range(len(other)):
        ranks[other[rank]] = rank
        tree[rank, 0], tree[rank, 1] = -np.inf, 0.0
    pairs = 0.0
    for j in order:
        node = ranks[j] - 1
        while node >= 0:
            pairs += tree[node, 1] * math.exp(tree[node, 0] - face[j])
            node = (node & (node + 1)) - 1
        node = ranks[j]
        while node < len(tree):
            rise = face[j] - tree[node, 0]
            if rise > 0:
                tree[node, 0], tree[node, 1] = face[j], tree[node, 1] * math.exp(-rise) + 1
            else:
                tree[node, 1] += math.exp(rise)
            node |= node + 1
    return pairs
