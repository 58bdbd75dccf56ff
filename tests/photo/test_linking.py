import numpy as np
import pytest

from earmark import photo
from earmark.errors import ParameterError
from earmark.findings import Refusal
from earmark.io.pictures import read_luminance


def groups(paths):
    return [answer.group for answer in photo.link(paths)]


def test_pictures_are_grouped_whatever_their_turn_and_size(studio):
    paths = [studio.save(np.rot90(studio.pixels(name), n)) for n, name in enumerate("aabcabab")]
    paths += [studio.take(name, size=(320, 240)) for name in "bbad"]
    paths.append(studio.take("a", size=(40, 30)))
    assert groups(paths) == [1, 1, 2, None, 1, 2, 1, 2, 2, 2, 1, None, None]


def test_square_pictures_are_tried_at_four_turns(studio):
    for name in "st":
        studio.sensor(name, (320, 320))
    paths = [studio.save(np.rot90(studio.pixels(name), n)) for name in "st" for n in (1, 0, 3, 2)]
    answers = photo.link(paths)
    assert [each.group for each in answers] == [1] * 4 + [2] * 4
    assert min(each.score for each in answers) > 15


def test_one_view_does_not_link_two_cameras(studio, codes):
    views = [studio.view() for _ in range(3)]
    alone = photo.link([studio.take(name, views[0]) for name in "ab"])
    assert [each.group for each in alone] == [None, None]
    assert "same-scene" in codes(alone[0])
    paths = [studio.take(name, view) for name in "ab" for view in (*views, None, None, None)]
    found = groups(paths)
    assert set(found[:6]) - {None} == {1}
    assert set(found[6:]) - {None} == {2}


def test_a_copy_follows_its_original_and_makes_no_group(studio, codes):
    paths = [studio.take(name) for name in "aab"]
    answers = photo.link([*paths, *(studio.save(read_luminance(p), ".png") for p in paths[1:])])
    assert [each.group for each in answers] == [1, 1, None, 1, None]
    assert "repeated-picture" in codes(answers[3])


def test_units_that_share_a_pattern_stay_apart(studio, codes):
    studio.units_of_a_model("xy", 0.4)
    answers = photo.link([studio.take(name) for name in "xy" * 6])
    assert [each.group for each in answers] == [1, 2] * 6
    assert {"shared-pattern", "model-only", "not-sought"} <= codes(answers[0])


def test_bad_input(studio, tmp_path):
    answers = photo.link([tmp_path / "missing.jpg", studio.take("a")])
    assert isinstance(answers[0], Refusal)
    assert answers[1].verdict == "inconclusive"
    with pytest.raises(ParameterError, match="at most 1,000"):
        photo.link(["a.jpg"] * 1001)


def test_real_units_of_one_model_are_not_joined(data):
    files = sorted((data / "photos").glob("Nikon_D70s_*/*.jpg"))
    found = dict(zip(files, groups(files), strict=True))
    for number, unit in enumerate(("Nikon_D70s_0", "Nikon_D70s_1"), start=1):
        own = [group for path, group in found.items() if path.parent.name == unit]
        assert set(own) <= {number, None}
        assert own.count(number) >= 0.8 * len(own)
