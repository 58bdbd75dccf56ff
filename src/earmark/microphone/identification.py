"""Which enrolled device made a recording; or, did this one?"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

import earmark
from earmark.findings import Caveat, Finding, Refusal
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.files import PathLike
from earmark.microphone.fitting import Fit, Judgement, Reach, Verdict
from earmark.microphone.library import Library
from earmark.microphone.questioned import Examiner, Questioned
from earmark.microphone.validation.error_rates import ErrorRates
from earmark.parallel import SERIAL, Workers, one_blas_thread

# With fewer devices than this, the pairs among them cannot support a ratio of 20.
_FEW_DEVICES = 5
_FEW_TAKES = 30


class Candidate(msgspec.Struct, frozen=True):
    """`probability` assumes even odds, beforehand, that the device is enrolled at all."""

    name: str
    model: str | None
    probability: float
    log10_lr: float


class Propositions(msgspec.Struct, frozen=True):
    """The two explanations that each `log10_lr` compares."""

    first: str
    second: str


class Comparison(Finding, frozen=True, kw_only=True):
    """`reach` says whether the evidence singles out the best candidate or only its model.

    It is None where models are not stated, or the evidence reaches neither. `error_rates` are
    from cross-validating the references under the condition that this file was compared in.
    """

    candidates: tuple[Candidate, ...]
    reach: Reach | None
    propositions: Propositions
    error_rates: ErrorRates


class Identification(Comparison, frozen=True, kw_only=True):
    """Every enrolled device is among the `candidates`, best first, whatever the verdict."""

    verdict: Verdict


class Verification(Comparison, frozen=True, kw_only=True):
    """The evidence for and against one claimed `device`."""

    verdict: Literal["supported", "contradicted", "inconclusive"]
    device: str
    log10_lr: float


def identify(
    library: Library, path: PathLike, *, audio: AudioOptions = DEFAULT_AUDIO
) -> Identification:
    """Compare a recording with every enrolled device. Raises `InputError` for an unusable file."""
    with one_blas_thread():
        return _identification(library, Examiner.of(library, audio).read(path), SERIAL)


def verify(
    library: Library, path: PathLike, device: str, *, audio: AudioOptions = DEFAULT_AUDIO
) -> Verification:
    """Weigh the claim that an enrolled `device` made a recording."""
    library.references.device_named(device)
    with one_blas_thread():
        return _verification(library, Examiner.of(library, audio).read(path), device, SERIAL)


def identify_all(
    library: Library,
    paths: Sequence[PathLike],
    *,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Iterator[Identification | Refusal]:
    """As `identify`, for a batch, in order. Workers read; refits happen here, once a condition."""
    for read in workers.answer(Examiner.of(library, audio).read, paths, "Comparing"):
        yield read if isinstance(read, Refusal) else _identification(library, read, workers)


def verify_all(
    library: Library,
    paths: Sequence[PathLike],
    device: str,
    *,
    audio: AudioOptions = DEFAULT_AUDIO,
    workers: Workers = SERIAL,
) -> Iterator[Verification | Refusal]:
    """As `verify`, for a batch, in order."""
    library.references.device_named(device)
    for read in workers.answer(Examiner.of(library, audio).read, paths, "Comparing"):
        yield read if isinstance(read, Refusal) else _verification(library, read, device, workers)


def withhold(finding: Identification, reason: Caveat) -> Identification:
    """Return a finding made inconclusive, its ratios set to 1, by something learnt elsewhere."""
    even = round(0.5 / len(finding.candidates), 4)
    candidates = tuple(Candidate(each.name, each.model, even, 0.0) for each in finding.candidates)
    return msgspec.structs.replace(
        finding, verdict="inconclusive", candidates=candidates, reach=None, caveats=(reason,)
    )


def _identification(library: Library, questioned: Questioned, workers: Workers) -> Identification:
    judgement, fields = _compare(library, questioned, workers)
    return Identification(verdict=judgement.verdict, **fields)


def _verification(
    library: Library, questioned: Questioned, device: str, workers: Workers
) -> Verification:
    judgement, fields = _compare(library, questioned, workers)
    claimed = list(library.references.models).index(device)
    log10_lr = _rounded(judgement.log10_lrs[claimed])
    named = judgement.verdict == "identified"
    verdict: Literal["supported", "contradicted", "inconclusive"] = "inconclusive"
    if named and judgement.scores.argmax() == claimed:
        verdict = "supported"
    elif (named or judgement.excluded[claimed]) and log10_lr < 0:
        verdict = "contradicted"
    return Verification(verdict=verdict, device=device, log10_lr=log10_lr, **fields)


def _compare(
    library: Library, questioned: Questioned, workers: Workers
) -> tuple[Judgement, dict[str, Any]]:
    fit = library.fit_under(questioned.condition, dataclasses.replace(workers, progress=None))
    with one_blas_thread():
        judgement = fit.judge(questioned.measures, may_exclude=questioned.may_exclude)
    if questioned.obstacles:
        nothing = np.zeros_like(judgement.scores)
        judgement = Judgement("inconclusive", judgement.scores, nothing, nothing > 0)
    devices = list(library.references.models.items())
    ratios = 10**judgement.log10_lrs
    probabilities = ratios / (ratios.sum() + len(devices))
    candidates = tuple(
        Candidate(
            name, model or None, round(float(probabilities[i]), 4), _rounded(judgement.log10_lrs[i])
        )
        for i in np.argsort(-judgement.scores, kind="stable")
        for name, model in [devices[i]]
    )
    same_setup = fit.validation.setups == 1 and not judgement.other_setup
    where = ", in the set-up of the references" if same_setup else ""
    method = library.references.method
    return judgement, {
        "input": questioned.input,
        "candidates": candidates,
        "reach": judgement.reach if candidates[0].model else None,
        "propositions": Propositions(
            f"this device made the recording{where}",
            f"another device, of the kinds enrolled, made it{where}",
        ),
        "error_rates": fit.validation.rates,
        "caveats": (
            *questioned.obstacles,
            *_judgement_caveats(judgement, candidates[0], on_rig=fit.profile.is_rig),
            *questioned.caveats,
            *_reference_caveats(library, questioned),
            *library_caveats(library, fit),
        ),
        "provenance": {
            "earmark": earmark.__version__,
            "method": method.name,
            "settings": method.paper,
            "library_sha256": library.file and library.file.sha256,
            "condition": questioned.condition.steps(method.rate),
        },
    }


def _rounded(log10_lr: float) -> float:
    return round(float(log10_lr), 3) + 0.0


def _judgement_caveats(judgement: Judgement, best: Candidate, *, on_rig: bool) -> Iterator[Caveat]:
    if judgement.other_setup:
        weight = (
            "Only broad features of the spectrum were weighed, with ratios calibrated on "
            "simulated changes of speaker and room."
            if judgement.log10_lrs.any()
            else "No ratio is given."
        )
        text = (
            "The recording matches no device in the set-up of the references: it was made in "
            f"another place or position, or by another device. {weight}"
        )
        yield Caveat("outside-conditions", text)
    if judgement.reach == "model" and best.model:
        text = (
            f"The evidence reaches the model, {best.model}, but does not single out one unit of it."
        )
        yield Caveat("model-only", text)
    elif judgement.verdict == "identified" and not best.model and not on_rig:
        text = "Models are not stated, and another unit of the same model might match as well."
        yield Caveat("model-not-stated", text)


def _reference_caveats(library: Library, questioned: Questioned) -> Iterator[Caveat]:
    for take in library.references.takes:
        if take.origin.file.sha256 == questioned.input.sha256:
            text = f"This file is a reference of {take.origin.device}, so a match is no evidence."
            yield Caveat("is-a-reference", text)
            return


def library_caveats(library: Library, fit: Fit) -> Iterator[Caveat]:
    """Yield what limits every finding made with a library."""
    references = library.references
    if fit.validation.setups == 1:
        text = (
            "The references are from one session, so a device cannot be separated from its "
            "position and surroundings. The error rates hold only for that same set-up."
        )
        yield Caveat("one-session", text)
    if len(references.models) < _FEW_DEVICES or len(references.takes) < _FEW_TAKES:
        text = (
            f"{len(references.models)} devices and {len(references.takes)} takes say little about "
            "how alike devices can be, so no ratio can exceed "
            f"{10**fit.validation.rule.calibration.highest:,.0f} and the error rates are rough."
        )
        yield Caveat("little-validation", text)
    codecs = {take.origin.coding and take.origin.coding.codec for take in references.takes}
    if len(codecs) > 1:
        text = "The references differ in codec, which may be what tells the devices apart."
        yield Caveat("mixed-codecs", text)
