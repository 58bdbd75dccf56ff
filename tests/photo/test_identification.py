import msgspec
import numpy as np
import pytest

from earmark import photo
from earmark.errors import ParameterError
from earmark.io.pictures import read_luminance
from earmark.photo import Reference
from earmark.photo.simulation import scene
from earmark.photo.validation import shipped
from earmark.report.sections.photo import comparison_section


def named(library, path):
    finding = photo.identify(library, path)
    return finding.candidates[0].name if finding.verdict == "identified" else None


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("size", [(512, 384), (427, 320), (300, 225)])
def test_a_picture_is_named_turned_shrunk_and_resaved(studio, library, quarters, size):
    pixels = np.rot90(studio.pixels("b"), quarters)
    path = studio.save(pixels, quality=80, size=size[::-1] if quarters % 2 else size)
    finding = photo.identify(library, path)
    assert (finding.verdict, finding.candidates[0].name) == ("identified", "b")
    assert finding.alignment.scale == pytest.approx(size[0] / 512, abs=0.002)


@pytest.mark.parametrize("middle", [np.s_[48:-48], np.s_[:, 64:-64]])
def test_a_cameras_own_crops_are_named(studio, library, middle):
    finding = photo.identify(library, studio.save(np.rot90(studio.pixels("c")[middle])))
    assert (finding.candidates[0].name, finding.alignment.cropped) == ("c", True)


def test_odd_sizes_survive_turning(studio):
    studio.sensor("odd", (301, 403))
    library = photo.enroll(studio.references("odd"))
    assert named(library, studio.save(np.rot90(studio.pixels("odd"), 2))) == "odd"


def test_reach_is_the_unit_only_if_another_was_tested(studio, library, codes):
    unit, model = (photo.identify(library, studio.take(name)) for name in "ac")
    assert (unit.reach, model.reach) == ("unit", "model")
    assert "model-only" in codes(model) - codes(unit)
    assert "another model" in model.propositions.second
    assert "or of a camera of its model" in comparison_section(model).summary
    assert {"ratio-at-bound", "not-sought"} <= codes(unit)
    assert 1 < unit.candidates[0].log10_lr < np.log10(60)
    assert msgspec.json.decode(msgspec.json.encode(unit), type=photo.Identification) == unit


def test_strangers_score_as_chance_does_and_nobody_is_cleared(studio, library, codes):
    findings = [photo.identify(library, studio.take(f"stranger {n}")) for n in range(40)]
    scores = [each.score for finding in findings for each in finding.candidates]
    # About the better of two standard normal variables.
    assert (np.mean(scores), np.std(scores)) == pytest.approx((0.5, 0.8), abs=0.2)
    for finding in findings:
        assert (finding.verdict, finding.reach) == ("inconclusive", None)
        assert all(0 <= each.log10_lr < 0.5 for each in finding.candidates)
        assert "not-excluded" in codes(finding)


def test_verifying_supports_only_what_would_be_named(studio, library):
    path = studio.take("a")
    right, wrong = (photo.verify(library, path, name) for name in "ab")
    assert (right.verdict, right.reach, wrong.verdict) == ("supported", "unit", "inconclusive")
    assert right.log10_lr > 1
    assert (wrong.log10_lr, wrong.reach) == (0, None)
    assert "that of a was" in comparison_section(wrong).summary
    with pytest.raises(ParameterError, match="there are a, b, c"):
        photo.verify(library, path, "d")


@pytest.mark.parametrize("shape", [(600, 800), (200, 470), (30, 40), (1, 1)])
def test_a_picture_that_fits_no_frame_is_not_compared(studio, library, codes, shape):
    finding = photo.identify(library, studio.save(np.full(shape, 99, np.uint8)))
    assert (finding.verdict, finding.comparisons) == ("inconclusive", 0)
    assert "not-compared" in codes(finding)
    assert comparison_section(finding).verdict == "inconclusive"


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_scores_nothing(studio, library, level):
    finding = photo.identify(library, studio.save(np.full((384, 512), level, np.uint8)))
    assert {each.score for each in finding.candidates} == {0}


