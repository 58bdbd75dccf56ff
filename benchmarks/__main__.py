"""Run every benchmark, or those named: `python -m benchmarks [NAME...]`."""

import subprocess
import sys

NAMES = (
    "interfaces",
    "case",
    "reading",
    "origin",
    "origin_speed",
    "microphone_speed",
    "microphone",
    "entropy",
    "selection",
    "study",
    "voice",
    "photo",
    "photo_speed",
    "camera",
    "camera_claims",
    "camera_sheets",
    "camera_speed",
)

if __name__ == "__main__":
    # A process each, so that one benchmark's imports and memory do not colour the next.
    statuses = [
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode
        for name in sys.argv[1:] or NAMES
    ]
    sys.exit(any(statuses))
