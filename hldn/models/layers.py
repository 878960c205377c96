"""Building blocks that the networks share."""

from itertools import accumulate, pairwise
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hldn.models.rows import add_rows
from hldn.spec import Features, Scaling

LEAK = 0.01
EPSILON = 1e-5
Ending = Literal["linear", "norm", "relu"]


class MLP(nn.Module):
    """Linear layers with LeakyReLUs between them.

    `trace` and `backpropagate` spell out what autograd would do, for callers that apply one MLP
    to many small batches and want its weight gradients in a single product.

    Args:
        sizes: The input width, the hidden widths, and the width of each output.
        ending: Applied to each output: nothing, LayerNorm without parameters, or ReLU.
        outputs: How many outputs lie side by side in a result.
    """

    def __init__(self, *sizes: int, ending: Ending = "linear", outputs: int = 1) -> None:
        super().__init__()
        self.width, self.ending = sizes[-1], ending
        widths = (*sizes[:-1], self.width * outputs)
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))

    def forward(self, x: Tensor) -> Tensor:
        return self.trace(x, list(self.parameters()))[0]

    def trace(self, x: Tensor, weights: list[Tensor]) -> tuple[Tensor, list[Tensor], tuple]:
        """The result, each layer's input, and what the ending's gradient needs."""
        inputs = [x]
        x = F.linear(x, weights[0], weights[1])
        for layer in range(2, len(weights), 2):
            inputs.append(F.leaky_relu_(x, LEAK))
            x = F.linear(x, weights[layer], weights[layer + 1])
        if self.ending == "norm":
            raw = x.view(-1, self.width)
            normed, *moments = torch.native_layer_norm(raw, [self.width], None, None, EPSILON)
            return normed.view_as(x), inputs, (raw, [self.width], *moments)
        return (x.relu_() if self.ending == "relu" else x), inputs, (x,)

    def backpropagate(
        self, grad: Tensor, weights: list[Tensor], inputs: list[Tensor], ending: tuple
    ) -> list[Tensor]:
        """From the gradient of a traced result, the gradient at each linear layer's output."""
        aten = torch.ops.aten
        if self.ending == "norm":
            only_input = (None, None, [True, False, False])
            rows = grad.view(-1, self.width)
            grad = aten.native_layer_norm_backward(rows, *ending, *only_input)[0].view_as(grad)
        elif self.ending == "relu":
            grad = aten.threshold_backward(grad, *ending, 0)
        grads = [grad]
        for layer in range(len(inputs) - 1, 0, -1):
            grad = aten.leaky_relu_backward(grad @ weights[2 * layer], inputs[layer], LEAK, True)
            grads.append(grad)
        return grads[::-1]


class OneHot(nn.Module):
    """Raw feature columns as dense inputs: one-hot categories, then continuous values."""

    starts: Tensor

    def __init__(self, features: Features, basic: bool = False) -> None:
        super().__init__()
        if basic and features.basic is not None:
            features = Features(features.categories[: features.basic])
        self.columns, self.continuous = len(features.categories), features.continuous
        *starts, self.values = accumulate(features.categories, initial=0)
        self.width = self.values + self.continuous
        self.register_buffer("starts", torch.tensor(starts, dtype=torch.long), persistent=False)

    def split(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The positions of each row's ones, and its continuous columns."""
        ones = x[:, : self.columns].long() + self.starts
        return ones, x[:, self.columns : self.columns + self.continuous]

    def forward(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        ones, continuous = self.split(x)
        dense = x.new_zeros(len(x), self.width, dtype=dtype).scatter_(1, ones, 1.0)
        dense[:, self.values :] = continuous
        return dense


class NodeInput(nn.Module):
    """Marks where per-node values enter a model, so that an explanation can fade them out."""

    def forward(self, x: Tensor) -> Tensor:
        return x


class Encoder(NodeInput):
    """A linear map of `OneHot`'s result, computed without forming it."""

    def __init__(self, features: Features, width: int, basic: bool = False) -> None:
        super().__init__()
        self.layout = layout = OneHot(features, basic)
        scale = max(layout.columns + layout.continuous, 1) ** -0.5
        self.weight = nn.Parameter(scale * torch.randn(layout.width, width))

    def forward(self, x: Tensor) -> Tensor:
        ones, continuous = self.layout.split(x)
        rows = torch.arange(len(x), device=x.device)[:, None].expand_as(ones)
        encoded = continuous.to(self.weight.dtype) @ self.weight[self.layout.values :]
        return add_rows(encoded, rows.flatten(), self.weight, ones.flatten())


class Scaler(nn.Module):
    """Training-set statistics as buffers, so that they follow the model to its device."""

    mean: Tensor
    std: Tensor

    def __init__(self, scaling: Scaling) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(scaling.mean or (0.0,)), persistent=False)
        self.register_buffer("std", torch.tensor(scaling.std or (1.0,)), persistent=False)

    def standardise(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.std

    def restore(self, values: Tensor) -> Tensor:
        return values * self.std + self.mean
