"""Compare a file, trace by trace, with recordings known to come from one device or app."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from earmark.errors import InputError
from earmark.findings import Input
from earmark.io.containers import Structure, read_structure
from earmark.io.exhibit import Exhibit
from earmark.io.files import PathLike
from earmark.origin.findings import Compared, Likeness

# These change with the user's choices, with updates, or with a recording's length.
_SETTINGS = frozenset(
    {"sample rate", "channels", "channel mode", "bits", "bit rate", "Windows build"}
    | {"packets a page", "packet length", "tag encoder", "tag com.android.version"}
)
_WRITTEN_BY_THE_PROGRAM = ("encoder", "com.android.version")
# A bare WAV file has three traces of structure, and half the world's programs write them alike.
_LEAST_TELLING = 4


@dataclass(frozen=True)
class Known:
    """The traces of recordings from one `device`, or from the source claimed for the evidence."""

    device: str | None
    inputs: tuple[Input, ...]
    traces: tuple[dict[str, str], ...]

    @classmethod
    def read(
        cls, paths: Sequence[PathLike], device: str | None = None, *, skip_unusable: bool = False
    ) -> Self:
        """Read recordings, each once however often it is given.

        Raises `InputError` if one is missing, or is in no container whose structure is read.
        """
        by_hash = {}
        for exhibit in map(Exhibit.of, paths):
            try:
                by_hash[exhibit.input.sha256] = exhibit.input, _known_traces(exhibit)
            except InputError:
                if not skip_unusable:
                    raise
        inputs = tuple(each for each, _ in by_hash.values())
        return cls(device, inputs, tuple(traces for _, traces in by_hash.values()))

    def compare(self, examined: Input, structure: Structure) -> Likeness:
        """Compare a file with the recordings. It is never compared with itself."""
        ours = _comparable(structure)
        pairs = zip(self.inputs, self.traces, strict=True)
        others = [traces for known, traces in pairs if known.sha256 != examined.sha256]
        # A device may write several formats, and a mixture of their traces is none of them.
        alike = [each for each in others if each["container"] == ours.get("container")]
        names = dict.fromkeys(name for each in (ours, *alike) for name in each) if alike else {}
        rows = [
            Compared(name, ours.get(name, "none"), _values(name, alike or others))
            for name in (names or ["container"] * bool(others))
        ]
        same = tuple(row.trace for row in rows if row.value in row.known)
        apart = [row for row in rows if row.value not in row.known]
        different = tuple(row for row in apart if row.trace not in _SETTINGS)
        is_telling = len(set(same) - _SETTINGS) >= _LEAST_TELLING
        return Likeness(
            device=self.device,
            recordings=len(others),
            verdict="different" if different else "consistent" if is_telling else "inconclusive",
            same=same,
            different=different,
            settings=tuple(row for row in apart if row.trace in _SETTINGS),
        )


def _known_traces(path: PathLike) -> dict[str, str]:
    """Return the traces of a known recording, or raise `InputError` if it has none."""
    traces = _comparable(read_structure(path))
    if "container" not in traces:
        raise InputError(path, "this is not a recording in a container whose structure is read")
    return traces


def _values(name: str, known: Sequence[dict[str, str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(traces.get(name, "none") for traces in known))


def _comparable(structure: Structure) -> dict[str, str]:
    traces = dict(structure.traces)
    if traces.get("container") == "mp4":
        # Spare room comes and goes, and Android puts the index in it if the recording is short.
        layout = traces["layout"].replace("ftyp moov free mdat", "ftyp mdat moov")
        traces["layout"] = layout.replace(" free", "")
        # Only a recording that was transcribed has boxes of its own in the track.
        traces["track boxes"] = traces.get("track boxes", "none").removesuffix(" udta")
    for name in _WRITTEN_BY_THE_PROGRAM:
        if name in structure.tags:
            traces[f"tag {name}"] = structure.tags[name]
    return traces
