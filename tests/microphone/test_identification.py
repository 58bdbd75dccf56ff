"""Verdicts on a known sound, in and out of the enrolled conditions."""

from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
import soundfile

from earmark import ParameterError, load_audio, microphone, origin
from earmark.dsp.acoustics import coloured_noise, convolve, room_response
from earmark.dsp.degradation import add_noise, encode
from earmark.dsp.resampling import resample
from earmark.microphone import references
from earmark.microphone.methods.entropy import PaperSettings
from earmark.report.sections.microphone import comparison_section, comparison_summary

RATE = 44_100


@pytest.fixture
def heard(fleet):
    return load_audio(fleet / "questioned/from-phone-02.flac").samples


@pytest.fixture
def ask(library, tmp_path):
    def identify(samples, rate=RATE, name="asked.wav"):
        soundfile.write(tmp_path / name, samples, rate)
        return microphone.identify(library, tmp_path / name)

    return identify


def codes(finding):
    return {caveat.code for caveat in finding.caveats}


def test_every_phone_is_named_and_the_stranger_is_not(fleet, library):
    *phones, stranger = microphone.identify_all(library, sorted((fleet / "questioned").iterdir()))
    assert library.method == "spectrum"
    assert [device.takes for device in library.devices] == [10] * 6
    assert [(f.verdict, f.candidates[0].name) for f in phones] == [
        ("identified", device.name) for device in library.devices
    ]
    assert "one-session" in codes(phones[0])
    # Only the first four are of one model, so no other unit of the rest was tried.
    assert [finding.reach for finding in phones] == ["unit"] * 4 + ["model"] * 2
    assert "model-only" in codes(phones[-1])
    assert 10 < 10 ** phones[0].candidates[0].log10_lr < 26
    assert "ratio-at-bound" in codes(phones[0])
    assert stranger.verdict == "none-of-these"
    assert stranger.candidates[0].log10_lr < 0


CHANGES = {
    "quieter and inverted": lambda x, rng: (-0.2 * x, RATE),
    "48 kHz": lambda x, rng: (resample(x, RATE, 48_000), 48_000),
    "16 kHz": lambda x, rng: (resample(x, RATE, 16_000), 16_000),
    "8 kHz": lambda x, rng: (resample(x, RATE, 8000), 8000),
    "long silence around": lambda x, rng: (np.pad(x, (123_456, 54_321)), RATE),
    "three times over": lambda x, rng: (np.tile(x, 3), RATE),
    "cut short": lambda x, rng: (x[: np.argmax(abs(x) > 0.03) + int(0.75 * RATE)], RATE),
    "started late": lambda x, rng: (x[np.argmax(abs(x) > 0.03) + RATE // 4 :], RATE),
    "white noise": lambda x, rng: (add_noise(x, 15, rng), RATE),
    "pink noise": lambda x, rng: (x + 0.02 * coloured_noise(len(x), RATE, -3, rng), RATE),
}


@pytest.mark.parametrize("change", CHANGES)
def test_rate_level_length_start_and_noise_do_not_change_the_answer(ask, heard, change):
    finding = ask(*CHANGES[change](heard, np.random.default_rng(0)))
    assert (finding.verdict, finding.candidates[0].name) == ("identified", "phone-02")


def test_a_codec_is_applied_to_the_references_once_for_a_batch(fleet, tmp_path, monkeypatch):
    library = microphone.enroll(fleet, keep=3)
    paths = [tmp_path / f"{phone}.mp3" for phone in ("phone-01", "phone-02", "phone-06")]
    for path in paths:
        samples = load_audio(fleet / f"questioned/from-{path.stem}.flac").samples
        soundfile.write(path, samples, RATE, bitrate_mode="CONSTANT", compression_level=0.7)
    fits, fit = [], references.fit
    monkeypatch.setattr(references, "fit", lambda *given: fits.append(given[1]) or fit(*given))
    findings = list(microphone.identify_all(library, paths * 2))[:3]
    assert {condition.coding.codec for condition in fits} == {"mp3"}
    assert len(fits) == len(set(fits)) <= 2
    assert [finding.candidates[0].name for finding in findings] == [path.stem for path in paths]
    assert all("condition-matched" in codes(finding) for finding in findings)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda x, rng: convolve(x, room_response(RATE, rng, direct_db=10)), "outside-conditions"),
        (
            lambda x, rng: np.sin(np.arange(5 * RATE)) * (np.arange(5 * RATE) % 9000 < 900),
            "sound-not-found",
        ),
        (lambda x, rng: x[np.argmax(abs(x) > 0.03) :][:40], "sound-not-found"),
    ],
)
def test_outside_the_conditions_no_one_is_named_or_excluded(ask, heard, change, code):
    finding = ask(change(heard, np.random.default_rng(0)))
    assert finding.verdict == "inconclusive"
    assert code in codes(finding)
    assert not any(candidate.log10_lr for candidate in finding.candidates)


