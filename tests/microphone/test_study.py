import csv
import shutil

import numpy as np
import pytest

from earmark import ParameterError
from earmark.microphone.simulation import simulate
from earmark.microphone.source import Reference, read_source
from earmark.microphone.study import StudySettings, extract_features, features, run_study, trials
from earmark.microphone.study.splits import split
from earmark.microphone.validation.folds import Grouping
from earmark.report.study_tables import TABLES

QUICK = {"decimations": (60,), "snrs_db": (40.0,), "folds": 2}
OPTIONS = ("--decimation", 60, "--snr", 40, "--folds", 2, "--jobs", 1)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "fleet"
    simulate(folder, devices=4, repeats=4, sessions=2, strangers=0, sound="gunshot")
    return folder


@pytest.fixture(scope="module")
def cache(fleet):
    return fleet.with_name("cache")


@pytest.fixture(scope="module")
def study(fleet, cache):
    return run_study(read_source(fleet), cache, StudySettings(**QUICK))


def accuracies(study):
    return [(r.scheme, r.features, r.classifier, r.confusion.tolist()) for r in study.results]


def forbid(monkeypatch, module, name):
    monkeypatch.setattr(module, name, lambda *_: pytest.fail(f"{name} ran again"))


def test_every_experiment_runs_on_both_kinds_of_fold(study):
    assert study.schemes == {"grouped": 2, "shuffled": 2}
    for scheme in study.schemes:
        assert {(r.features, r.classifier) for r in study.find(scheme=scheme)} == {
            *((name, "svm") for name in ("all", "nca", "relieff", "moments")),
            ("all", "knn"),
            ("all", "tree"),
            ("spectrum", "lda"),
        }
    for result in study.results:
        assert result.confusion.sum(axis=1).tolist() == [8] * 4
        assert result.accuracy.value == pytest.approx(np.trace(result.confusion) / 32, abs=1e-4)
    assert study.result("shuffled", 40, 60, "spectrum").accuracy.value == 1
    assert study.result("shuffled", 40, 60, "all").accuracy.value > 0.5
    assert all(len(ranking.chosen) == 10 for ranking in study.rankings)
    pairs = {roc.pair: roc for roc in study.rocs if roc.scheme == "shuffled"}
    assert pairs["same model"].devices == ("phone-01", "phone-02")
    assert pairs["different models"].equal_error_rate < 0.2


def test_selection_and_tuning_never_see_the_test_rows(fleet, cache, study, tmp_path, monkeypatch):
    settings = StudySettings(**QUICK)
    found = extract_features(read_source(fleet), shutil.copytree(cache, tmp_path / "c"), settings)
    held_out = [0, 9, 18, 27]
    secret = {row.tobytes() for row in found.load((40.0, 60))[0][held_out]}
    seen = []

    def spy(real):
        def watched(banks, *others):
            seen.extend(row.tobytes() for row in banks)
            return real(banks, *others)

        return watched

    for name in ("top_ten_counts", "fit_paper_scorer"):
        monkeypatch.setattr(trials, name, spy(getattr(trials, name)))
    trials.run_trial(trials.Trial("shuffled", (40.0, 60), held_out, {"p": (0, 1)}), found, settings)
    assert len(set(seen)) == 28
    assert secret.isdisjoint(seen)


def test_a_study_resumes_and_mends_its_cache(fleet, cache, study, tmp_path, monkeypatch):
    copy = shutil.copytree(cache, tmp_path / "cache")
    pieces = sorted(copy.iterdir())
    for piece in pieces[::3]:
        piece.unlink()
    pieces[1].write_bytes(pieces[1].read_bytes()[:200])
    rerun = run_study(read_source(fleet), copy, StudySettings(**QUICK))
    assert accuracies(rerun) == accuracies(study)
    forbid(monkeypatch, features, "entropy_features")
    run_study(read_source(fleet), copy, StudySettings(**QUICK | {"classifier": "knn"}))
    forbid(monkeypatch, trials, "fit_paper_scorer")
    run_study(read_source(fleet), copy, StudySettings(**QUICK))


def test_another_seed_draws_other_noise(fleet, cache, study):
    first, second = (
        extract_features(read_source(fleet), cache, StudySettings(**QUICK, seed=seed))
        for seed in (0, 1)
    )
    assert not np.array_equal(first.load((40.0, 60))[0], second.load((40.0, 60))[0])


def test_folds_keep_sessions_whole_and_leave_every_device_in_training():
    labels = np.repeat([0, 0, 0, 1, 1, 2], 4)
    sessions = np.repeat(["a", "b", "c", "b", "c", "a"], 4)
    grouping = Grouping.of(labels, sessions, sessions)
    grouped = split("grouped", grouping, 10, 0)
    assert sorted(np.concatenate(grouped)) == list(range(20))
    for test in grouped:
        train = np.delete(np.arange(24), test)
        assert set(labels[train]) == {0, 1, 2}
        tested = set(zip(labels[test], sessions[test], strict=True))
        assert tested.isdisjoint(zip(labels[train], sessions[train], strict=True))
    shuffled = split("shuffled", grouping, 4, 0)
    assert [np.bincount(labels[test]).tolist() for test in shuffled] == [[3, 2, 1]] * 4
    assert split("grouped", Grouping.of(labels, [""] * 24, sessions), 10, 0) == []


def test_the_full_grid_is_the_papers_table_2():
    full = StudySettings(full=True)
    powers = [2.0**k for k in range(1, 11)]
    assert [sorted(values) for values in full.grid("svm").values()] == [powers, powers]
    assert [len(set(full.candidates(name))) for name in ("svm", "knn", "tree")] == [100, 20, 24]


def test_the_command_writes_a_report_despite_bad_files(run, fleet, tmp_path):
    (tmp_path / "empty.wav").touch()
    good = [r for r in read_source(fleet) if r.session == "session-1"]
    shutil.copy(good[0].path, tmp_path / "copy.flac")
    names = ["=Tom & <b>Ana", "b", "c", "d"]
    rows = [(r.path, name) for r, name in zip(good, names, strict=True)]
    rows += [("copy.flac", names[0]), ("empty.wav", "e")]
    with (tmp_path / "source.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("path", "device"), *rows])
    out = tmp_path / "out"
    ran = run("mic", "study", tmp_path / "source.csv", "--out", out, *OPTIONS, "--json", status=1)
    summary, copy, empty = ran.records
    assert (summary["devices"], summary["repeats"], len(summary["table7"])) == (4, 16, 1)
    assert [caveat["code"] for caveat in summary["caveats"]] == ["one-session", "device-left-out"]
    assert "is a copy of" in copy["error"]
    assert empty["error"] == "the file is empty"
    assert all(
        (out / name).stat().st_size > 50
        for name in ("report.html", *(f"{table}.csv" for table in TABLES))
    )
    page = (out / "report.html").read_text()
    assert page.count("<svg") == 10
    assert "<b>Ana" not in page
    assert "\"'=Tom" in (out / "confusion.csv").read_text()


def test_what_cannot_be_studied_is_refused(run, fleet, tmp_path):
    inside = run("mic", "study", fleet, "--out", fleet / "references" / "out", status=2)
    assert "inside SOURCE" in inside.stderr
    with pytest.raises(ParameterError, match="two devices"):
        run_study(read_source(fleet)[:2], tmp_path)
    with pytest.raises(ParameterError, match="none was found"):
        run_study([Reference(tmp_path / name, name) for name in "ab"], tmp_path)
    with pytest.raises(ParameterError, match="each once"):
        StudySettings(snrs_db=(10, 10))
