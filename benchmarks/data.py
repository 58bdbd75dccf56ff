"""Where the public data sets lie."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("EARMARK_DATA", ROOT.parent / "shared" / "data")).resolve()
