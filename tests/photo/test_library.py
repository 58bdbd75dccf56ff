import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from earmark import photo
from earmark.errors import EarmarkError, InputError, ParameterError
from earmark.io.pictures import read_luminance
from earmark.photo import Library, Reference, devices, enrolment


def enrolled(paths):
    return photo.enroll([Reference(path, "a") for path in paths])


def uses(library):
    return [each.use for each in library.devices[0].references]


def score(library, path):
    return photo.identify(library, path).candidates[0].score


def test_turned_references_make_the_same_fingerprint(studio):
    pixels = [studio.pixels("a") for _ in range(4)]
    straight = enrolled(studio.save(each, ".png") for each in pixels)
    turned = enrolled(studio.save(np.rot90(each, n), ".png") for n, each in enumerate(pixels))
    path = studio.take("a")
    assert score(turned, path) == pytest.approx(score(straight, path), abs=0.3)


def test_strangers_and_other_sizes_are_pointed_out(studio, codes):
    library = enrolled(
        [
            studio.take("b"),
            *(studio.take("a") for _ in range(5)),
            studio.take("a", size=(320, 240)),
            studio.take("b", size=(320, 240)),
            studio.save(studio.pixels("a")[:, :200]),
            studio.take("a", size=(40, 30)),
        ]
    )
    left_out = ["other-size", "does-not-belong", "other-size", "too-small"]
    assert uses(library) == ["does-not-belong", *["used"] * 5, *left_out]
    assert codes(library.contents) == {"does-not-belong", "other-size"}
    assert photo.identify(library, studio.take("b")).verdict == "inconclusive"


def test_originals_are_preferred_to_more_shrunk_pictures(studio):
    shrunk = [studio.take("a", size=(320, 240)) for _ in range(5)]
    assert enrolled([*shrunk, *(studio.take("a") for _ in range(3))]).devices[0].width == 512


def test_a_few_larger_pictures_of_another_camera_do_not_take_over(studio):
    studio.sensor("larger", (480, 640))
    paths = [studio.take(name) for name in ("larger", "larger", "a", "a", "a")]
    assert uses(enrolled(paths)) == ["other-size"] * 2 + ["used"] * 3


def test_a_second_camera_in_the_folder_is_left_out_or_stops_naming(studio, codes):
    first, second = ([studio.take(name) for _ in range(4)] for name in "ab")
    assert uses(enrolled(second[:3] + first)) == ["does-not-belong"] * 3 + ["used"] * 4
    mixed = enrolled(first + second)
    finding = photo.identify(mixed, studio.take("a"))
    assert (mixed.devices[0].quality, finding.verdict) == ("mixed", "inconclusive")
    assert "mixed-references" in codes(finding)


def test_a_picture_counts_once_by_any_name(studio, codes, tmp_path):
    paths = [studio.take("a") for _ in range(4)]
    pixels = read_luminance(paths[0])
    copies = [
        shutil.copy(paths[1], tmp_path / "again.jpg"),
        studio.save(pixels, ".png"),
        studio.save(np.rot90(pixels, 2), quality=75),
        studio.save(pixels, size=(320, 240)),
    ]
    once, twice = enrolled(paths), enrolled(paths + copies)
    assert uses(twice) == ["used"] * 4 + ["copy"] * 4
    assert codes(twice.contents) == {"repeated-picture"}
    again = once.add([Reference(path, "a") for path in paths + copies])
    assert once.devices[0].sha256 == twice.devices[0].sha256 == again.devices[0].sha256


def test_a_poor_fingerprint_says_what_would_improve_it(studio, codes):
    library = enrolled([studio.take("a")])
    assert library.devices[0].quality == "unconfirmed"
    assert "bright and even" in library.devices[0].advice
    assert "weak-fingerprint" in codes(photo.identify(library, studio.take("b")))


def test_added_pictures_improve_a_fingerprint(studio):
    before, path = enrolled(studio.take("a") for _ in range(2)), studio.take("a")
    more = [studio.save(np.rot90(studio.pixels("a"), n)) for n in range(6)]
    after = before.add([Reference(each, "a") for each in (*more, studio.take("b"))])
    assert uses(after) == ["used"] * 8 + ["does-not-belong"]
    assert score(after, path) > 1.15 * score(before, path)


def test_pictures_beyond_the_limit_are_not_examined(studio, codes, monkeypatch):
    for module in (devices, enrolment):
        monkeypatch.setattr(module, "MOST_REFERENCES", 3)
    library = enrolled(studio.take("a") for _ in range(5))
    assert uses(library) == ["used"] * 3 + ["not-needed"] * 2
    assert "pictures-not-needed" in codes(library.contents)


def test_an_unstated_model_is_read_from_the_references(studio, tmp_path):
    exif = Image.Exif()
    exif[0x0110] = "Tagged 7"
    Image.fromarray(studio.pixels("a")).save(tmp_path / "tagged.jpg", exif=exif)
    assert enrolled([tmp_path / "tagged.jpg"]).devices[0].model == "Tagged 7"


def test_unusable_references_are_refused(studio, tmp_path):
    (broken := tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff\xe0")
    assert [each.input.path for each in enrolled([broken, studio.take("a")]).refused] == [
        str(broken)
    ]
    with pytest.raises(EarmarkError, match="too small to enrol"):
        enrolled([studio.take("a", size=(40, 30))])


def test_saving_changes_nothing_and_is_reproducible(studio, library, references, tmp_path):
    first, second, path = tmp_path / "1.earmark", tmp_path / "2.earmark", studio.take("a")
    library.save(first)
    photo.enroll(references).save(second)
    assert first.read_bytes() == second.read_bytes()
    loaded = Library.load(first)
    sent = [pickle.loads(pickle.dumps(each)) for each in (library, loaded)]
    photo.identify(loaded, path)
    late = pickle.dumps(loaded)
    # An open library outlives the replacement of its file.
    loaded.remove("a").save(first)
    for each in (loaded, *sent):
        assert photo.identify(each, path) == photo.identify(library, path)
    assert [each.name for each in Library.load(first).devices] == ["b", "c"]
    with pytest.raises(EarmarkError, match="changed while in use"):
        photo.identify(pickle.loads(late), path)


def test_bad_changes_are_refused(library):
    for change in (
        lambda: library.remove(["a", "b", "c"]),
        lambda: library.remove("d"),
        lambda: library.rename("a", "b"),
        lambda: library.rename("a", " "),
    ):
        with pytest.raises(ParameterError):
            change()


def test_damage_anywhere_is_reported_or_harmless(library, tmp_path):
    library.save(path := tmp_path / "library.earmark")
    whole, random, reported = path.read_bytes(), np.random.default_rng(0), 0
    array = whole.index(b"\x93NUMPY")
    places = [*random.integers(0, len(whole), 20), *range(0, array + 130, 37), *range(-600, 0, 13)]
    for place in places:
        altered = bytearray(whole)
        altered[place] ^= 0x04
        path.write_bytes(altered)
        try:
            loaded = Library.load(path)
            loaded.check()
        except EarmarkError:
            reported += 1
        else:
            assert loaded.devices == library.devices
    assert reported > 20
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="damaged"):
        Library.load(path)


def test_a_library_of_format_1_still_names_its_camera():
    here = Path(__file__).parent
    finding = photo.identify(Library.load(here / "format-1.earmark"), here / "format-1.jpg")
    assert (finding.verdict, finding.candidates[0].name) == ("identified", "camera-1")
