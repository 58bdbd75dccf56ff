import shutil

import numpy as np
import pytest
import soundfile

from earmark import voice
from earmark.errors import InputError, ParameterError
from earmark.io.audio import DEFAULT_AUDIO
from earmark.parallel import SERIAL
from earmark.voice.training.dataset import find_sources, gather, paired
from earmark.voice.training.fitting import speaker_splits
from earmark.voice.training.thresholds import FALSE_ALARMS

QUICK = ("--tool", "builtin", "-s", 6, "-s", 8, "--jobs", 1)


@pytest.fixture
def originals(tmp_path):
    """One reader's sentences filed as three speakers: enough to run on, not to measure with."""
    for index, path in enumerate(voice.sample_paths()):
        (tmp_path / "originals" / f"s{index}").mkdir(parents=True)
        shutil.copy(path, tmp_path / "originals" / f"s{index}")
    return tmp_path / "originals"


def test_disguise_detect_and_restore(run, tmp_path):
    natural, shifted = voice.sample_paths()[1], tmp_path / "Tom & <b>Ana.wav"
    run("voice", "disguise", natural, "-o", shifted, "--semitones", -6)
    report = tmp_path / "report.html"
    paths = (natural, tmp_path / "missing.wav", shifted)
    records = run("voice", "detect", *paths, "--json", "--report", report, status=1).records
    assert [record.get("verdict") for record in records] == ["not-detected", None, "disguised"]
    assert records[2]["semitones_interval"][0] < records[2]["semitones"] < 0
    page = report.read_text()
    assert ("Changed stretches" in page, "<b>Ana" in page) == (True, False)
    assert "lowered by about" in run("voice", "detect", shifted).stdout
    (copy,) = run("voice", "restore", shifted, "-o", tmp_path / "back.wav", "--json").records
    assert copy["shifted_by"] == -records[2]["semitones"]


@pytest.mark.parametrize("method", ["pnn", "svm"])
def test_a_trained_model_is_used(run, originals, raised, wav, tmp_path, method):
    model = tmp_path / "model.npz"
    run("voice", "train", originals, "-o", model, "--method", method, *QUICK)
    noise = wav(np.random.default_rng(0).normal(size=48000) / 9, name="noise.wav")
    paths = (wav(raised), voice.sample_paths()[1], noise)
    records = run("voice", "detect", *paths, "--model", model, "--json").records
    assert [record["verdict"] for record in records] == [
        "disguised",
        "not-detected",
        "inconclusive",
    ]
    assert records[0]["provenance"]["method"] == method
    # Three speakers cannot show a ratio above 4.
    assert records[0]["log10_lr"] <= 0.61


def test_supplied_disguises_stay_with_their_speakers(originals, tmp_path):
    copies = tmp_path / "copies"
    for path in voice.sample_paths():
        voice.disguise(path, copies / f"{path.stem}_up.wav", 7)
    natural = find_sources(originals)
    sources = natural + paired(natural, find_sources(copies, disguised=True))
    assert [source.speaker for source in sources] == ["s0", "s1", "s2"] * 2
    for training, test in speaker_splits(
        gather(sources, audio=DEFAULT_AUDIO, workers=SERIAL).trials
    ):
        assert (len(training), len(test)) == (4, 2)
        assert not {trial.speaker for trial in training} & {trial.speaker for trial in test}
    assert voice.train(originals, copies).model.settings.validation.disguised_clips == 3


def test_a_table_names_files_and_speakers(tmp_path):
    table = tmp_path / "list.csv"
    table.write_text("Path;Speaker\na\\1.wav;Ana\n2.wav;ana\n3.wav;\n")
    found = [(source.path.location, source.speaker) for source in find_sources(table)]
    assert found == [
        (tmp_path / "a/1.wav", "Ana"),
        (tmp_path / "2.wav", "Ana"),
        (tmp_path / "3.wav", str(tmp_path / "3.wav")),
    ]
    table.write_text("file,speaker\n1.wav,Ana\n")
    with pytest.raises(InputError, match="no column 'path'"):
        find_sources(table)


def test_evaluation_compares_three_methods_and_goes_on_past_a_bad_file(run, originals, tmp_path):
    (originals / "s0" / "empty.wav").touch()
    report = tmp_path / "evaluation.html"
    done = run("voice", "evaluate", originals, *QUICK, "--json", "--report", report, status=1)
    methods = done.records[0]["methods"]
    assert [each["method"] for each in methods] == ["pnn", "svm", "network"]
    assert [rate["trials"] for rate in methods[0]["caught_by_shift"].values()] == [3, 3]
    assert (methods[2]["caught"]["value"], methods[2]["false_alarms"]["value"]) == (1, 0)
    assert "the file is empty" in done.stderr
    assert report.read_text().count("<svg") == 2


def test_recalibration_learns_that_an_odd_voice_is_genuine(run, raised, wav, tmp_path):
    odd, model = wav(np.tile(raised[:96000], 4)), tmp_path / "model.npz"
    run("voice", "calibrate", odd, "-o", model, "--false-alarms", 0.2)
    clip = soundfile.read(odd, 96000)[0]
    assert voice.detect_samples(clip, 16000).verdict == "disguised"
    assert voice.detect_samples(clip, 16000, model=model).verdict == "not-detected"
    # One speaker supports a ratio of 2 at most, and the stated rate is not that of the threshold.
    settings = voice.load_model(model).settings
    assert settings.calibration.highest <= np.log10(2)
    assert settings.validation.rates[FALSE_ALARMS].sources == settings.validation.false_alarms == 1


def test_too_little_material_is_refused(run, originals):
    with pytest.raises(ParameterError, match="needs 19 clips"):
        voice.recalibrate(originals)
    with pytest.raises(ParameterError, match="at least 2 speakers"):
        voice.train(originals / "s0", shifts=[4], tools=["builtin"])
    evidence = next((originals / "s0").iterdir())
    assert "never overwritten" in run("voice", "train", originals, "-o", evidence, status=1).stderr


def test_a_speaker_s_folder_is_one_speaker_and_a_copy_counts_once(originals):
    for folder in ("s1", "s2"):
        shutil.move(originals / folder, originals / "s0")
    shutil.copy(voice.sample_paths()[0], originals / "s0" / "copy.flac")
    trials = gather(find_sources(originals), audio=DEFAULT_AUDIO, workers=SERIAL).trials
    assert [trial.speaker for trial in trials] == ["s0"] * 3
