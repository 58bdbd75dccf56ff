# ruff: noqa: E501 - a response is easiest to read on one line
import base64
import contextlib
import json

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from earmark.camera import identify_files, read_observations, verify_files
from earmark.errors import InputError
from earmark.io.files import expand

SOAP = '<s:Envelope xmlns:s="urn:s" xmlns:t="urn:t"><s:Body>{}</s:Body></s:Envelope>'
DEVICE = SOAP.format(
    "<t:GetDeviceInformationResponse><t:Manufacturer>{}</t:Manufacturer><t:Model>{}</t:Model>"
    "<t:SerialNumber>{}</t:SerialNumber></t:GetDeviceInformationResponse>"
)
D210 = DEVICE.format("Heron", "D210", "")
PROFILES = SOAP.format(
    "<t:GetProfilesResponse><t:Profiles><t:VideoEncoderConfiguration><t:Encoding>H264</t:Encoding>"
    "<t:Resolution><t:Width>{}</t:Width><t:Height>{}</t:Height></t:Resolution>"
    "</t:VideoEncoderConfiguration><t:AudioEncoderConfiguration><t:Encoding>G711</t:Encoding>"
    "</t:AudioEncoderConfiguration></t:Profiles></t:GetProfilesResponse>"
)
MATCH = "<ProbeMatch><Scopes>onvif://www.onvif.org/name/Heron onvif://www.onvif.org/hardware/{}</Scopes></ProbeMatch>"
HOST = '<host><address addr="192.0.2.{}" addrtype="ipv4"/>{}</host>'
HD = {"resolution": ((1280, 720),), "codec": ("H.264",)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", PROFILES.format(1280, 720)),
        ("a.json", '{"video": {"main": {"resolution": "1280*720", "encode_type": "H264"}}}'),
        ("a.json", '[{"VideoEncoderConfiguration": {"Encoding": "H264", "Resolution": {"Width": 1280, "Height": 720}}}]'),
        ("a.json", '[{"value": {"Enc": {"mainStream": {"width": 1280, "height": 720, "vType": "h264"}}}}]'),
        ("a.json", '{"streams": [{"codec_name": "h264", "width": 1280, "height": 720}], "format": {"tags": {"major_brand": "isom"}}}'),
        ("a.txt", "[STREAM]\ncodec_name=h264\nwidth=1280\nheight=720\n[/STREAM]\n"),
        ("a.txt", "  Stream #0:0: Video: h264 (Main), yuv420p(tv, bt709), 1280x720, 90k tbn\n"),
        ("a.txt", "".join(f"table.Encode[0].MainFormat[0].Video.{a}\n" for a in ("Width=1280", "Height=720", "Compression=H.264"))),
        ("a.txt", "root.Properties.Image.Resolution=1280x720\nroot.Properties.Image.Format=h264\n"),
    ],
    ids=range(9),
)  # fmt: skip
def test_a_streams_settings_only_bound_the_camera(demo, saved, name, text):
    (finding,) = verify_files(demo, [path := saved(name, text)], model="D410")
    assert (finding.verdict, finding.observed) == ("consistent", HD)
    assert next(identify_files(demo, [path])).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("name", "text", "claims"),
    [
        ("a.xml", SOAP.format(f"<ProbeMatches>{MATCH.format('D410')}{MATCH.format('B220')}</ProbeMatches>"), ["D410", "B220"]),
        ("a.xml", '<?xml version="1.0"?><ProbeMatch><DeviceType>140</DeviceType><DeviceDescription>D410</DeviceDescription></ProbeMatch>', ["D410"]),
        ("a.csv", "Index,Device Type,Status,IPv4 Address\n001,D410,Active,192.0.2.5\n", ["D410"]),
        ("a.txt", "deviceType=D410\nserialNumber=8D0123456\nprocessor=SSC338Q\n", ["D410"]),
        ("a.json", '{"data": {"propertyList": {"ProdNbr": "D410"}}}', ["D410"]),
        ("a.xml", "<InputProxyChannelList>" + "".join(f"<InputProxyChannel><sourceInputPortDescriptor><model>{m}</model></sourceInputPortDescriptor></InputProxyChannel>" for m in ("D410", "D210")) + "</InputProxyChannelList>", ["D410", "D210"]),
    ],
    ids=range(6),
)  # fmt: skip
def test_the_models_in_what_discovery_tools_write(demo, saved, name, text, claims):
    found = read_observations(demo, saved(name, text))
    assert [one.claim for one in found] == claims
    assert all(one.values.keys() <= {"brand"} for one in found)


def test_a_placeholder_is_no_brand(demo, saved):
    (finding,) = verify_files(demo, [saved("a.xml", DEVICE.format("Manufacturer", "D410", ""))])
    assert (finding.verdict, finding.listed_as, finding.observed) == (
        "inconclusive",
        "Heron D410",
        {},
    )


def test_the_size_in_a_media2_profile(demo, saved):
    source = '<Configurations><VideoSource><Bounds width="2688" height="1520"/></VideoSource></Configurations>'
    path = saved("a.xml", SOAP.format(f"<GetProfilesResponse>{source}</GetProfilesResponse>"))
    assert read_observations(demo, path)[0].values == {"resolution": ((2688, 1520),)}


def test_a_fault_is_refused_by_name(demo, saved):
    fault = "<s:Fault><s:Reason><s:Text>Sender not Authorized</s:Text></s:Reason></s:Fault>"
    with pytest.raises(InputError, match=r"fault.*Sender not Authorized"):
        read_observations(demo, saved("a.xml", SOAP.format(fault)))


