"""References read into takes: aligned repeats of a known sound, or a few seconds of speech."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from earmark.dsp.quality import DIGITAL_SILENCE_POWER
from earmark.dsp.resampling import Samples, resample_blocks
from earmark.dsp.spectra import frame_blocks, frame_power
from earmark.errors import InputError
from earmark.findings import Caveat, Input, Refusal
from earmark.io.audio import AudioOptions, AudioStream
from earmark.microphone.conditions.channel import Coding
from earmark.microphone.source import Reference
from earmark.microphone.takes.alignment import KnownSound, excerpts, spread_evenly
from earmark.microphone.takes.known_sound import are_repeats, learn_sound, sound_events
from earmark.parallel import Workers, answer_or_refuse

HIGHEST_RATE = 48_000
SPEECH_TAKE_S = 6.0
# Shorter files, such as single words, are joined to others of their session.
_LEAST_SPEECH_TAKE_S = 4.0
# Envelopes of true repeats correlate above 0.7 even for drums; chance reaches about 0.4.
LEAST_LIKENESS = 0.5
LEAST_ENERGY_SHARE = 0.5
_EVENTS_PER_DEVICE = 3


class Origin(msgspec.Struct, frozen=True):
    """Where a take came from. `present` is the span of a repeat that its file held."""

    device: str
    session: str
    file: Input
    rate: int
    coding: Coding | None
    present: tuple[int, int]


@dataclass(frozen=True)
class Take:
    """A piece of a reference, scaled to 16 bits so that a library can keep it."""

    origin: Origin
    pcm: NDArray[np.int16]

    @classmethod
    def of(cls, origin: Origin, samples: Samples) -> Self:
        return cls(
            origin, np.round(samples * (32767 / (np.abs(samples).max() + 1e-20))).astype(np.int16)
        )

    @property
    def samples(self) -> Samples:
        # Half scale leaves room for a codec's overshoot.
        return self.pcm * np.float32(2**-16)


@dataclass
class Reading:
    """The takes of some references, and what could not be used or had to be repaired."""

    takes: list[Take] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    repairs: list[Caveat] = field(default_factory=list)


def by_device(references: Iterable[Reference]) -> dict[str, list[Reference]]:
    """Group references, keeping their order."""
    groups = defaultdict(list)
    for reference in references:
        groups[reference.device].append(reference)
    return dict(groups)


def find_known_sound(
    references: Sequence[Reference], audio: AudioOptions, workers: Workers
) -> KnownSound | None:
    """Return the sound that the references repeat, or None if they hold speech or the like."""
    groups = list(by_device(references).values())
    rates = [r for group in groups for r in _rates(spread_evenly(group, _EVENTS_PER_DEVICE), audio)]
    rate = min([HIGHEST_RATE, *rates])
    sample = functools.partial(_device_events, rate=rate, audio=audio)
    events = list(workers.map(sample, spread_evenly(groups, 12), "Listening"))
    if not are_repeats(events, rate):
        return None
    return learn_sound(list(itertools.chain(*events)), rate)


def _rates(references: Iterable[Reference], audio: AudioOptions) -> Iterable[int]:
    for reference in references:
        rate = answer_or_refuse(audio.rate_of, reference.path)
        if isinstance(rate, int):
            yield rate


def _device_events(references: list[Reference], rate: int, audio: AudioOptions) -> list[Samples]:
    events: list[Samples] = []
    for reference in spread_evenly(references, _EVENTS_PER_DEVICE):
        try:
            events += sound_events(audio.open(reference.path), rate, _EVENTS_PER_DEVICE)
        except InputError:
            continue  # Reported when the references are read in full.
    return spread_evenly(events, _EVENTS_PER_DEVICE)


def speech_pieces(stream: AudioStream, rate: int, most: int) -> list[Samples]:
    """Cut a recording of any length into pieces of about six seconds, leaving out silent ones."""

    def blocks() -> Iterable[Samples]:
        return resample_blocks(stream.blocks(), stream.rate, rate)

    if stream.is_in_memory and stream.duration_s < 1.5 * SPEECH_TAKE_S:
        return [np.pad(np.concatenate(list(blocks())), (0, 1))]
    hop = stream.rate // 10
    power = np.concatenate(
        [[0], *(frame_power(part) for part in frame_blocks(stream.blocks(), hop, hop))]
    )
    count = max(1, round(stream.duration_s / SPEECH_TAKE_S))
    edges = np.linspace(0, max(2, round(stream.duration_s * rate)), count + 1).astype(int).tolist()
    # The upper quartile, so that a piece needs speech for a good part of its length.
    levels = np.array([np.percentile(part, 75) for part in np.array_split(power, count)])
    audible = (levels > 0.01 * np.percentile(levels, 90)) & (levels > DIGITAL_SILENCE_POWER)
    spans = list(itertools.compress(itertools.pairwise(edges), audible | (levels == levels.max())))
    return list(excerpts(blocks(), spread_evenly(spans, most)))


def read_takes(
    references: Sequence[Reference],
    sound: KnownSound | None,
    *,
    rate: int,
    most: int,
    audio: AudioOptions,
    workers: Workers,
) -> Reading:
    """Read up to `most` takes of each device, spread over its sessions and files."""
    read = functools.partial(_read_device, sound=sound, rate=rate, most=most, audio=audio)
    whole = Reading()
    for part in workers.map(read, list(by_device(references).values()), "Reading references"):
        whole.takes += part.takes
        whole.refused += part.refused
        whole.repairs += part.repairs
    return whole


def keep_at_most(takes: Sequence[Take], most: int) -> list[Take]:
    """Thin one device's takes so that every session keeps a fair share."""
    sessions = defaultdict(list)
    for take in takes:
        sessions[take.origin.session].append(take)
    kept: dict[str, list[Take]] = {}
    for done, name in enumerate(sorted(sessions, key=lambda name: len(sessions[name]))):
        room = (most - sum(map(len, kept.values()))) // (len(sessions) - done)
        kept[name] = spread_evenly(sessions[name], max(1, room))
    return spread_evenly([take for name in sessions for take in kept[name]], most)


