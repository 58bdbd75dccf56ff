"""What a file is, its quality, and what had to be repaired to read it."""

import math

import earmark
from earmark.dsp.quality import Quality, measure_quality
from earmark.findings import Caveat, Finding
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.files import PathLike

# One sample in a thousand is about where clipping becomes audible.
_NOTABLE_CLIPPING = 0.001


class Inspection(Finding, frozen=True, kw_only=True):
    """The quality figures describe the channel that was used."""

    container: str
    codec: str
    bit_rate: int | None
    sample_rate: int
    channels: int
    duration_s: float
    peak_dbfs: float
    clipped_share: float
    bandwidth_hz: int | None
    snr_db: float | None


def inspect(path: PathLike, *, audio: AudioOptions = DEFAULT_AUDIO) -> Inspection:
    """Describe a recording of any length. Raises `InputError` if it cannot be used."""
    stream = audio.open(path)
    quality = measure_quality(stream.blocks(), stream.rate)
    return Inspection(
        input=stream.input,
        container=stream.container,
        codec=stream.codec,
        bit_rate=stream.bit_rate,
        sample_rate=stream.rate,
        channels=stream.channels,
        duration_s=round(stream.duration_s, 6),
        peak_dbfs=round(20 * math.log10(quality.peak), 1),
        clipped_share=round(quality.clipped_share, 5),
        bandwidth_hz=None if quality.bandwidth_hz is None else round(quality.bandwidth_hz),
        snr_db=None if quality.snr_db is None else round(quality.snr_db, 1),
        caveats=(*stream.caveats, *clipping_caveats(quality)),
        provenance={"earmark": earmark.__version__},
    )


def clipping_caveats(quality: Quality) -> list[Caveat]:
    """Report clipping, if there is enough to matter."""
    if quality.clipped_share < _NOTABLE_CLIPPING:
        return []
    text = f"{quality.clipped_share:.1%} of the samples are clipped, which distorts the spectrum."
    return [Caveat("clipped", text)]
