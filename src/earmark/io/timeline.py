"""Setting decoded frames against their file's clock, so that times are those a player shows.

A frame's lead is its timestamp less the duration of the frames before it. Jitter moves the lead
and gives it back. Lost packets raise it for good, and a clock that restarts lowers it for good.
"""

import itertools
import statistics
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

# The clock and the samples may differ by this much without a word: a syllable.
SLACK_S = 0.25
# A longer pause is named and not filled: it is as likely a new clock, and would be all silence.
LONGEST_FILLED_S = 600.0
# Enough to judge a stream's pace by, although some containers stamp only every tenth frame.
PACE_FRAMES = 512

# Encoders' delays stay below this, and players hide them.
_LEAST_LATE_S = 0.1
# Timestamps are rounded to a millisecond or two, and a lost packet is at least 10 ms.
_LEAST_GAP_S = 0.008
# About three seconds, within which delayed packets catch up.
_LASTING_FRAMES = 128
_USUAL_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000)
# Half the distance between the nearest of those rates.
_RATE_TOLERANCE = 0.04
_LEAST_PACE_FRAMES = 16


class Timed(NamedTuple):
    """A decoded `frame`, or None for a packet without sound. `start_s` is its timestamp.

    `is_pause` says that the packet was meant to have none.
    """

    start_s: float | None
    seconds: float
    frame: Any
    is_pause: bool = False


class Jump(NamedTuple):
    """The clock moves by `seconds` before the next frame."""

    seconds: float


def rate_by_clock(frames: Sequence[Timed], stated: int) -> int:
    """Return the usual rate at which the first frames keep pace with their clock, or `stated`."""
    steps = [
        (after.start_s - before.start_s, before.seconds)
        for before, after in itertools.pairwise(frames)
        if before.start_s is not None and after.start_s is not None and before.seconds
    ]
    if len(steps) < _LEAST_PACE_FRAMES:
        return stated
    paces = [clock / seconds for clock, seconds in steps]
    typical = statistics.median(paces)
    if abs(typical - 1) > _RATE_TOLERANCE and (rate := _agreed_rate(paces, stated)):
        return rate
    quarters = (steps[k * len(steps) // 4 : (k + 1) * len(steps) // 4] for k in range(4))
    sums = (map(sum, zip(*quarter, strict=True)) for quarter in quarters)
    rate = _agreed_rate([clock / seconds for clock, seconds in sums], stated) or stated
    # Lost packets also make the clock outrun the samples, but leave the typical step as it was.
    return stated if rate < stated and typical < (1 + stated / rate) / 2 else rate


def _agreed_rate(paces: list[float], stated: int) -> int | None:
    votes = Counter(
        rate
        for pace in paces
        for rate in _USUAL_RATES
        if abs(pace * rate / stated - 1) < _RATE_TOLERANCE
    )
    agreed = next((rate for rate, count in votes.items() if 4 * count >= 3 * len(paces)), None)
    return None if agreed and abs(agreed / stated - 1) < _RATE_TOLERANCE else agreed


class Clock:
    """Follows one stream. `zero_s` is the timestamp at which a player starts counting.

    Afterwards `drift_s` is how far the clock ended ahead of the frames and jumps together, and
    `end_s` is where it ended.
    """

    def __init__(self, zero_s: float | None, least_gap_frames: float) -> None:
        self._least_gap_frames = least_gap_frames
        self._level, self.end_s = zero_s, 0.0
        self._recent: deque[float] = deque(maxlen=_LASTING_FRAMES)

    @property
    def drift_s(self) -> float:
        return statistics.median(self._recent) if self._recent else 0.0

    def follow(self, frames: Iterable[Timed]) -> Iterator[Timed | Jump]:
        """Yield the frames, with a `Jump` wherever the clock moves for good."""
        waiting: deque[Timed] = deque()
        leads: deque[float] = deque()
        elapsed, lead, previous_s = 0.0, self._level or 0.0, 0.0
        for frame in itertools.chain(frames, [None]):
            if frame is not None:
                lead = lead if frame.start_s is None else frame.start_s - elapsed
                elapsed += frame.seconds
                waiting.append(frame)
                leads.append(lead)
            while len(waiting) > (0 if frame is None else _LASTING_FRAMES):
                if jump := self._jump(leads, previous_s):
                    yield Jump(jump)
                previous_s = waiting[0].seconds
                leads.popleft()
                yield waiting.popleft()
        self.end_s = lead + elapsed

    def _jump(self, leads: deque[float], frame_s: float) -> float:
        recent, jump = self._recent, 0.0
        if not recent or self._level is None:
            late = 0.0 if self._level is None else leads[0] - self._level
            self._level = leads[0]
            recent.append(0.0)
            return late if late > _LEAST_LATE_S else 0.0
        step = leads[0] - self._level - recent[-1]
        if step > _LEAST_GAP_S:
            lasting = min(leads) - self._level
            least_s = min(max(_LEAST_GAP_S, self._least_gap_frames * frame_s), SLACK_S)
            if lasting - max(recent) > least_s:
                # Delay only ever adds to a lead, so the least leads show the true clock.
                jump = lasting - max(min(recent), recent[-1] - SLACK_S)
        elif step < -SLACK_S - frame_s and max(leads) - self._level - min(recent) < -SLACK_S:
            jump = step
        self._level += jump
        recent.append(leads[0] - self._level)
        return jump
