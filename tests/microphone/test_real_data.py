"""Smaller draws of the published benchmarks."""

import numpy as np
import soundfile

from benchmarks import microphone_trials as trials
from earmark import microphone
from earmark.evidence.metrics import cllr


def outcomes(library, questioned):
    paths, devices = zip(*questioned, strict=True)
    findings = list(microphone.identify_all(library, paths))
    right = np.array([f.candidates[0].name == d for f, d in zip(findings, devices, strict=True)])
    verdicts = np.array([finding.verdict for finding in findings])
    pairs = [
        (c.log10_lr, c.name == d)
        for f, d in zip(findings, devices, strict=True)
        for c in f.candidates
    ]
    ratios, true = map(np.array, zip(*pairs, strict=True))
    return right, verdicts, cllr(ratios[true], ratios[~true]) if true.any() else None


def test_drums_through_the_command_line(data, run, tmp_path):
    trial = trials.drums(tmp_path)
    rows = "".join(f"{each.path},{each.device}\n" for each in trial.references)
    (tmp_path / "drums.csv").write_text(f"path,device\n{rows}")
    paths, devices = zip(*trial.questioned["other hits"], strict=True)
    for method, least in (("auto", 0.99), ("entropy", 0.97)):
        run(
            "mic",
            "enroll",
            tmp_path / "drums.csv",
            "-o",
            tmp_path / "lib",
            "--method",
            method,
            "-j",
            1,
        )
        records = run("mic", "identify", tmp_path / "lib", *paths, "--json", "-j", 1).records
        best = [record["candidates"][0]["name"] for record in records]
        assert np.mean(np.array(best) == devices) >= least


def test_units_of_one_model_on_a_rig(data, tmp_path):
    trial = trials.units(tmp_path, repeats=1)
    library = microphone.enroll(trial.references)
    right, verdicts, _ = outcomes(library, trial.questioned["30 dB"])
    assert np.mean(right & (verdicts == "identified")) >= 0.97
    assert outcomes(library, trial.questioned["10 dB"])[0].mean() >= 0.94
    assert np.mean(outcomes(library, trial.questioned["strangers"])[1] == "identified") <= 0.05
    assert set(outcomes(library, trial.questioned["source moved"])[1]) == {"inconclusive"}


def test_models_from_other_speakers(data, tmp_path):
    trial = trials.models(tmp_path, 0, degraded=False, clips=6)
    library = microphone.enroll(trial.references)
    right, verdicts, cost = outcomes(library, trial.questioned["clean"])
    assert library.method == "speech"
    assert right.mean() >= 0.92
    assert np.mean(right & (verdicts == "identified")) >= 0.5
    assert cost < 0.5
    assert np.mean(outcomes(library, trial.questioned["strangers"])[1] == "identified") <= 0.15

    speech = soundfile.read(trial.questioned["clean"][0][0])[0]
    hiss = np.random.default_rng(0).normal(0, 0.1, len(speech))
    for samples, code in ((speech[:16_000], "too-short"), (hiss, "too-noisy")):
        soundfile.write(tmp_path / "poor.wav", samples, 16_000)
        finding = microphone.identify(library, tmp_path / "poor.wav")
        assert (finding.verdict, finding.caveats[0].code) == ("inconclusive", code)


def test_two_phones_in_another_room(data, tmp_path):
    trial = trials.phones(tmp_path, "AirbnbStudio")
    library = microphone.enroll(trial.references)
    for questioned in trial.questioned.values():
        right, verdicts, cost = outcomes(library, questioned)
        assert right.mean() >= 0.9
        assert np.mean(~right & (verdicts == "identified")) <= 0.05
        assert "none-of-these" not in verdicts
        assert cost < 1
