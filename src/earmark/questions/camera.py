"""Which camera model has these specifications?"""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Self

from earmark import camera
from earmark.camera import CameraFinding, Catalog
from earmark.errors import InputError
from earmark.findings import Refusal
from earmark.io.exhibit import Exhibit
from earmark.parallel import Workers
from earmark.questions.question import Earlier, Question
from earmark.report.parts import Section
from earmark.report.sections import camera as described

if TYPE_CHECKING:
    from earmark.questions.material import Material

_Answers = Sequence[CameraFinding | Refusal]
_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".ts", ".dav", ".m4v")


class CameraQuestion(Question[CameraFinding]):
    name, label, title = "camera", "Camera model", "Which camera model is it?"
    finding_type = CameraFinding
    media = ("picture", "document")
    notable = frozenset({"identified", "not-in-catalog"})
    not_sought = "The individual camera, and whether stated specifications or tags were forged."
    needs = "a catalogue of cameras"

    def __init__(self, catalog: Catalog, observations: Sequence[Exhibit] = ()) -> None:
        self.catalog, self.observations = catalog, observations

    @classmethod
    def for_case(cls, material: "Material") -> Self | None:
        listed = [each for each in material.cameras if is_catalog(str(each))]
        if not listed:
            return None
        if len(listed) > 1:
            raise InputError("cameras", f"there must be one catalog.* file, not {len(listed)}")
        question = cls(camera.load_catalog(listed[0]), cls.own_files(material.cameras))
        question.rests_on = [each.input for each in listed]
        return question

    def accepts(self, exhibit: Exhibit) -> bool:
        return super().accepts(exhibit) or str(exhibit).lower().endswith(_VIDEO_SUFFIXES)

    def measurer(self) -> Callable[[Exhibit], _Answers]:
        return functools.partial(_identify, self.catalog)

    def conclude(self, measured: _Answers, earlier: Earlier, workers: Workers) -> _Answers:
        return measured

    @classmethod
    def own_files(cls, cameras: Sequence[Exhibit]) -> Sequence[Exhibit]:
        return [each for each in cameras if not is_catalog(str(each))]

    def own_findings(self, workers: Workers) -> Iterable[CameraFinding | Refusal]:
        if not self.observations:
            return ()
        return camera.identify_files(self.catalog, self.observations, workers=workers)

    def typed(self, text: str) -> CameraFinding:
        """Identify a camera from what a user types."""
        return camera.identify(self.catalog, text)

    @classmethod
    def summary(cls, finding: CameraFinding) -> str:
        return described.camera_summary(finding)

    @classmethod
    def section(cls, finding: CameraFinding) -> Section:
        return described.camera_section(finding)

    @classmethod
    def subject(cls, finding: CameraFinding) -> str:
        return f"{finding.input.path}, {finding.label}" if finding.label else finding.input.path


def is_catalog(name: str) -> bool:
    """Return whether a case's file is `cameras/catalog.*`, or lies in `cameras/catalog/`."""
    parts = PurePath(name).parts
    return len(parts) > 1 and PurePath(parts[1]).stem.casefold() == "catalog"


def _identify(catalog: Catalog, exhibit: Exhibit) -> _Answers:
    return list(camera.identify_files(catalog, [exhibit]))
