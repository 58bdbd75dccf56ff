"""Was this voice changed?"""

import functools
from collections.abc import Callable

from earmark.io.exhibit import Exhibit
from earmark.io.files import PathLike
from earmark.questions.question import Question
from earmark.report.parts import Section
from earmark.report.sections import voice as described
from earmark.voice import VoiceFinding, detect
from earmark.voice.model import as_model
from earmark.voice.verdict import NEVER_SOUGHT


class VoiceQuestion(Question[VoiceFinding]):
    name, label, title = "voice", "Voice", "Was the voice changed?"
    finding_type = VoiceFinding
    notable = frozenset({"disguised", "altered"})
    not_sought = f"{NEVER_SOUGHT.capitalize()}."

    def __init__(self, model: PathLike | None = None) -> None:
        # The shipped model is left as None, so that each worker loads it for itself.
        self.model = as_model(model) if model else None

    def measurer(self) -> Callable[[Exhibit], VoiceFinding]:
        # With the shipped model, other questions can share the answer through the exhibit.
        return functools.partial(detect, model=self.model) if self.model else _detect_once

    def validation(self) -> Section:
        return described.validation_section(as_model(self.model))

    @classmethod
    def summary(cls, finding: VoiceFinding) -> str:
        return described.voice_summary(finding)

    @classmethod
    def section(cls, finding: VoiceFinding) -> Section:
        return described.voice_section(finding)


def _detect_once(exhibit: Exhibit) -> VoiceFinding:
    return exhibit.once(detect)
