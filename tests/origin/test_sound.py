import numpy as np
import pytest

from benchmarks import origin_sounds as sounds
from earmark import Exhibit, ParameterError, load_audio
from earmark.dsp.degradation import transcode
from earmark.dsp.resampling import resample
from earmark.origin import cut_and_patch, earlier_codings, examine

RATE = 16000


def times(finding, kind):
    return [edit.time_s for edit in finding.edits if edit.kind == kind]


def without(samples, start_s, count, rate=RATE):
    return np.delete(samples, slice(int(start_s * rate), int(start_s * rate) + count))


@pytest.mark.parametrize("codec", ["aac", "mp3"])
def test_a_decoded_copy_is_processed(speech, saved, codec):
    finding = examine(saved(0.7 * transcode(speech, RATE, codec, 32_000)[777:]))
    (coding,) = finding.earlier_codings
    assert (finding.verdict, coding.codec, coding.sample_rate) == ("processed", codec, RATE)
    assert 16_000 < coding.bit_rate < 80_000


# The last two are whole steps of the codecs' inner periods, where a grid has echoes.
@pytest.mark.parametrize(
    ("codec", "removed"), [("aac", 5001), ("mp3", 5001), ("aac", 8064), ("mp3", 8000)]
)
def test_cuts_are_placed(speech, saved, codec, removed):
    coded = transcode(speech, RATE, codec, 32_000)
    finding = examine(saved(without(without(coded, 7, removed), 4, removed)))
    assert finding.verdict == "edited"
    assert times(finding, "cut") == pytest.approx([4, 7 - removed / RATE], abs=0.4)


def test_a_cut_shows_under_the_files_own_coding(speech, saved):
    coded = transcode(resample(speech, RATE, 44100), 44100, "mp3", 48_000)
    finding = examine(saved(without(coded, 4, 9001, 44100)[100:], 44100, "libmp3lame", 192_000))
    assert times(finding, "cut") == pytest.approx([4], abs=0.3)


def test_a_change_between_44_and_48_khz_is_undone(speech, saved):
    coded = transcode(resample(speech[:96000], RATE, 44100), 44100, "aac", 48_000)
    finding = examine(saved(without(resample(coded, 44100, 48000), 4, 7001, 48000)[5:], 48000))
    assert [(c.codec, c.sample_rate) for c in finding.earlier_codings] == [("aac", 44100)]
    assert times(finding, "cut") == pytest.approx([4], abs=0.3)


def test_a_cut_where_excerpts_overlap_is_listed_once(saved):
    noise = 0.05 * np.random.default_rng(1).standard_normal(60 * 8000)
    coded = transcode(noise, 8000, "mp3", 16_000)
    finding = examine(saved(without(without(coded, 50, 999, 8000), 26, 999, 8000), 8000))
    assert times(finding, "cut") == pytest.approx([26, 49.9], abs=0.2)
    assert finding.earlier_codings[0].seen_s > 55


@pytest.mark.parametrize(
    "coding",
    [
        (),
        ("aac", 32_000),
        ("libmp3lame", 32_000),
        ("libmp3lame", 160_000),
        ("vorbis",),
        ("wmav2", 32_000),
    ],
)
def test_a_files_own_coding_is_not_an_earlier_one(speech, saved, coding):
    finding = examine(saved(speech, RATE, *coding))
    assert (finding.earlier_codings, finding.edits) == ((), ())


def test_vorbis_moves_its_own_grid_without_being_cut(speech, saved):
    wide = resample(speech, RATE, 44100)
    finding = examine(saved(load_audio(saved(wide, 44100, "vorbis")).samples, 44100))
    assert [coding.codec for coding in finding.earlier_codings] == ["vorbis"]
    assert not finding.edits


def test_earlier_codings_are_remembered(speech, saved):
    exhibit = Exhibit(saved(transcode(speech, RATE, "mp3", 32_000)))
    assert earlier_codings(exhibit)[0].codec == "mp3"
    assert earlier_codings(exhibit) is earlier_codings(exhibit)


@pytest.mark.parametrize("gain", [0.4, -1])
def test_a_repeat_survives_a_change_of_level_and_mp3(speech, saved, gain):
    patched = speech.copy()
    patched[100_003:112_003] = gain * speech[16_000:28_000]
    finding = examine(saved(patched, RATE, "libmp3lame", 48_000))
    assert times(finding, "repeat") == pytest.approx([1, 6.25], abs=0.1)
    assert [edit.same_as_s for edit in finding.edits] == times(finding, "repeat")[::-1]


def test_pasted_room_tone_is_a_repeat(saved):
    tone = 0.002 * np.random.default_rng(2).standard_normal(8 * RATE)
    tone[80_000:92_000] = tone[8000:20_000]
    assert times(examine(saved(tone)), "repeat") == pytest.approx([0.5, 5], abs=0.1)


def test_a_clip_padded_with_its_own_pause_is_not_edited(speech, saved):
    pause = 0.0005 * np.random.default_rng(2).standard_normal(RATE)
    finding = examine(saved(np.concatenate([speech[:48000], pause, speech[48000:80000], pause])))
    assert (finding.edits, finding.caveats[1].code) == ((), "recurring-sound")


def test_a_loop_is_reported_but_is_no_edit(speech, saved):
    finding = examine(saved(np.tile(speech[16_000:40_000], 5)))
    assert not finding.edits
    assert "recurring-sound" in [caveat.code for caveat in finding.caveats]


def test_hum_shows_a_cut_in_sound_that_was_never_coded(speech, saved):
    longer = np.concatenate([speech, speech[::-1]])
    humming = longer + 0.03 * sounds.mains(np.random.default_rng(3), RATE, 30)[: len(longer)]
    whole = examine(saved(humming))
    assert not whole.edits
    assert "by mains hum" in whole.caveats[-1].text
    (cut,) = examine(saved(without(humming, 5, 8100), RATE, "libopus", 32_000)).edits
    assert (cut.sign, cut.time_s) == ("hum", pytest.approx(5, abs=0.3))


@pytest.mark.parametrize("kind", sounds.SYNTHETIC)
def test_nothing_is_invented_in_untouched_sound(saved, kind):
    for seed in range(6):
        finding = examine(saved(sounds.SYNTHETIC[kind](np.random.default_rng(seed), RATE, 8)))
        assert (finding.earlier_codings, finding.edits) == ((), ()), seed


def test_files_joined_end_to_end_are_edited(speech, saved, tmp_path):
    parts = [saved(half, RATE, "libopus", 24_000) for half in (speech[:48000], speech[48000:])]
    (tmp_path / "both.ogg").write_bytes(b"".join(part.read_bytes() for part in parts))
    (cut,) = examine(tmp_path / "both.ogg").edits
    assert (cut.sign, cut.time_s) == ("join", pytest.approx(3, abs=0.1))


@pytest.mark.parametrize(("count", "rate"), [(2, 8000), (900, 1000), (5000, 8000), (60_000, 96000)])
def test_tiny_and_odd_recordings_are_answered(saved, count, rate):
    noise = 0.1 * np.random.default_rng(4).standard_normal(count)
    assert examine(saved(noise, rate)).verdict == "inconclusive"


def test_the_forgery_is_found_where_it_says(speech, saved):
    forgery = cut_and_patch(speech, RATE)
    finding = examine(saved(forgery.samples))
    assert times(finding, "repeat") == pytest.approx([forgery.original_s, forgery.copy_s], abs=0.1)
    assert times(finding, "cut")[0] == pytest.approx(forgery.cut_s, abs=0.3)
    with pytest.raises(ParameterError):
        cut_and_patch(speech[:RATE], RATE)
