"""Simulated sensors and their pictures, for the demo and for tests. They prove nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from earmark._typing import Singles
from earmark.dsp.rasters import Shape, resample
from earmark.errors import ParameterError
from earmark.io.files import PathLike
from earmark.io.pictures import Luminance, resaved, write_jpeg

# Relative spread of the pixels' gains, and the noise of one exposure in grey levels.
_GAIN_SPREAD, _NOISE = 0.006, 2.5
_LABEL = "Simulated by earmark: no camera took this picture."


@dataclass(frozen=True)
class Sensor:
    """Each pixel's relative gain."""

    gains: Singles

    @classmethod
    def made(cls, shape: Shape, random: np.random.Generator) -> Self:
        return cls(1 + np.float32(_GAIN_SPREAD) * random.standard_normal(shape, np.float32))

    def photograph(self, scene: Singles, random: np.random.Generator) -> Luminance:
        """Return a picture of a scene, which is in grey levels."""
        pixels = scene * self.gains + _NOISE * random.standard_normal(scene.shape, np.float32)
        return np.rint(pixels).clip(0, 255).astype(np.uint8)


def scene(shape: Shape, random: np.random.Generator) -> Singles:
    """Return hills under a cloudy sky."""
    height, width = shape
    light = 190 + 14 * resample(random.standard_normal((4, 6)), shape)
    depth = np.linspace(0, 1, height)[:, None]
    for level, shade in ((0.45, 150), (0.6, 115), (0.8, 80)):
        ridge = level + 0.08 * resample(random.standard_normal((1, 9)), (1, width))
        texture = resample(random.standard_normal((height // 16, width // 16)), shape)
        light = np.where(depth > ridge, shade + 5 * texture, light)
    return light.astype(np.float32)


def simulate(
    out: PathLike,
    *,
    devices: int | Sequence[str] = 3,
    references: int = 6,
    shape: Shape = (600, 800),
    seed: int = 0,
) -> dict[Path, str | None]:
    """Write `references/DEVICE/` and `questioned/` pictures of simulated sensors under `out`.

    The questioned pictures are one of the first device as taken, one of the last turned upright,
    shrunk and re-saved, and one of a sensor that is not among the references.

    Args:
        out: the folder. It may already hold a case.
        devices: their names, or their number.
        references: the pictures of each device.
        shape: their height and width.
        seed: the same seed gives the same files.

    Returns:
        The device behind each questioned picture, and None for the stranger.
    """
    names = [f"camera-{n + 1}" for n in range(devices)] if isinstance(devices, int) else devices
    if not names or references < 1:
        raise ParameterError("a simulation needs a device and a reference")
    random = np.random.default_rng(seed)
    sensors = {name: Sensor.made(shape, random) for name in (*names, None)}

    def take(name: str | None) -> Luminance:
        return sensors[name].photograph(scene(shape, random), random)

    for name in names:
        for number in range(1, references + 1):
            path = Path(out, "references", name, f"simulated-{number}.jpg")
            write_jpeg(path, take(name), _LABEL)
    questioned = (
        ("photo", names[0], take(names[0])),
        ("forwarded", names[-1], resaved(np.rot90(take(names[-1])), 85, max(shape) * 3 // 4)),
        ("stranger", None, take(None)),
    )
    truth = {}
    for stem, source, pixels in questioned:
        path = Path(out, "questioned", f"simulated-{stem}.jpg")
        write_jpeg(path, pixels, _LABEL)
        truth[path] = source
    return truth