def test_a_scan_gives_each_cameras_maker_and_passes_over_other_hosts(demo, saved):
    vendor = '<address addr="4C:BD:8F:00:00:01" addrtype="mac" vendor="Shenzhen Heron Vision"/>'
    port = '<ports><port><service name="rtsp" product="Hikvision 7513 IP camera"/></port></ports>'
    hosts = HOST.format(1, vendor) + HOST.format(2, "") + HOST.format(3, port)
    found = read_observations(demo, saved("a.xml", f"<nmaprun>{hosts}</nmaprun>"))
    assert [(one.label, one.values["brand"], one.claim) for one in found] == [
        *(("192.0.2.1", "Heron", None), ("192.0.2.3", "Hikvision", None))
    ]
    assert [caveat.code for caveat in found[0].caveats] == ["hosts-skipped"]
    printed = "Nmap scan report for 192.0.2.1\n554/tcp open rtsp Dahua IP camera rtspd\n"
    assert read_observations(demo, saved("a.txt", printed))[0].values == {"brand": "Dahua"}


@pytest.mark.parametrize(("encoder", "name"), [("libx264", "H264"), ("libx265", "H265")])
def test_the_size_in_a_session_description(demo, saved, encoder, name):
    coder = av.CodecContext.create(encoder, "w")
    coder.width, coder.height, coder.pix_fmt = 320, 180, "yuv420p"
    coder.options = {"x265-params": "log-level=none:info=0:pools=none"}
    frame = av.VideoFrame.from_ndarray(np.zeros((270, 320), np.uint8), "yuv420p")
    units = b"".join(map(bytes, [*coder.encode(frame), *coder.encode()])).split(b"\0\0\1")[1:]
    sets = [base64.b64encode(unit.rstrip(b"\0")).decode() for unit in units]
    stated = (
        "sprop-parameter-sets={},{}" if name == "H264" else "sprop-vps={};sprop-sps={};sprop-pps={}"
    )
    text = (
        f"v=0\nm=video 0 RTP/AVP 96\na=rtpmap:96 {name}/90000\na=fmtp:96 {stated.format(*sets)}\n"
    )
    values = read_observations(demo, saved("a.sdp", text))[0].values
    assert values == {"resolution": ((320, 180),), "codec": (name.replace("H", "H."),)}


@pytest.mark.parametrize(
    ("size", "verdict"), [((1280, 720), "consistent"), ((3840, 2160), "contradicted")]
)
def test_responses_in_one_folder_are_one_camera(demo, saved, size, verdict):
    saved("gate/device.xml", D210)
    folder = saved("gate/profiles.xml", PROFILES.format(*size)).parent
    (finding,) = verify_files(demo, expand([folder]))
    assert (finding.model, finding.verdict, finding.input.path) == ("D210", verdict, str(folder))
    assert len(finding.provenance["sources"]) == 2
    assert "files-combined" in [caveat.code for caveat in finding.caveats]


@pytest.mark.parametrize(
    ("files", "cameras"),
    [
        ({"cam1_info.xml": D210, "cam2_profiles.xml": PROFILES.format(2688, 1520)}, 2),
        ({"cam1_info.xml": D210, "cam1_profiles.xml": PROFILES.format(640, 480), "cam1_notes.txt": "dome"}, 1),
        ({"a/info.xml": D210, "b/profiles.xml": PROFILES.format(640, 480)}, 2),
        ({"info.xml": D210, "device.xml": D210}, 2),
        ({"a.txt": "dome", "a.json": json.dumps({"weight": 500})}, 2),
        ({"x.xml": DEVICE.format("Heron", "D210", "K7731-AB95"), "i.csv": "serial,weight\nK7731AB95,500\nK7731AB96,600"}, 2),
        ({"x.xml": DEVICE.format("Heron", "D210", "K7731AB95"), "i.csv": "serial,model\nK7731AB95,D410"}, 2),
        ({"x.xml": DEVICE.format("Heron", "D210", "00000000"), "i.csv": "serial,weight\n00000000,500"}, 2),
    ],
    ids=range(8),
)  # fmt: skip
def test_files_are_joined_on_a_fact_and_never_on_a_guess(demo, saved, files, cameras):
    assert len(list(identify_files(demo, [saved(*file) for file in files.items()]))) == cameras


def test_combined_files_report_where_they_disagree(demo, saved):
    channel = saved(
        "101.xml",
        '<StreamingChannel xmlns="urn:h"><Video><videoCodecType opt="H.264">H.265</videoCodecType>'
        "<videoResolutionWidth>2688</videoResolutionWidth><maxFrameRate>2500</maxFrameRate>"
        "<videoResolutionHeight>1520</videoResolutionHeight></Video></StreamingChannel>",
    )
    files = [channel, saved("a.txt", "Size: Ø111 x 82 mm\ndome"), saved("b.txt", "bullet")]
    (finding,) = identify_files(demo, files, combine=True, known={"brand": "Heron"})
    assert (finding.candidates[0].name, finding.observed["frame_rate"]) == ("Heron D410", 25)
    assert [one.text for one in finding.unread] == ["bullet"]


KEYS = "nmaprun host ports port service address streams format tags codec_name width height Width Height Envelope Body Fault ProbeMatch DeviceInfo model deviceType StreamingChannel id Video maxFrameRate video main resolution avg_frame_rate serialNumber weight"
LEAVES = st.sampled_from([None, True, 0, 1920, 1e99, "", "²", "9" * 5000, "D410", "0/0", "h264"])
TREES = st.recursive(
    LEAVES,
    lambda below: (
        st.lists(below, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), below, max_size=4)
    ),
    max_leaves=12,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TREES)
def test_a_response_of_any_shape_is_read_or_refused(demo, saved, tree):
    with contextlib.suppress(InputError):
        assert read_observations(demo, saved("a.json", json.dumps(tree)))
