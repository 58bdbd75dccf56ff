"""Error rates of microphone identification, the default method beside the paper's.

python -m benchmarks.microphone [drums] [units] [models] [phones]
"""

import functools
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import microphone_trials as trials
from benchmarks.timing import print_table
from earmark import microphone
from earmark.evidence.metrics import cllr

Builder = Callable[[Path], trials.Trial]

BENCHMARKS: dict[str, list[Builder]] = {
    "drums": [trials.drums],
    "units": [functools.partial(trials.units, seed=seed) for seed in range(3)],
    "models": [functools.partial(trials.models, seed=seed) for seed in range(5)],
    "phones": [
        functools.partial(trials.phones, enrolled_room=room)
        for room in ("AirbnbStudio", "AnechoicChamber")
    ],
}
_COLUMNS = (
    "Questioned",
    "Method",
    "Files",
    "Top-1 %",
    "Named rightly %",
    "Named wrongly %",
    "Excluded %",
    "Cllr",
)


def _row(outcomes: Sequence[tuple[microphone.Identification, str]]) -> list[object]:
    right = np.array([finding.candidates[0].name == true for finding, true in outcomes])
    verdicts = np.array([finding.verdict for finding, _ in outcomes])
    named = verdicts == "identified"
    pairs = [(c.log10_lr, c.name == true) for finding, true in outcomes for c in finding.candidates]
    ratios, is_true = (np.array(column) for column in zip(*pairs, strict=True))
    shares = (right, named & right, named & ~right, verdicts == "none-of-these")
    cells = [f"{100 * share.mean():.1f}" for share in shares]
    if not is_true.any():
        return [len(outcomes), "", "", *cells[2:], ""]
    return [len(outcomes), *cells, f"{cllr(ratios[is_true], ratios[~is_true]):.2f}"]


def rows(builders: Sequence[Builder], methods: Sequence[str]) -> Iterator[list[object]]:
    outcomes: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for build in builders:
        with tempfile.TemporaryDirectory() as folder:
            trial = build(Path(folder))
            for method in methods:
                library = microphone.enroll(trial.references, method=method)
                for condition, files in trial.questioned.items():
                    paths, devices = zip(*files, strict=True)
                    found = list(zip(microphone.identify_all(library, paths), devices, strict=True))
                    outcomes[condition][library.method] += found
                    outcomes["all"][library.method] += found
    for condition in sorted(outcomes, key=lambda name: name == "all"):
        for method, found in outcomes[condition].items():
            yield [condition, method, *_row(found)]


def main(names: Sequence[str] = ()) -> None:
    for name in names or BENCHMARKS:
        print_table(f"Microphones: {name}", _COLUMNS, rows(BENCHMARKS[name], ("auto", "entropy")))


if __name__ == "__main__":
    main(sys.argv[1:])
