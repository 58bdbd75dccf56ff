"""How strongly a recording's speech points to a shift, and to a change of any kind."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from earmark._typing import Floats, Indices
from earmark.voice import cepstral
from earmark.voice.model import Scale, VoiceModel
from earmark.voice.network import outputs
from earmark.voice.network.inference import WINDOW_S, Windows
from earmark.voice.segmentation import Charge, Span, best_span

Channel = int | None
Speech = Mapping[Channel, Windows]

MIN_VOICED_S = 0.4
# Now and then a window of music or crying passes for speech. Among those, speech must last a while.
MOST_OTHER_SOUNDS_PER_WINDOW = 1
WINDOWS_IN_A_ROW = 3


def holds_speech(windows: Windows) -> bool:
    """Return whether a channel has enough speech for an opinion."""
    if windows.voiced_s.sum() < MIN_VOICED_S:
        return False
    gaps = windows.start_s[WINDOWS_IN_A_ROW - 1 :] - windows.start_s[: 1 - WINDOWS_IN_A_ROW]
    sustained = bool((gaps < WINDOWS_IN_A_ROW * WINDOW_S).any())
    unjudged = windows.other_sounds + windows.unfamiliar
    return sustained or unjudged <= MOST_OTHER_SOUNDS_PER_WINDOW * len(windows.start_s)


class Search(NamedTuple):
    """The `best` run of windows in a recording, and the odds among which it was found.

    `odds` has shape (windows, rivals) for each channel; the first rival is natural speech.
    `searched` counts the windows in which each rival is a candidate.
    """

    channel: Channel
    best: Span
    odds: Mapping[Channel, Floats]
    searched: Indices

    @property
    def score(self) -> float:
        return self.best.score

    @property
    def peak(self) -> int:
        """The window that did most for the score."""
        own = self.odds[self.channel][self.best.start : self.best.stop]
        return self.best.start + int(own.min(axis=1).argmax())


def search(speech: Speech, odds: Mapping[Channel, Floats], charge: Charge) -> Search:
    """Find the run with the best odds. Only windows that seem changed can have other rivals."""
    every = np.concatenate(list(odds.values()))
    # In a long recording many a natural window seems a little changed.
    clearly = charge.penalty * np.log(max(1, len(every) / WINDOWS_IN_A_ROW))
    searched = np.append(len(every), (every[:, :1] - every[:, 1:] > clearly).sum(axis=0))
    spans = {
        channel: best_span(odds[channel], windows.voiced_s, charge, searched)
        for channel, windows in speech.items()
    }
    channel = max(spans, key=spans.__getitem__)
    return Search(channel, spans[channel], odds, searched)


def shift_search(speech: Speech, model: VoiceModel) -> Search:
    """Weigh a shift against natural speech and, if the model can, against other changes."""
    method = model.settings.method
    odds = {
        channel: outputs.shift_odds(windows.logits)
        if method == "network"
        else cepstral.scores(method, model.arrays, windows.statistics)[:, None]
        for channel, windows in speech.items()
    }
    return search(speech, odds, model.settings.shifted.charge)


def change_search(speech: Speech, scale: Scale) -> Search:
    """Weigh any change that leaves traces against natural speech."""
    odds = {channel: outputs.change_odds(windows.logits) for channel, windows in speech.items()}
    return search(speech, odds, scale.charge)
