"""The training loop. A run that is stopped resumes where it was."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from training.muon import Muon

LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
CHECKPOINT_STEPS = 500


def descend(
    network: torch.nn.Module, loss_at: Callable[[int], torch.Tensor], steps: int, path: Path
) -> None:
    """Minimise the loss of each numbered step in turn, keeping the state in `path`."""
    torch.set_flush_denormal(True)
    kernels = {p for p in network.parameters() if p.ndim > 1 and p is not network.output.weight}
    parts = {
        "muon": Muon([p for p in network.parameters() if p in kernels], WEIGHT_DECAY),
        "adam": torch.optim.Adam([p for p in network.parameters() if p not in kernels], fused=True),
        "network": network.train(),
    }
    done, losses = 0, []
    if path.exists():
        saved = torch.load(path, weights_only=True)
        for key, part in parts.items():
            part.load_state_dict(saved[key])
        done = saved["steps"]
    for step in range(done, steps):
        torch.default_generator.manual_seed(step)
        rate = min(1, (step + 1) / 100) * (1 + math.cos(math.pi * step / steps)) / 2
        loss = loss_at(step)
        network.zero_grad()
        loss.backward()
        for optimiser in (parts["muon"], parts["adam"]):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate
            optimiser.step()
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            state = {key: part.state_dict() for key, part in parts.items()}
            torch.save(state | {"steps": step + 1}, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
            print(f"step {step + 1}: loss {np.mean(losses[-CHECKPOINT_STEPS:]):.3f}", flush=True)
