"""Gather rows and add them to other rows: the sparse step under every model here."""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor


def index_on(device: torch.device, index: np.ndarray) -> Tensor:
    """Send an index to a device without waiting for the work already queued there."""
    return torch.from_numpy(index).to(device, non_blocking=True)


@njit(cache=True, nogil=True)
def _add_rows(out: np.ndarray, to: np.ndarray, rows: np.ndarray, take: np.ndarray | None) -> None:
    for entry in range(len(to)):
        source = entry if take is None else take[entry]
        if not (0 <= to[entry] < len(out) and 0 <= source < len(rows)):
            raise IndexError("row index out of range")
        target, row = out[to[entry]], rows[source]
        for column in range(len(row)):
            target[column] += row[column]


def add_rows_(out: Tensor, to: Tensor, rows: Tensor, take: Tensor | None = None) -> Tensor:
    """`out[to] += rows[take]`, where repeats in `to` add up. Outside autograd."""
    if out.is_cpu and out.dtype in (torch.float32, torch.float64):
        # Several times faster than `index_add_`, which sorts its index on the CPU.
        index = None if take is None else take.numpy()
        _add_rows(out.numpy(), to.numpy(), rows.detach().contiguous().numpy(), index)
        return out
    return out.index_add_(0, to, rows if take is None else rows.index_select(0, take))


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, to: Tensor, size: int, take: Tensor | None) -> Tensor:
        ctx.to, ctx.take, ctx.size = to, take, len(rows)
        return add_rows_(rows.new_zeros(size, rows.shape[1]), to, rows, take)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        if ctx.take is None:
            return grad.index_select(0, ctx.to), None, None, None
        return sum_rows(grad, ctx.take, ctx.size, ctx.to), None, None, None


def sum_rows(rows: Tensor, to: Tensor, size: int, take: Tensor | None = None) -> Tensor:
    """[size, width] zeros with `rows[take]` added at `to`; differentiable in `rows`."""
    return _SumRows.apply(rows, to, size, take)
