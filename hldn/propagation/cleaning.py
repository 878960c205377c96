"""From edges as people list them to a `Graph`."""

from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.graph import Graph

MAX_NODES = MAX_EDGES = 2**31 - 1
_SMALLEST_HUB = 50

GraphLike = Any
"""A `Graph`, a SciPy sparse matrix, or a (2, m) array or tensor such as PyG's `edge_index`."""


def as_graph(
    edges: GraphLike,
    weights: ArrayLike | None = None,
    *,
    num_nodes: int | None = None,
    temper_hubs: bool = True,
) -> Graph:
    """Clean a graph once, to share the work between several calls.

    Direction, loops and zero-weight edges are dropped. A pair listed more than once is one edge
    with the largest of its weights. Weights are divided by their mean.

    Args:
        edges: A SciPy sparse matrix, or node numbers of shape (2, m) or (m, 2).
        weights: (m,) weights for a list of edges.
        num_nodes: Needed only if the last nodes have no edges.
        temper_hubs: Scale the edges of a node with degree d > c by c/d, where c is twice the
            squared mean degree and at least 50. Such a node would otherwise own the leading
            eigenvector and most paths.

    Raises:
        UserError: A node number or weight is invalid, or no edge is left.
    """
    if isinstance(edges, Graph):
        return edges
    if hasattr(edges, "tocsr"):
        graph = _from_matrix(edges.tocsr())
    else:
        graph = _from_pairs(_as_pairs(edges), weights, num_nodes)
    if not graph.num_edges:
        raise UserError("The graph has no edges between different nodes.")
    return _tempered(graph) if temper_hubs else graph


