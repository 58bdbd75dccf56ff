"""What limits a library and a judgement, and which references would lift the limit."""

from collections.abc import Iterator, Sequence

from earmark.findings import Caveat
from earmark.microphone.findings import Candidate
from earmark.microphone.references import References
from earmark.microphone.verdict import Fit, Judgement

# Below these, validation has met too few devices or takes for its rates to mean much.
_FEW_DEVICES, _FEW_TAKES = 5, 30
_MOST_NAMES = 4


def library_caveats(references: References, fit: Fit) -> Iterator[Caveat]:
    """Yield what limits every finding made with a library."""
    validation = fit.validation
    owners = validation.voices.owned if validation.voices else ()
    if owned := [name for name, has in zip(references.models, owners, strict=False) if has]:
        text = (
            f"The references of {_listing(owned)} hold one voice that another device's lack, so a "
            "likeness may be the speaker's and not the microphone's. These devices get no ratio "
            "short of a name, and do not count towards accuracy."
        )
        yield Caveat("one-voice", text)
    if validation.setups == 1:
        text = (
            "The references are from one session, so a device cannot be separated from its "
            "position and surroundings. The error rates hold only for that same set-up."
        )
        yield Caveat("one-session", text)
    if len(references.models) < _FEW_DEVICES or len(references.takes) < _FEW_TAKES:
        text = (
            f"{len(references.models)} devices and {len(references.takes)} takes say little about "
            "how alike devices can be, so no ratio can exceed "
            f"{10**validation.thresholds.calibration.highest:,.0f} and the error rates are rough."
        )
        yield Caveat("little-validation", text)
    if len({coding and coding.codec for coding in references.codings}) > 1:
        text = "The references differ in codec, which may be what tells the devices apart."
        yield Caveat("mixed-codecs", text)


def judgement_caveats(judgement: Judgement, best: Candidate) -> Iterator[Caveat]:
    """Yield what limits one judgement."""
    if judgement.other_setup:
        weight = (
            "Its ratios are calibrated on simulated changes of room."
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
    elif judgement.reach == "model":
        text = "The model is not stated, and another unit of the same model might match as well."
        yield Caveat("model-not-stated", text)


def references_needed(references: References, fit: Fit, judgement: Judgement) -> Caveat:
    """Say which reference recordings would settle what a judgement leaves open."""
    voices, best = fit.validation.voices, int(judgement.scores.argmax())
    if voices is None and judgement.other_setup:
        wanted = "the test sound on every device from where this file was made, or from six places"
    elif voices is None:
        wanted = "more repeats of a broadband sound on a fixed rig, in two or more sessions"
    elif voices.owned[best] or not voices.several[best]:
        wanted = (
            "the same five or more speakers, men and women, on every device, a minute in all, "
            "in the place where this file was made if that is known"
        )
    elif judgement.other_setup or fit.validation.setups == 1:
        wanted = "the speakers again on every device, in this file's place or in two more rooms"
    else:
        wanted = "this file's speaker on every device, in the same place and with the same app"
    few = len(references.models) < _FEW_DEVICES
    more = " More devices, above all of the same models, would allow larger ratios." if few else ""
    return Caveat("references-needed", f"To settle it, record {wanted}.{more}")


def _listing(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMES:
        return f"{len(names)} devices"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
