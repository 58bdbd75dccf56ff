"""The network in PyTorch. `earmark.voice.network` runs the same layers in NumPy."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from earmark.voice import network as shipped
from earmark.voice.features import extract

COLUMNS = {"spectrum": 112 * 3, "excitation": 160, "cues": 53, "voiced": 1}
# Channels in and out of each layer of `earmark.voice.network.LAYERS`.
WIDTHS = {
    "spectrum": (3, 16, 24, 32, 32),
    "excitation": (2, 16, 32, 48),
    "cues": (53, 64, 64),
}
SPECTRUM_BINS_LEFT = 7
TRUNK, EMBEDDING = 96, 128


def feature_rows(samples: np.ndarray) -> np.ndarray:
    """Return the features side by side, in the order of `COLUMNS`."""
    return np.hstack([part.reshape(len(part), -1) for part in extract(samples)], dtype=np.float32)


def images(rows: torch.Tensor) -> dict[str, torch.Tensor]:
    """Turn (batch, frames, columns) into an image (batch, channels, height, width) per branch."""
    batch, frames = rows.shape[:2]
    shapes = {"spectrum": (frames, -1, 3), "excitation": (1, -1, 2), "cues": (1, frames, -1)}
    parts = rows.split(list(COLUMNS.values()), dim=2)
    return {
        name: part.reshape(batch, *shape).contiguous().permute(0, 3, 1, 2)
        for (name, shape), part in zip(shapes.items(), parts, strict=False)
    }


def block(inputs: int, outputs: int, kernel=(1, 1), stride=(1, 1)) -> nn.Sequential:
    if kernel[1] == 1:
        # Layers without a frequency axis run much faster with time along the columns.
        kernel, stride = kernel[::-1], stride[::-1]
    padding = tuple(shipped.padding(k, s) for k, s in zip(kernel, stride, strict=True))
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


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

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the weights as the package stores them, with batch normalisation folded in."""
        self.eval()
        folded = {"output": self.output}
        for name, module in self.named_modules():
            if isinstance(module, nn.Sequential) and isinstance(module[0], nn.Conv2d):
                fused = nn.utils.fuse_conv_bn_eval(module[0], module[1])
                folded[name.removeprefix("branches.")] = fused
        arrays = {}
        for name, convolution in folded.items():
            weight = convolution.weight.detach().permute(2, 3, 1, 0).flatten(0, 2)
            arrays[f"{name}.weight"] = weight.contiguous().numpy()
            arrays[f"{name}.bias"] = convolution.bias.detach().numpy()
        return arrays


def trained(work: Path, fold: int) -> Network:
    network = Network()
    network.load_state_dict(torch.load(work / f"network-{fold}.pt")["network"])
    return network.eval()
