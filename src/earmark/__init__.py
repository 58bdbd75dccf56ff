"""Forensic source identification: microphones, pitch-shifted voices and camera models."""

from earmark._lazy import lazy_exports
from earmark.errors import EarmarkError, InputError, ParameterError

__version__ = "0.1.0"
__all__ = ["EarmarkError", "InputError", "ParameterError"]

_PACKAGES = ("camera", "case", "entropy", "learn", "microphone", "voice")
__getattr__ = lazy_exports(
    __name__,
    {
        "io.audio": ["load_audio", "open_audio", "AudioOptions", "Recording"],
        "entropy_files": ["measure_entropy", "EntropySettings"],
        "io.decoding": ["RawFormat"],
        "io.inspection": ["inspect"],
        "parallel": ["Workers"],
        **{package: [package] for package in _PACKAGES},
    },
)
