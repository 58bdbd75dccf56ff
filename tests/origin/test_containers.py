import io
import struct
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.io.containers import Structure, parse_structure, read_structure
from earmark.origin import examine, load_rules
from earmark.origin.dates import disagreeing_dates

FORMATS = {
    "mp4": "aac",
    "ogg": "libopus",
    "webm": "libopus",
    "mp3": "libmp3lame",
    "adts": "aac",
    "wav": "pcm_s16le",
    "flac": "flac",
    "aiff": "pcm_s16be",
}


def written(container, seconds=0.3, tags=(), **options):
    samples = 0.1 * np.random.default_rng(0).standard_normal((1, int(16000 * seconds)), np.float32)
    frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
    frame.sample_rate, frame.pts = 16000, 0
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        output.metadata.update(tags)
        stream = output.add_stream(FORMATS[container], 16000, layout="mono")
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


SAMPLES = {container: written(container) for container in FORMATS}


def parsed(content):
    return parse_structure(io.BytesIO(content))


def box(name, body):
    return struct.pack(">I4s", 8 + len(body), name) + body


@pytest.mark.parametrize("container", ["mp4", "ogg", "webm", "mp3", "flac"])
def test_ffmpeg_is_known_without_its_tags(container):
    structure = parsed(written(container, fflags="+bitexact"))
    assert not structure.faults
    assert load_rules().identify(structure)[0].name == "ffmpeg"


@given(st.sampled_from(list(SAMPLES)), st.data())
def test_damaged_containers_never_raise(container, data):
    content = bytearray(SAMPLES[container])
    near_an_end = st.integers(-900, 400).map(lambda at: at % len(content))
    changes = st.tuples(
        near_an_end, st.sampled_from([b"\0" * 4, b"\xff" * 4]) | st.binary(max_size=8)
    )
    for at, new in data.draw(st.lists(changes, max_size=12)):
        content[at : at + len(new)] = new
    structure = parsed(content[: data.draw(near_an_end | st.none())])
    assert all(len(value) <= 200 for value in structure.traces.values())
    disagreeing_dates(structure, 1.0)


@pytest.mark.parametrize("container", ["mp4", "ogg", "wav", "aiff", "mp3"])
def test_a_file_cut_short_is_at_fault(container):
    content = written(container, 2)
    assert not parsed(content).faults
    assert parsed(content[: len(content) // 2]).faults


def test_nesting_and_counts_are_limited():
    nested = b""
    for _ in range(2000):
        nested = box(b"moov", nested)
    for content in (nested, box(b"moov", box(b"free", b"") * 50_000)):
        assert "too many parts" in parsed(content).faults[0]


def test_missing_ogg_pages_are_noticed():
    pages = written("ogg", 4).split(b"OggS")
    assert "out of sequence in 1 " in parsed(b"OggS".join(pages[:4] + pages[5:])).faults[0]


def test_an_edit_list_that_skips_sound_is_a_cut(tmp_path):
    content = written("mp4", 4)
    old = content[content.index(b"edts") - 4 :][:36]
    # FFmpeg's releases differ in the units that they count a film's time in.
    (second,) = struct.unpack_from(">I", content, content.index(b"mvhd") + 16)
    entries = struct.pack(">IIIiIIiI", 0, 2, 3 * second // 2, 1024, 1 << 16, second, 49024, 1 << 16)
    content = bytearray(content.replace(old, box(b"edts", box(b"elst", entries))))
    for name in (b"moov", b"trak"):
        at = content.rindex(name) - 4
        content[at : at + 4] = (int.from_bytes(content[at : at + 4]) + 12).to_bytes(4)
    (tmp_path / "a.m4a").write_bytes(content)
    finding = examine(tmp_path / "a.m4a")
    assert [(edit.sign, edit.time_s) for edit in finding.edits] == [("edit-list", 1.5)]
    assert "hides 1.6 s" in finding.caveats[0].text


def test_tags_and_dates_are_read(tmp_path):
    tags = {"title": "Übergabe", "date": "2011", "creation_time": "2020-03-04T05:06:07Z"}
    (tmp_path / "a.m4a").write_bytes(written("mp4", tags=tags))
    assert read_structure(tmp_path / "a.m4a").tags["title"] == "Übergabe"
    finding = examine(tmp_path / "a.m4a")
    assert finding.dates["created"] == "2020-03-04T05:06:07Z"
    assert finding.caveats[0].code == "dates-disagree"


@pytest.mark.parametrize(
    ("tag", "modified_day", "disagrees"),
    [
        ("2020", 4, False),
        ("2020-03-04", 4, False),
        ("2020-03-04T07:06:00+02:00", 4, False),
        ("last spring", 4, False),
        ("2020-03-04T11:00:00Z", 4, True),
        ("2020-03-01", 4, True),
        ("2020", 3, True),
        ("2020", 9, True),
    ],
)
def test_dates_disagree_only_beyond_zones_and_pauses(tag, modified_day, disagrees):
    created, modified = (datetime(2020, 3, day, 5, 6, tzinfo=UTC) for day in (4, modified_day))
    structure = Structure(tags={"date": tag}, dates={"created": created, "modified": modified})
    assert bool(disagreeing_dates(structure, 60)) == disagrees
