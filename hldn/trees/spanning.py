"""Random rooted spanning forests, for a whole batch of graphs in one call."""

from typing import NamedTuple

import numpy as np
from numba import njit

from hldn.trees.randomness import below

NONE = -1
UNSEEN = -2


class Forest(NamedTuple):
    """Rooted trees over the nodes of a batch.

    Attributes:
        parent: [nodes], NONE for roots.
        parent_edge: [nodes], the column of `edge_index` that joins a node to its parent.
        order: [nodes], children before their parents.
    """

    parent: np.ndarray
    parent_edge: np.ndarray
    order: np.ndarray


@njit(cache=True)
def adjacency(edge_index: np.ndarray, nodes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Undirected CSR: row starts, neighbours, and the column each entry came from."""
    starts = np.zeros(nodes + 2, np.int64)
    for edge in range(edge_index.shape[1]):
        for end in range(2):
            if not 0 <= edge_index[end, edge] < nodes:
                raise IndexError("edge_index names a node that does not exist")
            starts[edge_index[end, edge] + 2] += 1
    for node in range(nodes):
        starts[node + 2] += starts[node + 1]
    neighbours = np.empty(starts[-1], np.int32)
    columns = np.empty(starts[-1], np.int32)
    for edge in range(edge_index.shape[1]):
        for end in range(2):
            row = edge_index[end, edge] + 1
            neighbours[starts[row]] = edge_index[1 - end, edge]
            columns[starts[row]] = edge
            starts[row] += 1
    return starts[:-1], neighbours, columns


@njit(cache=True)
def spanning_forest(
    edge_index: np.ndarray, ptr: np.ndarray, roots: np.ndarray, streams: np.ndarray
) -> Forest:
    """Span each component by a random depth-first search, then root it at a random node.

    Args:
        ptr: [graphs + 1], where each graph's nodes start.
        roots: [graphs], a node to root its component at, or NONE.
        streams: [graphs] of uint64 random states. A graph draws from its own alone.
    """
    nodes = ptr[-1]
    starts, neighbours, columns = adjacency(edge_index, nodes)
    untried = starts[:-1].copy()
    parent = np.full(nodes, UNSEEN, np.int32)
    parent_edge = np.full(nodes, NONE, np.int32)
    candidates = np.arange(nodes)
    component = np.empty(nodes, np.int32)
    for graph in range(len(ptr) - 1):
        stream = streams[graph : graph + 1]
        for position in range(ptr[graph], ptr[graph + 1]):
            pick = position + below(stream, ptr[graph + 1] - position)
            node = candidates[pick]
            candidates[pick] = candidates[position]
            if parent[node] != UNSEEN:
                continue
            parent[node], component[0], size = NONE, node, 1
            root = node if node == roots[graph] else NONE
            while node != NONE:
                first, left = untried[node], starts[node + 1] - untried[node]
                if left == 0:
                    node = parent[node]
                    continue
                pick = first + below(stream, left)
                child, column = neighbours[pick], columns[pick]
                neighbours[pick], columns[pick] = neighbours[first], columns[first]
                untried[node] += 1
                if parent[child] == UNSEEN:
                    parent[child], parent_edge[child], component[size] = node, column, child
                    node, size = child, size + 1
                    if node == roots[graph]:
                        root = node
            _reroot(parent, parent_edge, component[below(stream, size)] if root == NONE else root)
    return Forest(parent, parent_edge, children_first(parent))


@njit(cache=True, inline="always")
def _reroot(parent: np.ndarray, parent_edge: np.ndarray, node: int) -> None:
    previous, previous_edge = NONE, NONE
    while node != NONE:
        above, edge = parent[node], parent_edge[node]
        parent[node], parent_edge[node] = previous, previous_edge
        previous, previous_edge, node = node, edge, above


@njit(cache=True)
def children_first(parent: np.ndarray) -> np.ndarray:
    """All nodes, each after its children."""
    waiting = np.zeros(len(parent), np.int32)
    for above in parent:
        if above != NONE:
            waiting[above] += 1
    order = np.empty(len(parent), np.int32)
    done = 0
    for start in range(len(parent)):
        node = start
        while node != NONE and waiting[node] == 0:
            order[done], waiting[node] = node, NONE
            done += 1
            node = parent[node]
            if node != NONE:
                waiting[node] -= 1
    return order