def as_numpy(values: Any) -> np.ndarray:
    """Accept a torch tensor on any device without importing torch."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _as_pairs(edges: Any) -> np.ndarray:
    pairs = as_numpy(edges)
    if pairs.ndim != 2 or 2 not in pairs.shape or (pairs.size and pairs.dtype.kind not in "iu"):
        raise UserError(
            "Give the graph as a SciPy sparse matrix or as integer node numbers of shape (2, m), "
            f"not as {pairs.dtype} values of shape {pairs.shape}."
        )
    return pairs if len(pairs) == 2 else pairs.T


def _from_matrix(matrix: Any) -> Graph:
    if matrix.shape[0] != matrix.shape[1]:
        raise UserError(f"An adjacency matrix must be square, not {matrix.shape}.")
    if matrix.nnz and 0 < matrix.data[0] < np.inf and (matrix.data == matrix.data[0]).all():
        indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        graph = Graph(matrix.indptr.astype(np.int64), indices)
        if _is_clean(graph.indptr, graph.indices):
            return graph
    entries = matrix.tocoo()
    return _from_pairs((entries.row, entries.col), entries.data, matrix.shape[0])


def _from_pairs(pairs: Any, weights: ArrayLike | None, num_nodes: int | None) -> Graph:
    sources, targets = pairs
    smallest = min(sources.min(initial=0), targets.min(initial=0))
    largest = int(max(sources.max(initial=0), targets.max(initial=0)))
    if num_nodes is None:
        num_nodes = largest + 1
    if smallest < 0:
        raise UserError(f"An edge names node {smallest}, but nodes are numbered from 0.")
    if largest >= num_nodes:
        raise UserError(
            f"An edge names node {largest}, but there are {num_nodes} nodes. "
            "Give one label per node, with -1 for the unlabelled."
        )
    if num_nodes > MAX_NODES or len(sources) > MAX_EDGES:
        raise UserError(f"The limits are {MAX_NODES:,} nodes and {MAX_EDGES:,} edges.")
    if weights is None and (sources[:-1] <= sources[1:]).all():  # PyG's datasets are clean already
        indptr = np.searchsorted(sources, np.arange(num_nodes + 1, dtype=np.int32))
        if _is_clean(indptr, indices := targets.astype(np.uint32)):
            return Graph(indptr, indices)
    indptr, indices, merged = _symmetric_rows(
        np.minimum(sources, targets, dtype=np.int32, casting="unsafe"),
        np.maximum(sources, targets, dtype=np.int32, casting="unsafe"),
        np.empty(0, np.float32) if weights is None else _checked_weights(weights, len(sources)),
        num_nodes,
    )
    if not len(merged) or merged.min() == merged.max():
        return Graph(indptr, indices)
    return Graph(indptr, indices, merged / np.float32(merged.mean(dtype=np.float64)))


def _checked_weights(given: ArrayLike, num_edges: int) -> np.ndarray:
    """Weights scaled into [0, 1] before rounding to float32, so that any unit will do."""
    weights = as_numpy(given)
    if weights.shape != (num_edges,) or weights.dtype.kind not in "biuf":
        raise UserError(
            f"Give one number as the weight of each of the {num_edges} edges, "
            f"not {weights.dtype} values of shape {weights.shape}."
        )
    if not np.isfinite(weights).all():
        raise UserError(f"{(~np.isfinite(weights)).sum()} edge weights are missing or infinite.")
    if (weights < 0).any():
        raise UserError(
            f"{(weights < 0).sum()} edge weights are negative (down to {weights.min():g}). "
            "A weight says how strong a link is; H says whether linked nodes agree."
        )
    return (weights / np.float64(weights.max(initial=0) or 1)).astype(np.float32)


def _tempered(graph: Graph) -> Graph:
    counts = np.diff(graph.indptr)
    cap = max(2 * (2 * graph.num_edges / np.count_nonzero(counts)) ** 2, _SMALLEST_HUB)
    if graph.degrees.max() <= cap:
        return graph
    factors = (cap / np.maximum(graph.degrees, cap)).astype(np.float32)
    weights = np.repeat(factors, counts)
    weights *= factors[graph.indices]
    if graph.weights is not None:
        weights *= graph.weights
    return Graph(graph.indptr, graph.indices, weights)


@numba.njit(cache=True)
def _is_clean(indptr: np.ndarray, indices: np.ndarray) -> bool:
    """Whether rows ascend, skip the diagonal and mirror each other.

    Mirroring is judged by a 64-bit checksum to which (i, j) and (j, i) add opposite amounts.
    Looking each mirror entry up would take as long as all the propagation.
    """
    checksum, faults = np.uint64(0), 0
    for node in range(len(indptr) - 1):
        row = indices[indptr[node] : indptr[node + 1]]
        previous = np.int64(-1)
        for other in row:
            faults += (other <= previous) | (other == node)
            previous = np.int64(other)
            pair = np.uint64(np.minimum(node, previous) << 32 | np.maximum(node, previous))
            mixed = pair * np.uint64(0x9E3779B97F4A7C15)
            mixed *= mixed >> np.uint64(32) | np.uint64(1)
            checksum += mixed if other > node else -mixed
    return faults == 0 and checksum == 0


@numba.njit(cache=True)
def _symmetric_rows(
    low: np.ndarray, high: np.ndarray, weights: np.ndarray, num_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sorted CSR arrays from pairs low ≤ high, by counting sorts. Empty weights stay empty."""
    weighted = len(weights) > 0

    # Group the pairs by their higher node.
    starts = np.zeros(num_nodes + 1, np.int64)
    for node in high:
        starts[node + 1] += 1
    starts = np.cumsum(starts)
    cursor = starts.copy()
    lower, lower_weights = np.empty(len(low), np.uint32), np.empty_like(weights)
    for pair in range(len(low)):
        slot = cursor[high[pair]]
        cursor[high[pair]] += 1
        lower[slot] = low[pair]
        if weighted:
            lower_weights[slot] = weights[pair]

    # Pack each group down, dropping loops and repeats. `kept_at` remembers a neighbour's slot.
    kept_at = np.full(num_nodes, -1, np.int32)
    indptr, packed = np.zeros(num_nodes + 1, np.int64), np.zeros(num_nodes + 1, np.int64)
    for node in range(num_nodes):
        size = packed[node]
        for slot in range(starts[node], starts[node + 1]):
            other = lower[slot]
            if other == node or (weighted and lower_weights[slot] == 0):
                continue
            if kept_at[other] < packed[node]:
                lower[size], kept_at[other] = other, size
                if weighted:
                    lower_weights[size] = lower_weights[slot]
                indptr[other + 1] += 1
                size += 1
            elif weighted:
                first = kept_at[other]
                lower_weights[first] = max(lower_weights[first], lower_weights[slot])
        packed[node + 1] = size
        indptr[node + 1] += size - packed[node]
    indptr = np.cumsum(indptr)

    # Visiting nodes in order fills rows in order: first above the diagonal, then its mirror image.
    indices = np.empty(indptr[-1], np.uint32)
    merged = np.empty(indptr[-1] if weighted else 0, np.float32)
    for node in range(num_nodes):
        cursor[node] = indptr[node] + packed[node + 1] - packed[node]
        for slot in range(packed[node], packed[node + 1]):
            entry = cursor[lower[slot]]
            cursor[lower[slot]] += 1
            indices[entry] = node
            if weighted:
                merged[entry] = lower_weights[slot]
    cursor = indptr.copy()
    for node in range(num_nodes):
        for slot in range(cursor[node], indptr[node + 1]):
            entry = cursor[indices[slot]]
            cursor[indices[slot]] += 1
            indices[entry] = node
            if weighted:
                merged[entry] = merged[slot]
    return indptr, indices, merged
