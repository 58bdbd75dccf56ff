import csv
import json
import math

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.camera import observe
from earmark.camera.catalog.display import as_json, show
from earmark.camera.catalog.values import numbers_in
from earmark.camera.catalog.vocabulary import FEATURES, Meaning, meanings
from earmark.camera.reading.readers import read


def observed(catalog, known):
    return json.loads(msgspec.json.encode(as_json(observe(catalog, known).values)))


def close_to(expected):
    if isinstance(expected, list):
        return [close_to(item) for item in expected]
    if isinstance(expected, dict):
        return {key: close_to(item) for key, item in expected.items()}
    return pytest.approx(expected, rel=1e-4) if isinstance(expected, int | float) else expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Weight: 1,5 kg", {"weight": 1500}),
        ("Gewicht: ca. 1.250 g", {"weight": 1250}),
        ("Weight: 1,250 kg", {"weight": 1250}),
        ("Weight: 1 lb 5 oz", {"weight": 595.34}),
        ("Weight: 0.5 lb 8 oz", {"weight": 226.796}),
        ("Weight: With package: 780 g; Without package: 520 g", {"weight": 520}),
        ("Weight [lbs]: 1.2", {"weight": 544.311}),
        ("weight_kg = ０．６７", {"weight": 670}),
        ("Dimensions: 81.0 mm × Φ109.9 mm", {"size": {"diameter": 109.9, "height": 81}}),
        ("Dimensions: Height: 101 mm, ø 149 mm", {"size": {"diameter": 149, "height": 101}}),
        ("Dimensions (W x H x D): 4 1/8 x 2 3/8 x 7/8 in", {"size": [104.775, 60.325, 22.225]}),
        ("Size: 11,1 x 8,2 x 6 cm", {"size": [111, 82, 60]}),
        ("Width (in): 4\nHeight: 6 cm\nDepth: 20 mm", {"size": [101.6, 60, 20]}),
        ("Operating Temperature: 14°F to 122°F", {"temperature": [-10, 50]}),
        (
            "Min. operating temperature: -5 Â°C\nMax. operating temperature: 40 Â°C",
            {"temperature": [-5, 40]},
        ),
        ("Shutter Speed: 1/3 s to 1/100.000 s", {"shutter": [1e-5, 1 / 3]}),
        ("Shutter: 1/4000 to 30 s in steps of 1/3 EV", {"shutter": [0.00025, 30]}),
        ("Bit rate: 256 to 8,192 kbps", {"bit_rate": [256, 8192]}),
        ("ISO: Auto, 80,100,200,400,800", {"iso": [80, 800]}),
        ("ISO: 100 - 12,800", {"iso": [100, 12800]}),
        ("Resolution: 2.688 x 1.520,1280*720", {"resolution": [[2688, 1520], [1280, 720]]}),
        ("Resolution: 4MP", {"megapixels": 4}),
        ('Image Sensor: 1/2,8" CMOS', {"sensor": {"format": "1/2.8", "type": "CMOS"}}),
        (
            "Lens: 6, F2.6, 37",
            {"focal_length": [[6, 6]], "aperture": [2.6, 2.6], "horizontal_fov": [37, 37]},
        ),
        (
            "Focal length: 5 (W) - 40 (T) mm (35 mm equivalent: 28-224 mm)",
            {"focal_length": [[5, 40]], "focal_length_35mm": [28, 224]},
        ),
        (
            "Field of view: H: 102°; V: 55°; D: 121°",
            {"horizontal_fov": [102, 102], "diagonal_fov": [121, 121]},
        ),
        (
            "Min. Illumination: Color: 0,18 lux\nB/W: 0,04 lux",
            {"min_illumination": {"color": 0.18, "bw": 0.04}},
        ),
        ("Min illumination: 0.4; 0.22; -", {"min_illumination": {"color": 0.4, "bw": 0.22}}),
        ("Make: NIKON CORPORATION", {"brand": "Nikon"}),
    ],
)
def test_values_as_people_write_them(demo, line, expected):
    assert observed(demo, line) == close_to(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Weight: 500 g\nShape: dome",
        "weight=500g, shape=dome",
        "General\r\nWeight\t500 g\t1.1 lb\r\nShape\tMini dome\r\n",
        "| Weight | 500 g |\n|---|---|\n| Shape | dome |",
        "- **Weight:** 500 g\n- **Shape:** dome",
        "Weight\n500 g\nShape\ndome",
        "Weight 500 g\nShape dome",
        "500g\ndome",
    ],
)
def test_layouts_of_a_datasheet(demo, text):
    assert observed(demo, text) == {"weight": 500, "shape": "dome"}


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("weight", "500-600 g", "no value"),
        ("weight", "500 furlongs", "no value"),
        ("weight", "1.2", "is a unit missing"),
        ("weight", "-5 g", "outside the plausible"),
        ("weight", "#DIV/0!", "spreadsheet error"),
        ("size", "4.2 x 2.2 x 0.9", "no value"),
        ("shutter", "2000", "no value"),
        ("IR range", "1,250 m", "decimals or thousands"),
        ("weight", "5" * 3000, "longer than"),
    ],
    ids=lambda part: part[:20],
)
def test_what_cannot_be_read_is_reported_and_not_guessed(demo, name, text, problem):
    observation = observe(demo, {name: text})
    assert not observation.values
    assert [problem in unread.problem for unread in observation.unread] == [True]


