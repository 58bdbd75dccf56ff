import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from earmark.camera import identify, load_catalog, read_observations, survey, write_catalog
from earmark.camera.catalog.values import Cylinder, Illumination
from earmark.errors import InputError

TITLE = [(40, 40, "HX-4410-LZ", 20), (40, 65, "4 MP Turret Network Camera", 14)]
ROWS = [
    ("Camera",),
    ("Image Sensor", '1/2.8" Progressive Scan CMOS'),
    ("Min. Illumination", "Color: 0.01 lux", "B/W: 0.001 lux"),
    ("Slow Shutter", "Yes"),
    ("Lens",),
    ("Focal Length & FOV", "2.8 mm, H: 103°", "4 mm, H: 83°", "6 mm, H: 53°"),
    ("Frame rate", "60Hz: 30/20~1fps", "50Hz: 25/20~1fps"),
    ("Audio Bit Rate", "64 Kbps"),
    ("API", "Open Network Video Interface"),
    ("Protocols", "TCP/IP, HTTP,", "RTSP"),
    ("General",),
    ("Power Consumption", "Typ.3W, Max.6.5W"),
    ("Dimensions (Ø x H)", "121 x 92 mm"),
    ("Weight (package)", "820 g"),
    ("Weight", "580 g"),
]  # fmt: skip
VALUES = {
    "shape": "turret",
    "megapixels": 4,
    "sensor.format": "1/2.8",
    "sensor.type": "CMOS",
    "min_illumination": Illumination(0.01, 0.001),
    "focal_length": ((2.8, 2.8), (4, 4), (6, 6)),
    "horizontal_fov": (53, 103),
    "frame_rate": 30,
    "protocols": ("HTTP", "ONVIF", "RTSP"),
    "power_consumption": 6.5,
    "size": Cylinder(121, 92),
    "weight": 580,
}
BULLETS = [
    (40, 100 + 17 * n, text) for n, text in enumerate(["Features", "Smart defog", "Dimension"] * 5)
]


def table(rows, left=40, *, at_top=False, centred=False, gap=110):
    """Lay labels out level with the middle, or the top, of their values."""
    pieces, down = [], 100
    for label, *lines in rows:
        pieces.append((left, down + (0 if at_top else 5 * max(len(lines) - 1, 0)), label))
        pieces += [(left + gap, down + 10 * n, line) for n, line in enumerate(lines)]
        down += 10 * max(len(lines), 1) + 4
    return [(x + centred * (60 - 2 * len(text)), y, text) for x, y, text in pieces]


@pytest.mark.parametrize(
    "pages",
    [
        [TITLE + table(ROWS)],
        [TITLE + table(ROWS, at_top=True)],
        [TITLE + table(ROWS, centred=True, gap=140)],
        [TITLE + table(ROWS, gap=80)],
        [TITLE + table(ROWS[:6]) + table(ROWS[6:], 320)],
        [TITLE + BULLETS + table(ROWS, 250)],
        [TITLE, table(ROWS[:7]), table(ROWS[7:], 60)],
    ],
    ids=["middle", "top", "centred", "tight", "two tables", "beside a list", "three pages"],
)
def test_a_label_finds_its_value_in_any_layout(demo, pdf, pages):
    (sheet,) = read_observations(demo, pdf("a.pdf", *pages))
    assert sheet.values == VALUES
    assert (sheet.claim, sheet.unread) == ("HX-4410-LZ", [])


@pytest.mark.parametrize(
    ("label", "value", "expected"),
    [
        ("Main Stream Frame Rate", "25fps", {"frame_rate": 25}),
        ("Sub Stream Frame Rate", "25fps", {}),
        ("Zoom", "Optical zoom:30x, Digital zoom:16x", {"optical_zoom": 30, "digital_zoom": 16}),
        ("Angle of View (V)", "55°", {}),
        ("FOV", "H110°/V60°", {"horizontal_fov": (110, 110)}),
        ("Certification", "CE, IP66", {"ip_rating": ("IP66",)}),
        ("PoE", "IEEE 802.3af", {"power": ("PoE",)}),
        ("PoE", "Not supported", {}),
        ("Color / Material", "White / Aluminum", {"color": ("white",), "material": ("metal",)}),
        ("Operating Conditions", "Up to 50°C", {}),
    ],
)
def test_labels_that_the_vocabulary_lacks(demo, pdf, label, value, expected):
    rows = [("Weight", "580 g"), (label, value), ("Shape", "dome")]
    (sheet,) = read_observations(demo, pdf("a.pdf", table(rows)))
    assert sheet.values == {"weight": 580, "shape": "dome", **expected}


