"""The three methods behind one face: how a take is measured, and how a scorer is fitted."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats, Labels
from earmark.dsp.resampling import Samples
from earmark.microphone.conditions.channel import Condition
from earmark.microphone.methods import speech
from earmark.microphone.methods.classifiers import PaperScorer, fit_paper_scorer
from earmark.microphone.methods.entropy import PaperSettings, entropy_features
from earmark.microphone.methods.spectrum import (
    Discriminant,
    band_centres,
    band_edges,
    band_levels,
    fit_discriminant,
)

MethodName = Literal["spectrum", "speech", "entropy"]
Scorer = Discriminant | speech.CosineScorer | PaperScorer


@dataclass(frozen=True)
class Measures:
    """One row a take: the method's features, band levels, and (for speech) the noise floor."""

    features: Floats
    levels: Floats
    floors: Floats

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(self.features[rows], self.levels[rows], self.floors[rows])

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        columns = zip(*((part.features, part.levels, part.floors) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


class Method(msgspec.Struct, frozen=True):
    """A method and its settings. `sound_s` is the length of the known sound, or None for speech."""

    name: MethodName
    rate: int
    sound_s: float | None
    paper: PaperSettings | None = None

    @property
    def top_hz(self) -> float:
        """The highest frequency that is looked at."""
        return float(band_edges(self.rate)[-1])

    def hertz(self, condition: Condition) -> Floats:
        """Return the frequency of each of `Measures.levels`."""
        centres = band_centres(self.rate)
        return centres[condition.passes(centres)]

    def measure(self, takes: Iterable[Samples], condition: Condition) -> Measures:
        """Put takes through a condition and measure them."""
        rows = []
        for take in takes:
            # Seeded by the take, so that its noise does not depend on how a batch is shared out.
            rng = np.random.default_rng(take[len(take) // 2 :][:8].view(np.uint32))
            rows.append(self._measure(condition.apply(take, self.rate, rng), condition))
        return Measures(*map(np.array, zip(*rows, strict=True)))

    def _measure(self, samples: Samples, condition: Condition) -> tuple[Floats, Floats, Floats]:
        if self.sound_s:
            levels = band_levels(samples, self.rate)[condition.passes(band_centres(self.rate))]
            return self._features(samples, levels), levels, np.empty(0)
        spoken = speech.Speech(samples)
        levels, floor = spoken.levels(self.hertz(condition)), spoken.noise_floor()
        if self.name == "speech":
            return spoken.signature()[condition.passes(speech.SIGNATURE_HZ)], levels, floor
        return self._features(samples, levels), levels, floor

    def _features(self, samples: Samples, levels: Floats) -> Floats:
        if self.paper is None:
            return levels
        if self.sound_s:
            return entropy_features(samples, self.rate, self.paper)
        # The paper's sounds last about a second, so speech is measured a second at a time.
        seconds = np.resize(samples, (max(1, len(samples) // self.rate), self.rate))
        banks = [entropy_features(second, self.rate, self.paper) for second in seconds]
        mean: Floats = np.mean(banks, axis=0)
        return mean

    def fit(self, features: Floats, labels: Labels, *, condition: Condition, setups: int) -> Scorer:
        """Fit to device labels 0 upward; `setups` is the usual number of sessions to a device."""
        if self.name == "speech":
            kept = condition.passes(speech.SIGNATURE_HZ)
            return speech.fit_cosine(features, labels, kept, speech.SAME_PLACE_RIPPLE)
        if self.paper is not None:
            return fit_paper_scorer(features, labels, self.paper)
        widths = np.diff(band_edges(self.rate))[condition.passes(band_centres(self.rate))]
        if self.sound_s is None:
            # No two stretches of speech are one set-up.
            return fit_discriminant(
                features, labels, bins=widths, setups=len(labels) // (labels.max() + 1) + 1
            )
        return fit_discriminant(features, labels, bins=widths * self.sound_s, setups=setups)
