"""The entropy bank and the single measures, beside the fastest peer for each case.

python -m benchmarks.entropy [bank] [threads] [measures] [large] [compilation]
"""

import functools
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from unittest import mock

import numpy as np

from benchmarks.timing import best_time, command_cost, print_table
from earmark import entropy
from earmark.entropy import MEASURES

Calls = dict[str, Callable[[], object]]

BANK_LENGTHS = (110, 220, 2205)
# EntropyHub's template measures loop in Python: it is last at 2,205 and takes minutes beyond.
LONGEST_FOR_ENTROPYHUB = 2205


def noise_spectra(length: int, rows: int = 1) -> np.ndarray:
    noise = np.random.default_rng(length).standard_normal((rows, 2 * length))
    return np.abs(np.fft.rfft(noise))[:, :length].copy()


def tone_spectrum(length: int) -> np.ndarray:
    """Nearly every template matches every other: the worst case for sorting and for trees."""
    noise = np.random.default_rng(length).standard_normal(2 * length)
    return np.abs(np.fft.rfft(np.sin(0.7 * np.arange(2 * length)) + 0.01 * noise))[:length].copy()


def peers(x: np.ndarray, measure: str, m: int, r: float = 0.2, c: int = 3) -> Calls:
    """Each peer's call for one measure. For Rényi entropy `m` is the order."""
    import antropy
    import EntropyHub as hub
    import neurokit2 as nk
    import ordpy
    from scipy import stats

    tolerance = float(r * x.std())
    templates = {"dimension": m, "tolerance": tolerance}
    calls: Calls = {
        "std": {"NumPy": x.std},
        "skewness": {"SciPy": lambda: stats.skew(x)},
        "kurtosis": {"SciPy": lambda: stats.kurtosis(x, fisher=False)},
        "shannon": {
            "NeuroKit2": lambda: nk.entropy_renyi(freq=x, alpha=1),
            "ordpy": lambda: ordpy.permutation_entropy(x / x.sum(), normalized=False, probs=True),
        },
        "renyi": {"NeuroKit2": lambda: nk.entropy_renyi(freq=x, alpha=m)},
        "permutation": {
            "antropy": lambda: antropy.perm_entropy(x, m),
            "NeuroKit2": lambda: nk.entropy_permutation(x, dimension=m, corrected=False),
            "EntropyHub": lambda: hub.PermEn(x, m=m),
            "ordpy": lambda: ordpy.permutation_entropy(x, dx=m, normalized=False),
        },
        "dispersion": {
            "NeuroKit2": lambda: nk.entropy_dispersion(x, dimension=m, c=c),
            "EntropyHub": lambda: hub.DispEn(x, m=m, c=c),
        },
        "approximate": {
            "antropy": lambda: antropy.app_entropy(x, m, tolerance),
            "NeuroKit2": lambda: nk.entropy_approximate(x, **templates),
            "EntropyHub": lambda: hub.ApEn(x, m=m, r=tolerance),
        },
        "sample": {
            "antropy": lambda: antropy.sample_entropy(x, m, tolerance),
            "NeuroKit2": lambda: nk.entropy_sample(x, **templates),
            "EntropyHub": lambda: hub.SampEn(x, m=m, r=tolerance),
        },
        "fuzzy": {
            "NeuroKit2": lambda: nk.entropy_fuzzy(x, **templates),
            "EntropyHub": lambda: hub.FuzzEn(x, m=m, r=(tolerance, 1)),
        },
    }[measure]
    if len(x) > LONGEST_FOR_ENTROPYHUB and measure in MEASURES[-3:]:
        del calls["EntropyHub"]
    return calls


def once(call: Callable[[], object]) -> float:
    started = time.process_time()
    call()
    return time.process_time() - started


@functools.cache
def warm_up(measure: str) -> None:
    for call in peers(noise_spectra(110)[0], measure, 2).values():
        call()


def fastest(calls: Calls) -> tuple[float, str]:
    """Time every call once, then again and again those that might be the fastest."""
    first = {name: once(call) for name, call in calls.items()}
    close = [name for name in calls if first[name] < 3 * min(first.values())]
    return min(
        (first[name] if first[name] > 1 else best_time(calls[name], budget_s=0.03), name)
        for name in close
    )


