"""The questions that earmark asks. Commands, `case` and the page all put them through `asking`."""

import functools
import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earmark.questions.question import Question

# In the order they are put to a file, since each may read the answers before it. They are named,
# not imported, so that a command pays only for its own.
_ORDER = (
    "inspection:InspectionQuestion",
    "origin:OriginQuestion",
    "voice:VoiceQuestion",
    "microphone:MicrophoneQuestion",
    "photo:PhotoQuestion",
    "camera:CameraQuestion",
)


@functools.cache
def case_questions() -> "dict[str, type[Question[Any]]]":
    """Return the questions of a case by name, in order."""
    kinds = (pkgutil.resolve_name(f"{__name__}.{each}") for each in _ORDER)
    return {kind.name: kind for kind in kinds}
