"""The one graph form that every method works on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from hldn.propagation.products import multiply


@dataclass(frozen=True, eq=False)
class Graph:
    """A symmetric adjacency matrix W without loops or repeats. Build one with `as_graph`.

    Attributes:
        indptr: (n + 1,) int64 start of each row.
        indices: (2m,) uint32 neighbours, ascending within a row.
        weights: (2m,) positive weights, or None if all are 1.
    """

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray | None = None

    def __repr__(self) -> str:
        kind = "" if self.weights is None else "weighted "
        return f"Graph({self.num_nodes:,} nodes, {self.num_edges:,} {kind}edges)"

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def num_edges(self) -> int:
        return len(self.indices) // 2

    @cached_property
    def degrees(self) -> np.ndarray:
        """(n,) float64 row sums of W."""
        if self.weights is None:
            return np.diff(self.indptr).astype(np.float64)
        sums, linked = np.zeros(self.num_nodes), np.flatnonzero(np.diff(self.indptr))
        sums[linked] = np.add.reduceat(self.weights, self.indptr[linked], dtype=np.float64)
        return sums

    @cached_property
    def reverse(self) -> np.ndarray:
        """(2m,) position of the entry (j, i) for each entry (i, j)."""
        return _reverse(self.indptr, self.indices)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The graph for a compiled kernel, where empty weights stand for all ones."""
        weights = np.empty(0, np.float32) if self.weights is None else self.weights
        return self.indptr, self.indices, weights

    def multiply(self, x: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """W·x for x of shape (n, k). Given `rows`, all other rows of the result are zero."""
        return multiply(self.indptr, self.indices, self.weights, x, rows)

    def reweighted(self, change: Callable[[np.ndarray], np.ndarray]) -> "Graph":
        """The same edges with each weight w replaced by change(w). Unweighted graphs stay so."""
        if self.weights is None:
            return self
        return Graph(self.indptr, self.indices, change(self.weights))

    def breadth_first(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Search outwards from the (n,) mask `sources`, touching only the other nodes' edges.

        Returns:
            The other reachable nodes, nearest first, and each node's distance (−1 if unreachable).
        """
        return _breadth_first(self.indptr, self.indices, sources)


def spectral_radius(
    apply: Callable[[np.ndarray], np.ndarray], start: np.ndarray, tolerance: float
) -> float:
    """The largest absolute eigenvalue of a symmetric operator on (n, 1) arrays, by Lanczos.

    It stops once the relative residual is below `tolerance`; the error is about its square. That
    often takes two products, where ARPACK never takes fewer than twenty.
    """
    if not start.any():
        return 0.0
    vector = (start / np.linalg.norm(start)).astype(np.float32)[:, None]
    previous = np.zeros_like(vector)
    diagonal: list[float] = []
    below = [0.0]
    while True:
        product = apply(vector)
        diagonal.append(float(np.vdot(vector, product)))
        product -= diagonal[-1] * vector + below[-1] * previous
        values, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(below[1:], -1))
        top, norm = np.abs(values).argmax(), float(np.linalg.norm(product))
        # One step is trusted only if exact: it can miss a small, dense part of a large graph.
        allowed = tolerance if len(diagonal) > 1 else 1e-5
        if norm * abs(vectors[-1, top]) <= allowed * abs(values[top]) or len(diagonal) == 200:
            return float(abs(values[top]))
        below.append(norm)
        previous, vector = vector, product / norm


@numba.njit(cache=True)
def _reverse(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    cursor = indptr.copy()
    reverse = np.empty_like(indices)
    for edge in range(len(indices)):
        reverse[edge] = cursor[indices[edge]]
        cursor[indices[edge]] += 1
    return reverse


@numba.njit(cache=True)
def _breadth_first(
    indptr: np.ndarray, indices: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    depth, queue = np.empty(len(sources), np.int32), np.empty(len(sources), np.uint32)
    tail = 0
    for node in range(len(sources)):
        depth[node] = 0 if sources[node] else -1
        if not sources[node]:
            for other in indices[indptr[node] : indptr[node + 1]]:
                if sources[other]:
                    depth[node], queue[tail] = 1, node
                    tail += 1
                    break
    head = 0
    while head < tail:
        node = queue[head]
        head += 1
        for other in indices[indptr[node] : indptr[node + 1]]:
            if depth[other] < 0:
                depth[other], queue[tail] = depth[node] + 1, other
                tail += 1
    return queue[:tail], depth