def test_a_low_rate_codec_that_cannot_be_reproduced_gives_no_name(library, heard, tmp_path):
    soundfile.write(path := tmp_path / "call.wav", resample(heard, RATE, 8000), 8000, "GSM610")
    finding = microphone.identify(library, path)
    assert finding.verdict == "inconclusive"
    assert "codec-not-matched" in codes(finding)


def test_verify_weighs_one_claim(fleet, library):
    path = fleet / "questioned/from-phone-02.flac"
    true, false = (microphone.verify(library, path, name) for name in ("phone-02", "phone-03"))
    assert (true.verdict, false.verdict) == ("supported", "contradicted")
    assert true.log10_lr > 1 > -0.5 > false.log10_lr
    with pytest.raises(ParameterError, match="no device 'nobody'"):
        microphone.verify(library, path, "nobody")


def test_a_reference_asked_about_is_pointed_out(fleet, library):
    finding = microphone.identify(library, fleet / "references/phone-01/session-1/burst.flac")
    assert "is-a-reference" in codes(finding)
    assert "shows nothing" in comparison_summary(finding)


def test_a_finding_decodes_from_its_json_and_is_drawn_from_that_alone(fleet, library):
    finding = microphone.identify(library, fleet / "questioned/from-phone-02.flac")
    encoded = msgspec.json.encode(finding)
    section = comparison_section(msgspec.json.decode(encoded, type=microphone.Identification))
    assert section.summary.startswith("The recording matches phone-02, not the other enrolled")
    assert np.abs(section.details[0].series["phone-02"]).mean() < 0.3
    assert len(encoded) < 5000


def test_units_are_recognised_by_their_nearness_where_no_model_is_stated(fleet):
    library = microphone.enroll(fleet / "references", keep=6)
    first, last = (
        microphone.identify(library, fleet / f"questioned/from-phone-0{n}.flac") for n in (1, 6)
    )
    assert (first.reach, last.reach) == ("unit", "model")


def test_another_sound_with_the_same_envelope_is_not_taken_for_the_known_one(ask, heard):
    noise = coloured_noise(len(heard), RATE, -3, np.random.default_rng(0))
    loudness = np.convolve(np.abs(heard), np.ones(200) / 200, "same")
    assert "sound-not-found" in codes(ask(noise / noise.std() * loudness))


@pytest.mark.parametrize(("codec", "bit_rate"), [("opus", 24_000), ("aac", 48_000)])
def test_a_codec_at_any_level_and_offset_clears_no_phone(fleet, heard, tmp_path, codec, bit_rate):
    library = microphone.enroll(fleet, keep=4)
    library = library.remove(["phone-04", "phone-05", "phone-06"])
    for number, (gain, offset) in enumerate([(0.1, 333), (2, 1500)]):
        coded = encode(np.pad(gain * heard, (offset, 0)), RATE, codec, bit_rate, voip=number == 0)
        (path := tmp_path / f"{number}.bin").write_bytes(coded)
        finding = microphone.verify(library, path, "phone-02")
        assert finding.verdict != "contradicted"
        assert finding.log10_lr >= 0
    decoded = load_audio(path)
    soundfile.write(tmp_path / "decoded.wav", decoded.samples, decoded.rate)
    finding = microphone.verify(library, tmp_path / "decoded.wav", "phone-02")
    assert finding.verdict != "contradicted"
    if codec == "aac":
        assert "aac at" in str(finding.provenance["condition"])


def test_an_earlier_coding_that_cannot_be_matched_blocks_exclusion(fleet, library, monkeypatch):
    monkeypatch.setattr(
        origin, "earlier_codings", lambda _: [SimpleNamespace(codec="vorbis", bit_rate=None)]
    )
    finding = microphone.identify(library, fleet / "questioned/from-stranger-1.flac")
    assert (finding.verdict, finding.caveats[0].code) == ("inconclusive", "coded-before")


@pytest.mark.parametrize(
    "settings",
    [{}, {"classifier": "knn", "selection": "relieff"}, {"classifier": "tree", "selection": "nca"}],
)
def test_the_papers_method_survives_saving(fleet, tmp_path, settings):
    library = microphone.enroll(fleet, method="entropy", paper=PaperSettings(**settings), keep=6)
    library.save(tmp_path / "paper")
    paths = sorted((fleet / "questioned").glob("from-phone*"))
    before, after = (
        [finding.candidates for finding in microphone.identify_all(each, paths)]
        for each in (library, microphone.Library.load(tmp_path / "paper"))
    )
    assert before == after
    assert sum(best.name in path.name for (best, *_), path in zip(after, paths, strict=True)) >= 3


@pytest.mark.parametrize("sound", ["tone", "gunshot", "hammer"])
def test_each_stimulus_is_recognised_and_cut_into_its_repeats(tmp_path, sound):
    microphone.simulate(tmp_path, devices=3, repeats=5, strangers=0, sound=sound)
    library = microphone.enroll(tmp_path)
    assert library.method == "spectrum"
    assert [device.takes for device in library.devices] == [5] * 3
    finding = microphone.identify(library, tmp_path / "questioned/from-phone-03.flac")
    assert finding.candidates[0].name == "phone-03"
