"""Scores in the targets' own units, over whole splits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from hldn.graphs import Batch, offsets
from hldn.models.base import Model
from hldn.spec import DatasetSpec


@dataclass
class Predictions:
    """A model's outputs for a split, beside its labels.

    Attributes:
        values: [rows, sum(spec.output_widths)], as `Output.prediction`.
        y: [rows, targets], NaN where there is nothing to score.
        node_counts: [graphs], needed where the rows are nodes.
    """

    values: np.ndarray
    y: np.ndarray
    node_counts: np.ndarray | None = None

    @classmethod
    def join(cls, batches: Iterable[tuple[torch.Tensor, ...]]) -> Self:
        """From the three attributes of each batch, as tensors."""
        return cls(*(torch.cat(column).cpu().numpy() for column in zip(*batches, strict=True)))

    def by_target(self, spec: DatasetSpec) -> Iterable[tuple[str, np.ndarray, np.ndarray]]:
        """Each target's name, with the outputs and labels of its labelled rows."""
        outputs = np.split(self.values, np.cumsum(spec.output_widths)[:-1], axis=1)
        for name, values, y in zip(spec.targets, outputs, self.y.T, strict=True):
            known = ~np.isnan(y)
            yield name, values[known], y[known]


@torch.no_grad()
def predict(model: Model, batches: Iterable[Batch], device: torch.device | str) -> Predictions:
    model.eval()
    parts = []
    for batch in batches:
        assert batch.y is not None
        parts.append((model(batch.to(device)).cpu(), batch.y, batch.ptr.diff()))
    return Predictions.join(parts)


def score(spec: DatasetSpec, predictions: Predictions) -> dict[str, float]:
    """Each metric's mean over the targets that allow it, and `metric/target` if there are several.

    A target with no labels has no scores, and one with a single class has no `auroc` or `ap`.
    """
    if spec.domain == "trees":
        return _tree_scores(spec, predictions)
    scorer = {"regression": _errors, "binary": _rankings, "multiclass": _accuracies}[spec.kind]
    table: dict[str, dict[str, float]] = {}
    for target, values, y in predictions.by_target(spec):
        for metric, value in (scorer(values, y) if len(y) else {}).items():
            table.setdefault(metric, {})[target] = float(value)
    scores = {metric: float(np.mean(list(row.values()))) for metric, row in table.items()}
    if len(spec.targets) > 1:
        for metric, row in table.items():
            scores |= {f"{metric}/{target}": value for target, value in row.items()}
    return scores


def _errors(values: np.ndarray, y: np.ndarray) -> dict[str, float]:
    errors = values[:, 0].astype(float) - y
    squared = np.mean(errors**2)
    scores = {"mae": np.abs(errors).mean(), "rmse": np.sqrt(squared)}
    return scores | ({"r2": 1 - squared / y.var(dtype=float)} if np.ptp(y) else {})


def _rankings(logits: np.ndarray, y: np.ndarray) -> dict[str, float]:
    from sklearn.metrics import average_precision_score, roc_auc_score

    logits = logits[:, 0]
    scores = {"accuracy": np.mean((logits > 0) == y)}
    if np.ptp(y) and np.isfinite(logits).all():
        scores |= {"auroc": roc_auc_score(y, logits), "ap": average_precision_score(y, logits)}
    return scores


def _accuracies(logits: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """A row of NaN is a refusal to answer, and counts as wrong."""
    right = (logits.argmax(axis=1) == y) & ~np.isnan(logits).any(axis=1)
    _, classes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    return {
        "accuracy": right.mean(),
        "macro_accuracy": (np.bincount(classes, right) / sizes).mean(),
    }


def _tree_scores(spec: DatasetSpec, predictions: Predictions) -> dict[str, float]:
    assert predictions.node_counts is not None
    logits, truth = predictions.values[:, 0], predictions.y[:, 0] > 0
    starts = offsets(predictions.node_counts)[:-1]
    chosen = logits > 0
    if spec.kind == "pointer":  # a tie for first place picks several nodes, and so is wrong
        chosen = logits == np.repeat(np.maximum.reduceat(logits, starts), predictions.node_counts)
    right = chosen == truth
    exact = float(np.logical_and.reduceat(right, starts).mean())
    return {
        "accuracy": exact if spec.kind == "pointer" else float(right.mean()),
        "f1": float(2 * (chosen & truth).sum() / max(chosen.sum() + truth.sum(), 1)),
        "exact": exact,
    }
