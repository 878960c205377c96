"""Many graphs packed into flat arrays, and batches cut from them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor, device


@dataclass
class Batch:
    """The part of a PyG `Batch` that models read, without the cost of importing PyG.

    Attributes:
        x: [nodes, columns], laid out as the spec's `Features` say.
        edge_index: [2, edges], each edge in both directions.
        edge_attr: [edges, columns].
        ptr: [graphs + 1], where each graph's nodes start.
        y: [graphs or nodes, targets].
        root_index: [graphs], the marked root of each graph.
        graph_attr: [graphs, columns] of extra numeric features.
        smiles: [graphs] of canonical SMILES, for models that compute their own features.
    """

    x: "Tensor"
    edge_index: "Tensor"
    edge_attr: "Tensor"
    ptr: "Tensor"
    y: "Tensor | None" = None
    root_index: "Tensor | None" = None
    graph_attr: "Tensor | None" = None
    smiles: np.ndarray | None = None

    @property
    def num_graphs(self) -> int:
        return len(self.ptr) - 1

    @property
    def batch(self) -> "Tensor":
        """[nodes], the graph that each node is in."""
        import torch

        return torch.repeat_interleave(self.ptr.diff(), output_size=len(self.x))

    @classmethod
    def of(cls, data: object) -> Self:
        """View a PyG `Data` or `Batch` as one of these."""
        if isinstance(data, cls):
            return data
        parts: dict = {field.name: getattr(data, field.name, None) for field in fields(cls)}
        x, edge_index = parts["x"], parts["edge_index"]
        if parts["ptr"] is None:
            parts["ptr"] = edge_index.new_tensor([0, len(x)])
        if parts["edge_attr"] is None:
            parts["edge_attr"] = x.new_zeros(edge_index.shape[1], 0)
        for name in ("x", "edge_attr"):
            if parts[name].ndim == 1:
                parts[name] = parts[name][:, None]
        if parts["smiles"] is not None:
            parts["smiles"] = np.array(parts["smiles"], object, ndmin=1)
        return cls(**parts)

    def to(self, target: "device | str", non_blocking: bool = False) -> Self:
        present = {name: part for name, part in vars(self).items() if hasattr(part, "to")}
        moved = {name: part.to(target, non_blocking=non_blocking) for name, part in present.items()}
        return replace(self, **moved)


@dataclass
class Graphs:
    """Compact storage: each edge once, with its ends numbered within its own graph.

    Attributes:
        x: [nodes, columns], of any numeric type.
        edges: [edges, 2].
        edge_attr: [edges, columns].
        node_counts, edge_counts: [graphs].
        y, graph_attr: [graphs, columns].
        node_y: [nodes, targets], in place of `y`.
        roots: [graphs], numbered within each graph.
        smiles: [graphs] of Python strings.
    """

    x: np.ndarray
    edges: np.ndarray
    edge_attr: np.ndarray
    node_counts: np.ndarray
    edge_counts: np.ndarray
    y: np.ndarray | None = None
    node_y: np.ndarray | None = None
    roots: np.ndarray | None = None
    graph_attr: np.ndarray | None = None
    smiles: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.node_ptr, self.edge_ptr = offsets(self.node_counts), offsets(self.edge_counts)

    def __len__(self) -> int:
        return len(self.node_counts)

    def arrays(self) -> dict[str, np.ndarray]:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: part for name, part in parts.items() if part is not None}

    @classmethod
    def concatenate(cls, parts: Sequence["Graphs"]) -> Self:
        names = parts[0].arrays()
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})

    def take(self, rows: np.ndarray) -> Self:
        """The graphs at these integer positions, in that order."""
        nodes = _ranges(self.node_ptr[rows], self.node_counts[rows])
        edges = _ranges(self.edge_ptr[rows], self.edge_counts[rows])
        index = {"x": nodes, "node_y": nodes, "edges": edges, "edge_attr": edges}
        arrays = self.arrays().items()
        return type(self)(**{name: part.take(index.get(name, rows), 0) for name, part in arrays})

    def chunks(self, max_nodes: int) -> list[np.ndarray]:
        """Consecutive runs of rows with about `max_nodes` nodes each, and at least one graph."""
        chunk = self.node_ptr[:-1] // max_nodes
        return np.split(np.arange(len(self)), np.flatnonzero(np.diff(chunk)) + 1)

    def edge_index(self) -> np.ndarray:
        """[2, 2 · edges] of nodes numbered across all the graphs: each edge, then each reversed."""
        ends = self.edges.T + np.repeat(self.node_ptr[:-1], self.edge_counts)
        return np.ascontiguousarray(np.concatenate([ends, ends[::-1]], axis=1))

    def batch(self) -> Batch:
        """All of these graphs as tensors."""
        import torch

        def floats(array: np.ndarray | None) -> "Tensor | None":
            return None if array is None else torch.from_numpy(array).float()

        starts = self.node_ptr[:-1]
        return Batch(
            x=torch.from_numpy(self.x).float(),
            edge_index=torch.from_numpy(self.edge_index()),
            edge_attr=torch.from_numpy(np.concatenate([self.edge_attr] * 2)).float(),
            ptr=torch.from_numpy(self.node_ptr),
            y=floats(self.y if self.node_y is None else self.node_y),
            root_index=None if self.roots is None else torch.from_numpy(self.roots + starts),
            graph_attr=floats(self.graph_attr),
            smiles=self.smiles,
        )


def offsets(counts: np.ndarray) -> np.ndarray:
    """[0, counts[0], counts[0] + counts[1], ...]"""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def _ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`arange(start, start + count)` for each pair, joined."""
    packed = offsets(counts)
    return np.repeat(starts - packed[:-1], counts) + np.arange(packed[-1])
