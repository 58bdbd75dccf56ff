"""Ordinary but awkward files, and public test files of WAV, FLAC and AMR."""

import csv
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.io import wavfile
from scipy.signal import correlate

from earmark import InputError, load_audio
from earmark.dsp.resampling import resample

CAUSES = {
    "video_no_audio.mp4": "no audio stream",
    "truncated.m4a": "moov",
    "headerless.pcm": "--raw",
    "empty.wav": "empty",
    "header_only.wav": "no samples",
    "silence.wav": "digital silence",
    "nan.wav": "NaN",
    "._pcm16.wav": "macOS",
    "web_page.mp3": "HTML",
    "lfs_pointer.wav": "Git LFS",
    "playlist.m3u8": "playlist",
    "concat_list.wav": "concat",
}
# Caveats that are true although the file's note does not ask for one.
ALSO_NOTED = {"nist_sphere.wav", "dual_mono.wav", "length_unknown.wav"}


@pytest.fixture(scope="module")
def pack(data, program, tmp_path_factory):
    program("ffmpeg"), program("sox")
    folder = tmp_path_factory.mktemp("formats")
    source, rate = soundfile.read(data / "microphone/speech/103-1240-0000.flac", dtype="float32")
    soundfile.write(folder / "source.wav", source, rate, "PCM_16")
    maker = data.parent / "tools/make_formats.py"
    subprocess.run([sys.executable, maker, folder / "source.wav", folder / "pack"], check=True)
    with (folder / "pack/expected.csv").open(encoding="utf-8") as table:
        return folder / "pack", source, rate, list(csv.DictReader(table))


def likeness(decoded, source):
    """The best correlation of each half with the source; halves may have their own delay."""
    scores = []
    for half in np.array_split(decoded, 2):
        energy = correlate(source**2, np.ones(len(half)))
        scores.append(np.max(correlate(source, half) / np.sqrt((energy + 1e-3) * (half @ half))))
    return min(scores)


def test_every_awkward_file_behaves_as_expected(pack, subtests):
    folder, source, rate, rows = pack
    for row in rows:
        name, note = row["file"], row["note"]
        with subtests.test(name):
            if row["expectation"] == "refuse":
                with pytest.raises(InputError) as refusal:
                    load_audio(folder / name)
                assert CAUSES[name] in refusal.value.reason
                continue
            recording = load_audio(folder / name)
            assert bool(recording.caveats) == (note.startswith("warn:") or name in ALSO_NOTED)
            if row["expectation"] == "same":
                assert recording.rate == rate
                np.testing.assert_array_equal(recording.samples, source)
            else:
                share = recording.duration_s / (len(source) / rate)
                assert 0.45 < share < 0.7 if "partial" in note else 0.98 < share < 1.04
                assert likeness(resample(recording.samples, recording.rate, rate), source) > 0.7


def test_a_stated_format_applies_only_to_files_without_a_header(pack):
    folder, source, rate, _ = pack
    stated = load_audio(folder / "headerless.pcm", raw=f"s16le:{rate}")
    np.testing.assert_array_equal(stated.samples, source)
    for name in ("pcm16.wav", "rate_change.mp3", "adts.aac"):
        assert load_audio(folder / name, raw="u8:8000").rate != 8000


def test_a_folder_is_answered_in_order_and_the_batch_goes_on(pack, run):
    folder, _, _, rows = pack
    result = run("inspect", folder, "--json", status=1)
    refused = {record["input"]["path"] for record in result.records if "error" in record}
    expected = {str(folder / name) for name in (*CAUSES, "expected.csv") if name[0] != "."}
    assert refused == expected
    assert len(result.records) == len(rows)
    assert "._pcm16.wav: skipped" in result.stderr


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_public_test_files_open(data, subtests):
    files = [p for p in (data / "formats").rglob("*") if p.suffix in (".wav", ".flac", ".amr")]
    assert len(files) > 30
    for path in files:
        with subtests.test(path.name):
            recording = load_audio(path, channel=1)
            assert recording.duration_s > 0
            if path.parent.name == "scipy" and "ulaw" not in path.name:
                theirs = wavfile.read(path)[1].astype(float).reshape(-1, recording.channels)[:, 0]
                assert np.corrcoef(recording.samples, theirs)[0, 1] > 0.999999
