"""The networks in PyTorch. `earmark.voice.network.layers` runs the same layers in NumPy."""

import itertools
from pathlib import Path

import numpy as np
import torch
from torch import nn

from earmark.voice.network import envelope, layers, outputs
from earmark.voice.network.features import STEPS_PER_UNIT, VOICE_CUES

CUES = 53
# The columns of a stored frame.
ENVELOPE, SPECTRUM, EXCITATION, CUE_COLUMNS, VOICED = (
    slice(*edges) for edges in itertools.pairwise(np.cumsum([0, envelope.BANDS, 336, 160, CUES, 1]))
)
# Channels in and out of each of `layers.LAYERS`.
WIDTHS = {
    "spectrum": (3, 16, 24, 32, 32),
    "excitation": (2, 16, 32, 48),
    "cues": (CUES + layers.MARKS_PER_FRAME, 80, 80),
    "envelope": (envelope.BANDS + 4, 112, 112),
}
SPECTRUM_BINS_LEFT = 7
TRUNK, EMBEDDING = 128, 192
PULSES, RHYTHMS = 4, 48
SEAM_FILTERS, SEAM_FINE, SEAM_WIDTH = 32, 24, 48


def _image(stored: np.ndarray, *shape: int) -> torch.Tensor:
    """Turn (batch, frames, columns) of eight bits into (batch, channels, height, width)."""
    values = np.multiply(stored, 1 / STEPS_PER_UNIT, dtype=np.float32)
    return torch.from_numpy(values).reshape(len(stored), *shape).permute(0, 3, 1, 2)


def seam_images(rows: np.ndarray) -> dict[str, torch.Tensor]:
    """Return the seam network's inputs, from frames that end with the columns above."""
    return {
        "excitation": _image(rows[..., EXCITATION.start - VOICED.stop : -CUES - 1], 1, -1, 2),
        "cues": _image(rows[..., -CUES - 1 : -1], 1, -1, CUES),
    }


def images(rows: np.ndarray, marks: np.ndarray) -> dict[str, torch.Tensor]:
    """Return an image for each branch of the main network."""
    frames, cues = rows.shape[1], rows[..., CUE_COLUMNS]
    return {
        "spectrum": _image(rows[..., SPECTRUM], frames, -1, 3),
        "excitation": _image(rows[..., EXCITATION], 1, -1, 2),
        "cues": _image(np.dstack([cues, marks]), 1, frames, -1),
        "envelope": _image(np.dstack([rows[..., ENVELOPE], cues[..., VOICE_CUES]]), 1, frames, -1),
    }


def convolution(inputs: int, outputs: int, kernel=(1, 1), stride=(1, 1), bias=False) -> nn.Conv2d:
    if kernel[1] == 1:
        # Layers without a frequency axis run much faster with time along the columns.
        kernel, stride = kernel[::-1], stride[::-1]
    padding = tuple(layers.padding(k, s) for k, s in zip(kernel, stride, strict=True))
    return nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=bias)


def block(inputs: int, outputs: int, *shape) -> nn.Sequential:
    parts = convolution(inputs, outputs, *shape), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    return nn.Sequential(*parts)