def test_a_page_on_its_side(demo, pdf):
    (sheet,) = read_observations(demo, pdf("a.pdf", TITLE + table(ROWS), turned=True))
    assert sheet.values == VALUES


def test_models_side_by_side_share_what_spans_their_columns(demo, pdf):
    rows = [("Model", "HX-210"), ("Weight", "500 g"), ("Resolution", "1920 x 1080")]
    second = [(300, 100, "HX-410"), (300, 114, "530 g"), (300, 128, "2688 x 1520")]
    shared = [(40, 142, "Image sensor"), (215, 142, '1/3" CMOS')]
    sheets = read_observations(demo, pdf("a.pdf", table(rows) + second + shared))
    found = [(one.claim, one.values["weight"], one.values["sensor.format"]) for one in sheets]
    assert found == [("HX-210", 500, "1/3"), ("HX-410", 530, "1/3")]


def test_a_sheet_of_bullets_without_its_accessories(demo, pdf):
    lines = ["2.8mm Fixed Lens", "Weight: 97g", "Up to 15fps", "Accessories", "IP66 junction box"]
    page = TITLE + [(40, 100 + 12 * n, line) for n, line in enumerate(lines)]
    (sheet,) = read_observations(demo, pdf("a.pdf", page))
    assert sheet.values.keys() == {"shape", "megapixels", "focal_length", "weight", "frame_rate"}


def test_a_sheet_converted_to_markdown(demo, saved):
    text = "**HX-4410-LZ 4 MP Turret Camera**\n\n" + "It sees well at night. " * 60 + "\n\n|-|-|\n"
    for label, *lines in ROWS:
        for place, line in enumerate(lines or [""]):
            text += f"| {label * (place == len(lines) // 2)} | {line} | |\n"
    (sheet,) = read_observations(demo, saved("a.md", text))
    assert (sheet.claim, sheet.values) == ("HX-4410-LZ", VALUES)


def test_a_folder_becomes_a_catalogue_and_every_file_is_accounted_for(pdf, saved, tmp_path):
    pdf("s/a.pdf", TITLE + table(ROWS) + [(40, 800, "www.heronvision.example")])
    pdf("s/b.pdf", TITLE + table(ROWS[:6]) + [(40, 800, "www.heronvision.example")])
    pdf("s/c.pdf", [(40, 40, "HX-90 Bullet", 20), *table([*ROWS[:-1], ("Weight", "1.2")])])
    pdf("s/d.pdf", [(40, 40, "8-channel NVR", 20), *table(ROWS[10:])])
    pdf("s/e.pdf", [(40, 40, "User Manual", 20), *table(ROWS)])
    pdf("s/f.pdf", [])
    saved("s/g.pdf", "<html>Not found</html>")
    saved("s/h.csv", "name,price\nHX-90,120\n")
    catalog = load_catalog(tmp_path / "s")
    sheets = survey(catalog).sheets
    assert catalog.names == ["HX-4410-LZ", "HX-90"]
    assert catalog.specifications(0) == VALUES | {"brand": "Heronvision"}
    assert [one.text for one in sheets[2].unread] == ["1.2"]
    reasons = ("", "a.pdf has", "", "recorder", "manual", "scan", "not a PDF", "no models")
    assert all(why in (one.left_out or "") for why, one in zip(reasons, sheets, strict=True))
    assert "catalog-from-sheets" in [one.code for one in identify(catalog, "turret").caveats]

    write_catalog(catalog, corrected := tmp_path / "s/table.csv")
    corrected.write_text(corrected.read_text("utf-8").replace("580 g", "600 g"), "utf-8")
    again = load_catalog(tmp_path / "s")
    assert (again.names, again.specifications(0)["weight"]) == (catalog.names, 600)


def test_a_long_document_is_refused(demo, pdf):
    with pytest.raises(InputError, match="at most 16 pages"):
        read_observations(demo, pdf("a.pdf", *[table(ROWS)] * 17))


WORDS = st.sampled_from(
    [*(text for row in ROWS for text in row), "Model", "HX-1", "HX-2", "-", ":"]
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 60), WORDS), max_size=25))
def test_words_anywhere_on_a_page_are_read_or_refused(demo, pdf, page):
    with contextlib.suppress(InputError):
        assert read_observations(demo, pdf("a.pdf", page))
