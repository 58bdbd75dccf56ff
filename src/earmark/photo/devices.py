"""An enrolled camera: its fingerprint, how good that is, and what became of each reference."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import msgspec

from earmark.findings import Caveat, Input
from earmark.io.mapped import Mapped

Quality = Literal["good", "fair", "weak", "unconfirmed", "mixed"]
Use = Literal["used", "copy", "other-size", "does-not-belong", "too-small", "not-needed"]

MOST_REFERENCES = 100
# Typical scores of a reference against the others. A new picture scores about as much, and a
# third as much once a messenger has shrunk it; it needs about 5.5.
_GRADES: tuple[tuple[float, Quality], ...] = ((18.0, "good"), (8.0, "fair"), (3.0, "weak"))
_FLAT_FIELDS = (
    "add 10 or more originals of something bright and even, such as a cloudy sky or a wall out of "
    "focus, taken without zoom, portrait or night mode"
)
_ADVICE: dict[Quality, str] = {
    "good": "",
    "fair": f"Shrunk pictures will often be missed: {_FLAT_FIELDS}.",
    "weak": f"Even originals will often be missed: {_FLAT_FIELDS}.",
    "unconfirmed": (
        "No two pictures of different views were shown to share a pattern. Check that they are "
        f"from one camera, and {_FLAT_FIELDS}."
    ),
    "mixed": (
        "The pictures seem to be from two cameras, so this device is never named. Enrol each "
        "camera, such as a phone's front and back, as a device of its own."
    ),
}


class Enrolled(msgspec.Struct, frozen=True):
    """One reference. `score` is its match with the device's other pictures, if they could tell."""

    input: Input
    use: Use
    score: float | None = None
    session: str = ""


class Device(msgspec.Struct, frozen=True, kw_only=True):
    """An enrolled camera. `model` is as stated, else as its pictures' metadata says, else empty.

    `typical_score` is the median score of the references used, and `purity` the share of the
    fingerprint that is the pattern and not chance. `sha256` has the hashes of its arrays.
    """

    name: str
    model: str
    width: int
    height: int
    quality: Quality
    advice: str
    typical_score: float | None
    purity: float
    references: tuple[Enrolled, ...]
    sha256: tuple[str, str, str]

    @property
    def used(self) -> list[Enrolled]:
        """The references that the fingerprint is made of."""
        return [each for each in self.references if each.use == "used"]


@dataclass(frozen=True)
class Camera:
    """A device with its fingerprint, fine and coarse, and the thumbnails of the references used."""

    device: Device
    levels: tuple[Mapped, Mapped]
    thumbnails: Mapped

    @property
    def arrays(self) -> tuple[Mapped, Mapped, Mapped]:
        return *self.levels, self.thumbnails


def grade(typical_score: float | None, *, mixed: bool) -> tuple[Quality, str]:
    """Return how good a fingerprint is, and what would improve it."""
    earned = (quality for least, quality in _GRADES if (typical_score or 0) >= least)
    quality: Quality = "mixed" if mixed else next(earned, "unconfirmed")
    return quality, _ADVICE[quality]


def reference_caveats(device: Device) -> Iterator[Caveat]:
    """Yield why each reference that was left out was."""
    for each in device.references:
        name = each.input.path
        if each.use == "does-not-belong":
            text = (
                f"{name} does not match the other pictures of {device.name}, and was left out. It "
                "is from another camera, or too dark, shrunk or zoomed to show the pattern."
            )
            yield Caveat("does-not-belong", text)
        elif each.use == "copy":
            text = f"{name} repeats another picture of {device.name}, which counts once."
            yield Caveat("repeated-picture", text)
        elif each.use in ("other-size", "too-small"):
            checked = "It matches them." if each.score else "It could not be shown to match them."
            text = (
                f"{name} was left out: the pictures used for {device.name} are {device.width} × "
                f"{device.height}, and it is not. {checked}"
            )
            yield Caveat("other-size", text)
    if spare := sum(each.use == "not-needed" for each in device.references):
        text = (
            f"{MOST_REFERENCES} pictures of {device.name}, evenly spread, were enough. "
            f"{spare:,} more were not examined."
        )
        yield Caveat("pictures-not-needed", text)
