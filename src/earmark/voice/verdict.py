"""From what was heard in each channel to a verdict, a ratio and a timeline."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from earmark._typing import Floats
from earmark.findings import Caveat
from earmark.voice import cepstral
from earmark.voice.estimation import Estimate, estimate, same_disguise, upward_probability
from earmark.voice.findings import Stretch
from earmark.voice.model import VoiceModel
from earmark.voice.network.inference import WINDOW_S, Windows
from earmark.voice.segmentation import Span, best_span, likeliest_states

MIN_VOICED_S = 0.4
# About two words. The calibration rests mostly on longer clips.
SHORT_VOICED_S = 1.0
# Now and then a window of music passes for speech. Among other sounds, speech must last a while.
MOST_OTHER_SOUNDS_PER_WINDOW = 1
WINDOWS_IN_A_ROW = 3
# The timeline changes state only for this many search penalties' worth of score.
SWITCH_PENALTIES = 1.5


class _Run(NamedTuple):
    channel: int | None
    windows: Windows
    rows: slice
    score: float
    shift: Estimate

    @property
    def length(self) -> int:
        return int(self.rows.stop - self.rows.start)


def holds_speech(windows: Windows) -> bool:
    """Return whether a channel has enough speech for an opinion."""
    if windows.voiced_s.sum() < MIN_VOICED_S:
        return False
    gaps = windows.start_s[WINDOWS_IN_A_ROW - 1 :] - windows.start_s[: 1 - WINDOWS_IN_A_ROW]
    sustained = bool((gaps < WINDOWS_IN_A_ROW * WINDOW_S).any())
    return sustained or windows.other_sounds <= MOST_OTHER_SOUNDS_PER_WINDOW * len(windows.start_s)


def window_scores(windows: Windows, model: VoiceModel) -> Floats:
    method = model.settings.method
    if method == "network":
        return windows.network_scores
    return cepstral.scores(method, model.arrays, windows.statistics)


def judge(heard: Mapping[int | None, Windows], model: VoiceModel) -> dict[str, Any]:
    """Return the fields of a `VoiceFinding` that depend on the sound."""
    speech = {channel: windows for channel, windows in heard.items() if holds_speech(windows)}
    voiced_s = round(float(sum(windows.voiced_s.sum() for windows in speech.values())), 2)
    if not speech:
        reason = _why_no_speech(heard)
        return {"verdict": "inconclusive", "log10_lr": 0.0, "voiced_s": 0.0, "caveats": [reason]}

    settings = model.settings
    searched = sum(len(windows.start_s) for windows in speech.values())
    scores = {channel: window_scores(windows, model) for channel, windows in speech.items()}
    spans = {
        channel: best_span(scores[channel], windows.voiced_s, settings.search_penalty, searched)
        for channel, windows in speech.items()
    }
    score = max(spans.values()).score
    fields = {"log10_lr": model.log10_lr(score), "voiced_s": voiced_s}
    caveats = [_SHORT] if voiced_s < SHORT_VOICED_S else []
    if score <= settings.threshold:
        leaning = [_LEANING] if fields["log10_lr"] >= 0.3 else []
        return fields | {"verdict": "not-detected", "caveats": caveats + leaning}

    runs = [
        run
        for channel, windows in speech.items()
        for run in _runs(channel, windows, scores[channel], spans[channel], model)
    ]
    timeline, shift, disguised_s = _timeline(runs, searched, model)
    return fields | {
        "verdict": "disguised",
        "semitones": shift.semitones,
        "semitones_interval": shift.interval,
        "family": shift.family,
        "keeps_formants": shift.keeps_formants,
        "disguised_share": round(min(1.0, disguised_s / voiced_s), 2),
        "timeline": timeline,
        "caveats": caveats + _RIVAL_EXPLANATIONS.get(shift.family, []),
    }


def _runs(
    channel: int | None, windows: Windows, scores: Floats, span: Span, model: VoiceModel
) -> Iterator[_Run]:
    """Label each window natural, lowered or raised, and yield the runs that are not natural."""
    settings = model.settings
    margin = (scores - settings.threshold) / settings.search_penalty
    upward = upward_probability(windows.logits).clip(0.02, 0.98)
    direction = np.log(np.column_stack([1 - upward, upward]))
    direction -= direction.max(axis=1, keepdims=True)
    gains = np.column_stack([np.zeros_like(margin), margin[:, None] + direction])
    if span.score > settings.threshold:
        # Whatever else is smoothed away, the window that did most for the verdict is shown.
        gains[span.start + int(margin[span.start : span.stop].argmax()), 0] = -np.inf
    states = likeliest_states(gains, SWITCH_PENALTIES)
    apart = windows.start_s[1:] - windows.end_s[:-1] > WINDOW_S
    cuts = [0, *(np.flatnonzero((np.diff(states) != 0) | apart) + 1).tolist(), len(states)]
    for rows in map(slice, cuts, cuts[1:]):
        if states[rows.start]:
            weights = windows.voiced_s[rows]
            score = float(np.average(scores[rows], weights=weights))
            shift = estimate(windows.logits[rows], weights, settings.interval_tail)
            yield _Run(channel, windows, rows, score, shift)


def _timeline(
    runs: list[_Run], searched: int, model: VoiceModel
) -> tuple[tuple[Stretch, ...], Estimate, float]:
    """Keep the runs that would raise the alarm alone, and those with the strongest one's shift."""
    settings = model.settings

    def charged(run: _Run) -> float:
        return float(run.score - settings.search_penalty * np.log(searched / run.length))

    strongest = max(runs, key=charged)

    def agrees(run: _Run) -> bool:
        return same_disguise(run.shift.semitones, strongest.shift.semitones)

    kept = [run for run in runs if agrees(run) or charged(run) > settings.threshold]
    shift = estimate(
        np.concatenate([run.windows.logits[run.rows] for run in kept if agrees(run)]),
        np.concatenate([run.windows.voiced_s[run.rows] for run in kept if agrees(run)]),
        settings.interval_tail,
    )
    stretches = [
        Stretch(
            start_s=round(float(run.windows.start_s[run.rows][0]), 2),
            end_s=round(float(run.windows.end_s[run.rows][-1]), 2),
            channel=run.channel,
            log10_lr=model.log10_lr(run.score),
            semitones=run.shift.semitones,
            family=run.shift.family,
            keeps_formants=run.shift.keeps_formants,
        )
        for run in kept
    ]
    disguised_s = float(sum(run.windows.voiced_s[run.rows].sum() for run in kept))
    return tuple(sorted(stretches, key=lambda stretch: stretch.start_s)), shift, disguised_s


