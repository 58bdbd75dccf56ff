"""Where the marks of the quick charts lie. `parts.html` draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark._typing import Floats
from earmark.report.parts import Lines

# The plotting area inside a chart of 640 by 230 units.
LEFT, RIGHT, TOP, BOTTOM = 52, 630, 8, 190
_MOST_TICKS = 6
_CLOCK_STEPS_S = (
    0.5,
    1,
    2,
    5,
    10,
    15,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
    3600,
    7200,
    21_600,
    43_200,
)


@dataclass(frozen=True)
class Plot:
    """Each series as the `d` of an SVG path, and each tick as its place and label."""

    paths: list[str]
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]


def time_ticks(duration_s: float) -> list[float]:
    """Return a few round times from the start of a recording."""
    step = next((s for s in _CLOCK_STEPS_S if duration_s / s <= _MOST_TICKS), duration_s)
    return [step * count for count in range(int(0.94 * duration_s / step) + 1)]


def plot(lines: Lines) -> Plot:
    """Lay out a line chart."""
    x = np.asarray(lines.x, float)
    ys = np.array([list(values) for values in lines.series.values()], float)
    known = ys[np.isfinite(ys)] if np.isfinite(ys).any() else np.zeros(1)
    scale = np.log10 if lines.log_x else np.asarray
    x_ticks = _decades(x.min(), x.max()) if lines.log_x else _round_numbers(x.min(), x.max())
    y_ticks = _round_numbers(known.min(), known.max())

    def across(values: Sequence[float] | Floats) -> list[int]:
        return _placed(scale(values), scale(x), LEFT, RIGHT)

    def down(values: Sequence[float] | Floats) -> list[int]:
        return _placed(np.nan_to_num(np.asarray(values)), known, BOTTOM, TOP)

    paths = [_path(across(x), down(y), np.isfinite(y).tolist()) for y in ys]
    return Plot(
        paths,
        list(zip(across(x_ticks), (f"{tick:,g}" for tick in x_ticks), strict=True)),
        list(zip(down(y_ticks), (f"{tick:,g}" for tick in y_ticks), strict=True)),
    )


def _path(xs: list[int], ys: list[int], defined: list[bool]) -> str:
    return "".join(
        f"{'L' if joined else 'M'}{x} {y}"
        for x, y, here, joined in zip(xs, ys, defined, [False, *defined], strict=False)
        if here
    )


def _placed(values: Floats, extent: Floats, start: int, end: int) -> list[int]:
    share = (values - extent.min()) / (np.ptp(extent) or 1)
    places: list[int] = np.rint(start + share * (end - start)).astype(int).tolist()
    return places


def _round_numbers(low: float, high: float) -> list[float]:
    if low == high:
        return [low]
    power = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(power * k for k in (1, 2, 5, 10) if (high - low) / (power * k) <= _MOST_TICKS)
    return [step * k for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _decades(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [tick for p in powers for k in (1, 2, 5) if low <= (tick := k * 10.0**p) <= high]
