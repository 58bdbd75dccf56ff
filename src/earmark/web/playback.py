"""Evidence in forms that every browser shows: WAV, a waveform, a small JPEG."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark import voice
from earmark.case.findings import Examined
from earmark.dsp.pieces import pieces
from earmark.errors import EarmarkError
from earmark.io.audio import write_audio
from earmark.io.exhibit import Exhibit
from earmark.io.thumbnails import thumbnail
from earmark.web.workspace import Workspace

_WAVEFORM_POINTS = 600
_STRETCH_S = 0.005


def shifted_voice(examined: Sequence[Examined]) -> "voice.VoiceFinding | None":
    """Return the finding that a recording's pitch was shifted, if there is one."""
    answers = (answer for each in examined for answer in each.answers.get("voice", ()))
    found = (answer for answer in answers if isinstance(answer, voice.VoiceFinding))
    return next((finding for finding in found if finding.verdict == "disguised"), None)


def playable(workspace: Workspace, name: str, version: str) -> Path:
    """Return a recording as received, or restored, as a WAV file."""
    file, examined = _examined(workspace, name)
    is_restored = version == "restored"
    key = hashlib.sha256(bytes(file.path.location)).hexdigest()
    target = workspace.scratch / "sound" / f"{key}-{is_restored}.wav"
    if target.exists():
        return target
    if not is_restored:
        stream = file.stream
        write_audio(target, stream.all_channels(), stream.rate, channels=stream.channels)
    elif finding := shifted_voice(examined):
        voice.restore(file, target, finding=finding, audio=file.audio)
    else:
        raise EarmarkError("there is no shift to undo")
    return target


def waveform(workspace: Workspace, name: str) -> dict[str, object]:
    """Return a recording's length, and its peaks as percentages of the highest."""
    stream = _examined(workspace, name)[0].stream
    length = max(1, round(_STRETCH_S * stream.rate))
    loudest = (np.abs(block).max(axis=1) for block in stream.all_channels())
    peaks = np.concatenate(
        [
            np.maximum.reduceat(each, range(0, len(each), length))
            for each in pieces(loudest, length * 1000)
        ]
    )
    starts = np.linspace(0, len(peaks), min(len(peaks), _WAVEFORM_POINTS), endpoint=False)
    peaks = np.maximum.reduceat(peaks, starts.astype(int))
    return {"seconds": stream.duration_s, "peaks": np.rint(100 * peaks / peaks.max()).tolist()}


def picture(workspace: Workspace, name: str) -> bytes:
    return thumbnail(_examined(workspace, name)[0])


def _examined(workspace: Workspace, name: str) -> tuple[Exhibit, Sequence[Examined]]:
    with workspace.lock:
        job = workspace.jobs.files.get(name)
        exhibit = Exhibit(workspace.case.find(name), workspace.case.details.audio())
        return exhibit, job.result.examined if job and job.result else ()
