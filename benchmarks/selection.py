"""ReliefF and NCA beside fast-select and ncfs, on one thread.

python -m benchmarks.selection [peers] [large]

`large` takes minutes, and runs only when named.
"""

import functools
import sys
import warnings

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, command_cost, print_table
from earmark.learn import NCASelector, ReliefF

CLASSES = 34
INFORMATIVE = 40
NCA_ITERATIONS = 4


def samples(count: int, features: int = 410) -> tuple[np.ndarray, np.ndarray]:
    """Noise from 0 to 1, as ncfs expects, in which the first 40 features depend on the class."""
    random = np.random.default_rng(0)
    y = np.arange(count) % CLASSES
    x = random.standard_normal((count, features))
    x[:, :INFORMATIVE] += 0.7 * random.standard_normal((CLASSES, INFORMATIVE))[y]
    x -= x.min(axis=0)
    x /= x.max(axis=0)
    return x, y


def peers() -> None:
    import fast_select
    import ncfs

    def fit_time(estimator: object) -> float:
        return best_time(functools.partial(estimator.fit, x, y))

    x, y = samples(2000)
    rows = []
    for k in (1, 10):
        theirs = fit_time(fast_select.ReliefF(n_neighbors=k, backend="cpu", n_jobs=1))
        ours = fit_time(ReliefF(n_neighbors=k, threads=1))
        rows.append([f"ReliefF, k = {k}", "fast-select", theirs, ours, theirs / ours])
    # Unscaled features keep every pair in earmark's gradient, which is its slowest case.
    ncfs.NCFS(max_iter=1).fit(x[:100], y[:100])
    setup = best_time(lambda: ncfs.NCFS.calculate_class_matrix(y), budget_s=0)
    whole = best_time(lambda: ncfs.NCFS(max_iter=NCA_ITERATIONS, eta=0).fit(x, y), budget_s=0)
    theirs = (whole - setup) / NCA_ITERATIONS
    for standardize in (True, False):
        selector = NCASelector(standardize=standardize, max_iter=NCA_ITERATIONS, threads=1)
        ours = fit_time(selector) / selector.n_iter_
        case = f"NCA per iteration, standardize={standardize}"
        rows.append([case, "ncfs", theirs, ours, theirs / ours])
    print_table("2,000 x 410, CPU seconds", ["case", "peer", "theirs", "earmark", "ratio"], rows)


def fit_large(name: str) -> None:
    """Fit at the paper's size, and fail unless the informative features are the ones chosen."""
    selector = (
        ReliefF(INFORMATIVE, n_neighbors=1) if name == "ReliefF" else NCASelector(INFORMATIVE)
    )
    found = selector.fit(*samples(27_200)).get_support()[:INFORMATIVE].sum()
    if found < 0.9 * INFORMATIVE:
        sys.exit(f"{name} found only {found} of {INFORMATIVE} informative features")


def large() -> None:
    def row(name: str) -> list[object]:
        code = f"from benchmarks.selection import fit_large; fit_large({name!r})"
        cost = command_cost(sys.executable, "-c", code)
        return [name, cost.cpu_s, round(cost.peak_mb)]

    columns = ["selector", "CPU s", "peak MB"]
    print_table("27,200 x 410, whole process", columns, map(row, ("ReliefF", "NCA")))


def main(parts: list[str] | None = None) -> None:
    known = {"peers": peers, "large": large}
    numba.set_num_threads(1)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for part in parts or ["peers"]:
            known[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