def test_a_reference_and_its_copies_are_no_evidence(studio, library, references, codes):
    assert "is-a-reference" in codes(photo.identify(library, references[0].path))
    pixels = read_luminance(references[0].path)
    copies = [
        studio.save(pixels, ".png"),
        studio.save(np.rot90(pixels), quality=75),
        studio.save(pixels, size=(320, 240)),
        studio.save(pixels[48:-48]),
    ]
    for finding in (photo.identify(library, path) for path in copies):
        assert (finding.verdict, finding.candidates[0].log10_lr) == ("inconclusive", 0)
        assert "same-scene" in codes(finding)


def test_the_same_view_by_another_camera_is_not_named(studio, codes):
    view = studio.view()
    library = photo.enroll([Reference(studio.take("a", view), "a")])
    finding = photo.identify(library, studio.take("b", view))
    assert finding.candidates[0].score > 2 * finding.bar
    assert finding.verdict == "inconclusive"
    assert "same-scene" in codes(finding)


def test_flat_fields_are_not_taken_for_one_view(studio):
    flat = np.full((384, 512), 180, np.float32)
    library = photo.enroll([Reference(studio.take("a", flat), "a") for _ in range(4)])
    assert len(library.devices[0].used) == 4
    assert named(library, studio.take("a", flat)) == "a"


def test_a_watermark_names_no_camera(studio):
    mark = 255 * (studio.random.random((24, 160)) > 0.5)

    def marked(name):
        view = scene((384, 512), studio.random)
        view[340:364, 20:180] = 0.5 * view[340:364, 20:180] + 0.4 * mark
        return studio.take(name, view)

    library = photo.enroll([Reference(marked("a"), "a") for _ in range(5)])
    assert [named(library, marked(name)) for name in "abc"] == ["a", None, None]


@pytest.mark.parametrize("counts", [(6, 6), (12, 3)])
@pytest.mark.parametrize("shared", [0.1, 0.4])
def test_a_third_unit_is_not_named_for_what_its_model_shares(studio, codes, shared, counts):
    studio.units_of_a_model("xyz", shared)
    library = photo.enroll([*studio.references("x", counts[0]), *studio.references("y", counts[1])])
    assert "fingerprints-overlap" in codes(library.contents)
    assert [named(library, studio.take(name)) for name in "xy"] == ["x", "y"]
    for finding in (photo.identify(library, studio.take("z")) for _ in range(6)):
        assert finding.verdict == "inconclusive"
        assert finding.candidates[0].log10_lr < 1
        assert finding.candidates[0].score < 4 or "shared-pattern" in codes(finding)


def test_one_camera_under_two_names_is_named_as_neither(studio, library, codes):
    twice = library.add(studio.references("a", called="a again"))
    assert "shared-pattern" in codes(photo.identify(twice, studio.take("a")))
    assert named(twice.rename("a", "z").remove("a again"), studio.take("a")) == "z"


def test_the_shipped_rates_count_cameras():
    rates = shipped().error_rates
    assert rates.strangers_named.high > 1 / rates.strangers_named.sources


def test_two_units_each_of_three_real_models(data):
    files = sorted((data / "photos").glob("*/*.jpg"))
    flats = [path for path in files if path.stem in {f"flat-{n}" for n in range(1, 6)}]
    library = photo.enroll([Reference(p, p.parent.name, p.parent.name[:-2]) for p in flats])
    assert {(each.quality, len(each.used)) for each in library.devices} == {("good", 5)}
    assert not library.overlaps
    right = []
    for path in (path for path in files if path not in flats):
        finding = photo.identify(library, path)
        assert all(each.score < 4 for each in finding.candidates if each.name != path.parent.name)
        right.append(finding.reach == "unit")
    assert np.mean(right) > 0.8
