"""Evidence that a codec set coefficients to zero on a given grid of frames.

In sound that was never coded, the real and imaginary parts of a line are alike. On a codec's grid
the real part is often zero while the imaginary part is not. Every score here is the surplus of
the one over the other, so it is centred on 0 whatever the spectrum or the level.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.dsp import codec_transforms as transforms
from earmark.dsp.codec_transforms import Lines
from earmark.dsp.resampling import Samples, resample
from earmark.dsp.spectra import frames, power_spectra
from earmark.origin.findings import Codec

Shape = Literal["kbd", "sine", "vorbis", "mp3"]

_CODECS: dict[Shape, Codec] = {"kbd": "aac", "sine": "aac", "vorbis": "vorbis", "mp3": "mp3"}
_ROUNDING_NOISE = 2.0**-30 / 12
# Dither and a rise in level lift the noise of 16-bit rounding about this far; more is sound.
_MOST_NOISE = 20 * _ROUNDING_NOISE
_LEAST_SIGNAL_TO_NOISE = 1e5
# Offsets this far apart are transformed; those between follow by turning the phase. That is
# accurate enough for a few harmonics, and each further one sees sharper zeros.
_SCAN_HOP = 64
_HARMONICS = 4
# At high bit rates only faint lines become zeros. Favouring them doubled the scan's score there.
_FAINT_LINE = 300
_SCAN_FRAMES_AT_ONCE = 8
# After resampling, the top of the band is lost and a grid may start between two samples.
_RESAMPLED_BAND, _RESAMPLED_STEPS = 0.9, 4
# Single-precision arithmetic leaves this share of a frame's mean power in a zero.
_EXACT_ZERO = 1e-12


class Transform(NamedTuple):
    """One codec's analysis, at the sample rate at which the codec is supposed to have run."""

    shape: Shape
    rate: int

    @property
    def codec(self) -> Codec:
        return _CODECS[self.shape]

    @property
    def frame(self) -> int:
        return transforms.MP3_LINES if self.shape == "mp3" else transforms.MDCT_LINES

    @property
    def span(self) -> int:
        return transforms.MP3_SPAN if self.shape == "mp3" else 2 * self.frame

    def lines(self, samples: Samples, hop: int) -> Lines:
        if self.shape == "mp3":
            return transforms.mp3_lines(samples, hop)
        return transforms.mdct_lines(samples, hop, self.shape)


class Grid(NamedTuple):
    """Frames start `offset` samples into the recording, and every frame after.

    `blur` is the power left in a zero, as a share of its line's: later codecs fill zeros in.
    """

    transform: Transform
    offset: float
    blur: float

    def distance(self, other: "Grid", period: int | None = None) -> float:
        """Return how far apart two grids lie, or infinity if their frames differ in length."""
        ours, theirs = self.transform, other.transform
        if (ours.frame, ours.rate) != (theirs.frame, theirs.rate):
            return math.inf
        return abs(math.remainder(self.offset - other.offset, period or ours.frame))


@dataclass(frozen=True)
class FrameScores:
    """Each frame's centre, and its score, which has about unit variance off a grid."""

    times_s: NDArray[np.float64]
    scores: Samples

    def within(self, start_s: float, end_s: float) -> Samples:
        first, last = np.searchsorted(self.times_s, (start_s, end_s))
        return self.scores[first:last]


def significance(scores: Samples) -> float:
    """Return the sum of frames' scores in standard deviations."""
    return float(scores.sum()) / math.sqrt(max(len(scores), 1))


