import functools
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from benchmarks.timing import EARMARK
from earmark import Workers, inspect, parallel, voice
from earmark.findings import Refusal, json_line


@pytest.fixture
def batch(tmp_path):
    (tmp_path / "empty.wav").touch()
    return [*voice.sample_paths(), tmp_path / "empty.wav"] * 6


def test_a_small_job_starts_no_pool_and_a_large_one_keeps_the_order(batch, monkeypatch):
    pools, start = [], parallel._pool
    monkeypatch.setattr(parallel, "_pool", lambda *given: pools.append(given) or start(*given))
    assert list(Workers(jobs=2).map(abs, range(-5, 0))) == [5, 4, 3, 2, 1]
    assert not pools
    monkeypatch.setattr(parallel, "_WORTH_A_POOL_S", 0)
    pooled = list(Workers(jobs=2).answer(inspect, batch))
    assert len(pools) == 1
    assert pooled == list(Workers().answer(inspect, batch))
    assert [isinstance(answer, Refusal) for answer in pooled] == [False, False, False, True] * 6


def test_a_cluster_gives_the_same_findings_even_if_a_worker_is_killed(batch, run):
    from distributed import LocalCluster

    batch *= 4
    local = [json_line(answer) for answer in Workers().answer(voice.detect, batch)]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        result = run("voice", "detect", *batch[:8], "--json", "--scheduler", address, status=1)
        assert result.stdout_bytes == b"".join(local[:8])

        answers = Workers(scheduler=address).answer(functools.partial(voice.detect), batch)
        found = [next(answers) for _ in range(4)]
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert [json_line(answer) for answer in (*found, *answers)] == local


def living(group):
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        members += [stat] * (int(its_group) == group and state != "Z")
    return members


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_an_interrupted_batch_leaves_no_output_and_no_process(tmp_path, ending):
    files = voice.sample_paths() * 2000
    command = [EARMARK, "inspect", *files, "--json", "-j", "2", "--report", tmp_path / "r.html"]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert wait_until(lambda: len(living(process.pid)) >= 3)
        if ending == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
            assert (process.wait(), process.stderr.read()) == (130, b"")
        assert wait_until(lambda: not living(process.pid))
    assert not list(tmp_path.iterdir())
