"""Gaussian kernel sums, in NumPy alone so that a saved classifier loads quickly."""

from collections.abc import Sequence

import numpy as np

from earmark._typing import Floats


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    """Return shape (rows, centres). Centre the data first: a large offset costs precision."""
    distances: Floats = rows @ (-2 * centres.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", centres, centres)
    return np.maximum(distances, 0, out=distances)


def log_densities(distances: Floats, class_sizes: Sequence[int], sigma: float) -> Floats:
    """Return the log of each class's mean kernel, from distances to centres sorted by class.

    The nearest centre is factored out, since in high dimensions every kernel underflows.
    """
    columns = []
    for own in np.split(distances, np.cumsum(class_sizes)[:-1], axis=1):
        nearest = own.min(axis=1, keepdims=True)
        kernels = own - nearest
        kernels *= -0.5 / sigma**2
        # The clip avoids the slow path of exp on results too small to count.
        np.exp(np.maximum(kernels, -60, out=kernels), out=kernels)
        columns.append(np.log(kernels.mean(axis=1)) - 0.5 / sigma**2 * nearest[:, 0])
    return np.column_stack(columns)
