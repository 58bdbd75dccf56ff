"""The names of the measures and of the bank's features, which need no kernel."""

import functools

from earmark.errors import ParameterError

MEASURES = ("shannon", "renyi", "permutation", "dispersion", "approximate", "sample", "fuzzy")
# Tolerances in standard deviations. The paper's tables repeat 0.1 and 0.2 for sample and fuzzy
# entropy; they are read as 0.1 to 0.4, like those of approximate entropy.
RADII = (0.1, 0.2, 0.3, 0.4)
MATCH_RADII = (0.03, 0.05, *RADII)


@functools.cache
def feature_names(table: int = 4) -> tuple[str, ...]:
    """Return the names of `feature_bank`'s columns. The paper's feature k is name k - 1.

    >>> feature_names()[16]
    'sample_m2_r0.2'
    """
    if table not in (4, 5):
        raise ParameterError(f"table must be 4 (41 features) or 5 (39 features), not {table!r}")
    names = ["std", "skewness", "kurtosis", "renyi_2", "renyi_3", "renyi_4", "shannon"]
    for m in (2, 3):
        names += [f"dispersion_m{m}_c3", f"permutation_m{m}"]
        names += [f"approximate_m{m}_r{r}" for r in MATCH_RADII]
        names += [f"{measure}_m{m}_r{r}" for measure in ("sample", "fuzzy") for r in RADII]
        if table == 4:
            names.append(f"dispersion_m{m}_c4")
    return tuple(names)
