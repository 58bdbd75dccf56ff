"""Times are those a player shows, and the track with the sound is found."""

import io
import re
import struct
import tarfile
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from earmark import InputError, load_audio, open_audio
from earmark.io import runs

RATE = 16_000
DAMAGE = {"truncated", "gaps-filled", "length-repaired", "trailing-bytes", "clock-mismatch"}


def tone(seconds, rate=RATE):
    return (0.4 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate)).astype("f4")


def codes(recording):
    return [caveat.code for caveat in recording.caveats]


def coded(kind, codec, *tracks, stamp=lambda s: s, film_s=0, rate=RATE, layout="mono", **options):
    """A file whose packet at `s` seconds is stamped `stamp(s)`, or lost if that is None."""
    content = io.BytesIO()
    with av.open(content, "w", format=kind, options=options) as container:
        film = container.add_stream("mpeg2video", 25, width=32, height=32) if film_s else None
        streams = [container.add_stream(codec, rate, layout=layout) for _ in tracks]
        packets = []
        for stream, samples in zip(streams, tracks, strict=True):
            for start in [*range(0, len(samples), rate // 50), None]:
                frame = None
                if start is not None:
                    planes = np.atleast_2d(samples[start : start + rate // 50].T).copy()
                    frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
                    frame.sample_rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
                for packet in stream.encode(frame):
                    if (at := stamp(float(packet.pts * packet.time_base))) is not None:
                        packet.pts = packet.dts = round(at / packet.time_base)
                        packets.append(packet)
        if film:
            for _ in range(25 * film_s):
                black = av.VideoFrame.from_ndarray(np.zeros((32, 32), "u1"), "gray")
                packets += film.encode(black)
            packets += film.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return content.getvalue()


def program_stream(samples, stream_type, rate):
    """G.711 as CCTV recorders write it, with no word of its rate."""
    content = b"\0\0\1\xba\x44\0\4\0\4\1\1\x89\xc3\xf8"
    content += b"\0\0\1\xbc\0\x0e\xe0\xff\0\0\0\4" + bytes([stream_type, 0xC0]) + bytes(6)
    for start in range(0, len(samples), 320):
        pts = 90_000 * start // rate
        stamp = struct.pack(">BHH", 0x21, pts >> 14 | 1, pts << 1 & 0xFFFF | 1)
        body = b"\x80\x80\5" + stamp + samples[start : start + 320]
        content += b"\0\0\1\xc0" + len(body).to_bytes(2) + body
    return content


def plain(samples, kind, subtype=None, rate=RATE):
    soundfile.write(content := io.BytesIO(), samples, rate, subtype, format=kind)
    return content.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "evidence").write_bytes(content)
        return tmp_path / "evidence"

    return save


def pitch(recording):
    spectrum = np.abs(np.fft.rfft(recording.samples))
    return spectrum.argmax() * recording.rate / len(recording.samples)


def onset_s(recording):
    return np.argmax(np.abs(recording.samples) > 0.1) / recording.rate


@pytest.mark.parametrize(
    ("kind", "codec", "lost_s"),
    [
        ("matroska", "pcm_s16le", 0.2),
        ("matroska", "pcm_s16le", 0.02),
        ("webm", "libopus", 0.02),
        ("mp4", "aac", 0.2),
        ("flv", "aac", 0.2),
    ],
)
def test_lost_packets_keep_their_time(saved, kind, codec, lost_s):
    marked = np.concatenate([tone(3.8) / 100, tone(0.2)])

    def stamp(s):
        return None if 0.495 < s % 1 < 0.495 + lost_s else s

    whole = load_audio(saved(coded(kind, codec, marked)))
    lossy = load_audio(path := saved(coded(kind, codec, marked, stamp=stamp)))
    assert (codes(whole), codes(lossy)) == ([], ["gaps-filled"])
    assert onset_s(lossy) == pytest.approx(onset_s(whole), abs=0.005)
    times = [seam.time_s for seam in open_audio(path).seams]
    assert times == pytest.approx([0.5, 1.5, 2.5, 3.5], abs=0.15)


def test_jitter_and_a_stall_that_is_made_up_are_not_gaps(saved):
    delays = iter(np.random.default_rng(0).uniform(0, 0.019, 1000))

    def stamp(s):
        return 2.6 + s / 1000 if 2 < s < 2.6 else s + next(delays)

    recording = load_audio(saved(coded("matroska", "pcm_s16le", tone(6), stamp=stamp)))
    assert (recording.duration_s, codes(recording)) == (6, [])


@pytest.mark.parametrize(
    ("kind", "codec", "late_s"),
    [("mp4", "aac", 2), ("matroska", "aac", 2), ("mpegts", "aac", 2), ("vob", "mp2", 12)],
)
def test_sound_that_starts_late_is_placed_late(saved, kind, codec, late_s):
    content = coded(kind, codec, tone(1), stamp=lambda s: s + late_s, film_s=late_s + 1)
    recording = load_audio(saved(content))
    assert codes(recording) == ["late-start"]
    assert onset_s(recording) == pytest.approx(late_s, abs=0.07)


def test_a_clock_that_restarts_or_leaps_is_named_with_its_time(saved):
    paused = coded("matroska", "pcm_s16le", tone(4), stamp=lambda s: s + 3600 * (s > 1.99))
    for content in (2 * coded("mpegts", "aac", tone(2)), paused):
        stream = open_audio(saved(content))
        assert codes(stream) == ["clock-break"]
        assert [seam.time_s for seam in stream.seams] == pytest.approx([2], abs=0.15)
        assert stream.duration_s == pytest.approx(4, abs=0.3)
    assert "2.00 s (by +3,600.0 s)" in stream.caveats[0].text


def test_a_clock_that_drifts_is_named_and_the_samples_are_left(saved):
    recording = load_audio(
        saved(coded("matroska", "pcm_s16le", tone(20), stamp=lambda s: s * 1.02))
    )
    assert (recording.duration_s, codes(recording)) == (20, ["clock-mismatch"])


@pytest.mark.parametrize(("subtype", "stream_type"), [("ALAW", 0x90), ("ULAW", 0x91)])
@pytest.mark.parametrize("rate", [8000, 16_000])
def test_cctv_sound_takes_its_rate_from_the_clock(saved, subtype, stream_type, rate):
    samples = plain(tone(3, rate), "RAW", subtype)
    recording = load_audio(saved(program_stream(samples, stream_type, rate)))
    assert (recording.rate, recording.duration_s, pitch(recording)) == (rate, 3, 440)
    assert codes(recording) == ["rate-uncertain"] * (rate != 8000)


@pytest.mark.parametrize(("film_s", "rate"), [(0, RATE), (6, RATE // 2)])
def test_a_clock_overrules_a_codec_only_with_a_film_to_back_it(saved, film_s, rate):
    content = coded("matroska", "aac", tone(3), stamp=lambda s: 2 * s, film_s=film_s)
    recording = load_audio(saved(content))
    assert (recording.rate, codes(recording)) == (rate, ["rate-uncertain"])


JOINABLE = {
    **{k: lambda x, k=k: plain(x, k) for k in ("WAV", "RF64", "W64", "AIFF", "CAF", "AU", "NIST")},
    "flac": lambda x: plain(x, "FLAC"),
    "ogg": lambda x: coded("ogg", "libopus", x),
    "mp3": lambda x: coded("mp3", "libmp3lame", x),
    "mp3 without tags": lambda x: plain(x, "MP3"),
    "m4a": lambda x: coded("mp4", "aac", x),
    "fragmented mp4": lambda x: coded("mp4", "aac", x, movflags="empty_moov"),
    "mkv": lambda x: coded("matroska", "flac", x),
    "live webm": lambda x: coded("webm", "libopus", x, live="1"),
    "avi": lambda x: coded("avi", "pcm_s16le", x),
    "flv": lambda x: coded("flv", "aac", x),
    "wma": lambda x: coded("asf", "pcm_s16le", x),
}


@pytest.mark.parametrize("kind", JOINABLE)
def test_files_joined_end_to_end_are_all_read(saved, kind):
    contents = [JOINABLE[kind](samples) for samples in (tone(1), tone(0.6) / 2)]
    first, second = (load_audio(saved(content)) for content in contents)
    joined = load_audio(saved(b"".join(contents)))
    assert (codes(first), codes(joined)) == ([], ["chained-streams"])
    assert f"at {first.duration_s:.2f} s" in joined.caveats[0].text
    np.testing.assert_array_equal(joined.samples, np.concatenate([first.samples, second.samples]))


def test_joined_files_of_two_formats_and_an_unreadable_second(saved):
    first = plain(tone(1), "WAV")
    joined = load_audio(saved(first + plain(tone(1, 8000), "FLAC", rate=8000)))
    assert (joined.duration_s, pitch(joined)) == (2, 440)
    assert set(codes(joined)) == {"chained-streams", "format-change"}
    broken = load_audio(saved(first + coded("mp4", "aac", tone(1))[:2000]))
    assert "What follows 1.00 s was not read" in broken.caveats[0].text


@pytest.mark.parametrize("kind", sorted(JOINABLE.keys() - {"m4a", "NIST"}))
def test_a_cut_is_seen_in_each_container(saved, kind):
    content = JOINABLE[kind](tone(3))
    assert "truncated" in codes(load_audio(saved(content[: len(content) * 3 // 4])))


def test_a_cut_file_of_two_tracks_gives_its_start(saved):
    for kind, codec in (("mpegts", "mp2"), ("ogg", "libopus")):
        content = coded(kind, codec, tone(3), tone(3))
        recording = load_audio(saved(content[: len(content) * 3 // 4 + 1]))
        assert set(codes(recording)) == {"track-chosen", "truncated"}


def test_a_missing_end_mark_counts_only_where_the_writer_sets_one(saved):
    content = coded("ogg", "libopus", tone(3))
    assert codes(load_audio(saved(content[: content.rindex(b"OggS")]))) == ["truncated"]
    start = content.index(b"OggS", 1)
    end = content.index(b"OggS", start + 1)
    tags = b"OpusTags\x08\0\0\0WhatsApp\0\0\0\0"
    page = bytearray(content[start : start + 22] + bytes(4) + bytes([1, len(tags)]) + tags)
    check = 0
    for bit in np.unpackbits(np.frombuffer(page, "u1")).tolist():
        check = (check << 1 ^ 0x04C11DB7 * (bit != check >> 31)) % 2**32
    page[22:26] = check.to_bytes(4, "little")
    note = content[:start] + page + content[end : content.rindex(b"OggS")]
    assert codes(load_audio(saved(note))) == []
    assert codes(load_audio(saved(note[:-50]))) == ["truncated"]


def test_what_lies_between_and_after_mp3_frames(saved):
    bare = {"write_xing": "0", "id3v2_version": "0"}
    content = coded("mp3", "libmp3lame", tone(3), **bare)
    whole = load_audio(saved(content))
    trailed = load_audio(saved(content + b"1000," * 100 + b"mark"))
    assert (codes(trailed), trailed.duration_s) == ([], whole.duration_s)
    assert codes(load_audio(saved(content + bytes(20_000)))) == ["trailing-bytes"]
    assert codes(load_audio(saved(content[:-40]))) == ["truncated"]
    assert codes(load_audio(saved(content[:-28] + content))) == ["recording-paused"]
    hit = load_audio(saved(content[:3000] + bytes(2000) + content[5000:]))
    assert (codes(hit), hit.duration_s) == (["gaps-filled"], whole.duration_s)


@pytest.mark.parametrize("layout", ["mono", "stereo"])
@pytest.mark.parametrize("rate", [8000, 44_100])
@pytest.mark.parametrize(("kind", "codec"), [("mp3", "libmp3lame"), ("flac", "flac")])
def test_runs_of_frames_equal_single_frames(saved, monkeypatch, kind, codec, rate, layout):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (4 * rate, 1 + (layout == "stereo")))
    path = saved(coded(kind, codec, noise.astype("f4"), rate=rate, layout=layout))
    with monkeypatch.context() as patch:
        patch.setattr("earmark.io.decoding._read_plain", None)
        quick = open_audio(path)

    def refuse(*_):
        raise runs.NotIntact

    monkeypatch.setattr(runs, "_decoded", refuse)
    patient = open_audio(path)
    assert (quick.duration_s, quick.bit_rate) == (patient.duration_s, patient.bit_rate)
    np.testing.assert_array_equal(*(np.concatenate([*s.all_channels()]) for s in (quick, patient)))


def test_what_follows_flac_and_what_is_lost_of_bare_aac_are_named(saved):
    assert codes(load_audio(saved(plain(tone(1), "FLAC") + plain(tone(1), "WAV")))) == [
        "trailing-bytes"
    ]
    content = coded(
        "adts", "aac", np.random.default_rng(0).uniform(-0.3, 0.3, 4 * RATE).astype("f4")
    )
    third = len(content) // 3
    hit = load_audio(saved(content[:third] + bytes(third) + content[2 * third :]))
    assert (codes(hit), hit.duration_s) == (["gaps-filled"], pytest.approx(4.1, abs=0.15))


def test_a_join_or_a_lost_frame_deep_in_flac_is_not_spliced_over(saved):
    noise = np.random.default_rng(0).integers(-9999, 9999, 24 * 4096) / 2**15
    short, long = (plain(samples, "FLAC") for samples in (noise[: 2 * 4096], noise))
    joined = load_audio(saved(short + long))
    np.testing.assert_array_equal(joined.samples, np.r_[noise[: 2 * 4096], noise])
    tenth, eleventh = (long.index(b"\xff\xf8\xc5\x08" + bytes([n])) for n in (10, 11))
    lossy = load_audio(saved(long[:tenth] + long[eleventh:]))
    assert (codes(lossy), len(lossy.samples)) == (["gaps-filled"], len(noise))


@pytest.mark.parametrize("kind", ["mp4", "matroska", "mpegts"])
def test_the_track_with_the_sound_is_found(saved, kind):
    hiss = np.random.default_rng(0).normal(0, 1e-4, RATE).astype("f4")
    for tracks, chosen in [((0 * hiss, hiss, tone(1)), 3), ((tone(1) / 10, tone(1)), 1)]:
        recording = load_audio(saved(coded(kind, "aac", *tracks)))
        assert f"only track {chosen} was" in recording.caveats[0].text
        assert pitch(recording) == pytest.approx(440, abs=2)


def test_a_track_in_an_unknown_codec_is_passed_over(saved):
    content = coded("matroska", "flac", tone(1) / 2, tone(1)).replace(b"A_FLAC", b"A_ABCD", 1)
    assert load_audio(saved(content)).samples.max() == pytest.approx(0.4, abs=0.01)
    with pytest.raises(InputError, match="codec that earmark cannot decode"):
        load_audio(saved(content.replace(b"A_FLAC", b"A_ABCD")))


@pytest.mark.parametrize("codec", ["aac", "pcm_s64le", "pcm_f64le"])
def test_eight_channels_in_any_sample_format(saved, codec):
    content = coded("nut", codec, np.tile(tone(1)[:, None], 8), layout="7.1")
    assert pitch(load_audio(saved(content))) == pytest.approx(440, abs=2)


def test_bare_gsm_opens_and_silent_a_law_does_not_pass_for_it(saved):
    recording = load_audio(saved(plain(tone(3, 8000), "RAW", "GSM610", 8000)))
    assert (recording.codec, recording.duration_s, pitch(recording)) == ("gsm", 3, 440)
    with pytest.raises(InputError, match="headerless"):
        load_audio(saved(plain(np.concatenate([np.zeros(8000), tone(1)]), "RAW", "ALAW")))


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_an_archive_of_recordings_is_not_a_recording(saved, tmp_path, mode):
    with tarfile.open(tmp_path / "calls.mp3", mode) as archive:
        archive.add(saved(plain(tone(2), "MP3")), "call.mp3")
    with pytest.raises(InputError, match="archive"):
        load_audio(tmp_path / "calls.mp3")


def test_originals_are_undamaged_and_their_cut_copies_are_not(data, saved, subtests):
    for path in sorted((data / "origin").glob("*/*")):
        if (content := path.read_bytes()) and (len(content) < 2**17 or "20-1.mp3" in path.name):
            with subtests.test(f"{path.parent.name}/{path.name}"):
                assert not DAMAGE & set(codes(load_audio(path)))
                try:
                    found = codes(load_audio(saved(content[: len(content) * 7 // 10])))
                except InputError as error:
                    found = ["truncated"] * bool(re.search("ends early|cut off", error.reason))
                assert "truncated" in found


@pytest.mark.parametrize(
    ("name", "rate", "duration_s", "code"),
    [
        ("lossy.mkv", 16_000, 9.8, "gaps-filled"),
        ("late.mp4", 16_000, 15, "late-start"),
        ("joined.ts", 16_000, 20.2, "clock-break"),
        ("joined.flac", 16_000, 20, "chained-streams"),
        ("alaw16k.mp4", 16_000, 10, "rate-uncertain"),
        ("mulaw.ps", 8000, 10, None),
        ("silent_first.mp4", 16_000, 10, "track-chosen"),
        ("voicemail.gsm", 8000, 3, None),
    ],
)
def test_awkward_files(data, name, rate, duration_s, code):
    recording = load_audio(data / "awkward/audio" / name)
    assert (recording.rate, next(iter(codes(recording)), None)) == (rate, code)
    assert recording.duration_s == pytest.approx(duration_s, abs=0.05)
