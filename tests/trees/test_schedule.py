import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import chisquare

from hldn.trees.schedule import ABSORB, LIGHT, MERGE, decompose
from hldn.trees.shapes import SHAPES, grow
from tests.strategies import graph_sets, pack


def schedule_of(graphs, seed=0, **options):
    batch = graphs.batch()
    edge_index = batch.edge_index.numpy()
    seeds = seed + np.arange(len(graphs))
    return edge_index, decompose(edge_index, batch.ptr.numpy(), seeds, **options)


def check_valid(edge_index, schedule):
    """Replay the schedule on lists of nodes: every input is complete, adjacent and used once."""
    parent, heavy = schedule.forest.parent, schedule.heavy
    nodes = len(parent)
    children = [[] for _ in range(nodes)]
    sizes = np.ones(nodes, int)
    for node in schedule.forest.order:
        if parent[node] >= 0:
            assert set(edge_index[:, schedule.forest.parent_edge[node]]) == {node, parent[node]}
            children[parent[node]].append(node)
            sizes[parent[node]] += sizes[node]
    for node, below in enumerate(children):
        assert sizes[node] == 1 + sizes[below].sum()
        assert sizes[heavy[node]] == sizes[below].max() if below else heavy[node] == -1

    segments = {node: [node] for node in range(nodes) if len(children[node]) < 2}
    sums = {}
    for level in range(schedule.levels):
        for kind, operations in enumerate(schedule.operations):
            made = {}
            for row in range(*operations.bounds[level : level + 2]):
                sources, (target,) = operations.sources[row], operations.targets[row]
                if kind == MERGE:
                    upper, lower = map(segments.pop, sources)
                    assert heavy[upper[-1]] == lower[0]
                    assert set(edge_index[:, operations.edges[row]]) == {upper[-1], lower[0]}
                    made[target] = upper + lower
                elif kind == LIGHT:
                    chain = segments.pop(sources[0])
                    assert heavy[chain[-1]] == -1
                    assert set(edge_index[:, operations.edges[row]]) == {chain[0], parent[chain[0]]}
                    sums.setdefault(target, []).append(chain[0])
                else:
                    node = sources[0]
                    assert sorted([*sums.pop(sources[1]), heavy[node]]) == sorted(children[node])
                    made[target] = [node]
            segments |= made
    assert not sums
    assert {top: chain[0] for top, chain in segments.items()} == dict(
        zip(schedule.tops, schedule.roots, strict=True)
    )
    adjacency = coo_array((np.ones(edge_index.shape[1]), edge_index), (nodes, nodes))
    _, components = connected_components(adjacency)
    assert sorted(components[schedule.roots]) == sorted(set(components))
    assert (np.bincount(components)[components[schedule.roots]] == schedule.sizes).all()


@given(graph_sets(max_nodes=40), st.booleans(), st.integers(0, 1000))
def test_schedules_are_valid_on_any_graphs(graphs, by_height, seed):
    check_valid(*schedule_of(graphs, seed, by_height=by_height))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 2, 3, 100, 3000])
@pytest.mark.parametrize("by_height", [True, False])
def test_schedules_are_valid_and_shallow_on_every_shape(shape, size, by_height):
    edges = grow(shape, np.array([size]), np.random.default_rng(size))
    edge_index, schedule = schedule_of(pack([size], [edges]), by_height=by_height)
    check_valid(edge_index, schedule)
    log = math.log2(size)
    assert schedule.levels <= (2 * log + 1 if by_height else (log + 1) ** 2)


def test_a_path_merges_in_a_balanced_tree():
    path = pack([1024], [[(node, node + 1) for node in range(1023)]])
    _, schedule = schedule_of(path, roots=np.array([0]))
    assert np.diff(schedule.operations[MERGE].bounds).tolist() == [2**k for k in range(9, -1, -1)]
    assert not len(schedule.operations[ABSORB].edges)


def test_roots_dropped_edges_and_random_splits_are_uniform():
    copies, size = 3000, 6
    ring = [(node, (node + 1) % size) for node in range(size)]
    _, schedule = schedule_of(pack([size] * copies, [ring] * copies))
    kept = schedule.forest.parent_edge[schedule.forest.parent >= 0].reshape(copies, -1) % size
    dropped = sum(range(size)) - kept.sum(axis=1)
    assert chisquare(np.bincount(size * dropped + schedule.roots % size)).pvalue > 1e-3

    paths = pack([size] * copies, [ring[:-1]] * copies)
    _, schedule = schedule_of(paths, roots=paths.node_ptr[:-1], by_height=False)
    merges = schedule.operations[MERGE]
    last_splits = Counter(merges.edges[np.isin(merges.targets[:, 0], schedule.tops)] % (size - 1))
    assert len(last_splits) == size - 1
    assert chisquare(list(last_splits.values())).pvalue > 1e-3


def test_an_edge_to_a_missing_node_is_refused():
    with pytest.raises(IndexError, match="does not exist"):
        decompose(np.array([[0], [5]]), np.array([0, 2]), np.array([0]))
