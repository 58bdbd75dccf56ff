"""The networks in PyTorch. `earmark.voice.network` runs the same layers in NumPy."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from earmark.voice.network import layers as shipped
from earmark.voice.network.features import FRAMES_PER_S, extract

COLUMNS = {"spectrum": 112 * 3, "excitation": 160, "cues": 53, "voiced": 1}
# Channels in and out of each layer of `earmark.voice.network.LAYERS`.
WIDTHS = {
    "spectrum": (3, 16, 24, 32, 32),
    "excitation": (2, 16, 32, 48),
    "cues": (53, 64, 64),
}
SPECTRUM_BINS_LEFT = 7
TRUNK, EMBEDDING = 96, 128
SEAM_FILTERS, SEAM_FINE, SEAM_WIDTH = 32, 24, 48
MARKS_PER_FRAME = shipped.MARKS_PER_S // FRAMES_PER_S


def feature_rows(samples: np.ndarray) -> np.ndarray:
    """Return the features side by side, in the order of `COLUMNS`."""
    return np.hstack([part.reshape(len(part), -1) for part in extract(samples)], dtype=np.float32)


def images(rows: torch.Tensor, columns: dict[str, int] = COLUMNS) -> dict[str, torch.Tensor]:
    """Turn (batch, frames, columns) into an image (batch, channels, height, width) per branch."""
    batch, frames = rows.shape[:2]
    shapes = {"spectrum": (frames, -1, 3), "excitation": (1, -1, 2), "cues": (1, frames, -1)}
    return {
        name: part.reshape(batch, *shapes[name]).contiguous().permute(0, 3, 1, 2)
        for name, part in zip(columns, rows.split(list(columns.values()), dim=2), strict=True)
        if name in shapes
    }


def convolution(inputs: int, outputs: int, kernel=(1, 1), stride=(1, 1), bias=False) -> nn.Conv2d:
    if kernel[1] == 1:
        # Layers without a frequency axis run much faster with time along the columns.
        kernel, stride = kernel[::-1], stride[::-1]
    padding = tuple(shipped.padding(k, s) for k, s in zip(kernel, stride, strict=True))
    return nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=bias)


def block(inputs: int, outputs: int, *shape) -> nn.Sequential:
    layers = convolution(inputs, outputs, *shape), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    return nn.Sequential(*layers)


class Network(nn.Module):
    def __init__(self, branches=tuple(WIDTHS)) -> None:
        super().__init__()
        self.branches = nn.ModuleDict()
        for name in branches:
            layers = zip(WIDTHS[name], WIDTHS[name][1:], shipped.LAYERS[name], strict=False)
            self.branches[name] = nn.Sequential(*(block(i, o, *shape) for i, o, shape in layers))
        joined = sum(
            WIDTHS[b][-1] * (SPECTRUM_BINS_LEFT if b == "spectrum" else 1) for b in branches
        )
        self.join = block(joined, TRUNK)
        self.context = nn.ModuleList(block(TRUNK, TRUNK, *shape) for shape in shipped.CONTEXT)
        self.embed = block(TRUNK, EMBEDDING)
        self.dropout = nn.Dropout(0.1)
        self.hidden = block(2 * EMBEDDING, EMBEDDING)
        self.output = nn.Conv2d(EMBEDDING, shipped.OUTPUTS, 1)
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        made = [branch(inputs[name]).permute(0, 2, 3, 1) for name, branch in self.branches.items()]
        length = inputs["cues"].shape[3] // shipped.FRAMES_PER_STEP
        steps = torch.cat([each.reshape(len(each), length, -1) for each in made], dim=2)
        steps = self.join(steps[:, None].permute(0, 3, 1, 2))
        for layer in self.context:
            steps = steps + layer(steps)
        steps = self.embed(steps)
        mean = steps.mean(3, keepdim=True)
        spread = ((steps - mean).square().mean(3, keepdim=True) + shipped.VARIANCE_FLOOR).sqrt()
        return self.output(self.hidden(self.dropout(torch.cat([mean, spread], 1)))).flatten(1)


class SeamNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        shapes = shipped.SEAM_LAYERS
        self.filters = convolution(2, SEAM_FILTERS, *shapes["filters"], bias=True)
        self.fine = block(SEAM_FILTERS, SEAM_FINE, *shapes["fine"])
        self.marks = block(SEAM_FINE, SEAM_WIDTH, *shapes["marks"])
        self.cues = block(COLUMNS["cues"], MARKS_PER_FRAME * SEAM_WIDTH, *shapes["cues"])
        self.context = nn.ModuleList(
            block(SEAM_WIDTH, SEAM_WIDTH, *shapes["context"]) for _ in range(shipped.SEAM_CONTEXTS)
        )
        self.output = nn.Conv2d(SEAM_WIDTH, 1, 1)
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        marks = self.marks(self.fine(self.filters(inputs["excitation"]).abs()))
        cues = self.cues(inputs["cues"]).permute(0, 2, 3, 1).reshape(len(marks), 1, -1, SEAM_WIDTH)
        marks = marks + cues.permute(0, 3, 1, 2)
        for layer in self.context:
            marks = marks + layer(marks)
        return self.output(marks).flatten(1)


def trained(work: Path, fold: int) -> tuple[Network, SeamNetwork]:
    networks = Network(), SeamNetwork()
    for name, network in zip(("network", "seams"), networks, strict=True):
        network.eval().load_state_dict(torch.load(work / f"{name}-{fold}.pt")["network"])
    return networks
