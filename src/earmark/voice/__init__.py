"""Was this voice pitch-shifted, by how much, and what did it sound like before?"""

from pathlib import Path
from typing import TYPE_CHECKING

from earmark._lazy import lazy_exports

if TYPE_CHECKING:
    from earmark.voice.detection import detect, detect_samples
    from earmark.voice.evaluation import Evaluation, evaluate
    from earmark.voice.finding import Stretch, VoiceFinding
    from earmark.voice.fitting import recalibrate, train
    from earmark.voice.model import VoiceModel, load_model, shipped_model
    from earmark.voice.shifters import installed_tools, shift_pitch
    from earmark.voice.shifting import (
        ShiftedCopy,
        disguise,
        restore,
        undo_shift,
        undo_shift_blocks,
    )

__all__ = [
    "Evaluation",
    "ShiftedCopy",
    "Stretch",
    "VoiceFinding",
    "VoiceModel",
    "detect",
    "detect_samples",
    "disguise",
    "evaluate",
    "installed_tools",
    "load_model",
    "recalibrate",
    "restore",
    "sample_paths",
    "shift_pitch",
    "shipped_model",
    "train",
    "undo_shift",
    "undo_shift_blocks",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "detection": ["detect", "detect_samples"],
        "evaluation": ["Evaluation", "evaluate"],
        "finding": ["Stretch", "VoiceFinding"],
        "fitting": ["recalibrate", "train"],
        "model": ["VoiceModel", "load_model", "shipped_model"],
        "shifters": ["installed_tools", "shift_pitch"],
        "shifting": ["ShiftedCopy", "disguise", "restore", "undo_shift", "undo_shift_blocks"],
    },
)


def sample_paths() -> list[Path]:
    """Return three sentences of natural, public-domain speech by one reader, at 16 kHz."""
    return sorted(Path(__file__).with_name("samples").glob("*.flac"))
