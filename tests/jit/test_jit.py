import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from earmark import ParameterError
from earmark.jit import elementary
from earmark.jit.sorting import sorting_orders
from earmark.jit.threads import map_threads, thread_count

SHANNON = "from earmark.entropy import shannon_entropy; print(round(shannon_entropy([1] * 99), 6))"


def run_with(preamble="", **environment):
    finished = subprocess.run(
        [sys.executable, "-c", preamble + SHANNON],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert finished.stdout == "4.59512\n"
    return finished.stderr


def test_compilation_is_announced_once_kept_and_redone_after_damage(tmp_path):
    plain = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CPU_NAME": "generic"}
    assert run_with(**plain).count("compiling") == 1
    assert run_with(**plain) == ""
    for number, path in enumerate(sorted(tmp_path.rglob("*.nb[ic]"))):
        # An empty index, and machine code with a stretch of zeros in it.
        content = path.read_bytes()
        if number == 1:
            path.write_bytes(b"")
        elif path.suffix == ".nbc":
            path.write_bytes(content[:1000] + bytes(500) + content[1500:])
    assert run_with(**plain).count("compiling") == 1
    assert run_with(**plain) == ""


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    assert "compiling" in run_with(
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"),
    )


def test_kernels_run_when_the_cache_cannot_be_written(tmp_path):
    full_disk = "import numba, resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); "
    assert "compiling" in run_with(full_disk, NUMBA_CACHE_DIR=str(tmp_path))


def test_exp_and_log_are_accurate():
    both = numba.njit(lambda x, y: (elementary.exp(x), elementary.log(y)))
    x = np.r_[np.linspace(-700, 700, 5001), np.linspace(-1, 1, 5000)]
    found = np.array([both(value, np.exp(value)) for value in x])
    np.testing.assert_allclose(found[:, 0], np.exp(x), rtol=1e-15)
    np.testing.assert_allclose(found[:, 1], np.log(np.exp(x)), rtol=1e-15)


def test_sorting_orders_sort_even_values_that_differ_in_their_last_bit():
    random = np.random.default_rng(0)
    mixed = np.r_[random.standard_normal(990), 0.0, -0.0, 5e-324, 1 + np.arange(7)[::-1] * 2.0**-52]
    for row in (mixed, 1 + random.permutation(1000) * 2.0**-52):
        (order,) = sorting_orders(row[None])
        assert sorted(order) == list(range(1000))
        np.testing.assert_array_equal(row[order], np.sort(row))


def test_threads_follow_the_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert (thread_count(None), thread_count(2)) == (3, 2)
    assert map_threads(abs, range(-5, 0), None) == [5, 4, 3, 2, 1]
    with pytest.raises(ParameterError):
        thread_count(0)
