"""Deciding whether references are repeats of one sound, and learning that sound from them."""

import itertools
from collections.abc import Sequence

import numpy as np

from earmark.dsp.acoustics import correlate
from earmark.dsp.degradation import fast_length
from earmark.dsp.resampling import Samples, resample, resample_blocks
from earmark.dsp.spectra import decibels, irfft, rfft
from earmark.io.audio import AudioStream
from earmark.microphone.takes.alignment import (
    KnownSound,
    envelope,
    envelope_hop,
    excerpts,
    spread_evenly,
)

# Longer than the gap between a hammer's blows, shorter than any pause between repeats.
_LEAST_PAUSE_S = 0.2
_SMOOTHING_S = 0.04
_LEAST_CONTRAST_DB = 3.0
_LONGEST_SOUND_S = 10.0
_SHORTEST_SOUND_S = 0.25
_LEAD_S, _TAIL_S = 0.03, 0.15
_COMPARISON_RATE = 16_000
# Medians measured: 0.10 and 0.04 for two utterances by one speaker, 0.5 and 0.13 for two hits
# of a tom, 0.22 and 0.08 for one gunshot at -5 dB SNR.
_SAME_WAVEFORM, _SAME_WHITENED = 0.6, 0.07


def sound_events(stream: AudioStream, rate: int, most: int) -> list[Samples]:
    """Return a few of the stretches of sound that pauses set apart in a recording."""
    hop = envelope_hop(rate)
    loudness = envelope(resample_blocks(stream.blocks(), stream.rate, rate), rate)
    total = round(stream.duration_s * rate)
    spans = [
        (
            max(0, start * hop - round(_LEAD_S * rate)),
            min(total, stop * hop + round(_TAIL_S * rate)),
        )
        for start, stop in _loud_spans(loudness, rate / hop)
    ]
    # Clicks and bumps differ in length from the sound, which takes up most of the loud time.
    lengths = np.array([stop - start for start, stop in spans])
    usual = np.quantile(lengths, 0.5, weights=lengths**2.0, method="inverted_cdf")
    spans = [
        span for span, length in zip(spans, lengths, strict=True) if 0.6 < length / usual < 1.6
    ]
    longest = round(_LONGEST_SOUND_S * rate)
    chosen = [(start, min(stop, start + longest)) for start, stop in spread_evenly(spans, most)]
    return list(excerpts(resample_blocks(stream.blocks(), stream.rate, rate), chosen))


def _loud_spans(loudness: Samples, per_second: float) -> list[tuple[int, int]]:
    width = round(_SMOOTHING_S * per_second)
    if len(loudness) <= width:
        return [(0, len(loudness) + 1)]
    levels = decibels(np.convolve(loudness**2, np.ones(width) / width, "same"))[width // 2 :]
    floor, peak = np.percentile(levels[: len(levels) - width // 2], [5, 98])
    if peak - floor < _LEAST_CONTRAST_DB:
        return [(0, len(loudness))]
    # Close to the floor, to keep a decaying tail; but no more than 40 dB below the peak.
    loud = np.flatnonzero(levels > max(floor + min(6, (peak - floor) / 2), peak - 40)) + width // 2
    breaks = np.flatnonzero(np.diff(loud) > _LEAST_PAUSE_S * per_second)
    starts, stops = loud[np.r_[0, breaks + 1]] - width // 2, loud[np.r_[breaks, -1]] + 1
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def waveform_likeness(first: Samples, second: Samples) -> tuple[float, float]:
    """Return the peak correlation of two sounds: as they are, and with their spectra flattened."""
    size = fast_length(len(first) + len(second))
    one, other = (rfft(sound - sound.mean(), size) for sound in (first, second))
    smoothing = np.ones(max(3, size // 256))
    flattened = (
        spectrum / np.sqrt(np.convolve(power, smoothing, "same") + 1e-3 * power.mean() + 1e-30)
        for spectrum in (one, other)
        for power in [np.abs(spectrum) ** 2]
    )

    def peak(left: np.ndarray, right: np.ndarray) -> float:
        scale = 2 * np.linalg.norm(left) * np.linalg.norm(right) / size**0.5
        return float(np.abs(irfft(left * right.conj())).max() / (scale + 1e-30))

    return peak(one, other), peak(*flattened)


def are_repeats(events_by_device: Sequence[Sequence[Samples]], rate: int) -> bool:
    """Return whether each device's successive events are, as a rule, the same sound."""
    likeness = [
        waveform_likeness(*(resample(event, rate, min(rate, _COMPARISON_RATE)) for event in pair))
        for events in spread_evenly(events_by_device, 12)
        for pair in itertools.pairwise(events)
    ]
    if not likeness:
        return False
    plain, whitened = np.median(likeness, axis=0)
    return bool(plain > _SAME_WAVEFORM or whitened > _SAME_WHITENED)


def learn_sound(events: Sequence[Samples], rate: int) -> KnownSound:
    """Return the sound that `events` are recordings of."""
    hop = envelope_hop(rate)
    typical = sorted(events, key=len)[len(events) // 2]
    # A file may begin at the onset, and any error of alignment would then cut into it.
    lead = round(_LEAD_S * rate)
    typical = np.pad(typical, (lead * int(typical[:lead].std() > 0.3 * typical.std()), 0))
    length = max(len(typical) // hop, round(_SHORTEST_SOUND_S * rate / hop))
    waveform = next(excerpts([typical], [(0, length * hop)]))
    pattern = envelope([waveform], rate)
    mean = np.zeros(length, np.float32)
    for event in events:
        padded = np.pad(envelope([event], rate), length)
        start = int(correlate(padded, pattern).argmax())
        mean += padded[start : start + length] / (np.linalg.norm(padded) + 1e-20)
    return KnownSound(rate, waveform / (np.abs(waveform).max() + 1e-20), mean / mean.max())
