"""Labelled speech for training, calibration and evaluation: a user's files, and shifted copies."""

import functools
import itertools
import zlib
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from earmark.dsp.pieces import pieces
from earmark.dsp.pitch_shift import pitch_ratio
from earmark.errors import InputError, ParameterError
from earmark.findings import Refusal
from earmark.io.audio import AudioOptions
from earmark.io.files import NamedPath, PathLike
from earmark.io.manifests import OnCaveat, files_below, table_of_files
from earmark.io.tables import TABLE_SUFFIXES
from earmark.parallel import Workers
from earmark.voice.model import shipped_model
from earmark.voice.network.inference import Windows, listen
from earmark.voice.scoring import holds_speech
from earmark.voice.shifters import find_shifter, installed_tools

Sources = PathLike | Iterable[PathLike]

SHIFTS = (-8.0, -4.0, -2.0, 2.0, 4.0, 8.0)
CLIP_S = 6
# More from one recording would only outweigh the other speakers.
MOST_CLIPS_PER_FILE = 20
OWN_TOOL = "supplied"


class Source(NamedTuple):
    path: NamedPath
    speaker: str
    disguised: bool = False


class Trial(NamedTuple):
    """One clip. `tool` is None for natural speech; `semitones` also for a supplied disguise."""

    speaker: str
    windows: Windows
    tool: str | None = None
    semitones: float | None = None


class Dataset(NamedTuple):
    trials: list[Trial]
    refused: list[Refusal]


def find_sources(
    sources: Sources,
    *,
    disguised: bool = False,
    encoding: str | None = None,
    on_caveat: OnCaveat = lambda _: None,
) -> list[Source]:
    """List files, folders `[SPEAKER/]FILE`, and tables with the columns `path[,speaker]`.

    A file whose speaker is not given counts as a speaker of its own.
    """
    found = []
    for source in (
        sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]
    ):
        if PurePath(source).suffix.lower() in TABLE_SUFFIXES:
            rows = table_of_files(
                source, optional=["speaker"], encoding=encoding, on_caveat=on_caveat
            )
            found += [(row.path, row.labels["speaker"]) for row in rows]
        else:
            found += [(file, "".join(folders[:1])) for file, folders in files_below(source)]
    return [Source(file, speaker or str(file), disguised) for file, speaker in dict(found).items()]


def paired(originals: list[Source], disguised: list[Source]) -> list[Source]:
    """Give a disguised file with no speaker that of the original whose name it contains."""
    stems = sorted(((s.path.location.stem, s.speaker) for s in originals), key=lambda s: -len(s[0]))
    speakers = {source.speaker for source in originals}

    def speaker_of(copy: Source) -> str:
        if copy.speaker in speakers:
            return copy.speaker
        return next((who for stem, who in stems if stem in copy.path.location.stem), copy.speaker)

    return [copy._replace(speaker=speaker_of(copy)) for copy in disguised]


def gather(
    sources: Sequence[Source],
    *,
    tools: Sequence[str] = (),
    shifts: Sequence[float] = (),
    seed: int = 0,
    audio: AudioOptions,
    workers: Workers,
) -> Dataset:
    """Listen to each clip, and to a copy of each natural one for each shift.

    The copies take the `tools` in turn: all that are installed, if none is named. A file counts
    once, by whatever names it is given.
    """
    tools = [find_shifter(tool).name for tool in tools] or installed_tools()
    if 1.0 in map(pitch_ratio, shifts):
        raise ParameterError("a shift of 0 semitones is no disguise")
    hear = functools.partial(_trials, tools=tools, shifts=shifts, seed=seed, audio=audio)
    by_hash: dict[str, list[Trial]] = {}
    refused = []
    for answer in workers.answer(hear, sources, "Listening"):
        if isinstance(answer, Refusal):
            refused.append(answer)
        else:
            by_hash.setdefault(*answer)
    return Dataset([trial for trials in by_hash.values() for trial in trials], refused)


def _trials(
    source: Source, tools: Sequence[str], shifts: Sequence[float], seed: int, audio: AudioOptions
) -> tuple[str, list[Trial]]:
    stream = audio.open(source.path)
    hear = functools.partial(
        listen, rate=stream.rate, weights=shipped_model().network, with_statistics=True
    )
    rng = np.random.default_rng([seed, zlib.crc32(str(stream.input.sha256).encode())])
    turns = itertools.cycle(rng.permutation(tools).tolist())
    clips = pieces(stream.blocks(), CLIP_S * stream.rate, least=CLIP_S * stream.rate // 3)
    spoken = ((clip, windows) for clip in clips if holds_speech(windows := hear([clip])))
    trials = []
    for clip, windows in itertools.islice(spoken, MOST_CLIPS_PER_FILE):
        trials.append(Trial(source.speaker, windows, OWN_TOOL if source.disguised else None))
        # Programs take 16-bit files, which would add noise to a faint clip.
        loud = clip / np.abs(clip).max()
        for semitones, tool in zip(rng.permutation(shifts).tolist(), turns, strict=False):
            copy = hear([find_shifter(tool)(loud, stream.rate, semitones)])
            trials.append(Trial(source.speaker, copy, tool, semitones))
    if not trials:
        raise InputError(source.path, "there is too little speech in it")
    return str(stream.input.sha256), trials
