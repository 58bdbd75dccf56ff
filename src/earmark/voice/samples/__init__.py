"""Speech to try earmark on."""

from pathlib import Path


def sample_paths() -> list[Path]:
    """Return three sentences of natural, public-domain speech by one reader, at 16 kHz."""
    return sorted(Path(__file__).parent.glob("*.flac"))
