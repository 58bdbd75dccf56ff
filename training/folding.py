"""Between a PyTorch network and the package's arrays, which have batch normalisation folded in."""

import functools

import numpy as np
import torch
from torch import nn

# The root mean square of a filter, which sets how far a step of the optimiser turns it.
FILTER_SIZE = 0.12


def layers_of(network: nn.Module) -> dict[str, nn.Conv2d | nn.Sequential]:
    """Return each convolution by name, with its batch normalisation if it has one."""
    bare = {name: each for name, each in network.named_children() if isinstance(each, nn.Conv2d)}
    return bare | {
        name.removeprefix("branches."): module
        for name, module in network.named_modules()
        if isinstance(module, nn.Sequential) and isinstance(module[0], nn.Conv2d)
    }


def folded(network: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    arrays = {}
    for name, layer in layers_of(network.eval()).items():
        fused = layer if isinstance(layer, nn.Conv2d) else nn.utils.fuse_conv_bn_eval(*layer[:2])
        weight = fused.weight.detach().permute(2, 3, 1, 0).flatten(0, 2)
        arrays[f"{prefix}{name}.weight"] = weight.contiguous().numpy()
        arrays[f"{prefix}{name}.bias"] = fused.bias.detach().numpy()
    return arrays


@torch.no_grad()
def unfold(network: nn.Module, arrays: dict[str, np.ndarray], inputs: object) -> None:
    """Load released weights to train them further. `inputs` set the batch normalisation."""

    def load(name: str, layer: nn.Conv2d | nn.Sequential, given: tuple[torch.Tensor]) -> None:
        convolution = layer if isinstance(layer, nn.Conv2d) else layer[0]
        weight, bias = (torch.tensor(arrays[f"{name}.{part}"]) for part in ("weight", "bias"))
        weight = weight.reshape(convolution.weight.permute(2, 3, 1, 0).shape).permute(3, 2, 0, 1)
        if layer is convolution:
            layer.load_state_dict({"weight": weight, "bias": bias})
            return
        scale, norm = (weight.square().mean((1, 2, 3)).sqrt() + 1e-6) / FILTER_SIZE, layer[1]
        convolution.weight.copy_(weight / scale[:, None, None, None])
        norm.running_var, norm.running_mean = torch.var_mean(convolution(*given), (0, 2, 3))
        norm.weight.copy_(scale * (norm.running_var + norm.eps).sqrt())
        norm.bias.copy_(scale * norm.running_mean + bias)

    hooks = [
        layer.register_forward_pre_hook(functools.partial(load, name))
        for name, layer in layers_of(network).items()
    ]
    network.eval()(inputs)
    for hook in hooks:
        hook.remove()
