"""Run the network along a stream, one window at a time, and keep the windows that hold speech."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark._typing import Floats
from earmark.dsp.pieces import pieces
from earmark.dsp.resampling import Samples, resample_blocks
from earmark.io.archive import Arrays
from earmark.voice import cepstral
from earmark.voice.network import features
from earmark.voice.network import layers as network
from earmark.voice.network.rhythm import rhythm_evidence

WINDOW_S = 2
# The least that the networks heard in training.
MIN_WINDOW_VOICED_S = 0.2
MIN_DURATION_S = 0.8
# A window is speech unless the network gives other sounds at least this probability.
NOT_SPEECH_PROBABILITY = 0.3
# A child sounds like an adult played fast. In validation, taking this off that class's log odds
# cut false alarms on children by two thirds and cost almost no detections.
SPED_UP_DISCOUNT = 1.5
# A rhythm of seams is sought in this many windows together. Its evidence is limited, because a
# change of tempo leaves the same rhythm, and not every splicer keeps one.
RHYTHM_WINDOWS = 3
RHYTHM_LIMITS = (-2.0, 7.0)


class Windows(NamedTuple):
    """The windows of one channel that hold speech, a row each."""

    start_s: Floats
    end_s: Floats
    voiced_s: Floats
    logits: Floats  # the mean of the ensemble's, with the evidence of seams added
    statistics: Floats  # the paper's, if asked for
    other_sounds: int  # a count of windows with a pitch that is not a voice's

    @property
    def network_scores(self) -> Floats:
        """The log odds of any disguise against natural speech."""
        disguises = self.logits[:, network.DISGUISES].copy()
        disguises[:, 2 * network.FAMILIES.index("speed") + 1] -= SPED_UP_DISCOUNT
        return _log_sum(disguises) - self.logits[:, network.NATURAL]


def listen(
    blocks: Iterable[Samples], rate: int, weights: Arrays, *, with_statistics: bool = False
) -> Windows:
    """Analyse one channel of any length. Only a few numbers are kept of each window."""
    size = WINDOW_S * features.RATE
    stream = pieces(resample_blocks(blocks, rate, features.RATE), size, least=size // 2)
    # One seam network does as well as three.
    seam_weights = {name: members[:1] for name, members in weights.items()}
    spans, logits, statistics, other_sounds = [], [], [], 0
    rhythms: list[float] = []
    for _, neighbours in itertools.groupby(enumerate(stream), lambda w: w[0] // RHYTHM_WINDOWS):
        seams, first_marks = [], []
        for index, window in neighbours:
            if len(window) < MIN_DURATION_S * features.RATE or not np.ptp(window):
                continue
            found = features.extract(window)
            voiced_s = found.voiced.sum() / features.FRAMES_PER_S
            if voiced_s < MIN_WINDOW_VOICED_S:
                continue
            heard = network.logits(weights, found).mean(axis=0)
            classes = softmax(heard[: network.DISGUISES.stop])
            if classes[network.NOT_SPEECH] >= NOT_SPEECH_PROBABILITY:
                other_sounds += 1
                continue
            start = index * WINDOW_S
            spans.append((start, start + len(window) / features.RATE, voiced_s))
            logits.append(heard)
            seams.append(network.seam_probabilities(seam_weights, found)[0])
            first_marks.append(start * network.MARKS_PER_S)
            if with_statistics:
                statistics.append(cepstral.statistics(window))
        if seams:
            rhythms.extend(rhythm_evidence(seams, first_marks))
    start_s, end_s, voiced = np.reshape(spans, (-1, 3)).T
    combined = np.reshape(logits, (-1, network.OUTPUTS)).astype(float)
    combined[:, network.SPLICED] += np.clip(rhythms, *RHYTHM_LIMITS)[:, None]
    return Windows(
        start_s,
        end_s,
        voiced,
        combined,
        np.reshape(statistics, (-1, cepstral.STATISTICS)),
        other_sounds,
    )


def softmax(logits: NDArray[np.floating]) -> Floats:
    """Return probabilities along the last axis."""
    return np.exp(logits - _log_sum(logits)[..., None])


def _log_sum(logits: NDArray[np.floating]) -> Floats:
    return np.asarray(np.logaddexp.reduce(logits, axis=-1), float)
