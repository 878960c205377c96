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
def _add_rows(
    out: np.ndarray,
    rows: np.ndarray,
    to: np.ndarray | None,
    take: np.ndarray | None,
    weights: np.ndarray | None,
) -> None:
    for entry in range(len(out) if to is None else len(to)):
        place, source = entry if to is None else to[entry], entry if take is None else take[entry]
        if not (0 <= place < len(out) and 0 <= source < len(rows)):
            raise IndexError("row index out of range")
        target, row = out[place], rows[source]
        for column in range(len(row)):
            target[column] += row[column] if weights is None else weights[entry] * row[column]


def _gather(rows: Tensor, index: Tensor | None) -> Tensor:
    return rows if index is None else rows.index_select(0, index)


def add_rows_(
    out: Tensor,
    to: Tensor | None,
    rows: Tensor,
    take: Tensor | None = None,
    weights: Tensor | None = None,
) -> Tensor:
    """`out[to] += weights · rows[take]`, outside autograd.

    Repeats in `to` add up. An index of None means every row in order.
    """
    if out.is_cpu and out.dtype in (torch.float32, torch.float64):
        # Several times faster than `index_add_`, which sorts its index on the CPU.
        tensors = (out, rows.contiguous(), to, take, weights)
        arrays: list = [None if tensor is None else tensor.detach().numpy() for tensor in tensors]
        _add_rows(*arrays)
        return out
    taken = _gather(rows, take) if weights is None else weights[:, None] * _gather(rows, take)
    return out.add_(taken) if to is None else out.index_add_(0, to, taken)


class _AddRows(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        out: Tensor,
        to: Tensor | None,
        rows: Tensor,
        take: Tensor | None,
        weights: Tensor | None,
    ) -> Tensor:
        ctx.mark_dirty(out)
        ctx.save_for_backward(to, take, weights, rows if ctx.needs_input_grad[4] else None)
        ctx.shape = rows.shape
        return add_rows_(out, to, rows, take, weights)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        to, take, weights, rows = ctx.saved_tensors
        if take is None and weights is None:
            return grad, None, _gather(grad, to), None, None
        grad_rows = add_rows_(grad.new_zeros(ctx.shape), take, grad, to, weights)
        grad_weights = None if rows is None else (_gather(grad, to) * _gather(rows, take)).sum(1)
        return grad, None, grad_rows, None, grad_weights


def add_rows(
    out: Tensor,
    to: Tensor | None,
    rows: Tensor,
    take: Tensor | None = None,
    weights: Tensor | None = None,
) -> Tensor:
    """`add_rows_` under autograd. It overwrites `out`."""
    return _AddRows.apply(out, to, rows, take, weights)


def sum_rows(rows: Tensor, to: Tensor, size: int, take: Tensor | None = None) -> Tensor:
    """[size, width] zeros with `rows[take]` added at `to`."""
    return add_rows(rows.new_zeros(size, rows.shape[1]), to, rows, take)
