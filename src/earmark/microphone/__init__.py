"""Which microphone made this recording?"""

from typing import TYPE_CHECKING

from earmark._lazy import lazy_exports

if TYPE_CHECKING:
    from earmark.microphone.evaluation import Evaluation, evaluate
    from earmark.microphone.identification import (
        Candidate,
        Identification,
        Verification,
        identify,
        identify_all,
        verify,
        verify_all,
    )
    from earmark.microphone.library import Device, Library, enroll
    from earmark.microphone.methods.entropy import PaperSettings
    from earmark.microphone.simulation import simulate
    from earmark.microphone.simulation.stimulus import make_stimulus, write_stimulus
    from earmark.microphone.source import Reference, read_source

__all__ = [
    "Candidate",
    "Device",
    "Evaluation",
    "Identification",
    "Library",
    "PaperSettings",
    "Reference",
    "Verification",
    "enroll",
    "evaluate",
    "identify",
    "identify_all",
    "make_stimulus",
    "read_source",
    "simulate",
    "verify",
    "verify_all",
    "write_stimulus",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "evaluation": ["Evaluation", "evaluate"],
        "identification": [
            "Candidate",
            "Identification",
            "Verification",
            "identify",
            "identify_all",
            "verify",
            "verify_all",
        ],
        "library": ["Device", "Library", "enroll"],
        "methods.entropy": ["PaperSettings"],
        "simulation": ["simulate"],
        "source": ["Reference", "read_source"],
        "simulation.stimulus": ["make_stimulus", "write_stimulus"],
    },
)
