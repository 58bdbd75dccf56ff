"""Which camera model has these specifications?"""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Self

from earmark import camera
from earmark.camera import CameraFinding, Catalog
from earmark.camera.matching.parameters import shipped_validation
from earmark.errors import InputError
from earmark.findings import Refusal
from earmark.io.exhibit import Exhibit
from earmark.io.images import NO_VIDEO
from earmark.parallel import Workers
from earmark.questions.question import Earlier, Question
from earmark.report.parts import Section
from earmark.report.sections import camera as described

if TYPE_CHECKING:
    from earmark.questions.material import Material

_Answers = Sequence[CameraFinding | Refusal]
_FOLDER = "cameras/catalog"
_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".ts", ".dav", ".m4v")


class CameraQuestion(Question[CameraFinding]):
    name, label, title = "camera", "Camera model", "Which camera model is it?"
    finding_type = CameraFinding
    media = ("picture", "document")
    notable = frozenset({"identified", "not-in-catalog"})
    not_sought = "The individual camera, and whether stated specifications or tags were forged."
    needs = "a catalogue of cameras"

    def __init__(
        self, catalog: Catalog, observations: Sequence[Exhibit] = (), encoding: str | None = None
    ) -> None:
        self.catalog, self.observations, self.encoding = catalog, observations, encoding

    @classmethod
    def for_case(cls, material: "Material") -> Self | None:
        listed = [each for each in material.cameras if is_catalog(str(each))]
        if not listed:
            return None
        tables = [each for each in listed if len(PurePath(str(each)).parts) == 2]
        if len(tables) > 1:
            raise InputError("cameras", f"there must be one catalog.* file, not {len(tables)}")
        if tables == listed:
            catalog = camera.load_catalog(tables[0], encoding=material.encoding)
        else:
            catalog = camera.load_catalog(
                _FOLDER, files=listed, encoding=material.encoding, workers=material.workers
            )
        question = cls(catalog, cls.own_files(material.cameras), material.encoding)
        question.rests_on = [each.input for each in listed]
        return question

    def accepts(self, exhibit: Exhibit) -> bool:
        return super().accepts(exhibit) or str(exhibit).lower().endswith(_VIDEO_SUFFIXES)

    def measurer(self) -> Callable[[Exhibit], _Answers]:
        return functools.partial(_identify, self.catalog, self.encoding)

    def conclude(self, measured: _Answers, earlier: Earlier, workers: Workers) -> _Answers:
        # Voice messages come in the containers of videos, and are not for this question.
        return [each for each in measured if getattr(each, "error", None) != NO_VIDEO]

    @classmethod
    def own_files(cls, cameras: Sequence[Exhibit]) -> Sequence[Exhibit]:
        return [each for each in cameras if not is_catalog(str(each))]

    def own_findings(self, workers: Workers) -> Iterable[CameraFinding | Refusal]:
        if not self.observations:
            return ()
        return camera.identify_files(
            self.catalog, self.observations, encoding=self.encoding, workers=workers
        )

    def typed(self, text: str) -> CameraFinding:
        """Identify a camera from what a user types."""
        return camera.identify(self.catalog, text)

    def validation(self) -> Section:
        return described.validation_section(shipped_validation())

    @classmethod
    def is_notable(cls, finding: CameraFinding) -> bool:
        is_contradicted = finding.claim is not None and finding.claim.verdict == "contradicted"
        return is_contradicted or super().is_notable(finding)

    @classmethod
    def summary(cls, finding: CameraFinding) -> str:
        return described.camera_summary(finding)

    @classmethod
    def section(cls, finding: CameraFinding) -> Section:
        return described.camera_section(finding)

    @classmethod
    def subject(cls, finding: CameraFinding) -> str:
        return described.subject(finding)


def is_catalog(name: str) -> bool:
    """Return whether a case's file is `cameras/catalog.*`, or lies in `cameras/catalog/`."""
    parts = PurePath(name).parts
    return len(parts) > 1 and PurePath(parts[1]).stem.casefold() == "catalog"


def _identify(catalog: Catalog, encoding: str | None, exhibit: Exhibit) -> _Answers:
    return list(camera.identify_files(catalog, [exhibit], encoding=encoding))
