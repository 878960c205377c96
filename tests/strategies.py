"""Random graphs for the tests of trees and networks."""

import numpy as np
from hypothesis import strategies as st

from hldn.graphs import Graphs
from hldn.spec import DatasetSpec, Features

NODES, EDGES = Features((3, 2), 1, basic=1), Features((2,), 1)


def spec_for(level):
    return DatasetSpec(NODES, EDGES, level=level, targets=("a", "b"))


def pack(sizes, edge_lists, seed=0):
    """Graphs with these edges and random features."""
    rng = np.random.default_rng(seed)
    edges = np.array([edge for edges in edge_lists for edge in edges], np.int32).reshape(-1, 2)

    def features(layout, rows):
        categories = [rng.integers(size, size=rows) for size in layout.categories]
        return np.column_stack([*categories, rng.normal(size=rows)])

    return Graphs(
        features(NODES, sum(sizes)),
        edges,
        features(EDGES, len(edges)),
        np.array(sizes),
        np.array([len(edges) for edges in edge_lists]),
    )


@st.composite
def graph_sets(draw, max_nodes=14):
    """Up to four graphs, with cycles, loops, repeated edges, fragments and single nodes."""
    sizes = draw(st.lists(st.integers(1, max_nodes), min_size=1, max_size=4))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    edge_lists = []
    for size in sizes:
        tree = [(node, rng.integers(node)) for node in range(1, size) if rng.random() < 0.9]
        edge_lists.append(tree + list(rng.integers(size, size=(draw(st.integers(0, 3)), 2))))
    return pack(sizes, edge_lists, rng.integers(10**6))
