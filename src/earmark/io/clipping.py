"""Clipping, as a caveat."""

from earmark.dsp.quality import Quality
from earmark.findings import Caveat

# One sample in a thousand is about where clipping becomes audible.
_NOTABLE_CLIPPING = 0.001


def clipping_caveats(quality: Quality) -> list[Caveat]:
    """Report clipping, if there is enough to matter."""
    if quality.clipped_share < _NOTABLE_CLIPPING:
        return []
    text = f"{quality.clipped_share:.1%} of the samples are clipped, which distorts the spectrum."
    return [Caveat("clipped", text)]
