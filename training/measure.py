"""Print the figures of the model card. `python -m training.measure WORK`"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from earmark.evidence.metrics import equal_error_rate
from earmark.voice.estimation import estimate
from earmark.voice.model import shipped_model
from earmark.voice.network.inference import WINDOW_S, Windows
from earmark.voice.training.dataset import Trial
from earmark.voice.training.evaluation import margins
from earmark.voice.training.fitting import fit_model
from earmark.voice.verdict import judge
from training import release
from training.corpus import FOLDS
from training.rotation import CONDITIONS, Heard, fold_of, heard_left_out
from training.shift import TEST_SHIFTS

LARGE_SHIFT = 4


class Scored:
    """Test clips with their distance above the threshold; minus infinity if inconclusive."""

    def __init__(self, heard: Heard, above: np.ndarray | None = None) -> None:
        self.heard, self.rows = heard, [row for row, _ in heard]
        self.above = margins(trials_of(heard), shipped_model()) if above is None else above
        self.shift = self.column("semitones", 0)
        self.judged, self.flagged = np.isfinite(self.above), self.above > 0
        self.natural = self.judged & (self.shift == 0)
        self.disguised = self.judged & (self.shift != 0)

    def column(self, name: str, missing: object = "") -> np.ndarray:
        return np.array([row.get(name, missing) for row in self.rows])

    def eer(self, targets: np.ndarray | bool = True, others: np.ndarray | bool = True) -> str:
        sides = self.above[self.disguised & targets], self.above[self.natural & others]
        return f"{equal_error_rate(*sides):.1%}"

    def share(self, among: np.ndarray) -> str:
        return f"{self.flagged[among].mean():.1%}"

    def summary(self, among: np.ndarray | bool = True) -> list[object]:
        large = self.disguised & among & (np.abs(self.shift) >= LARGE_SHIFT)
        natural = self.natural & among
        return [natural.sum(), self.eer(among, among), self.share(natural), self.share(large)]


def trials_of(heard: Heard) -> list[Trial]:
    return [Trial(row["speaker"], windows, row.get("tool")) for row, windows in heard]


def paper_margins(heard: Heard, method: str) -> np.ndarray:
    """Put the paper's classifier through the same rotation."""
    folds, trials = np.array([fold_of(row) for row, _ in heard]), trials_of(heard)
    above = np.empty(len(heard))
    for fold in range(len(FOLDS)):
        model = fit_model([trials[i] for i in np.flatnonzero(folds != fold)], method, 0.05)
        above[folds == fold] = margins([trials[i] for i in np.flatnonzero(folds == fold)], model)
    return above


def print_by_tool(clean: Scored) -> None:
    tail = shipped_model().settings.interval_tail
    caught = np.flatnonzero(clean.disguised & clean.flagged)
    found = [estimate(clean.heard[i][1].logits, clean.heard[i][1].voiced_s, tail) for i in caught]
    truth, tools = clean.shift[caught], clean.column("tool")
    error = np.abs([each.semitones for each in found] - truth)
    low, high = np.transpose([each.interval for each in found])
    covered = (low <= truth) & (truth <= high)
    named = clean.column("family")[caught] == [each.family for each in found]

    def row(name: str, mask: np.ndarray) -> list[object]:
        cells = [clean.flagged[clean.disguised & mask & (clean.shift == s)] for s in TEST_SHIFTS]
        own = mask[caught]
        shares = [f"{each.mean():.0%}" for each in (*cells, covered[own], named[own])]
        return [name, clean.eer(mask), *shares, f"{error[own].mean():.2f}"]

    masks = {str(tool): tools == tool for tool in np.unique(tools)[1:]} | {"all": tools != ""}
    shifts = [f"{shift:+}" for shift in TEST_SHIFTS]
    columns = ("Tool", "EER", *shifts, "Interval covers", "Family right", "Error, semitones")
    print_table("Caught, by tool and shift", columns, (row(*each) for each in masks.items()))
    print(f"\nMedian width of the interval: {np.median(high - low):.1f} semitones")


