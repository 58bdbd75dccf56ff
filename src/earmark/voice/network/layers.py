"""The shipped networks, in NumPy. `training/network.py` holds their trainable twins.

Three convolutional branches read the spectrum, the excitation and the cues. They meet every 40 ms,
and the mean and spread over a window go to two dense layers. A second, smaller network marks the
seams of a splicing shifter every 5 ms.
"""

import functools
from collections.abc import Mapping
from typing import get_args

import numpy as np
from numpy.lib.stride_tricks import as_strided

from earmark.dsp.resampling import Samples
from earmark.voice.findings import Family
from earmark.voice.network.features import Features

Shape = tuple[int, int]

# Kernel and stride of each convolution, as (time, frequency).
LAYERS: dict[str, tuple[tuple[Shape, Shape], ...]] = {
    "spectrum": (((4, 4), (2, 2)), ((3, 3), (1, 2)), ((3, 3), (2, 2)), ((3, 3), (1, 2))),
    "excitation": (((24, 1), (8, 1)), ((5, 1), (5, 1)), ((8, 1), (8, 1))),
    "cues": (((3, 1), (2, 1)), ((3, 1), (2, 1))),
}
CONTEXT: tuple[tuple[Shape, Shape], ...] = (((3, 1), (1, 1)), ((5, 1), (1, 1)))
FRAMES_PER_STEP = 4
VARIANCE_FLOOR = 1e-4

SEAM_LAYERS: dict[str, tuple[Shape, Shape]] = {
    "filters": ((32, 1), (8, 1)),
    "fine": ((3, 1), (1, 1)),
    "marks": ((5, 1), (5, 1)),
    "cues": ((3, 1), (1, 1)),
    "context": ((5, 1), (1, 1)),
}
SEAM_CONTEXTS = 3
MARKS_PER_S = 200

# The outputs are logits: of the classes, of the shift in semitones, and of kept formants.
FAMILIES: tuple[Family, ...] = get_args(Family)
NATURAL, NOT_SPEECH = 0, 1
DISGUISES = slice(2, 2 + 2 * len(FAMILIES))  # each family downward, then upward
SPLICED = slice(2 + 2 * FAMILIES.index("splicing"), 4 + 2 * FAMILIES.index("splicing"))
SEMITONE_GRID = np.arange(-13.0, 14.0)
SEMITONES = slice(DISGUISES.stop, DISGUISES.stop + len(SEMITONE_GRID))
KEEPS_FORMANTS = SEMITONES.stop
OUTPUTS = KEEPS_FORMANTS + 1


def padding(kernel: int, stride: int) -> int:
    """Return the zeros at each end that make a length shrink by exactly the stride."""
    return (kernel - stride + 1) // 2


def logits(weights: Mapping[str, Samples], features: Features) -> Samples:
    """Return shape (members, `OUTPUTS`) for one window. Weights are stacked by member."""
    layer = functools.partial(_layer, weights)
    count = len(features.cues) // FRAMES_PER_STEP * FRAMES_PER_STEP
    images = {
        "spectrum": features.spectrum[None, :count],
        "excitation": features.excitation[:count].reshape(1, -1, 1, 2),
        "cues": features.cues[None, :count, None],
    }
    branches = []
    for name, image in images.items():
        for depth, shape in enumerate(LAYERS[name]):
            image = layer(f"{name}.{depth}", image, *shape)
        branches.append(image.reshape(*image.shape[:2], 1, -1))
    steps = layer("join", np.concatenate(branches, axis=3))
    for depth, shape in enumerate(CONTEXT):
        steps = steps + layer(f"context.{depth}", steps, *shape)
    steps = layer("embed", steps)
    spread = np.sqrt(steps.var(axis=1, keepdims=True) + VARIANCE_FLOOR)
    hidden = layer("hidden", np.concatenate([steps.mean(axis=1, keepdims=True), spread], axis=3))
    return _convolve(weights, "output", hidden)[:, 0, 0]


def seam_probabilities(weights: Mapping[str, Samples], features: Features) -> Samples:
    """Return shape (members, marks): the probability that each moment lies in a cross-fade."""

    def layer(name: str, image: Samples, suffix: str = "") -> Samples:
        return _layer(weights, f"seams.{name}{suffix}", image, *SEAM_LAYERS[name])

    excitation = features.excitation.reshape(1, -1, 1, 2)
    bands = np.abs(_convolve(weights, "seams.filters", excitation, *SEAM_LAYERS["filters"]))
    marks = layer("marks", layer("fine", bands))
    marks += layer("cues", features.cues[None, :, None]).reshape(marks.shape)
    for depth in range(SEAM_CONTEXTS):
        marks += layer("context", marks, f".{depth}")
    odds = _convolve(weights, "seams.output", marks)[:, :, 0, 0]
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


def _layer(weights: Mapping[str, Samples], name: str, image: Samples, *shape: Shape) -> Samples:
    made = _convolve(weights, name, image, *shape)
    return np.maximum(made, 0, out=made)


def _convolve(
    weights: Mapping[str, Samples],
    name: str,
    image: Samples,
    kernel: Shape = (1, 1),
    stride: Shape = (1, 1),
) -> Samples:
    """Convolve (members or 1, time, frequency, channels) as one matrix product per member."""
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    members, length, width, channels = image.shape
    above, beside = padding(kernel[0], stride[0]), padding(kernel[1], stride[1])
    padded = np.zeros((members, length + 2 * above, width + 2 * beside, channels), np.float32)
    padded[:, above : above + length, beside : beside + width] = image
    rows, columns = length // stride[0], width // stride[1]
    by_member, by_row, by_column, by_channel = padded.strides
    patches = as_strided(
        padded,
        (members, rows, columns, kernel[0], kernel[1] * channels),
        (by_member, by_row * stride[0], by_column * stride[1], by_row, by_channel),
    )
    made: Samples = patches.reshape(members, rows * columns, -1) @ weight
    made += bias[:, None]
    return made.reshape(len(weight), rows, columns, -1)
