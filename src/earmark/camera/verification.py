"""Whether a camera is the model it is claimed to be."""

import difflib

from earmark.camera.catalog.display import as_json
from earmark.camera.catalog.models import Catalog
from earmark.camera.findings import Claim, Verification
from earmark.camera.fscs import PAPER_FEATURES, whole
from earmark.camera.matching import explanation
from earmark.camera.matching.likelihood import Matcher, Posterior
from earmark.camera.reading.observations import Known, observe
from earmark.errors import InputError
from earmark.findings import Caveat

# A short list of values is taken at its word. Most long shop listings have a slip or two.
_SHORT_LIST = 12
# "Moderate" support on the verbal scale.
_DECISIVE_LOG10_LR = 1.0
_MOST_NAMES_SEARCHED = 20_000


def check_claim(catalog: Catalog, posterior: Posterior, model: str) -> Claim:
    """Compare an observation with the model of this name; of several, with the best fit."""
    named = catalog.find(model)
    if not named:
        return Claim(model, "not-in-catalog")
    best = max(named, key=posterior.scores.item)
    (evidence,) = explanation.evidence_for(catalog, posterior, [best])
    compared = [one.feature for one in evidence if one.agreement != "not listed"]
    contradictions = tuple(one.feature for one in evidence if one.agreement == "differs")
    is_basic = any(
        whole(catalog.feature(key)) in (*PAPER_FEATURES, "brand") for key in contradictions
    )
    log10_lr = explanation.log10_lr(posterior, named)
    if contradictions and (len(compared) <= _SHORT_LIST or log10_lr <= -_DECISIVE_LOG10_LR):
        verdict = "contradicted"
    elif contradictions:
        verdict = (
            "consistent" if log10_lr >= _DECISIVE_LOG10_LR and not is_basic else "inconclusive"
        )
    else:
        is_tested = bool(set(compared) - {"brand"}) and log10_lr > -_DECISIVE_LOG10_LR
        verdict = "consistent" if is_tested else "inconclusive"
    return Claim(model, verdict, catalog.names[best], log10_lr, contradictions, evidence)  # type: ignore[arg-type]


def verify(catalog: Catalog, known: Known, model: str | None = None) -> Verification:
    """Check what is known against `model`, or against the model that the source itself names.

    "consistent" means that nothing speaks against the claim, not that no other model fits.
    """
    observation = observe(catalog, known)
    model = model or observation.claim
    if not model:
        where = f"{observation.label} " if observation.label else "it "
        raise InputError(observation.input.path, f"{where}names no model; give one with --model")
    posterior = Matcher.of(catalog).posterior(observation.comparable(catalog))
    claim = check_claim(catalog, posterior, model)
    caveats = list(explanation.reading_caveats(catalog, observation, posterior))
    if claim.verdict == "not-in-catalog":
        similar = difflib.get_close_matches(model, catalog.names[:_MOST_NAMES_SEARCHED], 3, 0.7)
        if similar:
            caveats.append(
                Caveat("similar-names", f"The catalogue has {explanation.listing(similar)}.")
            )
    order, shortlisted = posterior.ranking(explanation.LEADERS)
    leaders = order[: explanation.LEADERS if posterior.observed else 0]
    return Verification(
        input=observation.input,
        label=observation.label,
        verdict=claim.verdict,
        model=model,
        listed_as=claim.listed_as,
        log10_lr=claim.log10_lr,
        contradictions=claim.contradictions,
        evidence=claim.evidence,
        candidates=explanation.candidates(catalog, posterior, leaders, shortlisted),
        observed=as_json(observation.values),
        unread=tuple(observation.unread),
        unrecognised=tuple(observation.unrecognised),
        caveats=tuple(caveats),
        provenance=explanation.provenance(catalog, observation, method="likelihood"),
    )
