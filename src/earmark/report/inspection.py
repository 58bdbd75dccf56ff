"""What a file is, for a reader."""

from earmark.io.inspection import Inspection
from earmark.report.parts import Caveats, Facts, Section


def inspection_section(found: Inspection) -> Section:
    """Describe a recording's format and quality."""
    coded = f", {found.bit_rate / 1000:.0f} kb/s" if found.bit_rate else ""
    channels = "mono" if found.channels == 1 else f"{found.channels} channels"
    kind = found.codec if found.codec == found.container else f"{found.codec} in {found.container}"
    too_short = "too short to measure"
    facts = [
        (
            "Format",
            f"{kind}{coded}, {found.sample_rate} Hz, {channels}",
        ),
        ("Duration", f"{found.duration_s:.3f} s"),
        ("Peak", f"{found.peak_dbfs:.1f} dBFS, {found.clipped_share:.2%} clipped"),
        ("Bandwidth", too_short if found.bandwidth_hz is None else f"{found.bandwidth_hz} Hz"),
        ("Estimated SNR", too_short if found.snr_db is None else f"{found.snr_db:.0f} dB"),
        ("SHA-256", found.input.sha256 or ""),
    ]
    return Section(found.input.path, parts=[Facts(facts), Caveats(found.caveats)])
