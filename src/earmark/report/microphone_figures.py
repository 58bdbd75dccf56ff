"""Pictures of microphone findings and evaluations."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from earmark._typing import Floats
from earmark.evidence.metrics import error_tradeoff
from earmark.io.audio import AudioOptions
from earmark.microphone.library import Library
from earmark.microphone.questioned import Examiner

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HERTZ_TICKS = (50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5)


def spectra(
    library: Library, path: str, audio: AudioOptions, devices: Sequence[str], figure: "Figure"
) -> None:
    """Draw a file's spectrum beside some devices', under the condition they were compared in."""
    questioned = Examiner.of(library, audio).read(path)
    profile = library.fit_under(questioned.condition).profile
    levels = np.median(questioned.measures.levels, axis=0)
    above, below = figure.subplots(2, sharex=True)
    order = list(library.references.models)
    lines = above.plot(profile.hertz, levels, color="black", linewidth=0.8, zorder=9)
    for rank, device in enumerate(devices):
        mean = profile.means[order.index(device)]
        mean = mean + np.median(levels - mean)
        style = {"color": f"C{rank}", "zorder": 8 - rank, "linewidth": 1.0}
        lines += above.plot(profile.hertz, mean, **style)
        below.plot(profile.hertz, levels - mean, **style)
    below.axhline(0, color="grey", linewidth=0.5)
    above.set(ylabel="Level (dB)", xscale="log", xmargin=0)
    ticks = [tick for tick in _HERTZ_TICKS if profile.hertz[0] <= tick <= profile.hertz[-1]]
    below.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    below.set(xlabel="Frequency (Hz)", ylabel="Difference (dB)")
    below.minorticks_off()
    figure.legend(lines, ["this file", *devices], loc="outside upper center", ncols=4)


def confusion(devices: Sequence[str], counts: Sequence[Sequence[int]], figure: "Figure") -> None:
    """Draw a confusion matrix whose rows are the true devices."""
    axes = figure.subplots()
    shares = np.array(counts) / np.maximum(1, np.sum(counts, axis=1, keepdims=True))
    figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), shrink=0.7)
    step = 1 + len(devices) // 45
    axes.set_xticks(range(0, len(devices), step), devices[::step], rotation=90, fontsize=7)
    axes.set_yticks(range(0, len(devices), step), devices[::step], fontsize=7)
    axes.set(xlabel="Best candidate", ylabel="True device")


def det_and_tippett(targets: Floats, others: Floats, figure: "Figure") -> None:
    """Draw the two usual pictures of a set of log10 likelihood ratios."""
    det, tippett = figure.subplots(1, 2)
    deviate = np.vectorize(NormalDist().inv_cdf)
    least = _DET_TICKS[0] / 2
    det.plot(*(deviate(rates.clip(least, 1 - least)) for rates in error_tradeoff(targets, others)))
    labels, limits = [f"{100 * tick:g}" for tick in _DET_TICKS], deviate([0.8 * least, 0.6])
    det.set_xticks(deviate(_DET_TICKS), labels)
    det.set_yticks(deviate(_DET_TICKS), labels)
    det.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)")
    det.grid(alpha=0.3)
    for ratios, label in ((targets, "true device"), (others, "other devices")):
        tippett.ecdf(ratios, complementary=True, compress=True, label=label)
    tippett.axvline(0, color="grey", linewidth=0.5)
    tippett.set(xlabel="log10 LR", ylabel="Share above")
    tippett.legend()
