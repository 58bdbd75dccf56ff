"""What public speech shows of words, voices, rooms and devices, each as a cause of its own."""

import functools
import hashlib
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from earmark._typing import Floats

_FILE = files(__package__).joinpath("background.npz")


@dataclass(frozen=True)
class Background:
    """`words`, `speakers`, `rooms` and `people` are covariances of signatures, in dB².

    `words`: between takes of one sitting. `speakers`: between speakers whose microphones are much
    alike. `rooms`: what reverberation and room noise add. `people`: between people who each have
    their own device and room; `cohort` holds some of them, less `mean`. `voice_axes` scales the
    traits of `Speech.voice` so that two takes of one speaker lie a squared distance of 2 apart.
    """

    mean: Floats
    words: Floats
    speakers: Floats
    rooms: Floats
    people: Floats
    cohort: Floats
    voice_axes: Floats


@functools.cache
def background() -> Background:
    """Return the shipped background."""
    with _FILE.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return Background(**{name: arrays[name].astype(float) for name in arrays})


@functools.cache
def background_sha256() -> str:
    """Return the hash by which a library names the background that it was fitted with."""
    return hashlib.sha256(_FILE.read_bytes()).hexdigest()
