"""What the references' spectra look like: enough to tell added noise, or another set-up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earmark.dsp.acoustics import Floats, noise_shape
from earmark.dsp.spectra import decibels
from earmark.microphone.conditions import Noise
from earmark.microphone.spectrum import Labels, band_scatter
from earmark.microphone.speech import FLOOR_HZ

_TILTS_DB = (0, -3, -6)
_NOISE_LEVELS_DB = np.arange(-72, 25, 2)
# Moving a loudspeaker in an office ripples the bands by over 1 dB; units of a model, by 0.1 dB.
_LEAST_FOREIGN_RIPPLE_DB = 0.4
_FOREIGN_OVER_USUAL = 1.5
_SMOOTHING_BANDS = 7
# Noise is believed only if it explains half of the misfit, and the misfit is more than usual.
_EXPLAINED_SHARE = 0.5
# How far below every reference's floor a questioned file's must lie to be given noise itself.
_CLEANER_DB = 8.0
_TELLING_SHARE_OF_BANDS = 0.4
_EMPTY_DB, _TELEPHONE_DARKER_DB = 10.0, 15.0
# A floor that follows one colour of noise this closely is that noise.
_SAME_SHAPE_DB, _NOISIER_DB = 1.0, 5.0


@dataclass(frozen=True)
class Profile:
    """Mean band levels of each device, their spread, and percentiles of the noise floor."""

    hertz: Floats
    means: Floats
    spread: Floats
    usual_ripple: Floats
    device_ripple: Floats
    floors: Floats

    @classmethod
    def fit(cls, hertz: Floats, levels: Floats, floors: Floats, labels: Labels) -> Self:
        means, residuals, spread = band_scatter(levels, labels)
        # A take departs less from a mean that it is part of, and that shares its session.
        counts = np.bincount(labels)[labels]
        ripple = _ripple(residuals, spread) * counts / np.maximum(1, counts - 1)
        percentiles = np.percentile(floors, [5, 50, 95], axis=0)
        nearest = max(np.sort(_ripple(mean - means, spread))[1] for mean in means)
        usual = np.percentile(ripple, 99)
        return cls(hertz, means, spread, np.array(usual), np.array(nearest), percentiles)

    def is_foreign(self, levels: Floats, *, setups: int) -> bool:
        """Return whether the fine structure of a spectrum, which a room sets, is unlike any here."""
        usual = float(self.usual_ripple) * (setups / (setups - 1) if setups > 1 else 1)
        limit = max(_LEAST_FOREIGN_RIPPLE_DB, _FOREIGN_OVER_USUAL * usual)
        return bool(_ripple(levels - self.means, self.spread).min() > limit)

    def shares_setup(self, levels: Floats) -> bool:
        """Return whether the fine structure matches so well that nothing can have moved.

        Where the references' own repeats or devices differ as much as a move would, it cannot.
        """
        usual = _FOREIGN_OVER_USUAL * float(self.usual_ripple + self.device_ripple)
        limit = min(_LEAST_FOREIGN_RIPPLE_DB, usual)
        return bool(_ripple(levels - self.means, self.spread).min() <= limit)

    def is_empty_above(self, levels: Floats, hertz: float) -> bool:
        """Return whether a spectrum lacks, above a frequency, what even the dullest device has."""
        lack = (self.means.min(axis=0) - levels)[self.hertz > hertz]
        return len(lack) > 0 and bool(lack.mean() > _EMPTY_DB)

    def sounds_like_telephone(self, levels: Floats) -> bool:
        """Return whether a spectrum has far less treble and bass than any device here."""
        if self.hertz[-1] < 6000 or self.hertz[0] > 100:
            return False
        spectra = np.vstack([levels, self.means])
        spectra -= spectra[:, (self.hertz > 500) & (self.hertz < 3000)].mean(axis=1, keepdims=True)
        lack = spectra[1:].min(axis=0) - spectra[0]
        treble, bass = lack[self.hertz > 5000].mean(), lack[self.hertz < 200].mean()
        return bool(treble > _TELEPHONE_DARKER_DB and bass > _EMPTY_DB / 2)

    def noise_by_spectrum(
        self, levels: Floats, kept: NDArray[np.bool_]
    ) -> tuple[Noise | None, Noise | None]:
        """Return noise for the references, or for the questioned repeat, to make them alike."""
        bands = np.flatnonzero(kept)[::2]
        questioned, references = levels[None, bands], self.means[:, bands]
        misfit = (questioned - references).var(axis=1)
        if misfit.min() < 2 * np.mean(self.spread[bands] ** 2):
            return None, None
        shapes = np.array([noise_shape(self.hertz[bands], tilt) for tilt in _TILTS_DB])
        noises = (shapes[:, None] * 10 ** (_NOISE_LEVELS_DB[:, None] / 10)).astype(np.float32)

        def best(cleaner: Floats, noisier: Floats) -> tuple[float, Noise]:
            noisy = decibels(noises[:, :, None] + (10 ** (cleaner / 10)).astype(np.float32))
            left = (noisy - noisier.astype(np.float32)).var(axis=-1).min(axis=-1)
            tilt, level = np.unravel_index(left.argmin(), left.shape)
            return float(left.min()), Noise(int(_NOISE_LEVELS_DB[level]), _TILTS_DB[tilt])

        forward, backward = best(references, questioned), best(questioned, references)
        if min(forward[0], backward[0]) > (1 - _EXPLAINED_SHARE) * misfit.min():
            return None, None
        return (forward[1], None) if forward[0] <= backward[0] else (None, backward[1])

    def noise_by_floor(
        self, floor: Floats, kept: NDArray[np.bool_]
    ) -> tuple[Noise | None, Noise | None]:
        """As `noise_by_spectrum`, for speech, whose noise shows in its pauses."""
        floor, (lowest, usual, highest) = floor[kept], self.floors[:, kept]
        for louder, quieter, bar, for_references in (
            (floor, usual, highest, True),
            (usual, floor, floor + _CLEANER_DB + usual - lowest, False),
        ):
            shapes = decibels(np.array([noise_shape(FLOOR_HZ[kept], tilt) for tilt in _TILTS_DB]))
            # The most noise of each colour that fits under the floor; the best colour fills it.
            levels = np.percentile(louder - shapes, 15, axis=1)
            colour = int((shapes.mean(axis=1) + levels).argmax())
            noise = shapes[colour] + levels[colour]
            above = noise > bar
            if for_references and np.mean(louder - noise < _SAME_SHAPE_DB) > 0.5:
                above |= noise > usual + _NOISIER_DB
            if above.mean() >= _TELLING_SHARE_OF_BANDS:
                missing = np.median(1 - 10 ** ((quieter - noise)[above] / 10))
                level = levels[colour] + float(decibels(missing))
                added = Noise(5 * round(level / 5), _TILTS_DB[colour])
                return (added, None) if for_references else (None, added)
        return None, None


def _ripple(differences: Floats, spread: Floats) -> Floats:
    """Return the size of what a smooth curve leaves of each row, in the steadier bands."""
    reach = _SMOOTHING_BANDS // 2
    padded = np.pad(differences, ((0, 0), (reach, reach)), "edge")
    smooth = np.lib.stride_tricks.sliding_window_view(padded, _SMOOTHING_BANDS, axis=1).mean(axis=2)
    ripple: Floats = np.abs(differences - smooth)[:, spread <= np.median(spread)].mean(axis=1)
    return ripple
