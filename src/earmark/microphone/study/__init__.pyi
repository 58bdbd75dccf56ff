from .features import extract_features as extract_features
from .results import Study as Study
from .results import run_study as run_study
from .settings import StudySettings as StudySettings