def _why_no_speech(heard: Mapping[int | None, Windows]) -> Caveat:
    if any(windows.other_sounds for windows in heard.values()):
        return Caveat("not-speech", "The sound is more like music, tones or noise than speech.")
    text = "There is too little voiced speech to judge: about a second of speaking is needed."
    return Caveat("too-little-speech", text)


_SHORT = Caveat(
    "short-speech", "There is under a second of voiced speech, so errors are more likely."
)
_LEANING = Caveat(
    "below-threshold",
    "The evidence leans towards a disguise, but not far enough to say so: "
    "natural voices sometimes score as high.",
)
_TEMPO = Caveat(
    "tempo-change",
    "The same tools also speed up or slow down speech without changing its pitch, and leave the "
    "same traces when they do. Check that the tempo was not changed, above all if the shift is "
    "small.",
)
_RIVAL_EXPLANATIONS = {
    "splicing": [_TEMPO],
    "phase-vocoder": [_TEMPO],
    "speed": [
        Caveat(
            "unusual-voice",
            "A change of speed leaves no trace of its own, so this rests on the voice being "
            "implausibly high or deep. A child, an unusual voice or a file played at the wrong "
            "sample rate can look the same.",
        )
    ],
    "vocoder": [
        Caveat(
            "resynthesised",
            "The voice looks resynthesised. Text-to-speech and very low-rate codecs do that too, "
            "with no shift in pitch.",
        )
    ],
}
