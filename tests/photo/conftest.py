import itertools

import numpy as np
import pytest
from PIL import Image

from earmark import photo
from earmark.photo import Reference
from earmark.photo.simulation import Sensor, scene

SHAPE = (384, 512)


class Studio:
    """Takes pictures with simulated sensors, each made when it is first named."""

    def __init__(self, folder):
        self.folder, self.random = folder, np.random.default_rng(1)
        self.sensors, self.numbers = {}, itertools.count()

    def sensor(self, name, shape=SHAPE):
        if name not in self.sensors:
            random = np.random.default_rng(list(name.encode()))
            self.sensors[name] = Sensor.made(shape, random)
        return self.sensors[name]

    def units_of_a_model(self, names, shared):
        """Make sensors that have this share of their pattern's power in common."""
        common = self.sensor(f"model of {names[0]}").gains - 1
        for name in names:
            own = self.sensor(name).gains - 1
            self.sensors[name] = Sensor(1 + shared**0.5 * common + (1 - shared) ** 0.5 * own)

    def view(self, shape=SHAPE):
        """A scene with fine texture, which matches itself as a pattern does."""
        return scene(shape, self.random) + 12 * self.random.standard_normal(shape, np.float32)

    def pixels(self, name, view=None):
        sensor = self.sensor(name)
        view = scene(sensor.gains.shape, self.random) if view is None else view
        return sensor.photograph(view, self.random)

    def save(self, pixels, suffix=".jpg", quality=92, size=None):
        path = self.folder / f"{next(self.numbers)}{suffix}"
        picture = Image.fromarray(np.ascontiguousarray(pixels))
        picture.resize(size or picture.size).save(path, quality=quality)
        return path

    def take(self, name, view=None, **saving):
        return self.save(self.pixels(name, view), **saving)

    def references(self, name, count=5, model="", called=None):
        return [Reference(self.take(name), called or name, model) for _ in range(count)]


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path)


@pytest.fixture(scope="session")
def references(tmp_path_factory):
    """Cameras a and b are units of one model, and c is the only one of its own."""
    studio = Studio(tmp_path_factory.mktemp("references"))
    studio.random = np.random.default_rng(2)
    models = {"a": "Alpha 1", "b": "alpha  1", "c": "Gamma"}
    return [each for name, model in models.items() for each in studio.references(name, 5, model)]


@pytest.fixture(scope="session")
def library(references):
    return photo.enroll(references)


@pytest.fixture(scope="session")
def codes():
    return lambda answer: {caveat.code for caveat in answer.caveats}
