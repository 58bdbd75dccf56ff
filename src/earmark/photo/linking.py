"""Grouping a pile of pictures by camera, with no references."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import earmark
from earmark.dsp.rasters import Shape
from earmark.errors import ParameterError
from earmark.findings import Caveat, Refusal
from earmark.io.files import PathLike
from earmark.io.mapped import Mapped, Spool
from earmark.parallel import SERIAL, Workers, one_blas_thread
from earmark.photo.agreement import Agreement
from earmark.photo.findings import Link, not_sought
from earmark.photo.likeness import resembling, views_of
from earmark.photo.noise import Print, fingerprint, take_prints
from earmark.photo.placements import StoredResiduals, match, place
from earmark.photo.tiles import bar

# Every pair of one size is compared: this many 12-megapixel pictures take about half an hour.
MOST_PICTURES = 1000
# Two groups of one camera have nearly all of their patterns in common, and two units of a model
# only what the model gives them.
_LEAST_SHARE = 0.6
# Enough for a clear fingerprint of a group, to which shrunk pictures are then compared.
_ENOUGH = 30


@dataclass(eq=False)
class _Cluster:
    """Prints of one size with their quarter turns, and those of smaller ones that have joined."""

    members: list[tuple[Print, int]]
    joined: list[Print] = field(default_factory=list)

    @property
    def prints(self) -> list[Print]:
        return [*(each for each, _ in self.members), *self.joined]


def link(paths: Sequence[PathLike], *, workers: Workers = SERIAL) -> list[Link | Refusal]:
    """Group pictures by the camera that took them.

    Args:
        paths: up to 1,000 JPEG, HEIC, PNG or TIFF files. Their metadata is not used.
        workers: where the pictures are read.

    Returns:
        An answer for each path, in order. Groups are numbered from 1 as they first appear. A
        picture that matches no other, besides its own copies and views, is in none.

    Example:
        >>> [answer.group for answer in earmark.photo.link(["a.jpg", "b.jpg", "c.jpg"])]
        [1, None, 1]
    """
    if len(paths) > MOST_PICTURES:
        raise ParameterError(f"at most {MOST_PICTURES:,} pictures can be linked at once")
    taken = list(take_prints(paths, workers, "Reading"))
    sizes: dict[Shape, list[Print]] = defaultdict(list)
    for each in taken:
        if isinstance(each, Print) and each.levels:
            sizes[each.shape].append(each)
    pile = _Pile(len(paths))
    with one_blas_thread():
        for shape in sorted(sizes, key=math.prod, reverse=True):
            pile.add(sizes[shape])
    return list(pile.findings(taken))


class _Pile:
    def __init__(self, pictures: int) -> None:
        # A picture is tried with every other at two turns, and then with the groups.
        self._bar = bar(4 * pictures)
        self._clusters: list[_Cluster] = []
        self._originals: dict[Print, Print] = {}
        self._scores: dict[Print, float] = {}
        self._same_view: set[Print] = set()
        self._overlapping: set[_Cluster] = set()
        self._spool = Spool()
        self._fingerprint = functools.cache(self._make_fingerprint)

    def add(self, prints: Sequence[Print]) -> None:
        """Group the prints of one size, which is smaller than those before."""
        agreement = Agreement.of(prints)
        # Only equal pixels follow their original: what looks like a copy may be another camera's
        # picture of the same view, and must match the rest of a group by itself.
        firsts: dict[str, int] = {}
        originals = [firsts.setdefault(each.digest, index) for index, each in enumerate(prints)]
        self._originals |= {prints[i]: prints[o] for i, o in enumerate(originals) if i != o}
        unusable = (~agreement.usable[:, list(firsts.values())]).sum(axis=1) > 1
        self._same_view |= set(itertools.compress(prints, unusable))
        groups = agreement.groups(list(firsts.values()), self._bar, _LEAST_SHARE)
        quarters = 4 // len(agreement.scores)
        clusters = [
            _Cluster([(prints[i], turn * quarters) for i, turn in g.items()]) for g in groups
        ]
        linked = [(g, cluster) for g, cluster in zip(groups, clusters, strict=True) if len(g) > 1]
        for group, cluster in linked:
            for index, turn in group.items():
                rest = {other: own for other, own in group.items() if other != index}
                if (scores := agreement.between(rest, {index: turn})) is not None:
                    self._scores[prints[index]] = float(scores[0])
            for other, _ in linked:
                scores = None if other is group else agreement.between(group, other)
                if scores is not None and scores.max() > self._bar:
                    self._overlapping.add(cluster)
        larger = [cluster for cluster in self._clusters if len(cluster.members) > 1]
        self._clusters += [cluster for cluster in clusters if not self._joins(cluster, larger)]

    def _joins(self, cluster: _Cluster, larger: Sequence[_Cluster]) -> bool:
        """Join a cluster to one of larger pictures, if most of its own match that one alone."""
        tried = cluster.prints[:_ENOUGH]
        homes = {each: self._home(each, larger) for each in tried}
        votes = Counter(found[0] for found in homes.values() if found)
        if len(votes) != 1 or 2 * votes.total() < len(tried):
            return False
        (home,) = votes
        home.joined += cluster.prints
        self._scores |= {each: found[1] for each, found in homes.items() if found}
        return True

    def _home(self, taken: Print, larger: Sequence[_Cluster]) -> tuple[_Cluster, float] | None:
        passed = []
        for cluster in larger:
            members = cluster.members[:_ENOUGH]
            if not (placement := place(taken.shape, members[0][0].shape)):
                continue
            views = (each.thumbnail.read() for each, _ in members)
            alike = resembling(taken.thumbnail.read(), views_of(views, placement.part))
            others = tuple(member for member, same in zip(members, alike, strict=True) if not same)
            if alike.any():
                self._same_view.add(taken)
            if others:
                levels = (members[0][0].levels[0], self._fingerprint(others))
                (found,) = match(StoredResiduals(taken.levels), [levels], remember=True)
                if found and found.score > self._bar:
                    passed.append((cluster, found.score))
        return passed[0] if len(passed) == 1 else None

    def _make_fingerprint(self, members: tuple[tuple[Print, int], ...]) -> Mapped:
        # Only the coarse level is compared with a picture of another size.
        return self._spool.put(fingerprint(members, 1)[0])

    def findings(self, taken: Sequence[Print | Refusal]) -> Iterator[Link | Refusal]:
        homes = {p: cluster for cluster in self._clusters for p in cluster.prints}
        numbers: dict[_Cluster, int] = {}
        for each in taken:
            if isinstance(each, Refusal):
                yield each
                continue
            original = self._originals.get(each, each)
            home = homes.get(original)
            home = home if home and len(home.prints) > 1 else None
            score = self._scores.get(original)
            yield Link(
                input=each.input,
                verdict="linked" if home else "inconclusive",
                group=numbers.setdefault(home, len(numbers) + 1) if home else None,
                group_size=len(home.prints) if home else 0,
                score=None if score is None else round(score, 1),
                caveats=(*self._caveats(each, home), not_sought()),
                provenance={"earmark": earmark.__version__, "method": "sensor pattern noise"},
            )

    def _caveats(self, taken: Print, home: _Cluster | None) -> Iterator[Caveat]:
        if original := self._originals.get(taken):
            text = f"The picture repeats {original.input.path}, which counts once."
            yield Caveat("repeated-picture", text)
        if home in self._overlapping:
            text = (
                "This group shares part of its pattern with another: one camera in two modes, or "
                "two units of a model. A picture that is alone from a third unit could join either."
            )
            yield Caveat("shared-pattern", text)
        if home:
            text = (
                "Recent phones give every unit of a model some of the same pattern, so a group "
                "may hold more than one unit. Two groups may still be from one camera."
            )
            yield Caveat("model-only", text)
            return
        if taken in self._same_view:
            text = "Pictures of the same view were not compared with it, as their content matches."
            yield Caveat("same-scene", text)
        text = "It may still be from a camera that took others here: much can hide the pattern."
        yield Caveat("not-excluded", text)
