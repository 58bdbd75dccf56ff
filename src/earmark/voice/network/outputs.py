"""What the network says of a window: logits of the classes, of the shift, and of kept formants."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats
from earmark.voice.findings import Alteration, ShiftFamily

FAMILIES: tuple[ShiftFamily, ...] = get_args(ShiftFamily)
ALTERATIONS: tuple[Alteration, ...] = get_args(Alteration)
STRETCHERS: tuple[ShiftFamily, ...] = ("splicing", "phase-vocoder", "psola")

CLASS_NAMES = (
    *("natural", "unfamiliar", "not-speech"),
    *(f"{family} {way}" for family in FAMILIES for way in ("lowered", "raised")),
    *(f"{family} {way}" for family in STRETCHERS for way in ("faster", "slower")),
    *ALTERATIONS[1:],
)
NATURAL, UNFAMILIAR, NOT_SPEECH = range(3)
UNCHANGED = slice(NATURAL, UNFAMILIAR + 1)
SHIFTED = slice(3, 3 + 2 * len(FAMILIES))
ALTERED = slice(SHIFTED.stop, len(CLASS_NAMES))
CLASSES = slice(0, len(CLASS_NAMES))
SEMITONE_GRID = np.arange(-13.0, 14.0)
SEMITONES = slice(CLASSES.stop, CLASSES.stop + len(SEMITONE_GRID))
KEEPS_FORMANTS = SEMITONES.stop
OUTPUTS = KEEPS_FORMANTS + 1


def classes_of(*names: str) -> list[int]:
    """Return the classes whose names hold any of these words."""
    return [index for index, name in enumerate(CLASS_NAMES) if set(name.split()) & set(names)]


# Training had as much altered speech as natural, and evidence has far less. Chosen in development.
ALTERED_PRIOR = -2.0
SPLICED, MODULATED = classes_of("splicing"), classes_of("modulation")
# Where a shift is not shown, the traces of its tool still count, as the change that leaves them.
TRACES: dict[Alteration, list[int]] = {
    "tempo": classes_of("splicing", "phase-vocoder", "psola"),
    "formants": classes_of("formants"),
    "modulation": MODULATED,
    "resynthesis": classes_of("resynthesis", "vocoder"),
}

# The network of version 0.1 knew fewer classes, and was too ready to hear a child as sped up.
_FIRST_OUTPUTS = np.r_[NATURAL, NOT_SPEECH, SHIFTED, SEMITONES, KEEPS_FORMANTS]
_FIRST_SPED_UP_DISCOUNT = 1.5
_IMPOSSIBLE = -1000.0


def widened(logits: NDArray[np.floating]) -> Floats:
    """Return one window's logits in the order above, also if the first network gave them."""
    if len(logits) == OUTPUTS:
        return logits.astype(float)
    wide = np.full(OUTPUTS, _IMPOSSIBLE)
    wide[_FIRST_OUTPUTS] = logits
    wide[CLASS_NAMES.index("speed raised")] -= _FIRST_SPED_UP_DISCOUNT
    return wide


def shift_odds(logits: Floats) -> Floats:
    """Return each window's log odds of a shift: against no change, and against any other."""
    rivals = [log_sum(logits[:, UNCHANGED]), log_sum(logits[:, ALTERED]) + ALTERED_PRIOR]
    return log_sum(logits[:, SHIFTED])[:, None] - np.column_stack(rivals)


def traces(logits: Floats) -> Floats:
    """Return the logit of each of `ALTERATIONS`, along the last axis."""
    return np.stack([log_sum(logits[..., classes]) for classes in TRACES.values()], axis=-1)


def change_odds(logits: Floats) -> Floats:
    """Return each window's log odds of any change that leaves traces, shape (windows, 1)."""
    return (log_sum(traces(logits)) - log_sum(logits[:, UNCHANGED]))[:, None]


def softmax(logits: Floats) -> Floats:
    """Return probabilities along the last axis."""
    return np.exp(logits - log_sum(logits)[..., None])


def log_sum(logits: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(logits, axis=-1))
