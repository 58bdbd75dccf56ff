"""Calibrate the networks and write them into the package. `python -m training.release WORK`

Every score used here comes from the network that never heard the clip's corpus.
"""

import sys
from pathlib import Path

import numpy as np

from earmark.evidence.calibration import calibrate
from earmark.voice.estimation import INTERVAL_COVERAGE, estimate
from earmark.voice.model import SHIPPED_PATH, Settings, VoiceModel
from earmark.voice.segmentation import best_span
from earmark.voice.training.thresholds import clip_scores, threshold_for, validation_of
from earmark.voice.verdict import holds_speech
from training.rotation import Heard, heard_left_out, trained_weights

FALSE_ALARMS = 0.05
# A corpus with fewer clips cannot show a rate of 5%.
LEAST_CLIPS = 20
LONG_WINDOWS = (15, 150, 1800)
PENALTIES = np.arange(0.4, 3, 0.1)
STORED_SCORES = 1000
MATERIAL = (
    "clips of up to 6 s from 11 corpora, each scored by a network that never heard its corpus"
)


def judged(heard: Heard) -> Heard:
    return [(row, windows) for row, windows in heard if holds_speech(windows)]


def natural_only(heard: Heard) -> Heard:
    return [(row, windows) for row, windows in heard if "tool" not in row]


def scores_of(heard: Heard, penalty: float) -> np.ndarray:
    clips = [windows for _, windows in heard]
    return clip_scores(clips, [clip.network_scores for clip in clips], penalty)


def populations(rows: list[dict]) -> dict[str, np.ndarray]:
    """Return a mask for each corpus, and one for the children."""
    corpora = np.array([row["corpus"] for row in rows])
    masks = {str(corpus): corpora == corpus for corpus in np.unique(corpora)}
    return masks | {"children": np.array([row["age_group"] == "child" for row in rows])}


def threshold_of(natural: Heard, penalty: float) -> float:
    """Return the lowest threshold that keeps every population within `FALSE_ALARMS`."""
    scores = scores_of(natural, penalty)
    masks = [m for m in populations([row for row, _ in natural]).values() if m.sum() >= LEAST_CLIPS]
    each = [np.quantile(scores[mask], 1 - FALSE_ALARMS, method="inverted_cdf") for mask in masks]
    # Off the clip that sets it, whose last digits differ between processors.
    return round(float(max(*each, threshold_for(scores, FALSE_ALARMS))) + 0.01, 2)


def long_scores(natural: Heard, windows: int, penalty: float, seed: int = 0) -> np.ndarray:
    """Score long recordings simulated by joining random natural clips: a new speaker in each."""
    rng = np.random.default_rng(seed)
    clips = [np.array([clip.network_scores, clip.voiced_s]) for _, clip in natural]
    joined = (
        np.hstack([clips[i] for i in rng.integers(len(clips), size=windows)])[:, :windows]
        for _ in range(200)
    )
    return np.array([best_span(*each, penalty, windows).score for each in joined])


def penalty_of(natural: Heard) -> float:
    """Return the lowest penalty at which long recordings raise no more alarms than short ones."""
    for penalty in PENALTIES:
        threshold = threshold_of(natural, penalty)
        short = np.mean(scores_of(natural, penalty) > threshold)
        if all(
            np.mean(long_scores(natural, n, penalty) > threshold) <= short for n in LONG_WINDOWS
        ):
            break
    return round(float(penalty), 1)


def coverage(caught: Heard, tail: float) -> float:
    intervals = [estimate(clip.logits, clip.voiced_s, tail).interval for _, clip in caught]
    low, high = np.transpose(intervals)
    truth = np.array([row["semitones"] for row, _ in caught])
    return float(np.mean((low <= truth) & (truth <= high)))


def calibrated(heard: Heard, weights: dict[str, np.ndarray]) -> VoiceModel:
    natural = natural_only(judged(heard))
    disguised = [(row, windows) for row, windows in judged(heard) if "tool" in row]
    penalty = penalty_of(natural)
    threshold = threshold_of(natural, penalty)
    targets, others = scores_of(disguised, penalty), scores_of(natural, penalty)
    speakers = len({row["speaker"] for row, _ in natural})
    calibration = calibrate(
        targets, others, independent_targets=speakers, independent_others=speakers
    )
    caught = [clip for clip, score in zip(disguised, targets, strict=True) if score > threshold]
    tails = np.arange(0.15, 0, -0.005).round(3)
    tail = next(tail for tail in tails if coverage(caught, tail) >= INTERVAL_COVERAGE)
    settings = Settings(
        method="network",
        threshold=threshold,
        calibration=calibration,
        search_penalty=penalty,
        interval_tail=float(tail),
        validation=validation_of(targets, others, threshold, calibration, MATERIAL),
    )
    # Users recalibrate their natural speech against these.
    stored = np.quantile(targets, (np.arange(STORED_SCORES) + 0.5) / STORED_SCORES)
    return VoiceModel(settings, weights | {"disguised_scores": stored.astype(np.float32)})


if __name__ == "__main__":
    work = Path(sys.argv[1])
    weights = trained_weights(work)
    model = calibrated(heard_left_out(work, "clean", weights), weights)
    model.save(SHIPPED_PATH)
    print(model.settings)