class Network(nn.Module):
    """Gives the package's outputs, then two that only guide training: see `fit.loss_of`."""

    def __init__(self) -> None:
        super().__init__()
        self.branches = nn.ModuleDict()
        for name, widths in WIDTHS.items():
            shapes = zip(widths, widths[1:], layers.LAYERS[name], strict=False)
            self.branches[name] = nn.Sequential(*(block(i, o, *shape) for i, o, shape in shapes))
        joined = sum(widths[-1] for widths in WIDTHS.values())
        self.join = block(joined + (SPECTRUM_BINS_LEFT - 1) * WIDTHS["spectrum"][-1], TRUNK)
        self.context = nn.ModuleList(block(TRUNK, TRUNK, *shape) for shape in layers.CONTEXT)
        self.embed = block(TRUNK, EMBEDDING)
        self.pulses = convolution(WIDTHS["cues"][0], PULSES, bias=True)
        bins = layers.RHYTHM_BINS
        self.rhythm = block(PULSES * (bins.stop - bins.start), RHYTHMS)
        self.dropout = nn.Dropout(0.1)
        self.hidden = block(2 * EMBEDDING + RHYTHMS, EMBEDDING)
        self.output = nn.Conv2d(EMBEDDING, outputs.OUTPUTS + 2, 1)
        self.to(memory_format=torch.channels_last)
        with torch.no_grad():
            # One series starts as the marks of seams, whose rhythm is known to matter.
            self.pulses.weight[0] = 0
            self.pulses.weight[0, CUES:] = 1

    def rhythms(self, cues: torch.Tensor) -> torch.Tensor:
        series = self.pulses(cues)[:, :, 0]
        spectra = torch.fft.rfft(series - series.mean(2, keepdim=True), layers.RHYTHM_FRAMES)
        power = torch.view_as_real(spectra[..., layers.RHYTHM_BINS]).square().sum(3) + 1e-7
        return (power / power.mean(2, keepdim=True)).log1p().reshape(len(cues), -1, 1, 1)

    def forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        made = [branch(inputs[name]).permute(0, 2, 3, 1) for name, branch in self.branches.items()]
        length = inputs["cues"].shape[3] // layers.FRAMES_PER_STEP
        steps = torch.cat([each.reshape(len(each), length, -1) for each in made], dim=2)
        steps = self.join(steps[:, None].permute(0, 3, 1, 2))
        for layer in self.context:
            steps = steps + layer(steps)
        steps = self.embed(steps)
        mean = steps.mean(3, keepdim=True)
        spread = ((steps - mean).square().mean(3, keepdim=True) + layers.VARIANCE_FLOOR).sqrt()
        rhythms = self.rhythms(inputs["cues"])
        pooled = torch.cat([mean, spread, self.rhythm(self.dropout(rhythms))], 1)
        return self.output(self.hidden(self.dropout(pooled))).flatten(1)


class SeamNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        shapes = layers.SEAM_LAYERS
        self.filters = convolution(2, SEAM_FILTERS, *shapes["filters"], bias=True)
        self.fine = block(SEAM_FILTERS, SEAM_FINE, *shapes["fine"])
        self.marks = block(SEAM_FINE, SEAM_WIDTH, *shapes["marks"])
        self.cues = block(CUES, layers.MARKS_PER_FRAME * SEAM_WIDTH, *shapes["cues"])
        self.context = nn.ModuleList(
            block(SEAM_WIDTH, SEAM_WIDTH, *shapes["context"]) for _ in range(layers.SEAM_CONTEXTS)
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


def folded(network: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    """Return the package's arrays, which have batch normalisation folded in."""
    fused = {n: each for n, each in network.eval().named_children() if isinstance(each, nn.Conv2d)}
    for name, module in network.named_modules():
        if isinstance(module, nn.Sequential) and isinstance(module[0], nn.Conv2d):
            fused[name.removeprefix("branches.")] = nn.utils.fuse_conv_bn_eval(*module[:2])
    arrays = {}
    for name, layer in fused.items():
        kept = slice(outputs.OUTPUTS if name == "output" else None)
        weight = layer.weight.detach()[kept].permute(2, 3, 1, 0).flatten(0, 2)
        arrays[f"{prefix}{name}.weight"] = weight.contiguous().numpy()[None]
        arrays[f"{prefix}{name}.bias"] = layer.bias.detach()[kept].numpy()[None]
    return arrays


def trained(kind: type[nn.Module], path: Path) -> nn.Module:
    """Return a network with the running average of its weights in training."""
    network = kind().eval()
    network.load_state_dict(torch.load(path, weights_only=True)["average"])
    return network
