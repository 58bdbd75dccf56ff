"""From one device's pictures to its fingerprint, leaving out those that do not belong."""

import contextlib
import math
import statistics
from collections import Counter
from collections.abc import Sequence

import numpy as np

from earmark.dsp.rasters import Shape
from earmark.errors import InputError
from earmark.findings import Input, Refusal
from earmark.io.images import read_footage
from earmark.io.manifests import Reference
from earmark.io.mapped import Mapped, Spool, sha256_of
from earmark.parallel import Workers
from earmark.photo.agreement import Agreement, Group
from earmark.photo.devices import MOST_REFERENCES, Camera, Device, Enrolled, Use, grade
from earmark.photo.likeness import resembling, views_of
from earmark.photo.noise import SMALLEST_SIDE, Print, fingerprint, take_prints
from earmark.photo.placements import StoredResiduals, match, place
from earmark.photo.spectra import to_pattern

# References are expected to belong, so these are far below the bar for a questioned picture. A
# stranger's picture passes 2 once in 20 times and 4 once in 15,000: the clearer the fingerprint,
# the more is asked.
_GROUPING_BAR, _LEAST_SHARE = 4.5, 0.25
_LEAST_ASKED, _MOST_ASKED = 2.0, 4.0
# Pictures are seldom stored upside down, so a turn must gain this much.
_WORTH_TURNING = 1.0


def enrol_camera(
    references: Sequence[Reference], before: Camera | None, spool: Spool, workers: Workers
) -> tuple[Camera | None, list[Refusal]]:
    """Return a device's camera, if any picture can be used, and the files that were refused."""
    name = references[0].device
    spread = np.linspace(0, len(references) - 1, min(len(references), MOST_REFERENCES)).round()
    examined = [references[int(index)] for index in spread]
    prints: dict[Print, Reference] = {}
    refused = []
    taken = take_prints([each.path for each in examined], workers, f"Enrolling {name}")
    for reference, each in zip(examined, taken, strict=True):
        if isinstance(each, Refusal):
            refused.append(each)
        else:
            prints[each] = reference
    sizes = [(before.device.height, before.device.width)] if before else _sizes(list(prints))
    if not sizes:
        reason = f"the picture is under {SMALLEST_SIDE} pixels a side, too small to enrol"
        return None, [*refused, *(Refusal(each.input, reason) for each in prints)]
    for size in sizes:
        sorting = _Sorting(list(prints))
        if before:
            sorting.against(before)
        else:
            sorting.among_themselves(size)
        levels, purity = _fingerprint(sorting.members, before, spool)
        thumbnails = [*(before.thumbnails.read() if before else ())]
        thumbnails += [each.thumbnail.read() for each, _ in sorting.members]
        stored = spool.put(np.array(thumbnails))
        if sorting.check_the_rest(levels, stored, sizes[-1]):
            break
    records = [
        *(before.device.references if before else ()),
        *(
            Enrolled(p.input, *sorting.uses[p], reference.session)
            for p, reference in prints.items()
        ),
        *(Enrolled(Input(str(r.path)), "not-needed") for r in references if r not in examined),
    ]
    scores = [each.score for each in records if each.use == "used" and each.score is not None]
    typical = round(statistics.median(scores), 1) if scores else None
    mixed = sorting.is_mixed or bool(before and before.device.quality == "mixed")
    quality, advice = grade(typical, mixed=mixed)
    stated = next((each.model for each in references if each.model), "")
    fine, coarse, small = (sha256_of(array.read()) for array in (*levels, stored))
    device = Device(
        name=name,
        model=stated or (before.device.model if before else _tagged(prints[sorting.members[0][0]])),
        height=levels[0].shape[0],
        width=levels[0].shape[1],
        quality=quality,
        advice=advice,
        typical_score=typical,
        purity=round(purity, 3),
        references=tuple(records),
        sha256=(fine, coarse, small),
    )
    return Camera(device, levels, stored), refused


