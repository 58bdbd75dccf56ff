"""Models saved by version 0.1.0. The figures here are what that version found with them."""

from pathlib import Path

import pytest

from earmark import voice
from earmark.errors import InputError
from earmark.report.sections.voice import validation_section

SAVED = Path(__file__).with_name("models-0.1")
HASHES = {"calibrated": "09c2d01ae01ed115", "pnn": "6b3531b58c7925ef", "svm": "ac4461a47807c0e5"}
RATIOS = {"calibrated": (-0.31, 1.11), "pnn": (-0.7, 0.7), "svm": (-0.7, 0.7)}


@pytest.mark.parametrize("name", HASHES)
def test_it_opens_whole_and_gives_the_same_ratios(name, speech, raised, tmp_path):
    voice.load_model(SAVED / f"{name}.npz").save(tmp_path / "again.npz")
    model = voice.load_model(tmp_path / "again.npz")
    assert model.provenance["model_sha256"].startswith(HASHES[name])
    natural, shifted = (voice.detect_samples(each, 16000, model=model) for each in (speech, raised))
    assert (natural.verdict, shifted.verdict) == ("not-detected", "disguised")
    assert (natural.log10_lr, shifted.log10_lr) == pytest.approx(RATIOS[name], abs=0.02)
    assert "tempo" in next(each.text for each in natural.caveats if each.code == "not-sought")
    assert "flatters" in validation_section(model).summary


def test_a_calibrated_one_runs_on_its_own_weights_and_says_so(raised):
    finding = voice.detect_samples(raised, 16000, model=SAVED / "calibrated.npz")
    assert (finding.semitones, *finding.semitones_interval) == pytest.approx((6.1, 4.6, 7.7), 0.03)
    assert "outdated-model" in {caveat.code for caveat in finding.caveats}


def test_the_earliest_one_still_loads(raised):
    model = SAVED.with_name("svm-version-1.npz")
    assert voice.detect_samples(raised, 16000, model=model).verdict == "disguised"


@pytest.mark.parametrize(("name", "array"), [("svm", "weights"), ("calibrated", "seams.fine.bias")])
def test_a_model_with_a_missing_array_is_refused_once(tmp_path, name, array):
    model = voice.load_model(SAVED / f"{name}.npz")
    del model.arrays[array]
    voice.VoiceModel(model.settings, model.arrays).save(tmp_path / "model.npz")
    with pytest.raises(InputError, match="damaged"):
        voice.load_model(tmp_path / "model.npz")
