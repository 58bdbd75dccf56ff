"""The public cameras that `earmark photo` is measured on, and how their photos are split."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from benchmarks.data import CORPORA
from earmark.photo import Reference

Item = TypeVar("Item")

REFERENCES = 9
_TAKEN, _EXIF = 0x9003, 0x8769


class Camera(NamedTuple):
    """`fits` is true of those whose licence lets them set the shipped calibration."""

    name: str
    model: str
    repository: str
    files: str
    fits: bool
    note: str = ""


_NIKONS = [
    Camera(f"{model} {unit}", model, "polimi-ispl/prnu-python", f"test/data/*/{files}", False)
    for model in ("Nikon D70", "Nikon D70s", "Nikon D200")
    for number, unit in enumerate("AB")
    for files in [f"{model.replace(' ', '_')}_{number}_*"]
]
_OTHERS = """
iPhone 6 Plus     | cgarcia2097/twin-keys                  | images/*            | fits |
iPhone 6s A       | randypitcherii/pipe_of_the_living_dead | images/*            | fits |
iPhone 6s B       | rmelick/elevated-planter               | images/*            |      |
iPhone 7          | Isabell90/FabforCare                   | IMG_*               |      | weak
iPhone XR         | thorsted/digicam_corpus                | */iPhone XR/*       | fits | bursts
iPhone 11         | Promethaes/Photogrammatry              | Photos/*/*          |      | hard
iPad 6            | sebschmitt/photogrammetry              | resources/*/*       |      |
Xiaomi 2303ERA42L | Samuel0104/Structure-from-Motion       | images/*/*          |      |
Nokia G21         | dfawok/Photogrammetry                  | Test_1/*[0-9].jpg   |      |
Meizu m1 note     | natowi/dataset_flowerpot               | full_dataset/*      | fits |
Canon SX260       | OpenDroneMap/odm_data_caliterra        | images/*            | fits |
Canon ELPH 300    | OpenDroneMap/odm_data_seneca           | images/*            | fits | resized
Canon Rebel XSi   | OpenDroneMap/odm_data_copr             | images/*            | fits |
Canon 700D        | BritishMuseumDH/livia                  | images/*            |      |
Nikon D3200       | pierotofy/dataset_banana               | images/*            | fits | weak
DJI FC300S        | pierotofy/drone_dataset_brighton_beach | images/*            | fits | hard
"""
CAMERAS = [
    *(
        Camera(name, name.removesuffix(" A").removesuffix(" B"), where, files, bool(fits), note)
        for line in _OTHERS.strip().splitlines()
        for name, where, files, fits, note in [map(str.strip, line.split("|"))]
    ),
    *_NIKONS,
]


class Split(NamedTuple):
    references: list[Reference]
    questioned: list[Reference]
    apart: bool


def split(camera: Camera, most: int) -> Split:
    """Return references and at most `most` questioned photos, from other days or scenes if any."""
    headers = {path: _header(path) for path in _jpegs(CORPORA / camera.repository, camera.files)}
    size, _ = Counter(size for size, _ in headers.values()).most_common(1)[0]
    paths = sorted((p for p in headers if headers[p][0] == size), key=lambda p: (headers[p][1], p))
    in_folders = len({path.parent for path in paths}) > 1
    session = {p: p.parent.name if in_folders else headers[p][1][:10] for p in paths}
    # The Nikons' flat fields sort first, and are the references.
    sessions = sorted(set(session.values()))
    first = [path for path in paths if session[path] in sessions[::2]]
    apart = REFERENCES <= len(first) < len(paths)
    if not apart:
        first = paths[: max(REFERENCES, len(paths) // 2)]
    rest = [path for path in paths if path not in first]
    sides = (_spread(first, REFERENCES), _spread(rest, most))
    listed = ([Reference(path, camera.name, camera.model) for path in side] for side in sides)
    return Split(*listed, apart)


def strangers(most: int) -> Iterator[Reference]:
    """Yield up to `most` photos of each of several dozen older cameras that are never enrolled."""
    for folder in sorted((CORPORA / "thorsted/digicam_corpus").glob("*/*/")):
        if folder.name != "iPhone XR":
            name = f"{folder.parent.name} {folder.name}"
            yield from (Reference(path, name) for path in _spread(_jpegs(folder, "**/*"), most))


def _jpegs(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.suffix.lower() == ".jpg")


def _header(path: Path) -> tuple[tuple[int, ...], str]:
    with Image.open(path) as picture:
        return tuple(sorted(picture.size)), picture.getexif().get_ifd(_EXIF).get(_TAKEN, "")


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    return [items[round(i)] for i in np.linspace(0, len(items) - 1, min(most, len(items)))]
