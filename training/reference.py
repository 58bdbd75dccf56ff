"""Record what PyTorch makes of one window. `python -m training.reference WORK`

The test suite holds the NumPy network to this record, and so needs no PyTorch.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from earmark import load_audio
from earmark.dsp.resampling import resample
from earmark.voice import sample_paths
from earmark.voice.network import features
from training.corpus import FOLDS
from training.network import feature_rows, images, trained

RECORD = Path(__file__).parent.parent / "tests" / "voice" / "pytorch-logits.npy"


def main(work: Path) -> None:
    recording = load_audio(sample_paths()[0])
    window = resample(recording.samples, recording.rate, features.RATE)[: 2 * features.RATE]
    inputs = images(torch.from_numpy(feature_rows(window)[None]))
    with torch.no_grad():
        pairs = (trained(work, fold) for fold in range(len(FOLDS)))
        outputs = [torch.cat([main(inputs), seams(inputs).sigmoid()], 1) for main, seams in pairs]
    np.save(RECORD, torch.cat(outputs))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
