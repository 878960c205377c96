"""Muon (Jordan et al., 2024) for hidden layers, and AdamW for all other weights."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
SMALLEST_SIDE = 17  # a thinner matrix is an input or output layer
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5
ADAM_RMS = 0.2  # the typical size of AdamW's steps; matching it lets one rate serve both


def orthogonalise(matrices: Tensor) -> Tensor:
    """For each U Σ Vᵀ of [count, rows, columns], roughly U Vᵀ."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.AdamW):
    """Step each hidden `nn.Linear` along its orthogonalised Nesterov momentum.

    `torch.optim.Muon` takes one matrix at a time in bfloat16, which on most CPUs costs more than
    the rest of a training step. Here all matrices of one shape go together in float32.
    Without `orthogonal`, this is plain AdamW.
    """

    def __init__(
        self, model: nn.Module, lr: float, weight_decay: float, orthogonal: bool = True
    ) -> None:
        by_shape = defaultdict(list)
        for layer in model.modules() if orthogonal else ():
            if isinstance(layer, nn.Linear) and min(layer.weight.shape) >= SMALLEST_SIDE:
                by_shape[layer.weight.shape].append(layer.weight)
        hidden = {weight for weights in by_shape.values() for weight in weights}
        others = [weight for weight in model.parameters() if weight not in hidden]
        groups = [{"params": weights} for weights in (others, *by_shape.values())]
        super().__init__(groups, lr, (0.9, 0.99), weight_decay=weight_decay, fused=True)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups[1:]:
            self._step_matrices(group)
        super().step()  # skips the matrices, whose gradients are now None
        return loss

    @torch.no_grad()
    def _step_matrices(self, group: dict[str, Any]) -> None:
        weights, lr = group["params"], group["lr"]
        grads = torch.stack([torch.zeros_like(w) if w.grad is None else w.grad for w in weights])
        state = self.state[weights[0]]
        if not state:  # AdamW expects a step count in every state that it restores
            state.update(momentum=torch.zeros_like(grads), step=torch.zeros(()))
        momentum = state["momentum"].lerp_(grads, 1 - MOMENTUM)
        steps = orthogonalise(grads.lerp_(momentum, MOMENTUM))
        size = lr * ADAM_RMS * max(steps.shape[1:]) ** 0.5
        torch._foreach_mul_(weights, 1 - lr * group["weight_decay"])
        torch._foreach_add_(weights, list(steps), alpha=-size)
        for weight in weights:
            weight.grad = None
