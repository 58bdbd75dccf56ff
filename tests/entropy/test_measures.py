import csv
import doctest
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.data import DATA
from earmark import ParameterError, entropy
from earmark.entropy import UndefinedEntropyWarning, bank, measures, names
from tests.entropy import naive

pytestmark = pytest.mark.filterwarnings("ignore::earmark.entropy.UndefinedEntropyWarning")

MEASURES = [getattr(entropy, name) for name in entropy.__all__ if name.endswith("_entropy")]
EVERYTHING = [*MEASURES, entropy.feature_bank]
REFERENCE = DATA / "entropy" / "reference.csv"


def reference_rows():
    if not REFERENCE.exists():
        return [None]
    lines = [line for line in REFERENCE.read_text().splitlines() if not line.startswith("#")]
    rows = csv.DictReader(lines)
    return [pytest.param(row, id=" ".join(list(row.values())[:3])) for row in rows]


def series(kind, length, seed=0):
    random = np.random.default_rng(seed)
    if kind == "ties":
        return random.integers(0, 7, length).astype(float)
    noise = random.rayleigh(size=length)
    if kind == "spiky":
        noise[length // 3] = 1e4
    return noise + (1e6 if kind == "offset" else 0)


def close(expected, within=1e-10):
    return pytest.approx(expected, abs=within, nan_ok=True)


@pytest.mark.parametrize("row", reference_rows())
def test_reference_values(data, row):
    x = np.loadtxt(data / "entropy" / row["series"])
    stated = dict(part.split("=", 1) for part in row["parameters"].split(";") if "=" in part)
    measure, expected = row["measure"], float(row["value"])
    published = row["source"].startswith("published")
    within = max(1e-12, 10.0 ** -len(row["value"].partition(".")[2]) if published else 0)

    options = {"m": int(stated.get("m", 0)), "delay": int(stated.get("tau", 1))}
    name = f"{measure}_m{options['m']}" if options["m"] else measure
    if "r" in stated:
        options["r"] = float(stated["r"].removesuffix("sd"))
        name += f"_r{options['r']}"
    if "r_abs" in stated:
        options["tolerance"] = float(stated["r_abs"])
    if stated.get("match") == "<":
        options["tolerance"] = math.nextafter(options["tolerance"], 0)
    if "c" in stated:
        options["classes"] = int(stated["c"])
        name += f"_c{options['classes']}"
    if stated.get("baseline") == "kept":
        options["remove_mean"], name = False, None
    base = 2 if stated.get("base") == "2" else math.e

    if options["m"]:
        assert getattr(entropy, f"{measure}_entropy")(x, base=base, **options) == close(
            expected, within
        )
    if not options["m"] or (name in entropy.feature_names() and options["delay"] == 1):
        feature = entropy.feature_bank(x)[entropy.feature_names().index(name)]
        assert feature / math.log(base) == pytest.approx(expected, abs=within, rel=1e-12)


@pytest.mark.parametrize("module", [measures, bank, names])
def test_docstring_examples(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted
    assert not outcome.failed


@given(
    kind=st.sampled_from(["noise", "ties", "spiky", "offset"]),
    length=st.integers(22, 90) | st.sampled_from([511, 512, 513, 1030]),
    m=st.integers(1, 5),
    delay=st.integers(1, 4),
    tolerance=st.sampled_from([0.05, 0.3, 1.0, 2.0]),
    centred=st.booleans(),
    power=st.sampled_from([1, 1, 1, 2, 1.5]),
)
def test_template_measures_match_their_twins(kind, length, m, delay, tolerance, centred, power):
    x = series(kind, length, m)
    options = {"tolerance": tolerance, "delay": delay}
    assert entropy.sample_entropy(x, m, **options) == close(naive.sample(x, m, tolerance, delay))
    assert entropy.approximate_entropy(x, m, **options) == close(
        naive.approximate(x, m, tolerance, delay)
    )
    assert entropy.fuzzy_entropy(x, m, remove_mean=centred, power=power, **options) == close(
        naive.fuzzy(x - x[0], m, tolerance, delay, centred, power), 1e-9
    )


@pytest.mark.parametrize("kind", ["noise", "ties", "spiky"])
def test_long_fuzzy_entropy_matches_its_twin(kind):
    x = series(kind, 4100)
    assert entropy.fuzzy_entropy(x, tolerance=0.4) == close(naive.fuzzy(x, 2, 0.4))


@given(
    kind=st.sampled_from(["noise", "ties", "spiky"]),
    m=st.integers(2, 8) | st.sampled_from([25, 70]),
    delay=st.integers(1, 3),
    classes=st.integers(2, 7),
)
def test_pattern_measures_match_their_twins(kind, m, delay, classes):
    x = np.tile(series(kind, 101), 3)
    assert entropy.permutation_entropy(x, m, delay=delay) == close(naive.permutation(x, m, delay))
    assert entropy.dispersion_entropy(x, m, classes, delay=delay) == close(
        naive.dispersion(x, m, classes, delay)
    )


@pytest.mark.parametrize("alpha", [0, 0.5, 1, 2, 3, 4, 7.5])
@pytest.mark.parametrize("kind", ["ties", "spiky"])
def test_renyi_entropy_matches_its_twin(kind, alpha):
    x = series(kind, 203) - 1
    assert entropy.renyi_entropy(x, alpha) == close(naive.renyi(x, alpha), 1e-13)


def test_renyi_entropy_at_its_limits():
    x = series("noise", 500)
    least = -np.log(x.max() / x.sum())
    assert entropy.renyi_entropy(x, np.inf) == close(least)
    assert entropy.renyi_entropy(x, 1e6) == close(least, 1e-4)
    assert entropy.shannon_entropy(x) == close(naive.renyi(x, 1))
    assert entropy.shannon_entropy(x, bins=9) == close(naive.renyi(np.histogram(x, 9)[0], 1))


def test_peers_conventions_are_within_reach():
    antropy = pytest.importorskip("antropy")
    x = series("noise", 300)
    assert entropy.sample_entropy(x) == close(antropy.sample_entropy(x))
    assert entropy.approximate_entropy(x, 3) == close(antropy.app_entropy(x, 3))
    assert entropy.permutation_entropy(x, 5, delay=2, normalize=True) == close(
        antropy.perm_entropy(x, 5, 2, normalize=True)
    )
    assert entropy.sample_entropy(x, ddof=1) == close(naive.sample(x, 2, 0.2 * x.std(ddof=1)))


def test_undefined_values_come_with_their_reason():
    with pytest.warns(UndefinedEntropyWarning, match="no two templates of 3 points"):
        assert (
            entropy.sample_entropy([0, 0, 9, 0, 0, 20, 31, 42, 53, 64, 75, 86], tolerance=0.5)
            == np.inf
        )
    with pytest.warns(UndefinedEntropyWarning, match=r"2 points match \(1 of 2 series\)"):
        values = entropy.sample_entropy([[0, 1, 2, 3, 4], [0, 0, 0, 0, 0]], tolerance=0.5)
    assert values == close([np.nan, 0])
    with pytest.warns(UndefinedEntropyWarning, match="every value is zero"):
        assert np.isnan(entropy.shannon_entropy([0, 0]))


def test_inputs_that_other_libraries_got_wrong():
    with pytest.raises(ParameterError, match="at least 4 points"):
        entropy.sample_entropy([1, 2, 3])
    assert entropy.sample_entropy([1, 2, 1, 2, 1, 2], tolerance=0.5) == 0
    assert entropy.sample_entropy([0, 1, 0, 1, 0, 2], tolerance=1) == close(0.4055, 1e-4)
    assert entropy.approximate_entropy([0, 1, 2, 3, 4], tolerance=0.5) == close(-0.2877, 1e-4)
    assert entropy.permutation_entropy([4, 7, 9, 10, 6, 11, 3], base=2) == close(1.522, 1e-3)


def test_permutation_ties_go_by_position(data):
    heartbeats = np.loadtxt(data / "entropy" / "nni_5min.txt")
    assert entropy.permutation_entropy(heartbeats, 4, base=2) == close(3.98141, 1e-5)


@pytest.mark.parametrize("measure", EVERYTHING)
def test_bad_series_are_refused(measure):
    x = series("noise", 40).reshape(2, 20)
    with pytest.raises(ParameterError, match=r"position \[0, 3\]"):
        measure(np.ma.masked_where(np.arange(40).reshape(2, 20) == 3, x))
    x[1, 7] = np.nan
    with pytest.raises(ParameterError, match=r"position \[1, 7\] holds nan"):
        measure(x)
    for bad in (x[0] + 1j, ["a"] * 20, [[1, 2], [3]], [], 3.0, [1.0] * 9 + [np.inf]):
        with pytest.raises(ParameterError):
            measure(bad)


@pytest.mark.parametrize(
    "options",
    [{"m": 0}, {"m": 2.5}, {"delay": 0}, {"r": -1}, {"tolerance": np.nan}, {"base": 1}],
    ids=str,
)
def test_bad_settings_are_refused(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        entropy.sample_entropy(series("noise", 40), **options)


@pytest.mark.parametrize("measure", EVERYTHING)
def test_any_real_array_equals_its_float64_copy(measure):
    x = series("ties", 120) * 20
    frozen = x.copy()
    frozen.flags.writeable = False
    forms = [x.astype(kind) for kind in (np.int8, np.uint8, np.int64, np.float16, ">f4", object)]
    for form in (*forms, x.tolist(), frozen, np.repeat(x, 2)[::2]):
        np.testing.assert_array_equal(measure(form), measure(x))


@pytest.mark.parametrize("measure", EVERYTHING)
def test_last_axis_of_any_array_on_any_number_of_threads(measure):
    x = np.asfortranarray(series("noise", 2 * 150 * 120).reshape(2, 150, 120))
    together = measure(x, threads=2)
    np.testing.assert_array_equal(together, measure(x, threads=1))
    np.testing.assert_array_equal(together[1, 149], measure(x[1, 149]))
    assert measure(x[:0]).shape == (0, *together.shape[1:])
