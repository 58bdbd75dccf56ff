"""The one place that decides whether a picture's scores name a camera."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.findings import Caveat
from earmark.io.mapped import Mapped
from earmark.photo.devices import Camera, Device
from earmark.photo.findings import Reach
from earmark.photo.library import Library
from earmark.photo.likeness import Sketches, resembling, views_of
from earmark.photo.noise import Noise
from earmark.photo.placements import Match
from earmark.photo.tiles import bar, score

# Chance gives a second camera this score once in 15,000 times.
_MATCHES_TOO = 4.0
# A third unit of a model matches two enrolled ones alike, in proportion to their fingerprints'
# purity. That is measured roughly, so it is limited, and the leader must beat it by a margin.
_LEAST_PURER, _MOST_PURER, _MARGIN = 0.8, 3.0, 1.3
# Below this no ratio is given, so nothing needs to be withheld.
_WORTH_CHECKING = 2.0


@dataclass(frozen=True)
class Judgement:
    """`leader` is the camera with the best score. `obstacles` say why that score is no evidence."""

    leader: int | None
    comparisons: int
    obstacles: tuple[Caveat, ...] = ()
    reach: Reach | None = None

    @property
    def named(self) -> int | None:
        return self.leader if self.reach else None


def judge(library: Library, picture: Noise, matches: Sequence[Match | None]) -> Judgement:
    """Decide from a picture's match with each camera, of which None was not compared."""
    made = {index: found for index, found in enumerate(matches) if found}
    comparisons = sum(len(found.placement.turns) for found in made.values())
    if not made:
        return Judgement(None, 0)
    leader = max(made, key=lambda index: made[index].score)
    camera, best = library.cameras[leader], made.pop(leader)
    if best.score < _WORTH_CHECKING:
        return Judgement(leader, comparisons)
    others = [(library.cameras[index].device, found) for index, found in made.items()]
    obstacles = (
        *_reference_obstacles(camera, picture, best),
        *_rival_obstacles(library, camera.device, best, others, bar(comparisons)),
    )
    if obstacles or best.score < bar(comparisons):
        return Judgement(leader, comparisons, obstacles)
    tested = any(_is_fair_test(camera.device, other) for other, _ in others)
    return Judgement(leader, comparisons, reach="unit" if tested else "model")


def _reference_obstacles(camera: Camera, picture: Noise, best: Match) -> Iterator[Caveat]:
    device = camera.device
    if device.quality == "mixed":
        text = f"The references of {device.name} seem to be from two cameras, so it is not named."
        yield Caveat("mixed-references", text)
    alike = np.flatnonzero(
        resembling(picture.thumbnail, _views(camera.thumbnails, best.placement.part))
    )
    if len(alike):
        more = f" and {len(alike) - 1} more" if len(alike) > 1 else ""
        first = device.used[alike[0]].input.path
        text = (
            f"The picture is a copy of, or shows the same view as, {first}{more} among the "
            f"references of {device.name}. Their content would match whatever the camera, so the "
            "score is no evidence. Enrol the camera from other views."
        )
        yield Caveat("same-scene", text)


@functools.lru_cache(maxsize=8)
def _views(thumbnails: Mapped, part: tuple[float, float]) -> Sketches:
    return views_of(thumbnails.read(), part)


def _rival_obstacles(
    library: Library,
    device: Device,
    best: Match,
    others: Sequence[tuple[Device, Match]],
    needed: float,
) -> Iterator[Caveat]:
    overlapping = {name for pair in library.overlaps if device.name in pair for name in pair}
    rivals = [
        other.name
        for other, found in others
        if (other.name in overlapping or found.score >= _MATCHES_TOO)
        and score(best.tiles - _MARGIN * _purer(device, other) * found.tiles) < needed
    ]
    if rivals and best.score >= _MATCHES_TOO:
        text = (
            f"The match with {device.name} cannot be told from one with {', '.join(rivals)}. They "
            "share a pattern, as units of one model can, so a unit that is not enrolled might "
            "match as well. Or one camera is enrolled under two names."
        )
        yield Caveat("shared-pattern", text)


def _purer(device: Device, other: Device) -> float:
    ratio = math.sqrt(device.purity / other.purity) if other.purity else _MOST_PURER
    return min(max(ratio, _LEAST_PURER), _MOST_PURER)


def _is_fair_test(device: Device, other: Device) -> bool:
    """Return whether `other` is a unit of the same model that could have matched."""
    model, others = (" ".join(each.model.casefold().split()) for each in (device, other))
    same_frame = (device.width, device.height) == (other.width, other.height)
    return bool(model) and model == others and same_frame and other.quality in ("good", "fair")