def test_a_files_own_decimal_mark_settles_an_ambiguous_number(demo):
    assert observed(demo, "IR range: 1,250 m\nWeight: 0,5 kg")["ir_range"] == 1.25
    assert observed(demo, "IR range: 1,250 m\nWeight: 0.5 kg")["ir_range"] == 1250


def test_a_second_opinion_is_reported(demo):
    observation = observe(demo, "Weight without battery: 400 g\nWeight: 500 g\nWieght: 3 g")
    assert observation.values == {"weight": 500}
    assert [unread.text for unread in observation.unread] == ["400 g"]
    assert observation.unrecognised == ["Wieght"]


@pytest.mark.parametrize(
    "name", ["package weight", "battery.weight", "min resolution", "lens.size"]
)
def test_names_of_other_things_are_not_taken_for_features(name):
    assert not meanings(name)


def test_every_feature_answers_to_its_key_and_its_label():
    for feature in FEATURES.values():
        for name in (feature.key, feature.label):
            assert feature in [meaning.feature for meaning in meanings(name)], name


def test_the_published_spellings(data, demo):
    with (data / "camera/spellings.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 60
    for row in rows:
        found = observed(demo, {row["feature"]: row["text"]}).get(row["feature"])
        assert found == close_to(json.loads(row["parsed_json"])), row["text"]


PIECES = (
    *("0", "1", "12", "250", "1920", "0.5", "1,5", "1/3", "1/0", "1e99", ".", ",", "-", "~", "/"),
    *(" ", " x ", "(", ")", ":", ";", "\n", '"', "Φ", "°", "±", "%", "f", "mm", "g", "lb", "oz"),
    *("s", "lux", "color", "kbps", "MP", "h", " to ", "35mm equivalent", "²", "٣", "Â", "&#"),
)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_gives_a_plausible_value_or_a_reason(text):
    for feature in FEATURES.values():
        value, problem = read(Meaning(feature, 0), text)
        if value is not None:
            assert not problem
            assert show(feature, value)
            assert all(math.isfinite(number) for number in numbers_in(value))


@given(
    st.integers(10, 60_000),
    st.sampled_from([("g", 1), ("kg", 1e3), ("oz", 28.349523)]),
    st.sampled_from(".,"),
)
def test_weights_survive_any_unit_and_decimal_mark(demo, grams, unit, mark):
    text = f"{(grams + 0.5) / unit[1]:.5f} {unit[0]}".replace(".", mark)
    assert observed(demo, {"weight": text}).get("weight", 60_000.5) == pytest.approx(
        grams + 0.5, abs=0.1
    )
