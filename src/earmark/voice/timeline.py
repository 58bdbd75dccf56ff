"""Which stretches of a recording were changed, and which of them share a disguise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark._typing import Floats, Indices
from earmark.voice.estimation import alteration, estimate, same_disguise
from earmark.voice.findings import Shift, Stretch
from earmark.voice.model import Scale, Settings
from earmark.voice.network import outputs
from earmark.voice.network.inference import WINDOW_S
from earmark.voice.scoring import Channel, Search, Speech
from earmark.voice.segmentation import combined, likeliest_states, runs_of

# The timeline turns between natural and changed only for this many search penalties' worth of
# score, and one window gives at most a little more than the two turns around it cost.
SWITCH_PENALTIES = 1.5
MOST_PENALTIES_A_WINDOW = 3.5
# Inside a changed stretch, a new kind of change must be likelier by this much, in log odds, and one
# window gives at most the second figure. So a short new stretch takes two or three windows.
NEW_KIND_COST = 3.5
MOST_AGAINST_A_KIND = 4.0
# A stretch shares another's disguise only if its own log odds of a shift reach this.
LEAST_SHARED_ODDS = -0.5


class Run(NamedTuple):
    channel: Channel
    rows: Indices


class Timeline(NamedTuple):
    stretches: tuple[Stretch, ...]
    shifts: tuple[Shift, ...]
    disguised_share: float


class _Evidence(NamedTuple):
    """One search, read on its scale."""

    speech: Speech
    found: Search
    scale: Scale

    @property
    def passed(self) -> bool:
        return self.scale.passes(self.found.best.against)

    def against(self, runs: Sequence[Run], *, alone: bool = False) -> Floats:
        """Return the log odds of some runs, in this recording or as one of their own."""
        odds = np.concatenate([self.found.odds[run.channel][run.rows] for run in runs])
        mean = np.average(odds, axis=0, weights=_pooled(self.speech, runs)[1])
        charge = self.scale.charge.of(len(odds), 1 if alone else self.found.searched)
        return np.asarray(mean - charge)

    def score(self, run: Run, *, alone: bool = False) -> float:
        return float(combined(self.against([run], alone=alone)))

    def decided_in(self, run: Run) -> bool:
        """Return whether this search's verdict came from the run."""
        holds_peak = run.channel == self.found.channel and self.found.peak in run.rows
        return holds_peak and self.passed

    def shows(self, runs: Sequence[Run]) -> bool:
        """Return whether runs would raise the alarm by themselves, together or apart."""
        parts = runs, *([run] for run in runs)
        alarming = any(self.scale.passes(self.against(part).tolist()) for part in parts)
        return (alarming and self.passed) or any(map(self.decided_in, runs))

    def log10_lr(self, run: Run) -> float:
        return self.scale.log10_lr(self.score(run, alone=True))


def timeline(
    speech: Speech, shift_search: Search, change_search: Search | None, settings: Settings
) -> Timeline:
    """List the changed stretches of a recording in which one of the searches passed."""
    shifted = _Evidence(speech, shift_search, settings.shifted)
    altered = None
    if change_search and settings.altered:
        altered = _Evidence(speech, change_search, settings.altered)
    every = [shifted, altered] if altered else [shifted]
    runs = [run for channel in speech for run in _changed_runs(channel, every)]

    stretches, shifts, disguised_s = [], [], 0.0
    for group in filter(shifted.shows, _by_disguise(runs, shifted, settings)):
        logits, weights = _pooled(speech, group)
        shifts.append(shift := estimate(logits, weights, settings.interval_tail))
        disguised_s += float(weights.sum())
        taken = set(map(id, group))
        runs = [run for run in runs if id(run) not in taken]
        stretches += [
            _stretch(speech, run, shifted.log10_lr(run), shift) for run in _joined(speech, group)
        ]
    for family in outputs.ALTERATIONS:
        group = [run for run in runs if alteration(*_pooled(speech, [run])) == family]
        if altered and group and altered.shows(group):
            stretches += [
                _stretch(speech, run, altered.log10_lr(run), None) for run in _joined(speech, group)
            ]
    share = disguised_s / sum(float(windows.voiced_s.sum()) for windows in speech.values())
    stretches.sort(key=lambda stretch: (stretch.start_s, stretch.channel or 0))
    return Timeline(tuple(stretches), tuple(shifts), float(f"{share:.2g}"))


