"""The labelled nodes: checking them, drawing them, and scoring against them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import GraphLike, as_graph, as_numpy
from hldn.propagation.graph import Graph
from hldn.propagation.products import aligned_zeros, pad_columns

NO_LABEL = -1
MAX_CLASSES = 256


@dataclass(frozen=True, eq=False)
class Seeds:
    """The labelled `nodes` of a graph, with their `classes`."""

    graph: Graph
    nodes: np.ndarray
    classes: np.ndarray

    @classmethod
    def on(cls, graph: GraphLike, labels: ArrayLike) -> "Seeds":
        """Check users' input: one class number per node, and −1 for the unlabelled."""
        labels = as_numpy(labels)
        if labels.ndim != 1 or labels.dtype.kind not in "iu" or labels.min(initial=0) < NO_LABEL:
            raise UserError(
                "Give the labels as one integer per node: a class from 0, or -1 for no label."
            )
        graph = as_graph(graph, num_nodes=len(labels))
        if len(labels) != graph.num_nodes:
            raise UserError(
                f"There are {len(labels)} labels for {graph.num_nodes} nodes. "
                "Give one label per node, with -1 for the unlabelled."
            )
        nodes = np.flatnonzero(labels >= 0)
        classes = labels[nodes].astype(np.int64)
        if not len(nodes):
            raise UserError("No node has a label, so there is nothing to propagate.")
        if classes.max() >= MAX_CLASSES:
            raise UserError(
                f"A label is {classes.max()}, but the limit is {MAX_CLASSES} classes, "
                "numbered from 0."
            )
        return cls(graph, nodes, classes)

    @cached_property
    def counts(self) -> np.ndarray:
        """(k,) seeds per class."""
        return np.bincount(self.classes)

    @property
    def num_classes(self) -> int:
        return len(self.counts)

    @property
    def mask(self) -> np.ndarray:
        mask = np.zeros(self.graph.num_nodes, bool)
        mask[self.nodes] = True
        return mask

    @cached_property
    def shares(self) -> np.ndarray:
        """(k,) each class's share π of the edge ends, as far as the seeds can tell.

        Classes count as equally large if their seed counts differ only by rounding, and as equally
        connected unless a mean degree is three standard errors off. So noise cannot tilt an even
        graph, and there the formulas reduce to the published ones.
        """
        degrees, counts = self.graph.degrees[self.nodes], np.maximum(self.counts, 1)
        pooled = degrees.mean() or 1.0
        own = (np.bincount(self.classes, degrees) + pooled) / (self.counts + 1)
        differs = np.abs(own - pooled) > 3 * degrees.std() / np.sqrt(counts)
        ends = np.where(differs, own, pooled) * (counts if np.ptp(counts) > 1 else 1)
        return ends / ends.sum()

    def spread(self, rows: np.ndarray, dtype: type = np.float32, spare: int = 0) -> np.ndarray:
        """X·rows: each seed gets its class's row and other nodes get zeros. Columns are padded."""
        rows = pad_columns(rows, spare)
        spread = aligned_zeros((self.graph.num_nodes, rows.shape[1]), dtype)
        spread[self.nodes] = rows[self.classes]
        return spread

    def by_class(self, values: np.ndarray) -> np.ndarray:
        """Xᵀ·values: sum (..., seeds, c) over each class's seeds."""
        return np.eye(self.num_classes)[self.classes].T @ values

    def require_two_classes(self) -> None:
        if np.count_nonzero(self.counts) < 2:
            raise UserError(
                "All labelled nodes are of a single class. Label nodes of at least two classes."
            )

    def require_every_class(self) -> None:
        self.require_two_classes()
        if not self.counts.all():
            raise UserError(
                f"Class {self.counts.argmin()} has no labelled node, so its compatibilities cannot "
                "be estimated. Label one, number the classes from 0 without gaps, or give H."
            )

    def hiding(self, hidden: np.ndarray) -> np.ndarray:
        """(n,) labels without the seeds that the mask `hidden` picks."""
        labels = np.full(self.graph.num_nodes, NO_LABEL)
        labels[self.nodes[~hidden]] = self.classes[~hidden]
        return labels

    def folds(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """A stratified fold number for each seed; −1 keeps a class's only seed out of all folds."""
        order = np.lexsort((rng.random(len(self.nodes)), self.classes))
        order = order[self.counts[self.classes[order]] > 1]
        folds = np.full(len(self.nodes), -1)
        folds[order] = np.arange(len(order)) % count
        return folds


def draw_seeds(labels: ArrayLike, fraction: float, seed: int = 0) -> np.ndarray:
    """Keep a stratified `fraction` of the labels, at least one per class. The rest become −1."""
    if not 0 < fraction <= 1:
        raise UserError(f"The label fraction must be above 0 and at most 1, not {fraction}.")
    labels, rng = as_numpy(labels), np.random.default_rng(seed)
    kept = np.full(len(labels), NO_LABEL)
    classes, sizes = np.unique(labels[labels >= 0], return_counts=True)
    counts = apportion(round(fraction * sizes.sum()), sizes).clip(1, sizes)
    for label, count in zip(classes, counts, strict=True):
        kept[rng.choice(np.flatnonzero(labels == label), count, replace=False)] = label
    return kept


def apportion(total: int, proportions: np.ndarray) -> np.ndarray:
    """Whole numbers in these proportions that sum to `total`."""
    bounds = np.round(np.cumsum(proportions) * (total / proportions.sum())).astype(np.int64)
    return np.diff(bounds, prepend=0).reshape(proportions.shape)


def macro_accuracy(predicted: ArrayLike, truth: ArrayLike) -> float:
    """Mean recall over the classes. A −1 in `truth` is skipped, and a predicted −1 is wrong."""
    predicted, truth = as_numpy(predicted), as_numpy(truth)
    known = truth >= 0
    sizes = np.bincount(truth[known])
    hits = np.bincount(truth[known], predicted[known] == truth[known])
    return float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))