class Excerpt:
    """Part of a recording that starts at a whole second. Times count from the recording's start."""

    def __init__(self, samples: Samples, rate: int, start_s: int) -> None:
        self.samples, self.rate, self.start_s = samples, rate, start_s
        self.end_s = start_s + len(samples) / rate
        self.noise = _noise_floor(samples)
        self._at_rate = {rate: samples}

    def lines(self, grid: Grid, start_s: float, end_s: float) -> tuple[NDArray[np.float64], Lines]:
        """Return the centres and the lines of the grid's frames between two times."""
        transform, whole = grid.transform, round(grid.offset)
        first, samples = self._aligned(transform, whole, start_s, end_s)
        lines = transform.lines(samples, transform.frame)[:, : self._band(transform)]
        if whole != grid.offset:
            turn = np.pi * (np.arange(lines.shape[1]) + 0.5) / transform.frame
            lines = lines * np.exp(1j * turn * (grid.offset - whole)).astype(np.complex64)
        starts = first + transform.frame * np.arange(len(lines))
        return (starts + transform.span / 2) / transform.rate, lines

    def score(self, grid: Grid, start_s: float, end_s: float) -> FrameScores:
        """Return the evidence of each frame for a grid."""
        times_s, lines = self.lines(grid, start_s, end_s)
        return FrameScores(times_s, frame_scores(lines, self.noise, grid.blur))

    def scan(self, transform: Transform, start_s: float, end_s: float) -> Samples:
        """Return a rough score at evenly spaced offsets over a frame, in standard deviations.

        A zero of the real part is a phase of ±90°, so the even powers of the lines add up on the
        grid. Their sums over frames give all nearby offsets by one FFT over frequency, which is
        over ten times quicker than a transform at each.
        """
        size, hop = transform.frame, _SCAN_HOP
        steps = 1 if transform.rate == self.rate else _RESAMPLED_STEPS
        _, samples = self._aligned(transform, 0, start_s, end_s)
        places, band = size // hop, self._band(transform)
        sums = np.zeros((_HARMONICS, places, size), np.complex64)
        stride = _SCAN_FRAMES_AT_ONCE * size
        for first in range(0, len(samples), stride):
            lines = transform.lines(samples[first : first + stride + transform.span - hop], hop)
            lines = lines[: len(lines) // places * places, :band]
            power = np.square(lines.real) + np.square(lines.imag)
            heard = np.flatnonzero(power.sum(axis=0) > 4 * self.noise * len(power))
            top = heard[-1] + 1 if len(heard) else 1
            lines, power = (part[:, :top].reshape(-1, places, top) for part in (lines, power))
            phases = np.square(lines) * (-1 / (power + 4 * self.noise))
            term = phases * (1 / np.sqrt(np.sqrt(1 + power / (_FAINT_LINE * self.noise))))
            for harmonic in range(_HARMONICS):
                term = term * phases if harmonic else term
                sums[harmonic, :, :top] += term.sum(axis=0)
        spectra = np.fft.ifft(sums, size * steps, norm="ortho")
        shifts = np.arange(-hop * steps // 2, hop * steps // 2)
        profile = np.zeros((places, len(shifts)), np.float32)
        for order, spectrum in enumerate(spectra, start=1):
            turn = np.exp(1j * np.pi * order * shifts / (size * steps))
            profile += (spectrum[:, order * shifts % (size * steps)] * turn).real
        scores = np.roll(profile.ravel(), shifts[0])
        scores -= np.median(scores)
        spread = 1.4826 * np.median(np.abs(scores))
        return scores / spread if spread else np.zeros_like(scores)

    def is_exact(self, grid: Grid, start_s: float, end_s: float) -> bool:
        """Return whether zeros are as exact as only the last decoder, unrounded, leaves them."""
        _, lines = self.lines(grid, start_s, end_s)
        real, imaginary = np.square(lines.real), np.square(lines.imag)
        exact = _EXACT_ZERO * np.mean(real + imaginary, axis=1, keepdims=True)
        zeros = np.sum((real < exact) & (imaginary > 1000 * exact))
        by_chance = np.sum((imaginary < exact) & (real > 1000 * exact))
        return bool(zeros > 2 * by_chance + 10)

    def regularity(self, grid: Grid, start_s: float, end_s: float) -> float:
        """Return how well a zero's phase foretells a nearby line's: 1 for a click, 0 for noise."""
        _, lines = self.lines(grid, start_s, end_s)
        power = np.square(np.abs(lines))
        zeros = (np.square(lines.real) < grid.blur * power + 2 * self.noise)[:, 4:]
        zeros &= power[:, 4:] > 16 * self.noise
        pairs = lines[:, 4:] * lines[:, :-4].conj()
        agreement = np.abs(np.sum(pairs * (zeros / (np.abs(pairs) + 1e-30)), axis=1))
        # What chance alone would give is taken off.
        counts = zeros.sum(axis=1)
        return float(np.sum(agreement - np.sqrt(counts) / 2) / max(counts.sum(), 1))

    def _band(self, transform: Transform) -> int:
        if transform.rate == self.rate:
            return transform.frame
        return int(transform.frame * _RESAMPLED_BAND * min(1, self.rate / transform.rate))

    def _aligned(
        self, transform: Transform, offset: int, start_s: float, end_s: float
    ) -> tuple[int, Samples]:
        """Return the index of the first frame's first sample, and the samples from there."""
        rate = transform.rate
        if rate not in self._at_rate:
            self._at_rate[rate] = resample(self.samples, self.rate, rate)
        origin = self.start_s * rate
        first = max(origin, int(start_s * rate) - transform.span // 2)
        first += (offset - first) % transform.frame
        last = max(first, int(end_s * rate) + transform.span // 2)
        return first, self._at_rate[rate][first - origin : last - origin]


def frame_scores(lines: Lines, noise: float, blur: float) -> Samples:
    """Return each frame's surplus of zeros in the real part, weighted by how rare each would be."""
    real, imaginary = np.square(lines.real), np.square(lines.imag)
    power = real + imaginary
    heard = np.flatnonzero(power.sum(axis=0) > 3 * noise * len(power))
    top = heard[-1] + 1 if len(heard) else 1
    real, imaginary, power = real[:, :top], imaginary[:, :top], power[:, :top]
    width = blur * power + 2 * noise
    surplus = width / (real + width) - width / (imaginary + width)
    surplus *= np.log(1 + power / (4 * width))
    scores = surplus.sum(axis=1) / np.sqrt(np.vecdot(surplus, surplus) + 4)
    # Compressed, so that no few frames can decide.
    compressed: Samples = 3 * np.arcsinh(scores / 3)
    return compressed


def _noise_floor(samples: Samples) -> float:
    """Return the power of the rounding noise that fills every zero."""
    size = 512
    power = power_spectra(frames(samples, size, max(size, len(samples) // 64)))[:, 1:]
    bands = power.reshape(len(power), 16, size // 32).mean(axis=2)
    bands = bands[bands.min(axis=1) > 0]
    if not len(bands):
        return _ROUNDING_NOISE
    quietest = float(np.median(bands, axis=0).min())
    least = min(_ROUNDING_NOISE, float(bands.mean()) / _LEAST_SIGNAL_TO_NOISE)
    return max(quietest if quietest < _MOST_NOISE else _ROUNDING_NOISE, least, 1e-24)