class _Sorting:
    """Decides the use of each print. `members` are those used, with their quarter turns."""

    def __init__(self, prints: Sequence[Print]) -> None:
        self.prints = [each for each in prints if each.levels]
        self.uses: dict[Print, tuple[Use, float | None]] = {
            each: ("too-small", None) for each in prints if not each.levels
        }
        self.members: list[tuple[Print, int]] = []
        self.is_mixed = False

    def among_themselves(self, size: Shape) -> None:
        """Choose the prints of one size that agree."""
        prints, agreement, distinct = self._of_size(size)
        core, *rest = agreement.groups(distinct, _GROUPING_BAR, _LEAST_SHARE)
        rivals = [group for group in rest if len(group) > 1 and _is_rival(agreement, core, group)]
        self.is_mixed = any(len(group) == len(core) for group in rivals)
        apart = {index for group in rivals for index in group}
        members = {index: core.get(index, 0) for index in distinct if index not in apart}
        scores = _weeded(agreement, members)
        for index in distinct:
            self._record(
                prints[index], "used" if index in members else "does-not-belong", scores.get(index)
            )
        quarters = 4 // len(agreement.scores)
        self.members = [(prints[index], turn * quarters) for index, turn in members.items()]

    def against(self, camera: Camera) -> None:
        """Choose the prints that match a fingerprint already made, and are new to it."""
        device = camera.device
        if not any(each.shape == (device.height, device.width) for each in self.prints):
            return
        prints, _, distinct = self._of_size((device.height, device.width))
        views = views_of(camera.thumbnails.read())
        for each in (prints[index] for index in distinct):
            (found,) = match(StoredResiduals(each.levels), [camera.levels])
            assert found
            if resembling(each.thumbnail.read(), views).any():
                self._record(each, "copy")
            elif found.score >= _asked(device.typical_score or 0):
                self._record(each, "used", found.score)
                self.members.append((each, found.quarters))
            else:
                self._record(each, "does-not-belong", found.score)

    def check_the_rest(self, levels: Sequence[Mapped], thumbnails: Mapped, size: Shape) -> bool:
        """Match the prints of other sizes, and return whether most of those of `size` fit."""
        fit = []
        for each in (each for each in self.prints if each not in self.uses):
            (found,) = match(StoredResiduals(each.levels), [levels])
            if (
                found
                and resembling(
                    each.thumbnail.read(), views_of(thumbnails.read(), found.placement.part)
                ).any()
            ):
                self._record(each, "copy")
            elif found and found.score < _LEAST_ASKED:
                self._record(each, "does-not-belong", found.score)
            else:
                sure = found and found.score >= _MOST_ASKED
                self._record(each, "other-size", found.score if found and sure else None)
            if each.shape == size:
                fit.append(self.uses[each][0] != "does-not-belong")
        return 2 * sum(fit) >= len(fit)

    def _of_size(self, shape: Shape) -> tuple[list[Print], Agreement, list[int]]:
        prints = [each for each in self.prints if each.shape == shape]
        agreement = Agreement.of(prints)
        originals = agreement.originals()
        for index, original in enumerate(originals):
            if original != index:
                self._record(prints[index], "copy")
        return prints, agreement, sorted(set(originals))

    def _record(self, taken: Print, use: Use, score: float | None = None) -> None:
        self.uses[taken] = (use, None if score is None else round(score, 1))


def _sizes(prints: Sequence[Print]) -> list[Shape]:
    """Return the sizes to try: last the commonest, and first any that it may be shrunk from."""
    counts = Counter(shape for shape, _ in {(p.shape, p.digest) for p in prints if p.levels})
    commonest = max(counts, key=lambda shape: (counts[shape], shape), default=(0, 0))
    enough = [shape for shape, count in counts.items() if 2 * count >= counts[commonest]]
    return sorted((shape for shape in enough if place(commonest, shape)), reverse=True)


def _is_rival(agreement: Agreement, core: Group, group: Group) -> bool:
    """Return whether a group stayed apart for more than the weakness of its pattern."""
    scores = agreement.between(core, group)
    return scores is not None and not _LEAST_ASKED < scores.max() < _GROUPING_BAR


def _weeded(agreement: Agreement, members: Group) -> dict[int, float]:
    """Turn the members into line and drop those that do not match the rest. Return the scores."""
    dropped: dict[int, float] = {}
    while True:
        scores = {}
        for index in members:
            others = {other: turn for other, turn in members.items() if other != index}
            by_turn = agreement.between(others, {index: 0})
            if by_turn is not None:
                if by_turn.max() > max(by_turn[members[index]] + _WORTH_TURNING, _LEAST_ASKED):
                    members[index] = int(by_turn.argmax())
                scores[index] = float(by_turn[members[index]])
        typical = statistics.median(scores.values()) if scores else 0
        if typical < _MOST_ASKED or min(scores.values()) >= _asked(typical):
            return scores | dropped
        worst = min(scores, key=scores.__getitem__)
        dropped[worst] = scores[worst]
        del members[worst]


def _asked(typical_score: float) -> float:
    return min(max(typical_score / 3, _LEAST_ASKED), _MOST_ASKED)


def _fingerprint(
    members: Sequence[tuple[Print, int]], before: Camera | None, spool: Spool
) -> tuple[tuple[Mapped, Mapped], float]:
    if before and not members:
        return before.levels, before.device.purity
    levels = []
    for level in range(2):
        pattern, purity = fingerprint(members, level)
        if before:
            # Each is at the standard scale, where its signal grows as the root of its pictures.
            old, new = len(before.device.used), len(members)
            merged = pattern * np.float32(math.sqrt(new / old))
            merged += before.levels[level].read()
            pattern, share = to_pattern(merged), before.device.purity
            purity = share * (old + new) / (old + share * new) if old > 1 else purity
        levels.append(spool.put(pattern))
        del pattern
    return (levels[0], levels[1]), purity


def _tagged(reference: Reference) -> str:
    with contextlib.suppress(InputError):
        if footage := read_footage(reference.path):
            return str(footage.tags.get("Model", ""))
    return ""
