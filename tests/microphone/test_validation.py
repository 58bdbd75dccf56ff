from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from earmark import microphone
from earmark.microphone.methods.classifiers import fit_classifier
from earmark.microphone.methods.entropy import PaperSettings
from earmark.microphone.takes.alignment import excerpts
from earmark.microphone.validation.folds import Grouping


@given(devices=st.integers(2, 9), sessions=st.integers(2, 7), shared=st.booleans())
def test_no_session_and_no_stranger_is_on_both_sides(devices, sessions, shared):
    takes = [
        (d, f"{s}" if shared else f"{d}-{s}") for d in range(devices) for s in range(sessions)
    ] * 2
    grouping = Grouping.of(*zip(*takes, strict=True), [str(n) for n in range(len(takes))])
    splits = list(grouping.splits(thorough=True, least_enrolled=1))
    for train, test, strangers in splits:
        assert not set(grouping.sessions[train]) & set(grouping.sessions[test])
        enrolled = np.isin(grouping.labels[test], grouping.labels[train])
        assert not enrolled.any() if strangers else enrolled.all()
    for kind in (False, True):
        tested = np.concatenate([split.test for split in splits if split.strangers == kind])
        assert sorted(tested) == list(range(len(takes)))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("svm", SVC(C=64, gamma=1 / 9, break_ties=True)),
        ("knn", KNeighborsClassifier(1)),
        ("tree", DecisionTreeClassifier(random_state=0)),
    ],
)
def test_classifiers_as_arrays_agree_with_scikit_learn(classes, name, peer):
    rng = np.random.default_rng(0)
    labels = np.arange(200) % classes
    rows, new = rng.normal(size=(2, 200, 6)) + 0.5 * labels[:, None]
    ours = fit_classifier(rows, labels, PaperSettings(classifier=name, kernel_scale=3))
    np.testing.assert_array_equal(
        ours.support(new).argmax(axis=1), peer.fit(rows, labels).predict(new)
    )


@given(
    cuts=st.lists(st.integers(0, 100), max_size=5).map(sorted),
    spans=st.lists(st.tuples(st.integers(-30, 130), st.integers(1, 40)), max_size=5).map(sorted),
)
def test_excerpts_of_a_stream_equal_slices_of_the_whole(cuts, spans):
    whole = np.arange(1, 101, dtype=np.float32)
    found = excerpts(np.split(whole, cuts), [(start, start + length) for start, length in spans])
    expected = [np.pad(whole, 100)[100 + start :][:length].tolist() for start, length in spans]
    assert [excerpt.tolist() for excerpt in found] == expected


def test_evaluation_holds_out_sessions_and_so_sees_what_one_session_hides(fleet, run, tmp_path):
    one = run("mic", "evaluate", fleet, "--json", "--report", tmp_path / "r.html", "-j", 1).records[
        0
    ]
    assert one["grouped_by"] == "take"
    assert one["error_rates"]["accuracy"]["value"] == 1
    assert one["error_rates"]["strangers_named"]["trials"] == 60
    assert np.trace(one["confusion"]) == 60
    assert (tmp_path / "r.html").read_text().count("<svg") == 2

    microphone.simulate(tmp_path / "moved", devices=6, repeats=3, sessions=4, strangers=0)
    moved = microphone.evaluate(tmp_path / "moved").summary
    assert moved.grouped_by == "session"
    assert 0.5 < moved.error_rates.accuracy.value < 1
    assert moved.error_rates.wrongly_named.value <= 0.05
    assert moved.error_rates.cllr < 1


def test_the_default_fleet_has_the_papers_mix_of_models(tmp_path):
    microphone.simulate(tmp_path, repeats=1)
    models = Counter(reference.model for reference in microphone.read_source(tmp_path))
    assert list(models.values()) == [23, 3, 3, 3, 2]


def test_a_pure_tone_does_not_name_strangers_of_the_same_model(tmp_path):
    microphone.simulate(tmp_path, devices=4, repeats=8, sound="tone", strangers=8, seed=3)
    library = microphone.enroll(tmp_path / "references.csv")
    strangers = sorted(tmp_path.glob("questioned/*stranger*"))
    verdicts = [finding.verdict for finding in microphone.identify_all(library, strangers)]
    assert verdicts == ["inconclusive"] * 8
