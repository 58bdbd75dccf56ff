"""What is learnt about a recording while it is decoded."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from earmark.findings import Caveat

TRUNCATED = Caveat("truncated", "The file ends early: only the part that is present was read.")

SeamKind = Literal["joined", "paused", "clock", "gap", "comfort-noise", "late"]

_TIMES_NAMED = 5


class Seam(NamedTuple):
    """A place where the samples do not simply run on, in seconds of the decoded sound.

    `seconds` is the silence that was put in or, for "clock", how far the file's clock jumps.
    """

    kind: SeamKind
    time_s: float
    seconds: float = 0.0


@dataclass
class Decoding:
    """The format is known by the first block, and the rest by the last.

    `expected_frames` is what a header promises, or 0; it serves only to set memory aside.
    """

    container: str = ""
    codec: str = ""
    rate: int = 0
    channels: int = 0
    frames: int = 0
    expected_frames: int = 0
    coded_bytes: int = 0
    speech_coded_bytes: int = 0
    seams: list[Seam] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)

    def name(self, container: str, codec: str) -> None:
        """Record the format, which for joined files is that of the first."""
        self.container, self.codec = self.container or container, self.codec or codec

    def note(self, *caveats: Caveat) -> None:
        """Keep the first caveat of each code."""
        for caveat in caveats:
            if all(known.code != caveat.code for known in self.caveats):
                self.caveats.append(caveat)

    def mark(self, kind: SeamKind, time_s: float, seconds: float = 0.0) -> None:
        """Record a seam. Silence that continues the last seam's lengthens it."""
        last = self.seams[-1] if self.seams else None
        continues = last and last.kind == kind and abs(last.time_s + last.seconds - time_s) < 1e-6
        if last and continues and kind != "clock":
            self.seams[-1] = last._replace(seconds=last.seconds + seconds)
        else:
            self.seams.append(Seam(kind, time_s, seconds))

    def note_seams(self) -> None:
        """Turn the seams into caveats, once all are known."""
        for kind in dict.fromkeys(seam.kind for seam in self.seams):
            kinds = ("gap", "comfort-noise") if kind in ("gap", "comfort-noise") else (kind,)
            self.note(_caveat([seam for seam in self.seams if seam.kind in kinds]))


def _caveat(seams: list[Seam]) -> Caveat:
    kinds, total_s = {seam.kind for seam in seams}, sum(seam.seconds for seam in seams)
    places = [
        f"{seam.time_s:.2f} s" + (f" (by {seam.seconds:+,.1f} s)" if "clock" in kinds else "")
        for seam in seams[:_TIMES_NAMED]
    ]
    more = len(seams) - len(places)
    times = ", ".join(places) + (f" and {more:,} more places" if more else "")
    if "joined" in kinds:
        text = f"This is {len(seams) + 1} files joined end to end, at {times}. All were read."
        return Caveat("chained-streams", text)
    if "paused" in kinds:
        text = f"The encoder starts afresh at {times}, as when a recorder is paused."
        return Caveat("recording-paused", text)
    if "clock" in kinds:
        text = (
            f"The file's clock jumps at {times}, as after a long pause or where recordings are "
            "joined. The sound was read straight on, so later times differ from the clock's."
        )
        return Caveat("clock-break", text)
    if "late" in kinds:
        text = f"The sound starts {total_s:.2f} s late. Silence stands before it, as in a player."
        return Caveat("late-start", text)
    if kinds == {"comfort-noise"}:
        what, where = "comfort-noise pauses", ""
    else:
        what, where = "missing or damaged audio", f", at {times}"
    text = f"{total_s:.2f} s of {what} were filled with silence to keep the timeline{where}."
    return Caveat("gaps-filled", text)
