"""Trees of given shapes and sizes, many at a time."""

from typing import Literal, get_args

import numpy as np
from numba import njit

from hldn.trees.randomness import below

Shape = Literal["uniform", "path", "star", "caterpillar", "binary", "preferential"]
SHAPES = get_args(Shape)
UNIFORM, PATH, STAR, CATERPILLAR, BINARY, PREFERENTIAL = range(len(SHAPES))


def grow(shape: Shape, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[sum(sizes − 1), 2] edges, tree by tree, with nodes numbered within their tree.

    `uniform` draws each labelled tree with equal probability. A caterpillar hangs half of its
    nodes at random on a path of the others. Node numbers and the order and direction of edges
    are shuffled, so they say nothing about the shape.
    """
    return _grow(SHAPES.index(shape), sizes, rng.integers(2**63, size=1, dtype=np.uint64))


@njit(cache=True)
def _grow(shape: int, sizes: np.ndarray, stream: np.ndarray) -> np.ndarray:
    edges = np.empty(((sizes - 1).sum(), 2), np.int32)
    start = 0
    for size in sizes:
        tree = _attached(shape, size, stream)
        names, order = _permutation(size, stream), _permutation(size - 1, stream)
        for row in range(size - 1):
            flip = below(stream, 2)
            edges[start + row, flip] = names[tree[order[row], 0]]
            edges[start + row, 1 - flip] = names[tree[order[row], 1]]
        start += size - 1
    return edges


@njit(cache=True)
def _permutation(size: int, stream: np.ndarray) -> np.ndarray:
    items = np.arange(size)
    for last in range(size - 1, 0, -1):
        pick = below(stream, last + 1)
        items[last], items[pick] = items[pick], items[last]
    return items


@njit(cache=True)
def _attached(shape: int, size: int, stream: np.ndarray) -> np.ndarray:
    """Join each node to an earlier one."""
    edges = np.empty((size - 1, 2), np.int64)
    spine = (size + 1) // 2
    for node in range(1, size):
        if shape == UNIFORM:
            # Aldous's construction, which is uniform once the nodes are renamed at random.
            parent = min(below(stream, size), node - 1)
        elif shape == STAR or node == 1:
            parent = 0
        elif shape == BINARY:
            parent = (node - 1) // 2
        elif shape == PREFERENTIAL:  # an end of a random edge is a node drawn by its degree
            parent = edges[below(stream, node - 1), below(stream, 2)]
        elif shape == CATERPILLAR and node >= spine:
            parent = below(stream, spine)
        else:
            parent = node - 1
        edges[node - 1, 0], edges[node - 1, 1] = node, parent
    return edges
