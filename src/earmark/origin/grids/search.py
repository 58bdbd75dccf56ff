"""Search a recording, excerpt by excerpt, for the grids of earlier codings.

A scan of all offsets is dear, and following a known grid is cheap. So stretches are sampled until
a grid is found; it is then followed everywhere, and scanned for again only where it is lost.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from earmark._typing import Flags, Floats
from earmark.origin.grids.bit_rates import estimate_bit_rate
from earmark.origin.grids.layers import STEP_S, VORBIS_STEP, Layer, Move, Run
from earmark.origin.grids.probing import probe
from earmark.origin.grids.zeros import Excerpt, Grid, Shape, Transform

# Two shares of the way through an excerpt's sound.
Zone = tuple[float, float]

# Frames in one scan. Most encoders of high bit rates, whose zeros are fewest, use the KBD window.
_SCANNED_FRAMES: dict[Shape, int] = {"kbd": 56, "mp3": 64, "sine": 20}
_FIRST_SCANS_EVERY_S, _MOST_FIRST_SCANS = 5.0, 3
# Editors, and Opus always, convert between these two rates. Other conversions are not undone.
_OTHER_RATE = {44100: 48000, 48000: 44100}
_RESAMPLED_FRAMES = 20
_CODED_RATES = range(8000, 48001)
_FRAME_OF_CODEC = {"aac": 1024, "aac_latm": 1024, "mp3": 576}
# These codecs mix blocks of many lengths, any of which may pass for a frame of AAC.
_VARIED_BLOCKS = ("vorbis", "wma")
_SHORTEST_GAP_FRAMES = 14
_MOST_VAIN_SCANS = 3
_MOST_GRIDS_IN_EXCERPT = 24
_MOST_LAYERS = 3


@dataclass
class GridSearch:
    """Give `examine` each excerpt in turn. `codec` is the file's own.

    Unless it `follows`, a grid that is lost is not sought again, so cuts go unseen.
    """

    codec: str
    follows: bool = True
    bit_rates: dict[Transform, int | None] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    _is_first: bool = True
    _own: list[Grid] = field(default_factory=list)
    _layers: list[Layer] = field(default_factory=list)

    def examine(self, excerpt: Excerpt) -> None:
        if excerpt.rate not in _CODED_RATES:
            return
        self._carry_on(excerpt)
        levels = _levels(excerpt)
        for transform, count, zone in self._samples(excerpt):
            length_s = count * transform.frame / transform.rate
            if levels.any() and not self._is_settled(transform, excerpt):
                start_s = excerpt.start_s + _liveliest(levels, zone, length_s)
                self._probe(excerpt, transform, start_s, start_s + length_s)
        self._is_first &= not levels.any()
        for layer in self._layers:
            if self.follows:
                self._fill_gaps(excerpt, layer, levels > 0)
            self.runs += layer.runs
            self.moves += layer.moves()
            if layer.runs:
                grid, *span = max(layer.runs, key=lambda run: run.end_s - run.start_s)
                if grid.transform not in self.bit_rates:
                    self.bit_rates[grid.transform] = estimate_bit_rate(excerpt, grid, *span)

    def _samples(self, excerpt: Excerpt) -> list[tuple[Transform, int, Zone]]:
        """Return what to scan for, over how many frames, and in which part of the sound."""
        count = 1
        if self._is_first:
            wanted = math.ceil((excerpt.end_s - excerpt.start_s) / _FIRST_SCANS_EVERY_S)
            count = min(_MOST_FIRST_SCANS, wanted)
        samples = [
            (Transform(shape, excerpt.rate), size, (index / count, (index + 1) / count))
            for index in range(count)
            for shape, size in _SCANNED_FRAMES.items()
        ]
        if self._is_first and (rate := _OTHER_RATE.get(excerpt.rate)):
            samples += [
                (Transform(shape, rate), _RESAMPLED_FRAMES, (0, 1)) for shape in _SCANNED_FRAMES
            ]
        return samples

    def _is_settled(self, transform: Transform, excerpt: Excerpt) -> bool:
        """Once a coding is being followed, only the start is searched for a second one."""
        codecs = {grid.transform.codec for layer in self._layers for grid in layer.scores}
        second_choice = transform.rate != excerpt.rate or not self._is_first
        return bool(codecs) and (second_choice or transform.codec in codecs)

    def _carry_on(self, excerpt: Excerpt) -> None:
        earlier, self._layers = self._layers, []
        for layer in earlier:
            last = [run.grid for run in layer.runs if run.end_s > excerpt.start_s]
            if layer.runs:
                self._layers.append(Layer(layer.strength))
                for grid in dict.fromkeys([*last, layer.runs[-1].grid]):
                    self._layers[-1].add(excerpt, grid)

    def _probe(self, excerpt: Excerpt, transform: Transform, start_s: float, end_s: float) -> bool:
        known = [*self._own, *(grid for layer in self._layers for grid in layer.scores)]
        found = False
        for grid, *span in probe(excerpt, transform, start_s, end_s, known):
            known.append(grid)
            if self._is_own(excerpt, grid, *span):
                self._own = [*self._own[-3:], grid]
                continue
            scores = excerpt.score(grid, *span)
            layer = next((each for each in self._layers if not each.holds_with(scores)), None)
            if layer is None and len(self._layers) < _MOST_LAYERS:
                self._layers.append(layer := Layer(float(scores.scores.mean())))
            if layer is not None and len(layer.scores) < _MOST_GRIDS_IN_EXCERPT:
                layer.add(excerpt, grid)
                found = True
        return found

    def _is_own(self, excerpt: Excerpt, grid: Grid, start_s: float, end_s: float) -> bool:
        transform = grid.transform
        if self.codec.startswith(_VARIED_BLOCKS) and transform.shape != "mp3":
            return transform.rate == excerpt.rate and abs(math.remainder(grid.offset, VORBIS_STEP)) < 16
        if (transform.frame, transform.rate) != (_FRAME_OF_CODEC.get(self.codec), excerpt.rate):
            return False
        return excerpt.is_exact(grid, start_s, end_s)

    def _fill_gaps(self, excerpt: Excerpt, layer: Layer, sounding: Flags) -> None:
        transform = next(iter(layer.scores)).transform
        if transform.shape == "vorbis":
            return
        frame_s = transform.frame / transform.rate
        # A scan sees about half of what an exact score does, and its peak should reach 8.
        length_s = frame_s * float(np.clip((16 / layer.strength) ** 2, 16, 96))
        untried, vain = sounding.copy(), 0
        while vain < _MOST_VAIN_SCANS:
            open_steps = untried.copy()
            for run in layer.runs:
                open_steps[_steps(excerpt, run.start_s, run.end_s)] = False
            edges = np.flatnonzero(np.diff(open_steps, prepend=False, append=False)).reshape(-1, 2)
            gaps = excerpt.start_s + STEP_S * edges
            first_s, last_s = max(gaps.tolist(), key=lambda gap: gap[1] - gap[0], default=(0, 0))
            if last_s - first_s < _SHORTEST_GAP_FRAMES * frame_s:
                return
            margin_s = max(0, last_s - first_s - length_s) / 2
            span = (first_s + margin_s, last_s - margin_s)
            untried[_steps(excerpt, *span)] = False
            vain += not self._probe(excerpt, transform, *span)


def _steps(excerpt: Excerpt, start_s: float, end_s: float) -> slice:
    return slice(*(round((time_s - excerpt.start_s) / STEP_S) for time_s in (start_s, end_s)))


def _levels(excerpt: Excerpt) -> Floats:
    """Return how far each step's treble stands above rounding noise, as a logarithm; 0 if not."""
    size = STEP_S * excerpt.rate
    starts = (np.arange(int((len(excerpt.samples) - 1) / size)) * size).astype(int)
    if not len(starts):
        return np.zeros(0)
    power = np.add.reduceat(np.square(np.diff(excerpt.samples)), starts) / size
    levels: Floats = np.log(np.maximum(power / (3 * excerpt.noise), 1), dtype=float)
    return levels


def _liveliest(levels: Floats, zone: Zone, length_s: float) -> float:
    """Return where the liveliest stretch of a zone starts; pauses hold few zeros that show."""
    first, last = np.quantile(np.flatnonzero(levels), zone).astype(int)
    steps = min(round(length_s / STEP_S), len(levels))
    first = min(first, len(levels) - steps)
    sums = np.convolve(levels[first : max(last, first + steps)], np.ones(steps), "valid")
    return float(first + sums.argmax()) * STEP_S
