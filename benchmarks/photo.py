"""Error rates of `earmark photo` on whole frames of public cameras, and its calibration.

Needs the repositories named in `photo_cameras.py`, cloned to $EARMARK_CORPORA/OWNER/NAME. It takes
about ten minutes on one core; with `--keep FOLDER` an interrupted run can go on.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmarks.data import CORPORA
from benchmarks.photo_cameras import CAMERAS, Split, split, strangers
from benchmarks.timing import print_table
from earmark import photo
from earmark.evidence.calibration import calibrate
from earmark.evidence.metrics import cllr
from earmark.photo import validation
from earmark.photo.evaluation import TREATMENTS, Trial, device_results, error_rates, run_trials
from earmark.photo.tiles import discounted

QUESTIONED, OF_EACH_STRANGER = 12, 2


def kept(file: Path, kind: Any, work: Callable[[], Any]) -> Any:
    if not file.exists():
        file.write_bytes(msgspec.json.encode(work()))
    return msgspec.json.decode(file.read_bytes(), type=kind)


def trials_of(
    library: photo.Library, pictures: Sequence[photo.Reference], file: Path
) -> list[Trial]:
    def run() -> list[Trial]:
        return [each for each in run_trials(library, pictures) if isinstance(each, Trial)]

    return kept(file, list[Trial], run)


def groups_of(splits: dict[str, Split], file: Path) -> dict[str, list[int | None]]:
    """Link every camera's references and questioned photos as one pile."""

    def run() -> dict[str, list[int | None]]:
        pile = [each for own in splits.values() for each in (*own.references, *own.questioned)]
        groups: dict[str, list[int | None]] = {name: [] for name in splits}
        for picture, found in zip(pile, photo.link([each.path for each in pile]), strict=True):
            groups[picture.device].append(getattr(found, "group", None))
        return groups

    return kept(file, dict[str, list[int | None]], run)


def evidence(trials: Sequence[Trial], enrolled: set[str]) -> tuple[list[float], list[float], Any]:
    """Return the scores with the true and with wrong `enrolled` cameras, and who took each."""
    sides: tuple[list[Any], list[Any]] = ([], [])
    for trial in (each for each in trials if not each.obstacles):
        for name in sorted(trial.scores.keys() & enrolled):
            value = discounted(trial.scores[name], trial.comparisons)
            sides[name != trial.device].append((value, trial.device))
    (targets, own), (others, other) = (zip(*side, strict=True) for side in sides)
    return list(targets), list(others), (own, other)


def print_cameras(
    splits: dict[str, Split], trials: Sequence[Trial], groups: dict[str, list[int | None]]
) -> None:
    results = {each.name: each for each in device_results(trials)}
    rows, shares = [], []
    for camera in CAMERAS:
        result, own = results[camera.name], groups[camera.name]
        largest = max(Counter(filter(None, own)).values(), default=0)
        named = list(result.named_rightly.values())
        shares.append([*np.divide(named, result.pictures), largest / len(own)])
        notes = [camera.note, "" if splits[camera.name].apart else "one session"]
        linked = f"{largest} of {len(own)}"
        rows.append([camera.name, ", ".join(filter(None, notes)), result.pictures, *named, linked])
    for title, chosen in (
        ("Mean of all", [True] * len(CAMERAS)),
        ("Without hard, weak, resized, bursts", [not each.note for each in CAMERAS]),
    ):
        rows.append([title, "", "", *(f"{m:.1%}" for m in np.mean(np.array(shares)[chosen], 0))])
    columns = ["Camera", "Notes", "Photos", *TREATMENTS, "In one group"]
    print_table("Photos named rightly", columns, rows)
    owners = Counter(group for own in groups.values() for group in set(own) - {None})
    print(f"\nGroups that join two cameras: {sum(count > 1 for count in owners.values())}")


def print_wrong(trials: Sequence[Trial]) -> None:
    models = {camera.name: camera.model for camera in CAMERAS}
    wrong = [(t, name, s) for t in trials for name, s in t.scores.items() if name != t.device]
    kinds = {
        "All": wrong,
        "Two units of one model": [w for w in wrong if models[w[1]] == models.get(w[0].device)],
    }
    print_table(
        "Comparisons with a wrong camera",
        ["", "Comparisons", "Named", "Highest score"],
        (
            [
                kind,
                len(some),
                sum(name in (t.named, t.named_as_stranger) for t, name, _ in some),
                max(value for *_, value in some),
            ]
            for kind, some in kinds.items()
        ),
    )


def main(folder: Path, *, ship: bool) -> None:
    splits = {camera.name: split(camera, QUESTIONED) for camera in CAMERAS}
    saved = folder / "cameras.earmark"
    if not saved.exists():
        photo.enroll([each for own in splits.values() for each in own.references]).save(saved)
    library = photo.Library.load(saved)
    trials = [
        trial
        for name, own in splits.items()
        for trial in trials_of(library, own.questioned, folder / f"{name}.json")
    ]
    unenrolled = trials_of(library, list(strangers(OF_EACH_STRANGER)), folder / "strangers.json")
    print_wrong([*trials, *unenrolled])

    fitting = {camera.name for camera in CAMERAS if camera.fits}
    fitted = [each for each in trials if each.device in fitting]
    targets, others, sources = evidence([*fitted, *unenrolled], fitting)
    calibration = calibrate(targets, others, sources=sources)
    held_out = [each for each in trials if each.device not in fitting]
    scores = evidence(held_out, splits.keys() - fitting)[:2]
    right, wrong = (calibration.log10_lr(side).clip(min=0) for side in scores)
    rates = error_rates(held_out)
    print(f"\n{calibration}\n\nOn the cameras that did not set it: Cllr {cllr(right, wrong):.2f}")
    print(f"Wrong cameras' ratios above 2: {np.mean(wrong > 0.3):.2%} of {len(wrong):,}")
    for name, each in (*rates.named_rightly.items(), ("wrongly", rates.strangers_named)):
        print(f"Named, {name}: {each.described('cameras')}")
    if ship:
        encoded = msgspec.json.encode(validation.Validation(calibration, rates))
        validation.FILE.write_bytes(msgspec.json.format(encoded) + b"\n")
    print_cameras(splits, trials, groups_of(splits, folder / "groups.json"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the library and the scores")
    parser.add_argument("--ship", action="store_true", help="rewrite the shipped calibration")
    arguments = parser.parse_args()
    if not (CORPORA / CAMERAS[0].repository).is_dir():
        print("photo: skipped, as EARMARK_CORPORA does not hold the cameras' photos")
        sys.exit()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        main(folder, ship=arguments.ship)
