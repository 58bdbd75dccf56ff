"""Which microphone made this recording?"""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from earmark import microphone
from earmark.io.audio import DEFAULT_AUDIO, AudioOptions
from earmark.io.exhibit import Exhibit
from earmark.microphone.findings import Identification, Verification
from earmark.microphone.identification import identification, verification
from earmark.microphone.library import Library
from earmark.microphone.questioned import Examiner, Questioned
from earmark.microphone.storage import KIND
from earmark.parallel import Workers
from earmark.questions.question import Earlier, Question
from earmark.report.parts import Section
from earmark.report.sections import microphone as described

if TYPE_CHECKING:
    from earmark.questions.material import Material

Compared = Identification | Verification


class MicrophoneQuestion(Question[Compared]):
    name, label, title = "microphone", "Microphone", "Which microphone made it?"
    finding_type = Identification
    notable = frozenset({"identified", "none-of-these", "supported", "contradicted"})
    not_sought = "Devices that are not among the references, and sound replayed through a speaker."
    needs = "reference recordings"

    def __init__(
        self, library: Library, device: str | None = None, audio: AudioOptions = DEFAULT_AUDIO
    ) -> None:
        if device is not None:
            library.references.device_named(device)
        self.library, self.device, self.audio = library, device, audio

    @classmethod
    def for_case(cls, material: "Material") -> Self | None:
        audio = material.audio
        enroll = functools.partial(microphone.enroll, audio=audio, workers=material.workers)
        load = functools.partial(Library.load, cache=material.working, workers=material.workers)
        library, inputs = material.library(KIND, "recording", load, enroll, audio=audio)
        if library is None:
            return None
        question = cls(library, audio=audio)
        question.rests_on, question.refused = inputs, library.references.refused
        return question

    def measurer(self) -> Callable[[Exhibit], Questioned]:
        return Examiner.of(self.library, self.audio).read

    def conclude(
        self, measured: Questioned, earlier: Earlier, workers: Workers
    ) -> Sequence[Compared]:
        heard = next((getattr(each, "verdict", None) for each in earlier.get("voice", ())), None)
        if self.device is not None:
            return [verification(self.library, measured, self.device, workers, heard)]
        return [identification(self.library, measured, workers, heard)]

    def validation(self) -> Section:
        return described.library_section(self.library, "Validation")

    @classmethod
    def summary(cls, finding: Compared) -> str:
        return described.comparison_summary(finding)

    @classmethod
    def section(cls, finding: Compared) -> Section:
        return described.comparison_section(finding)
