import json

import av
import numpy as np
import pytest
from PIL import Image

from earmark.camera import identify, identify_files, read_observations, verify_files
from earmark.errors import InputError
from earmark.io.files import expand

INVENTORY = "Asset tag,Location,Weight (kg),Size\nCAM-1,Café,0.68,Ø127 × 97.5 mm\nCAM-2,Gate,4.5,\n"
SOAP = '<s:Envelope xmlns:s="urn:s" xmlns:t="urn:t"><s:Body>{}</s:Body></s:Envelope>'
DEVICE = SOAP.format(
    "<t:GetDeviceInformationResponse><t:Manufacturer>Heron</t:Manufacturer>"
    "<t:Model>D210</t:Model></t:GetDeviceInformationResponse>"
)
PROFILES = SOAP.format(
    "<t:GetProfilesResponse><t:Profiles><t:VideoEncoderConfiguration><t:Encoding>H264</t:Encoding>"
    "<t:Resolution><t:Width>{}</t:Width><t:Height>{}</t:Height></t:Resolution>"
    "</t:VideoEncoderConfiguration><t:AudioEncoderConfiguration><t:Encoding>G711</t:Encoding>"
    "</t:AudioEncoderConfiguration></t:Profiles></t:GetProfilesResponse>"
)


def read(catalog, path):
    return [(one.label, dict(one.values)) for one in read_observations(catalog, path)]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("i.csv", INVENTORY, "utf-8"),
        ("i.csv", "Stock\n\n" + INVENTORY.replace(",", ";").replace(".", ",") + ";;\n", "cp1252"),
        ("i.txt", INVENTORY.replace(",", "\t"), "utf-16"),
        ("i.csv", "Asset tag;CAM-1;CAM-2\nWeight;680 g;4,5 kg\nSize;Ø127 × 97,5 mm;\n", "utf-8"),
    ],
    ids=range(4),
)
def test_an_inventory_in_any_form(demo, saved, name, text, encoding):
    (first, one), (second, other) = read(demo, saved(name, text, encoding))
    assert (first, one["weight"], one["size"].height) == ("CAM-1", 680, 97.5)
    assert (second, other) == ("CAM-2", {"weight": 4500})


def test_a_nested_listing(demo, saved):
    listing = {
        "name": "Front door",
        "weight": {"value": 1.125, "unit": "kg"},
        "dimensions_mm": [70, 66, 160],
        "specs": [{"name": "Shape", "value": "Bullet"}],
        "package": {"weight": "2 kg"},
    }
    (found,) = read_observations(demo, saved("l.json", json.dumps(listing)))
    assert found.values == {"weight": 1125, "size": (70, 66, 160), "shape": "bullet"}
    assert (found.claim, found.unrecognised) == (None, ["package.weight"])


def test_a_snapshot_sets_a_lower_bound(demo, tmp_path):
    exif = Image.Exif()
    exif.update({0x010F: "HERON", 0x0110: "Heron D210"})
    exif.get_ifd(0x8769).update({0x829A: 0.002, 0x829D: 8.0, 0x920A: 2.8})
    Image.new("L", (1520, 2688)).save(tmp_path / "misnamed.txt", "JPEG", exif=exif)
    (snapshot,) = read_observations(demo, tmp_path / "misnamed.txt")
    assert snapshot.values["resolution"] == ((2688, 1520),)
    assert snapshot.settings == {"resolution", "shutter", "aperture", "focal_length"}
    finding = identify(demo, snapshot)
    assert finding.claim.contradictions == ("resolution", "megapixels")
    assert "Heron T830" in [one.name for one in finding.candidates if one.in_shortlist]


def test_a_clip(demo, tmp_path):
    with av.open(str(tmp_path / "clip.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", 25, width=320, height=240)
        for _ in range(3):
            frame = av.VideoFrame.from_ndarray(np.zeros((240, 320, 3), np.uint8))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    ((_, values),) = read(demo, tmp_path / "clip.mp4")
    assert (values["resolution"], values["codec"], values["frame_rate"]) == (
        ((320, 240),),
        ("MPEG-4",),
        25,
    )


@pytest.mark.parametrize(
    ("size", "verdict"), [((1280, 720), "consistent"), ((3840, 2160), "contradicted")]
)
def test_onvif_responses_in_one_folder_are_one_camera(demo, saved, size, verdict):
    saved("gate/device.xml", DEVICE)
    folder = saved("gate/profiles.xml", PROFILES.format(*size)).parent
    (finding,) = verify_files(demo, expand([folder]))
    assert (finding.model, finding.verdict, finding.observed["codec"]) == (
        "D210",
        verdict,
        ("H.264",),
    )
    assert len(finding.provenance["sources"]) == 2


def test_two_devices_in_one_folder_stay_apart(demo, saved):
    files = [
        saved("a.xml", DEVICE),
        saved("b.xml", DEVICE),
        saved("c.xml", PROFILES.format(640, 480)),
    ]
    assert len(list(identify_files(demo, files))) == 3


def test_an_isapi_channel_and_a_datasheet_can_be_combined(demo, saved):
    channel = saved(
        "101.xml",
        '<StreamingChannel xmlns="urn:h"><Video><videoCodecType opt="H.264">H.265</videoCodecType>'
        "<videoResolutionWidth>2688</videoResolutionWidth><maxFrameRate>2500</maxFrameRate>"
        "<videoResolutionHeight>1520</videoResolutionHeight></Video></StreamingChannel>",
    )
    files = [channel, saved("notes.txt", "Size: Ø111 x 82 mm")]
    (finding,) = identify_files(demo, files, combine=True, known={"brand": "Heron"})
    assert (finding.candidates[0].name, finding.observed["frame_rate"]) == ("Heron D410", 25)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", b"Dear all,\nnothing here.", "no camera specification"),
        ("a.jpg", b"\xff\xd8\xff\xe0 cut", "header is damaged"),
        ("a.mp4", b"\0\0\0\x18ftypisom cut", "video cannot be read"),
        (
            "a.ts",
            b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n",
            "video cannot be read",
        ),
        ("a.json", b'{"weight": ', "not valid JSON"),
        ("a.pdf", b"%PDF-1.7\n" + bytes(range(256)), "PDF"),
    ],
    ids=range(6),
)
def test_refusals(demo, tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=reason):
        read_observations(demo, tmp_path / name)


def test_real_devices_are_checked_against_the_model_they_claim(data, cctv):
    findings = {one.model: one for one in verify_files(cctv, expand([data / "camera/captures"]))}
    assert findings["DS-2CD2386G2-IU"].verdict == findings["C210"].verdict == "consistent"
    # This one streams 6 MP, and the catalogue has only the 2 MP model of that name.
    assert findings["FLEXIDOME IP starlight 8000i"].verdict == "contradicted"
    assert findings["M1065-LW"].observed["resolution"][0] == (1920, 1080)
