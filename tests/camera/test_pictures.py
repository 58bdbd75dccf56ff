import contextlib
import io
import struct

import av
import numpy as np
import pillow_heif
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

from earmark.camera import identify, read_observations
from earmark.errors import InputError


def exif(**directory):
    tags = Image.Exif()
    tags.update({0x010F: "HERON", 0x0110: "Heron D210", 0x0131: directory.pop("software", "V1.2")})
    tags.get_ifd(0x8769).update(
        {0x829A: 0.002, 0x829D: directory.get("aperture", 8.0), 0x920A: 2.8}
    )
    return tags


def jpeg(size=(160, 120), **tags):
    Image.new("L", size).save(saved := io.BytesIO(), "JPEG", exif=exif(**tags))
    return saved.getvalue()


def tiff(magic=b"II*\0"):
    """A thumbnail in the first directory and the sensor's picture in one below it, as in DNG."""

    def directory(*entries):
        packed = (struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + b"".join(packed) + bytes(4)

    model = (0x110, 2, 4, int.from_bytes(b"Q1\0\0", "little"))
    first = directory((0x100, 4, 1, 160), (0x101, 4, 1, 120), model, (0x14A, 4, 1, 62))
    return (
        magic + struct.pack("<I", 8) + first + directory((0x100, 4, 1, 6000), (0x101, 4, 1, 4000))
    )


@pytest.fixture
def seen(demo, tmp_path):
    def read(content):
        (tmp_path / "misnamed.txt").write_bytes(content)
        return read_observations(demo, tmp_path / "misnamed.txt")[0]

    return read


def test_a_snapshot_sets_a_lower_bound(demo, seen):
    snapshot = seen(jpeg((1520, 2688)))
    assert snapshot.values["resolution"] == ((2688, 1520),)
    assert snapshot.settings == {"resolution", "shutter", "aperture", "focal_length"}
    finding = identify(demo, snapshot)
    assert finding.claim.contradictions == ("resolution", "megapixels")
    assert "Heron T830" in [one.name for one in finding.candidates if one.in_shortlist]


def test_a_picture_of_any_size_is_read_without_decoding(seen):
    content = jpeg().replace(struct.pack(">HH", 120, 160), struct.pack(">HH", 12240, 16320))
    assert seen(content).values["resolution"] == ((16320, 12240),)


def test_a_zero_denominator_is_ignored(seen):
    assert "aperture" not in seen(jpeg(aperture=IFDRational(0, 0))).values


@pytest.mark.parametrize(
    ("size", "software", "code"),
    [((4000, 3000), "Adobe Photoshop 25.0", "software-tag"), ((9000, 900), "V1", "size-not-used")],
)
def test_an_edited_or_stitched_picture_accuses_no_camera(demo, seen, size, software, code):
    finding = identify(demo, seen(jpeg(size, software=software)))
    assert finding.claim.verdict == "consistent"
    assert code in [caveat.code for caveat in finding.caveats]


def test_a_tiled_heic_has_its_whole_size_and_its_tags(seen):
    picture = pillow_heif.from_pillow(Image.new("RGB", (400, 300)))
    picture.save(saved := io.BytesIO(), exif=exif().tobytes(), tile_size=256, quality=10)
    photo = seen(saved.getvalue())
    assert (photo.values["resolution"], photo.claim) == (((400, 300),), "Heron D210")


@pytest.mark.parametrize("magic", [b"II*\0", b"IIRO"])
def test_a_raw_photo_is_not_its_thumbnail(seen, magic):
    photo = seen(tiff(magic))
    assert (photo.values["resolution"], photo.claim) == (((6000, 4000),), "Q1")


def test_raw_photos_in_other_containers(seen):
    assert seen(b"\0\0\0\x18ftypcrx " + bytes(40) + b"CMT1" + tiff()).claim == "Q1"
    photo = seen(b"FUJIFILMCCD-RAW".ljust(84) + struct.pack(">I", 88) + jpeg())
    assert (photo.claim, "resolution" in photo.values) == ("Heron D210", False)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.booleans(), st.dictionaries(st.integers(4, 200), st.integers(0, 255), max_size=6))
def test_a_damaged_header_is_read_or_refused(seen, is_raw, changes):
    content = bytearray(tiff() if is_raw else jpeg())
    for place, byte in changes.items():
        content[place % (len(content) - 4) + 4] = byte
    with contextlib.suppress(InputError):
        assert seen(bytes(content)).input.sha256


def test_a_clip(seen):
    with av.open(saved := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("mpeg4", 25, width=320, height=240)
        for _ in range(3):
            frame = av.VideoFrame.from_ndarray(np.zeros((240, 320, 3), np.uint8))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    values = seen(saved.getvalue()).values
    found = (values["resolution"], values["codec"], values["frame_rate"])
    assert found == (((320, 240),), ("MPEG-4",), 25)
