"""What earmark says about where one recording came from."""

from typing import Literal

import msgspec

from earmark.findings import Finding

Verdict = Literal["as-recorded", "processed", "edited", "inconclusive"]
WriterKind = Literal["recorder", "converter", "library"]
Codec = Literal["aac", "mp3", "vorbis"]
Sign = Literal["grid", "hum", "edit-list", "join", "waveform"]


class Writer(msgspec.Struct, frozen=True, kw_only=True):
    """The program that a file's structure is consistent with, and the traces that say so."""

    name: str
    title: str
    kind: WriterKind
    traces: tuple[str, ...]


class Coding(msgspec.Struct, frozen=True, kw_only=True):
    """A lossy coding that the sound went through before the file's own.

    It shows in `seen_s` seconds of the sound. `bit_rate` is a rough figure for one channel, in
    bits a second: high rates read low, and it is None where later steps have blurred the traces.
    """

    codec: Codec
    sample_rate: int
    bit_rate: int | None = None
    seen_s: float


class Edit(msgspec.Struct, frozen=True, kw_only=True):
    """A cut or a repeated passage, and the `sign` that shows it.

    A cut lies between `start_s` and `end_s`, and `time_s` is the middle. A repeat starts at
    `time_s` and has the same sound as the passage at `same_as_s`. Both passages are listed, as
    nothing shows which is the copy.
    """

    kind: Literal["cut", "repeat"]
    time_s: float
    start_s: float
    end_s: float
    sign: Sign
    same_as_s: float | None = None


class Compared(msgspec.Struct, frozen=True):
    """One trace, beside the values that known recordings have."""

    trace: str
    value: str
    known: tuple[str, ...]


class Likeness(msgspec.Struct, frozen=True, kw_only=True):
    """A comparison with recordings known to come from one `device`, or from the claimed source.

    `different` holds the traces of structure that none of them shares. `settings` holds those
    that differ but that a user's choice, an update or the length of a recording can change.
    """

    device: str | None
    recordings: int
    verdict: Literal["consistent", "different", "inconclusive"]
    same: tuple[str, ...]
    different: tuple[Compared, ...]
    settings: tuple[Compared, ...]


class OriginFinding(Finding, frozen=True, kw_only=True):
    """What wrote a recording, and whether it was re-saved or cut.

    `structure` holds every trace that was read. `tags` and `dates` are what the file says of
    itself, which anyone can change.
    """

    verdict: Verdict
    writer: Writer | None
    tags: dict[str, str]
    dates: dict[str, str]
    earlier_codings: tuple[Coding, ...]
    edits: tuple[Edit, ...]
    like: tuple[Likeness, ...] = ()
    structure: dict[str, str]
    duration_s: float
