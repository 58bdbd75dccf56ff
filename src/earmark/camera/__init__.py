"""Which camera model has these specifications?

`load_catalog` once, then `identify` or `verify` typed values, or `identify_files` a batch.
"""

from typing import TYPE_CHECKING

from earmark._lazy import lazy_exports

if TYPE_CHECKING:
    from earmark.camera.batch import identify_files, verify_files
    from earmark.camera.catalog import Catalog
    from earmark.camera.evaluation import Evaluation, evaluate
    from earmark.camera.fitting import fit
    from earmark.camera.identification import Method, identify, rank
    from earmark.camera.loading import DEMO_CATALOG, load_catalog
    from earmark.camera.observations import Observation, observe, read_observations
    from earmark.camera.results import CameraFinding, Verification
    from earmark.camera.surveying import Survey, survey
    from earmark.camera.verification import verify

__all__ = [
    "DEMO_CATALOG",
    "CameraFinding",
    "Catalog",
    "Evaluation",
    "Method",
    "Observation",
    "Survey",
    "Verification",
    "evaluate",
    "fit",
    "identify",
    "identify_files",
    "load_catalog",
    "observe",
    "rank",
    "read_observations",
    "survey",
    "verify",
    "verify_files",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "batch": ["identify_files", "verify_files"],
        "catalog": ["Catalog"],
        "evaluation": ["Evaluation", "evaluate"],
        "fitting": ["fit"],
        "identification": ["Method", "identify", "rank"],
        "loading": ["DEMO_CATALOG", "load_catalog"],
        "observations": ["Observation", "observe", "read_observations"],
        "results": ["CameraFinding", "Verification"],
        "surveying": ["Survey", "survey"],
        "verification": ["verify"],
    },
)