def peer_bank_time(x: np.ndarray) -> float:
    """The sum over the 41 features of the fastest peer's time."""
    total, winners = 0.0, {}
    for name in entropy.feature_names():
        measure, *parts = name.split("_")
        settings = {"m": 2}
        for part in parts:
            key, value = ("m", part) if part.isdecimal() else (part[0], part[1:])
            settings[key] = float(value) if key == "r" else int(value)
        warm_up(measure)
        calls = peers(x, measure, **settings)
        # EntropyHub is timed for a measure's first feature, and again only if it won.
        if winners.get(measure, "EntropyHub") != "EntropyHub":
            calls.pop("EntropyHub", None)
        seconds, winners[measure] = fastest(calls)
        total += seconds
    return total


def bank() -> None:
    def rows() -> Iterator[list[object]]:
        for length in BANK_LENGTHS:
            x = noise_spectra(length, 100_000 // length)
            ours = functools.partial(entropy.feature_bank, finite=True, threads=1)
            batch = best_time(functools.partial(ours, x)) / len(x)
            alone, theirs = best_time(functools.partial(ours, x[0])), peer_bank_time(x[0])
            ratios = round(theirs / batch), round(theirs / alone)
            yield [length, f"{theirs * 1e3:.1f}", batch * 1e3, ratios[0], alone * 1e3, ratios[1]]

    columns = ["N", "peers", "in a batch", "ratio", "alone", "ratio"]
    print_table("Feature bank, one thread, ms per series", columns, rows())


def threads() -> None:
    def rows() -> Iterator[list[object]]:
        for length in BANK_LENGTHS:
            x = noise_spectra(length, 32 * (16_384 // length))
            one, two = (
                best_time(
                    functools.partial(entropy.feature_bank, x, finite=True, threads=count),
                    budget_s=1.5,
                    clock=time.perf_counter,
                )
                for count in (1, 2)
            )
            yield [length, len(x), one, two, one / two]

    columns = ["N", "series", "one thread", "two threads", "ratio"]
    print_table("Feature bank, wall seconds (needs two idle cores)", columns, rows())


def measures() -> None:
    def rows() -> Iterator[list[object]]:
        cases = [("noise spectrum", noise_spectra(n)[0], MEASURES) for n in (220, 2205, 20_000)]
        cases += [("tone spectrum", tone_spectrum(n), MEASURES[-3:]) for n in (2205, 20_000)]
        cases += [("white noise", np.random.default_rng(0).standard_normal(50_000), ("sample",))]
        for kind, x, names in cases:
            for name in names:
                warm_up(name)
                theirs, peer = fastest(peers(x, name, 3 if name == "permutation" else 2))
                call = functools.partial(getattr(entropy, f"{name}_entropy"), x)
                ours = best_time(call, budget_s=0.1)
                times = f"{theirs * 1e3:.3f}", f"{ours * 1e3:.3f}", f"{theirs / ours:.1f}"
                yield [kind, len(x), name, peer, *times]

    columns = ["series", "N", "measure", "fastest peer", "peer", "earmark", "ratio"]
    print_table("Single measures, one thread, ms", columns, rows())


def python_cost(code: str) -> tuple[float, int]:
    cost = command_cost(sys.executable, "-c", f"import numpy, earmark.entropy as e; {code}")
    return cost.cpu_s, round(cost.peak_mb)


def large() -> None:
    series = "numpy.random.default_rng(0).rayleigh(size=10**6)"
    print_table(
        "A million points, whole process",
        ["measure", "CPU s", "peak MB"],
        ([name, *python_cost(f"e.{name}_entropy({series})")] for name in MEASURES),
    )


def compilation() -> None:
    with (
        tempfile.TemporaryDirectory() as empty,
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=empty),
    ):
        call = "e.feature_bank(numpy.arange(9), finite=True)"
        runs = [[run, *python_cost(call)] for run in ("first", "cached")]
    print_table("Feature bank, whole process", ["run", "CPU s", "peak MB"], runs)


def main(parts: list[str] | None = None) -> None:
    known = {part.__name__: part for part in (bank, threads, measures, large, compilation)}
    with warnings.catch_warnings(action="ignore"):
        for part in parts or known:
            known[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