def _read_device(
    references: list[Reference], sound: KnownSound | None, rate: int, most: int, audio: AudioOptions
) -> Reading:
    reading = Reading()
    # Single words need several files to a take.
    references = spread_evenly(references, most * (2 if sound else 8))
    each = -(-2 * most // len(references))
    for reference in references:
        try:
            stream = audio.open(reference.path)
            pieces = _pieces(stream, sound, rate, min(most, each))
        except InputError as error:
            reading.refused.append(Refusal(Input(error.path), error.reason))
            continue
        source = reference.device, reference.session, stream.input, stream.rate, Coding.of(stream)
        reading.takes += [Take.of(Origin(*source, present), samples) for samples, present in pieces]
        reading.repairs += [Caveat(c.code, f"{reference.path}: {c.text}") for c in stream.caveats]
    reading.takes = keep_at_most(reading.takes if sound else _joined(reading.takes, rate), most)
    return reading


def _pieces(
    stream: AudioStream, sound: KnownSound | None, rate: int, most: int
) -> list[tuple[Samples, tuple[int, int]]]:
    if sound is None:
        return [(piece, (0, len(piece))) for piece in speech_pieces(stream, rate, most)]
    repeats = [
        repeat for repeat in sound.cut(stream, most=most) if repeat.likeness >= LEAST_LIKENESS
    ]
    if not repeats:
        raise InputError(stream.path, "it does not hold the sound that the other references repeat")
    whole = sound.most_complete(repeats)
    if sound.energy_share(whole[0].present) < LEAST_ENERGY_SHARE:
        raise InputError(stream.path, "it holds less than half of the sound that was played")
    return [(repeat.samples, repeat.present) for repeat in whole]


def _joined(takes: list[Take], rate: int) -> list[Take]:
    """Join short takes of one session; each keeps the origin of its first part."""
    least = _LEAST_SPEECH_TAKE_S * rate
    groups: list[list[Take]] = []
    for _, session in itertools.groupby(takes, lambda take: take.origin.session):
        first = len(groups)
        for take in session:
            if len(groups) > first and sum(len(part.pcm) for part in groups[-1]) < least:
                groups[-1].append(take)
            else:
                groups.append([take])
        if len(groups) > first + 1 and sum(len(part.pcm) for part in groups[-1]) < least / 2:
            groups[-2:] = [groups[-2] + groups[-1]]
    return [replace(group[0], pcm=np.concatenate([part.pcm for part in group])) for group in groups]
