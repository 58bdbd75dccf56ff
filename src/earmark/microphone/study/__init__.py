"""The experiments of Baldini and Amerini (2020), on any set of recordings of a known sound."""

from typing import TYPE_CHECKING

from earmark._lazy import lazy_exports

if TYPE_CHECKING:
    from earmark.microphone.study.features import extract_features
    from earmark.microphone.study.results import Study, run_study
    from earmark.microphone.study.settings import StudySettings

__all__ = ["Study", "StudySettings", "extract_features", "run_study"]
__getattr__ = lazy_exports(
    __name__,
    {
        "features": ["extract_features"],
        "results": ["Study", "run_study"],
        "settings": ["StudySettings"],
    },
)
