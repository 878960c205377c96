"""Labelled instances of the tree tasks."""

from typing import Literal

import numpy as np

from hldn.graphs import Graphs, offsets
from hldn.spec import DatasetSpec, Features
from hldn.trees import solvers
from hldn.trees.shapes import Shape, grow
from hldn.trees.spanning import spanning_forest

Task = Literal["shortest_path", "lca", "vertex_cover"]
MAX_WEIGHT = 5
#: Input columns: whether a node is marked or its weight less one, then whether it is the root.
COLUMNS = {"shortest_path": (2,), "lca": (2, 2), "vertex_cover": (MAX_WEIGHT, 2)}


def task_spec(task: Task) -> DatasetSpec:
    return DatasetSpec(
        Features(COLUMNS[task]),
        domain="trees",
        level="node",
        kind="pointer" if task == "lca" else "binary",
        metric="exact",
        targets=(task,),
    )


def draw(task: Task, shape: Shape, sizes: np.ndarray, rng: np.random.Generator) -> Graphs:
    """One problem per size, with its root, marks and weights drawn uniformly and independently."""
    edges = grow(shape, sizes, rng)
    ptr = offsets(sizes)
    starts, roots = ptr[:-1], rng.integers(sizes)
    edge_index = np.ascontiguousarray(edges.T + np.repeat(starts, sizes - 1))
    forest = spanning_forest(edge_index, ptr, starts + roots, np.zeros(len(sizes), np.uint64))

    x = np.zeros((ptr[-1], 2), np.uint8)
    x[starts + roots, 1] = 1
    if task == "vertex_cover":
        x[:, 0] = rng.integers(MAX_WEIGHT, size=len(x))
        labels = solvers.vertex_cover(forest, x[:, 0] + 1)
    else:
        first = rng.integers(sizes)
        second = (first + rng.integers(1, sizes)) % sizes
        x[starts + first, 0] = x[starts + second, 0] = 1
        path, ancestor = solvers.path_and_ancestor(forest, x[:, 0].copy())
        labels = ancestor if task == "lca" else path

    rooted = task != "shortest_path"
    return Graphs(
        x=x if rooted else x[:, :1].copy(),
        edges=edges,
        edge_attr=np.empty((len(edges), 0), np.uint8),
        node_counts=sizes,
        edge_counts=sizes - 1,
        node_y=labels[:, None],
        roots=roots if rooted else None,
    )
