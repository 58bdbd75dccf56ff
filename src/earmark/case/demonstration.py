"""A small complete case to try earmark on."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from earmark import camera, microphone, origin, photo, voice
from earmark.case.examination import examine
from earmark.case.findings import Case
from earmark.case.folder import Details
from earmark.case.writing import write_case
from earmark.errors import InputError
from earmark.io.audio import load_audio, write_audio
from earmark.io.files import PathLike
from earmark.io.manifests import read_references
from earmark.io.outputs import Kind, atomic_write
from earmark.io.tables import write_csv
from earmark.parallel import SERIAL, Workers

_NOTE = (
    "This is a demonstration: the phones are simulated, with their microphones and their sensors, "
    "and the camera models are fictional. The speech is a public-domain LibriVox reading; earmark "
    "raised one sentence of it by 4 semitones, and cut and patched another copy."
)
_DATASHEET = "Weight: 1.5 lb\nDimensions: Φ127 × 97 mm\nResolution: 4 MP\n"
# The marker shows that the whole folder is a demonstration.
_OURS = Kind("demonstration", lambda _: True)
_PHONES, _QUESTIONED = 6, ("from-phone-03.flac", "from-stranger-1.flac", "simulated-photo.jpg")


def demo(out: PathLike = "earmark-demo", *, workers: Workers = SERIAL) -> Case:
    """Write a case into `out/case`, examine it, and write its report and findings into `out`."""
    folder = Path(out, "case")
    marker = folder / "README.txt"
    taken = [folder, Path(out, "report.html"), Path(out, "findings.jsonl")]
    if any(path.exists() for path in taken) and not (
        marker.is_file() and marker.read_bytes().startswith(b"This is a demonstration: the phones")
    ):
        raise InputError(out, "this holds another case or report, which is never overwritten")
    with atomic_write(marker, _OURS) as file:
        file.write(_NOTE.encode())
    with tempfile.TemporaryDirectory() as scratch:
        _make_evidence(Path(scratch))
        for made in Path(scratch).rglob("*.*"):
            with atomic_write(folder / made.relative_to(scratch), _OURS) as file:
                file.write(made.read_bytes())
    case = examine(folder, out=out, workers=workers)
    case.details, case.note = Details(name="A demonstration case"), _NOTE
    case.unused = [each for each in case.unused if each[0] != marker.name]
    write_case(case, out)
    return case


def _make_evidence(folder: Path) -> None:
    microphone.simulate(folder, devices=_PHONES, repeats=10, strangers=1)
    photo.simulate(folder, devices=["phone-03", "phone-04", "phone-05"])
    # The table lists the pictures too, since a reference that it leaves out is not used.
    models = {each.device: each.model for each in read_references(folder / "references.csv")}
    listed = [
        (
            Path(each.path).relative_to(folder).as_posix(),
            each.device,
            models[each.device],
            each.session,
        )
        for each in read_references(folder / "references")
    ]
    write_csv(folder / "references.csv", ("path", "device", "model", "session"), listed)
    questioned = folder / "questioned"
    for path in (folder / "truth.csv", *questioned.iterdir()):
        if path.name not in _QUESTIONED:
            path.unlink()
    natural, other, *_ = voice.sample_paths()
    shutil.copyfile(natural, questioned / "natural-voice.flac")
    voice.disguise(other, questioned / "shifted-voice.flac", 4)
    sentences = [load_audio(path) for path in voice.sample_paths()]
    rate = sentences[0].rate
    forgery = origin.cut_and_patch(np.concatenate([each.samples for each in sentences]), rate)
    write_audio(questioned / "edited-memo.wav", [forgery.samples], rate)
    (folder / "cameras").mkdir()
    shutil.copyfile(camera.DEMO_CATALOG, folder / "cameras/catalog.csv")
    (folder / "cameras/unlabelled-dome.txt").write_text(_DATASHEET, encoding="utf-8")
