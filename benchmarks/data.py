"""Where the public data sets lie."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Clones of the larger sets, each at OWNER/NAME.
CORPORA = Path(os.environ.get("EARMARK_CORPORA", ROOT.parent / "corpora")).resolve()
DATA = Path(os.environ.get("EARMARK_DATA", ROOT.parent / "shared" / "data")).resolve()