def _changed_runs(channel: Channel, evidence: list[_Evidence]) -> Iterator[Run]:
    """Yield the runs of windows that are not natural, cut at pauses and at each new change."""
    windows, penalty = evidence[0].speech[channel], evidence[0].scale.charge.penalty
    margins = [each.found.odds[channel][:, 0] - each.scale.threshold for each in evidence]
    margin = (np.max(margins, axis=0) / penalty).clip(max=MOST_PENALTIES_A_WINDOW)
    gains = np.column_stack([np.zeros_like(margin), margin])
    for each in evidence:
        # Whatever else is smoothed away, the window that did most for a verdict is shown.
        if each.passed and each.found.channel == channel:
            gains[each.found.peak, 0] = -np.inf
    changed = likeliest_states(gains, SWITCH_PENALTIES)
    pauses = np.cumsum(np.append(0, windows.start_s[1:] - windows.end_s[:-1] > WINDOW_S))
    for rows in runs_of(np.arange(len(changed)), 2 * pauses + changed):
        if changed[rows[0]]:
            kinds = likeliest_states(_kind_gains(windows.logits[rows]), NEW_KIND_COST)
            yield from (Run(channel, part) for part in runs_of(rows, kinds))


def _kind_gains(logits: Floats) -> Floats:
    """Return how well each size of shift, and each other change, fits each window."""
    sizes = logits[:, outputs.SEMITONES]
    shift = outputs.log_sum(logits[:, outputs.SHIFTED])[:, None]
    fits = np.hstack([shift + sizes - sizes.max(axis=1)[:, None], logits[:, outputs.ALTERED]])
    return np.asarray((fits - fits.max(axis=1, keepdims=True)).clip(-MOST_AGAINST_A_KIND))


def _by_disguise(runs: list[Run], shifted: _Evidence, settings: Settings) -> list[list[Run]]:
    """Group the runs that may be shifted by the size of their shift, the best supported first."""
    groups: list[tuple[float, list[Run]]] = []
    least = min(LEAST_SHARED_ODDS, settings.threshold)
    for run in sorted(runs, key=lambda run: -shifted.score(run)):
        if shifted.score(run, alone=True) < least and not shifted.decided_in(run):
            continue
        own = estimate(*_pooled(shifted.speech, [run]), settings.interval_tail).semitones
        semitones, group = min(groups, key=lambda each: abs(each[0] - own), default=(0, []))
        if same_disguise(own, semitones):
            group.append(run)
        else:
            groups.append((own, [run]))
    return [group for _, group in groups]


def _pooled(speech: Speech, runs: Sequence[Run]) -> tuple[Floats, Floats]:
    return (
        np.concatenate([speech[run.channel].logits[run.rows] for run in runs]),
        np.concatenate([speech[run.channel].voiced_s[run.rows] for run in runs]),
    )


def _joined(speech: Speech, runs: list[Run]) -> Iterator[Run]:
    """Join the runs that follow one another with no other speech or long pause between."""
    for channel, windows in speech.items():
        if own := [run.rows for run in runs if run.channel == channel]:
            rows = np.sort(np.concatenate(own))
            pause_s = windows.start_s[rows[1:]] - windows.end_s[rows[:-1]]
            apart = np.append(0, (np.diff(rows) > 1) | (pause_s > WINDOW_S))
            yield from (Run(channel, part) for part in runs_of(rows, np.cumsum(apart)))


def _stretch(speech: Speech, run: Run, log10_lr: float, shift: Shift | None) -> Stretch:
    windows = speech[run.channel]
    return Stretch(
        start_s=round(float(windows.start_s[run.rows[0]]), 2),
        end_s=round(float(windows.end_s[run.rows[-1]]), 2),
        channel=run.channel,
        verdict="disguised" if shift else "altered",
        log10_lr=log10_lr,
        semitones=shift.semitones if shift else None,
        family=shift.family if shift else alteration(*_pooled(speech, [run])),
        keeps_formants=shift.keeps_formants if shift else None,
    )
