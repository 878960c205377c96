"""The training loss that a dataset's spec implies."""

import torch
import torch.nn.functional as F
from torch import Tensor

from hldn.spec import DatasetSpec

SHARE_STEPS = 10


def task_loss(spec: DatasetSpec, prediction: Tensor, y: Tensor) -> Tensor:
    """The mean over known labels, and over any leading axes of `prediction`.

    Regression errors are in standard deviations of their target: absolute if the spec's metric
    is `mae`, otherwise squared. Classes use cross-entropy.
    """
    known = ~y.isnan()
    y = y.nan_to_num().expand(*prediction.shape[:-2], -1, -1)
    if spec.kind == "regression":
        errors = (prediction - y) / y.new_tensor(spec.scaling.std or 1.0)
        losses = errors.abs() if spec.metric == "mae" else errors.square()
    elif spec.kind == "multiclass":
        targets = zip(prediction.split(spec.output_widths, -1), y.long().split(1, -1), strict=True)
        losses = -torch.cat([logits.log_softmax(-1).gather(-1, c) for logits, c in targets], -1)
    else:
        losses = F.binary_cross_entropy_with_logits(prediction, y, reduction="none")
    return (losses * known).sum() / known.expand_as(losses).sum().clamp(min=1)


def best_share(spec: DatasetSpec, heads: Tensor, y: Tensor) -> float:
    """The share of the second of [rows, outputs, 2] heads that gives the lowest loss."""
    first, second = heads.unbind(-1)
    shares = [step / SHARE_STEPS for step in range(SHARE_STEPS + 1)]
    return min(shares, key=lambda share: task_loss(spec, first.lerp(second, share), y).item())
