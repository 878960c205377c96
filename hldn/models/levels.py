"""Run MLPs over a schedule, level by level, in one buffer of states.

Autograd would allocate a gradient the size of the whole buffer for every gather, and multiply out
weight gradients at every level. Here one gradient buffer serves all levels, and each weight's
gradient is a single product at the end.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from hldn.models.layers import MLP
from hldn.models.rows import add_rows_

CPU_ROWS = 2048  # per product, so that a huge level stays in cache
GPU_ROWS = 1 << 18


class Operator(NamedTuple):
    """`state[targets] += mlp(state[sources], edge_features[edges])`, one operation a row."""

    mlp: MLP
    sources: Tensor
    targets: Tensor
    edges: Tensor | None


class Program(NamedTuple):
    """Steps of (operator, first row, end row), over a buffer of `slots` states."""

    operators: list[Operator]
    steps: list[tuple[int, int, int]]
    slots: int


def run_levels(program: Program, nodes: Tensor, edges: Tensor, wanted: Tensor) -> Tensor:
    """Start with `nodes` in the first slots, run the program, and return the `wanted` slots."""
    weights = [weight for operator in program.operators for weight in operator.mlp.parameters()]
    return _Levels.apply(program, torch.is_grad_enabled(), wanted, nodes, edges, *weights)


def _pieces(program: Program, limit: int) -> Iterator[tuple[int, slice]]:
    for index, start, stop in program.steps:
        for first in range(start, stop, limit):
            yield index, slice(first, min(first + limit, stop))


def _by_operator(program: Program, weights: tuple[Tensor, ...]) -> list[list[Tensor]]:
    remaining = iter(weights)
    counts = [2 * len(operator.mlp.layers) for operator in program.operators]
    return [[next(remaining) for _ in range(count)] for count in counts]


class _Levels(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        program: Program,
        record: bool,
        wanted: Tensor,
        nodes: Tensor,
        edges: Tensor,
        *flat_weights: Tensor,
    ) -> Tensor:
        weights = _by_operator(program, flat_weights)
        width = nodes.shape[1]
        state = nodes.new_zeros(program.slots, width)
        state[: len(nodes)] = nodes
        tape = []
        for index, rows in _pieces(program, CPU_ROWS if nodes.is_cpu else GPU_ROWS):
            operator = program.operators[index]
            sources, targets = operator.sources[rows].view(-1), operator.targets[rows].view(-1)
            x = state.index_select(0, sources).view(rows.stop - rows.start, -1)
            if operator.edges is not None:
                x = torch.cat([x, edges.index_select(0, operator.edges[rows])], dim=1)
            result, *trace = operator.mlp.trace(x, weights[index])
            add_rows_(state, targets, result.view(-1, width))
            if record:
                tape.append((index, rows, sources, targets, *trace))
        ctx.program, ctx.tape, ctx.wanted = program, tape, wanted
        ctx.save_for_backward(nodes, edges, *flat_weights)
        return state.index_select(0, wanted)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_wanted: Tensor) -> tuple[Tensor | None, ...]:
        program: Program = ctx.program
        nodes, edges, *flat_weights = ctx.saved_tensors
        weights = _by_operator(program, tuple(flat_weights))
        width = nodes.shape[1]
        grad_state = add_rows_(nodes.new_zeros(program.slots, width), ctx.wanted, grad_wanted)
        grad_edges = torch.zeros_like(edges) if ctx.needs_input_grad[4] else None
        pairs = defaultdict(list)  # for each linear layer: (input, gradient of output)
        for index, rows, sources, targets, inputs, ending in reversed(ctx.tape):
            operator = program.operators[index]
            grad = grad_state.index_select(0, targets).view(rows.stop - rows.start, -1)
            grads = operator.mlp.backpropagate(grad, weights[index], inputs, ending)
            first_layer, state_columns = weights[index][0], operator.sources.shape[1] * width
            grad = grads[0] @ first_layer[:, :state_columns]
            add_rows_(grad_state, sources, grad.view(-1, width))
            if grad_edges is not None and operator.edges is not None:
                grad = grads[0] @ first_layer[:, state_columns:]
                add_rows_(grad_edges, operator.edges[rows], grad)
            for layer, pair in enumerate(zip(inputs, grads, strict=True)):
                pairs[index, layer].append(pair)

        grad_weights = []
        for index, parameters in enumerate(weights):
            for layer in range(len(parameters) // 2):
                if pairs[index, layer]:
                    x, grad = (torch.cat(part) for part in zip(*pairs[index, layer], strict=True))
                    grad_weights += [grad.T @ x, grad.sum(0)]
                else:  # zeros, not None: DDP waits for every gradient
                    grad_weights += map(torch.zeros_like, parameters[2 * layer : 2 * layer + 2])
        return None, None, None, grad_state[: len(nodes)], grad_edges, *grad_weights
