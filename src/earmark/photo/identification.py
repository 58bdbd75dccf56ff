"""Which enrolled camera took a picture; or, did this one?"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import earmark
from earmark.findings import Caveat, Input, Propositions, Refusal, at_bound
from earmark.io.exhibit import Exhibit
from earmark.io.files import PathLike
from earmark.io.pictures import read_luminance
from earmark.parallel import SERIAL, Workers, one_blas_thread
from earmark.photo.devices import Device
from earmark.photo.findings import (
    Alignment,
    Candidate,
    Identification,
    Reach,
    Verification,
    not_sought,
)
from earmark.photo.library import Library
from earmark.photo.noise import Noise
from earmark.photo.placements import Match, match
from earmark.photo.tiles import bar, discounted
from earmark.photo.validation import shipped
from earmark.photo.verdict import Judgement, judge


def identify(library: Library, path: PathLike) -> Identification:
    """Compare a picture with every enrolled camera: as taken, turned, re-saved or shrunk.

    Args:
        library: from `enroll` or `Library.load`.
        path: a JPEG, HEIC, PNG or TIFF file. Its metadata is not used.

    Returns:
        A finding whose `verdict` is "identified" or "inconclusive". No camera is ever cleared.

    Raises:
        InputError: if the file cannot be used.

    Example:
        >>> finding = earmark.photo.identify(library, "questioned/photo-1.jpg")
        >>> finding.verdict, finding.candidates[0].name, finding.reach
        ('identified', 'camera-1', 'model')
    """
    named, fields = _compare(library, path, None)
    return Identification(verdict="identified" if named else "inconclusive", **fields)


def verify(library: Library, path: PathLike, device: str) -> Verification:
    """Weigh the claim that an enrolled `device` took a picture.

    The other cameras are compared too, since they show what units of a model share. The verdict
    is "supported" exactly when `identify` would name `device`.
    """
    named, fields = _compare(library, path, library.index(device))
    (claimed,) = (each for each in fields["candidates"] if each.name == device)
    return Verification(
        verdict="supported" if named else "inconclusive",
        device=device,
        log10_lr=claimed.log10_lr,
        **fields,
    )


def identify_all(
    library: Library, paths: Sequence[PathLike], *, workers: Workers = SERIAL
) -> Iterator[Identification | Refusal]:
    """As `identify`, for a batch, in order. A file that cannot be used gives a `Refusal`."""
    return workers.answer(functools.partial(identify, library), paths, "Comparing")


def verify_all(
    library: Library, paths: Sequence[PathLike], device: str, *, workers: Workers = SERIAL
) -> Iterator[Verification | Refusal]:
    """As `verify`, for a batch, in order."""
    library.index(device)
    return workers.answer(functools.partial(verify, library, device=device), paths, "Comparing")


def _compare(library: Library, path: PathLike, claimed: int | None) -> tuple[bool, dict[str, Any]]:
    exhibit = Exhibit.of(path)
    with one_blas_thread():
        picture = Noise(read_luminance(exhibit))
        matches = match(picture, [camera.levels for camera in library.cameras], remember=True)
        judgement = judge(library, picture, matches)
    if own := tuple(_is_a_reference(library, exhibit.input)):
        judgement = Judgement(judgement.leader, judgement.comparisons, own)
    devices, leader = library.devices, judgement.leader
    best = None if leader is None else matches[leader]
    calibration = shipped().calibration
    log10_lr = 0.0
    if best and not judgement.obstacles:
        evidence = discounted(best.score, judgement.comparisons)
        log10_lr = round(max(0.0, float(calibration.log10_lr(evidence))), 2)
    subject = leader if claimed is None else claimed
    reach = judgement.reach if subject == leader else None
    caveats = [*judgement.obstacles]
    if reach == "model" and leader is not None:
        caveats.append(_model_only(devices[leader]))
    if subject == leader and calibration.is_at_bound(log10_lr):
        caveats.append(at_bound(log10_lr))
    if not reach and not judgement.obstacles:
        asked = range(len(devices)) if claimed is None else [claimed]
        caveats += _why_missed(picture, [(devices[index], matches[index]) for index in asked])
    placement = best.placement if best and reach else None
    return bool(reach), {
        "input": exhibit.input,
        "candidates": _candidates(devices, matches, leader, log10_lr),
        "reach": reach,
        "bar": round(bar(judgement.comparisons), 1),
        "comparisons": judgement.comparisons,
        "alignment": placement and Alignment(round(placement.scale, 3), placement.part != (1, 1)),
        "propositions": _propositions(reach),
        "error_rates": shipped().error_rates,
        "caveats": (*caveats, not_sought()),
        "provenance": {
            "earmark": earmark.__version__,
            "method": "sensor pattern noise",
            "library_digest": library.digest,
        },
    }


def _candidates(
    devices: Sequence[Device], matches: Sequence[Match | None], leader: int | None, log10_lr: float
) -> tuple[Candidate, ...]:
    total = 10**log10_lr + 2 * len(devices) - 1
    scores = [found.score if found else -float("inf") for found in matches]
    return tuple(
        Candidate(
            devices[index].name,
            devices[index].model or None,
            round(10**own / total, 4),
            own,
            round(scores[index], 1) + 0.0 if matches[index] else None,
        )
        for index in sorted(range(len(devices)), key=lambda index: -scores[index])
        for own in [log10_lr if index == leader else 0.0]
    )


def _propositions(reach: Reach | None) -> Propositions:
    other = (
        "another camera, of its model or not," if reach == "unit" else "a camera of another model"
    )
    return Propositions("this camera took the picture", f"{other} took it")


def _is_a_reference(library: Library, file: Input) -> Iterator[Caveat]:
    for device in library.devices:
        if any(each.input.sha256 == file.sha256 for each in device.used):
            text = f"This file is a reference of {device.name}, so a match is no evidence."
            yield Caveat("is-a-reference", text)


def _model_only(device: Device) -> Caveat:
    model = device.model or "its model, which is not stated,"
    return Caveat(
        "model-only",
        f"No other unit of {model} was tested. Recent phones give every unit of a model some of "
        f"the same pattern, so the evidence reaches the model of {device.name}, not the unit.",
    )


def _why_missed(picture: Noise, asked: Sequence[tuple[Device, Match | None]]) -> Iterator[Caveat]:
    if unfit := [device.name for device, found in asked if not found]:
        text = (
            f"A picture of {picture.shape[1]} × {picture.shape[0]} pixels is larger than the frame "
            f"of {_listed(unfit)}, or too small, or of another shape, so they were not compared."
        )
        yield Caveat("not-compared", text)
    poor = ("weak", "unconfirmed")
    if weak := [device.name for device, found in asked if found and device.quality in poor]:
        text = f"The fingerprint of {_listed(weak)} is poor, and misses many of its own pictures."
        yield Caveat("weak-fingerprint", text)
    yield Caveat(
        "not-excluded",
        "A low score clears no camera: shrinking, cropping, zoom, stabilisation and dark or busy "
        "scenes all hide the pattern.",
    )


def _listed(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
