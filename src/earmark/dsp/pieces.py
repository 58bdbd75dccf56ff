"""Cut a stream of blocks into pieces of a chosen length."""

from collections.abc import Iterable, Iterator

import numpy as np

from earmark.dsp.resampling import Samples


def pieces(
    blocks: Iterable[Samples], size: int, *, overlap: int = 0, least: int = 1
) -> Iterator[Samples]:
    """Yield a piece every `size` samples, each running `overlap` samples into the next.

    A remainder of fewer than `least` samples stays with the last piece.
    """
    held = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) >= size + overlap + least:
            yield held[: size + overlap]
            held = held[size:]
    if held is not None and len(held):
        yield held