def print_transfer(heard: Heard) -> None:
    """Set threshold and interval without a group's corpora, and try them on that group."""
    rows = []
    for fold, corpora in enumerate(FOLDS):
        settings = release.calibrated([c for c in heard if fold_of(c[0]) != fold], {}).settings
        own = release.judged([clip for clip in heard if fold_of(clip[0]) == fold])
        above = release.scores_of(own, settings.search_penalty) - settings.threshold
        scored = Scored(own, above)
        caught = [own[i] for i in np.flatnonzero(scored.disguised & scored.flagged)]
        covered = release.coverage(caught, settings.interval_tail)
        rows.append([", ".join(corpora), *scored.summary(), f"{covered:.1%}"])
    print_table(
        "Settings from the other groups alone", ("Group", *COLUMNS, "Interval covers"), rows
    )


def print_lengths(heard: Heard) -> None:
    settings, natural = shipped_model().settings, release.natural_only(release.judged(heard))
    scores = [
        release.long_scores(natural, n, settings.search_penalty, 1) for n in release.LONG_WINDOWS
    ]
    rows = [
        (2 * windows, f"{np.mean(each > settings.threshold):.1%}")
        for windows, each in zip(release.LONG_WINDOWS, scores, strict=True)
    ]
    print_table("Natural clips joined (simulated)", ("Seconds", "False alarms"), rows)


def joined(clips: list[Windows]) -> tuple[Windows, np.ndarray]:
    """Return clips as one recording, and the clip that each of its windows came from."""
    _, _, *columns = map(np.concatenate, zip(*(clip[:-1] for clip in clips), strict=True))
    starts = WINDOW_S * np.arange(len(columns[0]), dtype=float)
    origin = np.repeat(np.arange(len(clips)), [len(clip.start_s) for clip in clips])
    return Windows(starts, starts + WINDOW_S, *columns, 0), origin


def print_calls(heard: Heard) -> None:
    """Hide clips with one shift of 4 or more, by one tool, among natural clips."""
    rng, kinds = np.random.default_rng(0), defaultdict(list)
    for row, windows in release.judged(heard):
        kinds[row.get("tool"), row.get("semitones", 0)].append(windows)
    natural = kinds.pop((None, 0))
    disguises = [clips for (_, shift), clips in kinds.items() if abs(shift) >= LARGE_SHIFT]
    rows = []
    for turns, hidden in ((3, 3), (15, 1), (15, 7), (150, 3), (900, 3)):
        found, marks, truths = [], [], []
        for disguised in disguises * 2:
            is_hidden = rng.permutation(turns) < hidden
            pools = [disguised if each else natural for each in is_hidden]
            call, origin = joined([pool[rng.integers(len(pool))] for pool in pools])
            timeline = judge({None: call}, shipped_model()).get("timeline", ())
            found.append(bool(timeline))
            if timeline:
                marks += [any(s.start_s <= t < s.end_s for s in timeline) for t in call.start_s]
                truths += is_hidden[origin].tolist()
        marked, truth = np.array(marks), np.array(truths)
        shares = np.mean(found), marked[truth].mean(), truth[marked].mean()
        rows.append([turns, hidden, *(f"{share:.0%}" for share in shares)])
    columns = ("Turns", "Disguised", "Calls caught", "Disguise marked", "Marks right")
    print_table("Calls made of clips (simulated)", columns, rows)


COLUMNS = ("Natural clips", "EER", "False alarms", "Caught, shifts of 4 or more")


def main(work: Path) -> None:
    weights = shipped_model().arrays
    heard = heard_left_out(work, "clean", weights)
    clean = Scored(heard)
    corpora = release.populations(clean.rows).items()
    print_table("By corpus", ("Corpus", *COLUMNS), ([n, *clean.summary(m)] for n, m in corpora))
    for corpus, mask in corpora:
        if left := np.sum(mask & ~clean.judged):
            print(f"Inconclusive in {corpus}: {left} of {mask.sum()} clips")
    print_by_tool(clean)
    by_condition = ([c, *Scored(heard_left_out(work, c, weights)).summary()] for c in CONDITIONS)
    print_table("By condition", ("Condition", *COLUMNS), by_condition)
    print_transfer(heard)
    print_lengths(heard)
    print_calls(heard)
    by_method = ([m, *Scored(heard, paper_margins(heard, m)).summary()] for m in ("pnn", "svm"))
    print_table("The paper's classifiers, clean", ("Method", *COLUMNS), by_method)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
