import numpy as np
import pytest
import soundfile

from earmark import voice
from earmark.dsp.resampling import resample
from earmark.errors import EarmarkError, InputError, ParameterError
from earmark.voice import shifters
from earmark.voice.network import features

RATE = 16000


def pitch_change(before, after):
    """Return the change of the median pitch, in semitones."""

    def pitch(sound):
        periodicity, octaves = features._pitch(resample(sound, RATE, 8000))
        return 12 * np.median(octaves[periodicity > 0.85])

    return pitch(after) - pitch(before)


@pytest.mark.parametrize("tool", shifters.SHIFTERS)
def test_every_tool_moves_the_pitch(sentences, wav, tmp_path, monkeypatch, tool):
    if tool not in voice.installed_tools():
        pytest.skip(f"needs {tool}")
    source = wav(sentences[2], -sentences[2], name="-n; a.wav")
    monkeypatch.chdir(tmp_path)
    voice.disguise(source.name, "-o.wav", 4, tool=tool)
    shifted, rate = soundfile.read("-o.wav", dtype="float32")
    tempo = 2 ** (4 / 12) if tool == "speed" else 1
    assert (rate, shifted.shape) == (RATE, (pytest.approx(len(sentences[2]) / tempo, rel=0.02), 2))
    assert pitch_change(sentences[2], shifted[:, 1]) == pytest.approx(4, abs=1)


def test_pieces_of_a_long_recording_join_without_a_seam(speech, monkeypatch):
    monkeypatch.setattr(shifters, "PIECE_S", 1.0)
    halve = shifters.piecewise(lambda samples, rate, semitones: samples / 2)
    made = np.concatenate(list(halve(np.array_split(speech, 7), RATE, 3)))
    np.testing.assert_allclose(made, speech / 2, atol=1e-6)


def test_unknown_missing_and_failing_tools_are_named(speech, monkeypatch, program):
    with pytest.raises(ParameterError, match="choose from builtin"):
        voice.shift_pitch(speech, RATE, 2, tool="audacity")
    with pytest.raises(EarmarkError, match="false failed with status 1"):
        shifters.from_command("broken", "splicing", program("false"))(speech, RATE, 2)
    for command in (program("true"), f"{program('touch')} out.wav"):
        with pytest.raises(EarmarkError, match="s of sound for 10"):
            shifters.from_command("idle", "splicing", command)(speech, RATE, 2)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ParameterError, match="needs the program sox"):
        voice.shift_pitch(speech, RATE, 2, tool="sox")


@pytest.mark.parametrize(("given", "error"), [(6, 0.8), (None, 2.5)])
def test_restoring_brings_the_pitch_back(speech, raised, wav, tmp_path, given, error):
    source = wav(raised)
    before = source.read_bytes()
    copy = voice.restore(source, tmp_path / "back.flac", given)
    restored, _ = soundfile.read(tmp_path / "back.flac", dtype="float32")
    assert (len(restored), copy.throughout, source.read_bytes()) == (len(speech), True, before)
    assert pitch_change(speech, restored) == pytest.approx(0, abs=error)
    assert [each.code for each in copy.caveats] == ([] if given else ["estimated-shift"])


def test_restoring_a_call_leaves_natural_speech_untouched(speech, raised, wav, tmp_path):
    call = wav(np.tile(np.roll(speech, RATE), 2), np.append(speech, raised))
    assert not voice.restore(call, tmp_path / "back.wav").throughout
    (before, _), (after, _) = soundfile.read(call), soundfile.read(tmp_path / "back.wav")
    np.testing.assert_array_equal(after[:, 0], before[:, 0])
    np.testing.assert_array_equal(after[: 8 * RATE], before[: 8 * RATE])
    assert pitch_change(speech, after[10 * RATE :, 1]) == pytest.approx(0, abs=2.5)


def test_each_speaker_of_a_call_is_restored_by_their_own_shift(speech, wav, tmp_path):
    turns = [voice.shift_pitch(speech, RATE, semitones) for semitones in (5, 10, -6)]
    copy = voice.restore(wav(np.concatenate(turns)), tmp_path / "back.wav")
    assert sorted(copy.shifts) == pytest.approx([-10, -5, 6], abs=1.5)
    for turn in np.split(soundfile.read(tmp_path / "back.wav", dtype="float32")[0], 3):
        assert pitch_change(speech, turn) == pytest.approx(0, abs=1.5)


def test_a_finding_is_undone_in_memory(speech, raised):
    undone = voice.undo_shift(raised, RATE, voice.detect_samples(raised, RATE))
    assert pitch_change(speech, undone) == pytest.approx(0, abs=2.5)
    untouched = voice.undo_shift(speech, RATE, voice.detect_samples(speech, RATE))
    np.testing.assert_array_equal(untouched, speech)


def test_evidence_is_not_overwritten_and_nothing_is_guessed(speech, wav, tmp_path):
    source = wav(speech)
    for write in (voice.restore, voice.disguise):
        with pytest.raises(InputError, match="never overwritten"):
            write(source, source, 4)
    with pytest.raises(InputError, match="no shift to undo"):
        voice.restore(source, tmp_path / "back.wav")
    assert list(tmp_path.iterdir()) == [source]
