"""Exact answers to the tree tasks, as one flag per node of a rooted forest."""

import numpy as np
from numba import njit

from hldn.trees.spanning import NONE, Forest


@njit(cache=True)
def path_and_ancestor(forest: Forest, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The path between each tree's two marked nodes, and their lowest common ancestor."""
    unpaired = marked.astype(np.int8)  # marks in the subtree that have not met yet
    for node in forest.order:
        if unpaired[node] == 1 and forest.parent[node] != NONE:
            unpaired[forest.parent[node]] += 1
    return unpaired > 0, unpaired == 2


@njit(cache=True)
def vertex_cover(forest: Forest, weights: np.ndarray) -> np.ndarray:
    """The lightest set of nodes that touches every edge. Ties go to nodes nearer the root."""
    # What including a node costs beyond leaving it out, each with the best cover of its subtree.
    surcharge = weights.astype(np.int64)
    for node in forest.order:
        if forest.parent[node] != NONE:
            surcharge[forest.parent[node]] -= max(surcharge[node], 0)
    cover = np.empty(len(weights), np.bool_)
    for node in forest.order[::-1]:
        parent = forest.parent[node]
        cover[node] = surcharge[node] <= 0 or (parent != NONE and not cover[parent])
    return cover
