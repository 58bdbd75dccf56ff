"""A catalogue from real PDF datasheets, and how much of one maker's sheets is read rightly.

EARMARK_CORPORA=FOLDER python -m benchmarks.camera_sheets

`camera_sheet_labels.csv` is model-labelled, from the rendered pages of seven Huawei datasheets.
"""

import csv
import time
from collections import Counter
from pathlib import Path

from benchmarks.camera_claims import CORPORA
from benchmarks.timing import print_table
from earmark import camera

OWNERS = ("Rahul-ambiplatforms", "isactes", "antoniosanc")


def main() -> None:
    files = sorted(pdf for owner in OWNERS for pdf in (CORPORA / owner).rglob("*.[pP][dD][fF]"))
    started = time.process_time()
    catalog = camera.load_catalog("datasheets", files=files)
    seconds = time.process_time() - started
    fates = Counter(
        "read" if not one.left_out else "repeats a model" if one.model else one.left_out
        for one in catalog.sheets
    )
    print_table(f"{len(files)} PDFs in {seconds:.1f} CPU s", ("Fate", "Files"), fates.most_common())
    outcomes = []
    with Path(__file__).with_name("camera_sheet_labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            models = catalog.find(name := row.pop("model"))
            read = catalog.specifications(models[0]) if models else {}
            for key, text in ((key, text) for key, text in row.items() if text):
                stated, found = camera.observe(catalog, {key: text}).values[key], read.get(key)
                # The labels give only the largest resolution.
                is_right = stated == (found[:1] if found and key == "resolution" else found)
                outcome = "not read" if found is None else "right" if is_right else "wrong"
                outcomes.append((outcome, name, key, stated, found))
    counts = Counter(outcome for outcome, *_ in outcomes)
    rows = [(name, count, f"{count / len(outcomes):.1%}") for name, count in counts.most_common()]
    print_table("Values that the Huawei sheets state", ("Outcome", "Values", "Share"), rows)
    faults = [tuple(map(str, one)) for one in outcomes if one[0] != "right"]
    print_table("Faults", ("Outcome", "Model", "Feature", "Stated", "Read"), faults)


if __name__ == "__main__":
    main()
