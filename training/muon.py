"""Muon (Jordan and others, 2024): momentum whose update is made orthogonal.

PyTorch's own takes only matrices, and works in bfloat16, which most processors run slowly.
"""

import torch

MOMENTUM = 0.95
# The authors' quintic, which pushes every singular value towards 1.
QUINTIC = (3.4445, -4.7750, 2.0315)


def orthogonal(update: torch.Tensor) -> torch.Tensor:
    matrix = update.flatten(1)
    tall = matrix.shape[0] > matrix.shape[1]
    matrix = (matrix.T if tall else matrix) / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        mixing = torch.addmm(gram, gram, gram, beta=QUINTIC[1], alpha=QUINTIC[2])
        matrix = torch.addmm(matrix, mixing, matrix, beta=QUINTIC[0])
    # Scaled to the size of a typical Adam step, so that both can share a learning rate.
    return (matrix.T if tall else matrix).reshape(update.shape) * 0.2 * matrix.shape[1] ** 0.5


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - MOMENTUM)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(orthogonal(weight.grad.lerp(velocity, MOMENTUM)), alpha=group["lr"])
