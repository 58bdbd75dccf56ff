"""Figures as inline SVG, in one style."""

import io
import threading
import warnings
from typing import Any

from earmark.report.parts import Figure

# Okabe and Ito's colours, which stay distinct for colour-blind readers and in grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})".replace("#", ""),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "earmark",
    # Labels hold users' names for things, where a dollar sign is only a dollar sign.
    "text.parse_math": False,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# matplotlib's settings are global, and the page draws from several threads.
_DRAWING = threading.Lock()


def figure_svg(figure: Figure) -> str:
    """Draw a figure and return its `<svg>` element."""
    import matplotlib.figure

    drawn = io.StringIO()
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Text stays text, so the reader's browser supplies glyphs that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = matplotlib.figure.Figure(figsize=figure.inches, layout="constrained")
        figure.draw(canvas)
        canvas.savefig(drawn, format="svg", metadata=_NO_METADATA, dpi=110)
    svg = drawn.getvalue()
    return svg[svg.index("<svg") :]
