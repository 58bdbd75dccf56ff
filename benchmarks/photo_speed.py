"""Speed and memory of `earmark photo`, on made-up pictures unless public ones are at hand.

The baseline is the usual method (Lukáš, Fridrich and Goljan 2006; Goljan, Fridrich and Filler 2009)
written with PyWavelets and SciPy in single precision, and the same with every costly step trimmed.
Neither is charged for shrinking the fingerprints.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pywt
import scipy.fft
from PIL import Image
from scipy.ndimage import uniform_filter

from benchmarks.data import CORPORA
from benchmarks.photo_cameras import CAMERAS, split
from benchmarks.timing import EARMARK, best_time, command_cost, print_table
from earmark import photo
from earmark.io.pictures import read_luminance
from earmark.photo.simulation import Sensor, scene

FRAME, LARGE_FRAME, ENROLLED = (3024, 4032), (6000, 8000), 8
RANDOM = np.random.default_rng(0)


def wiener_noise(values: np.ndarray, variance: float) -> np.ndarray:
    """Return the noise in coefficients, by the least local variance over four windows."""
    power = values * values
    local = np.minimum.reduce([uniform_filter(power, side) for side in (3, 5, 7, 9)])
    return values * variance / np.maximum(local, variance)


def wavelet_noise(channel: np.ndarray) -> np.ndarray:
    rough, *levels = pywt.wavedec2(channel, "db4", level=4)
    details = [[wiener_noise(band, 25.0) for band in level] for level in levels]
    noise = pywt.waverec2([np.zeros_like(rough), *details], "db4")
    return noise[: len(channel), : channel.shape[1]]


def whitened(noise: np.ndarray) -> np.ndarray:
    noise -= noise.mean(axis=0)
    noise -= noise.mean(axis=1, keepdims=True)
    spectrum = scipy.fft.fft2(noise)
    size = abs(spectrum) / np.float32(np.sqrt(noise.size)) + np.float32(1e-9)
    return scipy.fft.ifft2(spectrum * (wiener_noise(size, float(noise.var())) / size)).real


def peak_energy(ours: np.ndarray, theirs: np.ndarray) -> float:
    surface = scipy.fft.ifft2(ours * theirs).real
    return float(surface[0, 0] ** 2 / np.mean(surface**2))


def usual_method(path: Path, fingerprint: np.ndarray) -> list[float]:
    """Filter three colours, and correlate with the fingerprint times the picture at two turns."""
    colours = np.asarray(Image.open(path), np.float32).transpose(2, 0, 1)
    shares = np.float32([0.299, 0.587, 0.114])
    noise = whitened(np.tensordot(shares, [wavelet_noise(each) for each in colours], 1))
    grey, energies = np.tensordot(shares, colours, 1), []
    for quarters in (0, 2):
        ours, light = scipy.fft.fft2(np.rot90(noise, quarters)).conj(), np.rot90(grey, quarters)
        energies += [
            peak_energy(ours, scipy.fft.fft2(light * fingerprint)) for _ in range(ENROLLED)
        ]
    return energies


def trimmed_method(path: Path, spectrum: np.ndarray) -> list[float]:
    """Filter the luminance only, and correlate with a fingerprint's ready-made spectrum."""
    noise = whitened(wavelet_noise(read_luminance(path).astype(np.float32)))
    turned = (scipy.fft.fft2(np.rot90(noise, quarters)).conj() for quarters in (0, 2))
    return [peak_energy(ours, spectrum) for ours in turned for _ in range(ENROLLED)]


def once(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def write_pictures(folder: Path, shape: tuple[int, int], count: int) -> None:
    """Write one made-up sensor's pictures. Each is one scene, moved, to save time."""
    folder.mkdir(parents=True)
    sensor, view = Sensor.made(shape, RANDOM), scene(shape, RANDOM)
    for number in range(count):
        moved = np.roll(view, RANDOM.integers(0, shape), axis=(0, 1))
        Image.fromarray(sensor.photograph(moved, RANDOM)).save(folder / f"{number}.jpg", quality=90)


def questioned_picture(folder: Path) -> tuple[Path, str]:
    """Return a colour JPEG of the first camera, whose references are put in place, and its kind."""
    camera = next(each for each in CAMERAS if each.name == "iPhone 6s A")
    if (CORPORA / camera.repository).is_dir():
        own = split(camera, 1)
        (folder / "references/0").mkdir(parents=True)
        for number, each in enumerate(own.references[:3]):
            (folder / f"references/0/{number}.jpg").symlink_to(each.path)
        return Path(own.questioned[0].path), "an iPhone's"
    write_pictures(folder / "references/0", FRAME, 3)
    made = folder / "references/0/2.jpg"
    Image.open(made).convert("RGB").save(folder / "original.jpg", quality=90)
    made.unlink()
    return folder / "original.jpg", "a made-up"


def speed(folder: Path) -> None:
    original, kind = questioned_picture(folder)
    for number in range(1, ENROLLED):
        write_pictures(folder / f"references/{number}", FRAME, 1)
    photo.enroll(folder / "references").save(saved := folder / "cameras.earmark")
    library = photo.Library.load(saved)
    Image.open(original).resize((1600, 1200)).save(shrunk := folder / "shrunk.jpg", quality=85)
    rows = []
    for name, path in (("12 megapixels", original), ("shrunk to 2", shrunk)):
        ours = best_time(partial(photo.identify, library, path), budget_s=1)
        decoding = best_time(lambda path=path: Image.open(path).load())
        fingerprint = RANDOM.standard_normal(read_luminance(path).shape, np.float32)
        trimmed = once(partial(trimmed_method, path, scipy.fft.fft2(fingerprint)))
        usual = once(partial(usual_method, path, fingerprint))
        rows.append([name, ours, ours / decoding, usual / ours, trimmed / ours])
    print_table(
        f"Identifying {kind} picture among {ENROLLED} cameras of its frame size",
        ["Picture", "CPU seconds", "× decoding", "× as fast as usual", "× as fast as trimmed"],
        rows,
    )
    verdict = command_cost(EARMARK, "photo", "identify", saved, shrunk, "--json", runs=5)
    start = command_cost(sys.executable, "-c", "import numpy", runs=5)
    print(f"\nThe command on the shrunk picture: {verdict.cpu_s / start.cpu_s:.1f} × import numpy")


def memory(folder: Path) -> None:
    write_pictures(folder / "pictures", LARGE_FRAME, 50)
    rows = []
    for cameras, each in ((1, 2), (4, 2), (1, 50)):
        table = folder / "references.csv"
        lines = [f"pictures/{number}.jpg,{number // each}" for number in range(cameras * each)]
        table.write_text("\n".join(["path,device", *lines]))
        output = folder / "large.earmark"
        cost = command_cost(EARMARK, "photo", "enroll", table, "-o", output, "--jobs", 1)
        rows.append([cameras, each, round(cost.peak_mb), cost.cpu_s])
    columns = ["Cameras", "Pictures of each", "Peak MB", "CPU seconds"]
    print_table("Enrolling made-up pictures of 48 megapixels", columns, rows)


if __name__ == "__main__":
    # `memory` takes about four minutes, so it runs only when it is named.
    with tempfile.TemporaryDirectory() as temporary:
        (memory if "memory" in sys.argv[1:] else speed)(Path(temporary))
