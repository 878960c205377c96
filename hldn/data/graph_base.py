"""The base of the datasets that are one partly labelled graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from hldn.data.base import GraphDataModule, Loaded
from hldn.errors import UserError
from hldn.graphs import Batch, Graphs
from hldn.propagation import NO_LABEL, Graph, as_graph, draw_seeds
from hldn.spec import DatasetSpec, Features

Fraction = Annotated[float, Field(gt=0, le=1)]
VAL_SHARE = 0.2
SHOWN_SHARE = 0.7  # of the seeds, in a network's training step
MAX_NETWORK_EDGES = 2_000_000  # a network keeps several vectors per edge for its gradient


@dataclass(frozen=True)
class LabelledGraph:
    """A graph as its source lists it, with all known labels. Names default to the numbers."""

    edges: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None = None
    node_ids: Sequence[str] | None = None
    class_names: Sequence[str] | None = None


@dataclass
class WholeBatch(Batch):
    """`truth` holds every known label, for `estimator=gold` and nothing else."""

    truth: np.ndarray | None = None


class Whole(Graphs):
    """A split that shares one graph's tensors with the others, and so lists each edge both ways."""

    def __init__(self, batch: WholeBatch) -> None:
        assert batch.y is not None
        x, edges, edge_attr = batch.x.numpy(), batch.edge_index.numpy().T, batch.edge_attr.numpy()
        node_count, edge_count = np.array([len(x)]), np.array([len(edges)])
        super().__init__(x, edges, edge_attr, node_count, edge_count, node_y=batch.y.numpy())
        self._batch = batch

    def batch(self) -> Batch:
        return self._batch


class PartlyLabelled(GraphDataModule):
    """Subclasses implement `read`.

    `x` is 0 for an unknown node and 1 + c for a seed of class c. Of the labelled nodes that are not
    seeds, a fifth are `val` and the rest `test`. That side of a node is the same for every seed.

    Args:
        label_fraction: The share of the labels to keep as seeds, stratified by class.
        seed: Draws the seeds.
    """

    def __init__(self, label_fraction: float, seed: int) -> None:
        super().__init__()
        self.label_fraction, self.seed = label_fraction, seed
        self.node_ids: Sequence[str] | None = None

    def read(self) -> LabelledGraph:
        raise NotImplementedError

    def load(self) -> Loaded:
        source = self.read()
        truth, self.node_ids = source.labels, source.node_ids
        self.graph = as_graph(source.edges, source.weights, num_nodes=len(truth), temper_hubs=False)
        self.labels = draw_seeds(truth, self.label_fraction, self.seed)
        classes = tuple(source.class_names or map(str, range(truth.max() + 1)))
        spec = DatasetSpec(
            nodes=Features((len(classes) + 1,)),
            edges=Features(continuous=int(self.graph.weights is not None)),
            domain="graph",
            level="node",
            kind="multiclass",
            metric="macro_accuracy",
            targets=("label",),
            classes=(classes,),
        )
        whole = WholeBatch(
            _shown(self.labels),
            *_edge_tensors(self.graph),
            torch.tensor([0, len(truth)]),
            truth=truth,
        )
        seeds = self.labels >= 0
        is_val = np.random.default_rng(0).random(len(truth)) < VAL_SHARE
        masks = {"train": seeds, "val": ~seeds & is_val, "test": ~seeds & ~is_val}
        return spec, {
            name: Whole(replace(whole, y=_targets(truth, mask))) for name, mask in masks.items()
        }

    @cached_property
    def unreachable(self) -> np.ndarray:
        """[nodes] mask of those that no path joins to a seed."""
        return self.graph.breadth_first(self.labels >= 0)[1] < 0

    @property
    def default_epochs(self) -> int:
        return 20

    def steps_per_epoch(self, processes: int = 1) -> int:
        return 10

    def training_batches(self, epoch: int, rank: int = 0, processes: int = 1) -> Iterator[Batch]:
        """Each step shows a network some of the seeds, and asks it for the others."""
        whole = self.splits["train"].batch()
        if self.graph.num_edges > MAX_NETWORK_EDGES:
            raise UserError(
                f"Networks train on graphs of up to {MAX_NETWORK_EDGES:,} edges, and this one has "
                f"{self.graph.num_edges:,}. Use model=propagation_cv."
            )
        rng = np.random.default_rng([self.shuffle_seed, epoch, rank])
        seeds = np.flatnonzero(self.labels >= 0)
        for _ in range(self.steps_per_epoch()):
            asked = np.zeros(len(self.labels), bool)
            asked[rng.permutation(seeds)[int(SHOWN_SHARE * len(seeds)) :]] = True
            shown = _shown(np.where(asked, NO_LABEL, self.labels))
            yield replace(whole, x=shown, y=_targets(self.labels, asked))

    def batches(self, split: str) -> Iterator[Batch]:
        yield self.splits[split].batch()


def _edge_tensors(graph: Graph) -> tuple[torch.Tensor, torch.Tensor]:
    edge_index = np.empty((2, len(graph.indices)), np.int64)
    edge_index[0] = np.repeat(np.arange(graph.num_nodes, dtype=np.int32), np.diff(graph.indptr))
    edge_index[1] = graph.indices
    no_weights = np.empty((len(graph.indices), 0), np.float32)
    edge_attr = no_weights if graph.weights is None else graph.weights[:, None]
    return torch.from_numpy(edge_index), torch.from_numpy(edge_attr)


def _shown(labels: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(labels + 1).float()[:, None]


def _targets(labels: np.ndarray, mask: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.where(mask & (labels >= 0), labels, np.nan)).float()[:, None]
