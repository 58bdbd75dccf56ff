"""Which model of a catalogue a camera is."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec.structs import replace

from earmark.camera.catalog.display import as_json
from earmark.camera.catalog.models import Catalog
from earmark.camera.findings import CameraFinding, Candidate, Claim, Evidence
from earmark.camera.fscs import PAPER_EPSILON, Fscs
from earmark.camera.matching import explanation
from earmark.camera.matching.explanation import LEADERS, listing
from earmark.camera.matching.likelihood import Matcher, Posterior, best_first, shortlist
from earmark.camera.matching.measurement import Planner
from earmark.camera.matching.parameters import Parameters
from earmark.camera.reading.observations import Known, Observation, observe
from earmark.camera.verification import check_claim
from earmark.errors import ParameterError
from earmark.findings import Caveat

Verdict = Literal["identified", "shortlist", "not-in-catalog", "inconclusive"]

# A shortlist of one is an identification unless "not listed" is at least this probable.
_DOUBT_OF_LISTING = 0.2
# A model must not win merely because the catalogue says more about it than about a look-alike.
# This lead, on the features that both list, took the wrong identifications from 2.7% to about 2%.
_LEAST_LEAD_LOG10 = 0.7
_LEAST_AGREEING_FEATURES = 2
_NOT_IN_CATALOG_PROBABILITY = 0.75
_LONGEST_SHORTLIST = 25
# Cameras times models in one batch; with a dozen new values each, that takes about 200 MB.
_SCORES_AT_ONCE = 2_000_000
_TIED_SCORE = 1e-9


@dataclass(frozen=True)
class Method:
    """How models are scored. `epsilon`, in canonical units, and `threshold` are for FSCS."""

    name: Literal["likelihood", "fscs"] = "likelihood"
    epsilon: float = PAPER_EPSILON
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.name not in ("likelihood", "fscs"):
            raise ParameterError(f'the method is "likelihood" or "fscs", not {self.name!r}')
        if not 0 <= self.epsilon < float("inf") or not 0 <= (self.threshold or 0) <= 1:
            raise ParameterError("epsilon must be 0 or more, and the threshold from 0 to 1")
        if self.name == "likelihood" and (self.epsilon, self.threshold) != (PAPER_EPSILON, None):
            raise ParameterError("epsilon and a threshold apply only to the method fscs")


LIKELIHOOD = Method()


class Ranking(NamedTuple):
    """Rows of the catalogue, best first, of which the first `shortlisted` hold 95%."""

    models: list[int]
    probabilities: list[float]
    shortlisted: int
    not_in_catalog_probability: float


def rank(catalog: Catalog, observations: Iterable[Observation]) -> Iterator[Ranking]:
    """Yield the probabilities that `identify` would give, without the explanations."""
    matcher, waiting = Matcher.of(catalog), iter(observations)
    size = 1 + _SCORES_AT_ONCE // len(catalog)
    while batch := [one.comparable(catalog) for one in itertools.islice(waiting, size)]:
        for scores, probabilities, _, unlisted in matcher.weigh_all(batch):
            order, shortlisted = shortlist(scores, probabilities, LEADERS)
            listed = probabilities[order] * (1 - unlisted)
            yield Ranking(order.tolist(), listed.tolist(), shortlisted, unlisted)


def identify(
    catalog: Catalog,
    known: Known,
    *,
    method: Method = LIKELIHOOD,
    parameters: Parameters | None = None,
) -> CameraFinding:
    """Identify a camera from typed text, a mapping of names to values, or an `Observation`.

    Nothing that is typed is refused: what cannot be read is listed in the finding. `parameters`
    replaces the shipped ones with those from `fit`.

    >>> from earmark.camera import DEMO_CATALOG, load_catalog
    >>> catalog = load_catalog(DEMO_CATALOG)
    >>> identify(catalog, "weight: 1.5 lb\\nsize: Ø127 x 97 mm\\nresolution: 4 MP").verdict
    'identified'
    """
    observation = observe(catalog, known)
    observed = observation.comparable(catalog)
    posterior = Matcher.of(catalog, parameters).posterior(observed)
    caveats = list(explanation.reading_caveats(catalog, observation, posterior))
    order, shortlisted = posterior.ranking(LEADERS)
    if method.name == "fscs":
        terms = Fscs.of(catalog).terms(observed, method.epsilon)
        scores = terms.sum(axis=0).round(9)
        order = best_first(scores, scores.max() - _TIED_SCORE, LEADERS)
        passes = scores.max() > 0 and scores.max() >= (method.threshold or 0)
        shortlisted = int((scores == scores.max()).sum()) if passes else 0
        settings = {"epsilon": method.epsilon, "threshold": method.threshold}
        caveats.append(
            Caveat("not-calibrated", "An FSCS score is a similarity, not a probability.")
        )
    else:
        terms, settings = None, {}
        is_absent = posterior.unlisted >= _NOT_IN_CATALOG_PROBABILITY
        shortlisted = shortlisted if observed and not is_absent else 0
    order = order[: max(shortlisted, LEADERS)]
    candidates = explanation.candidates(catalog, posterior, order, shortlisted, terms)
    if shortlisted == 1 and terms is None:
        shortlisted = _with_look_alikes(candidates)
        candidates = tuple(
            replace(one, in_shortlist=place < shortlisted) for place, one in enumerate(candidates)
        )
    claim = check_claim(catalog, posterior, observation.claim) if observation.claim else None
    verdict = _verdict(posterior, candidates, shortlisted, method)
    measured = {key for key, _, is_setting in observed if not is_setting}
    leaders = order[: min(max(shortlisted, 2), LEADERS)].tolist()
    planned = Planner.of(catalog).next_measurement(posterior.probabilities, measured, leaders)
    is_calibrated = bool(observed) and terms is None
    return CameraFinding(
        input=observation.input,
        label=observation.label,
        verdict=verdict,
        candidates=candidates,
        not_in_catalog_probability=round(posterior.unlisted, 4) if terms is None else None,
        log10_lr=explanation.log10_lr(posterior, leaders[:1]) if is_calibrated else None,
        observed=as_json(observation.values),
        next_measurement=None if verdict == "not-in-catalog" else planned,
        claim=claim,
        unread=tuple(observation.unread),
        unrecognised=tuple(observation.unrecognised),
        caveats=(*_caveats(candidates, claim), *caveats),
        provenance=explanation.provenance(catalog, observation, method=method.name, **settings),
    )


def _with_look_alikes(candidates: Sequence[Candidate]) -> int:
    """Return the length of a shortlist that includes rivals which lose only for lack of data."""
    shortlisted = 1
    for place, rival in enumerate(candidates[1:], 2):
        pairs = zip(candidates[0].evidence, rival.evidence, strict=True)
        shared = [(best, other) for best, other in pairs if best.listed and other.listed]
        is_alike = _agreeing(other for _, other in shared) >= _LEAST_AGREEING_FEATURES
        if is_alike and sum(b.weight - o.weight for b, o in shared) < _LEAST_LEAD_LOG10:
            shortlisted = place
    return shortlisted


def _agreeing(evidence: Iterable[Evidence]) -> int:
    return sum(one.agreement == "agrees" and one.feature != "brand" for one in evidence)


def _verdict(
    posterior: Posterior, candidates: Sequence[Candidate], shortlisted: int, method: Method
) -> Verdict:
    best = candidates[0]
    if not posterior.observed or shortlisted > _LONGEST_SHORTLIST:
        return "inconclusive"
    if not shortlisted:
        return (
            "not-in-catalog" if method.name == "likelihood" or method.threshold else "inconclusive"
        )
    if method.name == "fscs":
        return "identified" if shortlisted == 1 else "shortlist"
    if posterior.unlisted >= 0.5:
        return "inconclusive"
    agreeing = _agreeing(best.evidence)
    is_sure = posterior.unlisted < _DOUBT_OF_LISTING and agreeing >= _LEAST_AGREEING_FEATURES
    return "identified" if shortlisted == 1 and is_sure else "shortlist"


def _caveats(candidates: Sequence[Candidate], claim: Claim | None) -> Iterator[Caveat]:
    best = candidates[0]
    twins = [one.name for one in candidates if one.group == best.group and one.in_shortlist]
    if len(twins) > 1:
        yield Caveat("indistinguishable", f"{listing(twins)} are the same in everything observed.")
    if differing := [one.label for one in best.evidence if one.agreement == "differs"]:
        yield Caveat("best-differs", f"The best fit, {best.name}, differs in {listing(differing)}.")
    if claim and claim.verdict == "contradicted":
        labels = [one.label for one in claim.evidence if one.agreement == "differs"]
        text = f"It is said to be {claim.model}, but that model differs in {listing(labels)}."
        yield Caveat("claim-contradicted", text)
    if claim and claim.verdict == "not-in-catalog":
        yield Caveat(
            "claim-not-listed", f"It is said to be {claim.model}, which is not in the catalogue."
        )
