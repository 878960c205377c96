import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.stats import chisquare

from hldn.data.tree_problems import draw
from hldn.trees.shapes import SHAPES, grow

problems = given(st.sampled_from(SHAPES), st.integers(0, 10**6))


def each_problem(task, shape, seed):
    rng = np.random.default_rng(seed)
    graphs = draw(task, shape, rng.integers(2, 11, size=3), rng)
    for row in range(len(graphs)):
        tree = graphs.take(np.array([row]))
        size = len(tree.x)
        distance = shortest_path(
            coo_array((np.ones(size - 1), tree.edges.T), (size, size)).toarray(), directed=False
        )
        assert np.isfinite(distance).all()
        if tree.roots is not None:
            assert np.flatnonzero(tree.x[:, 1]).tolist() == tree.roots.tolist()
        yield tree, distance


@problems
def test_the_path_is_the_nodes_that_cost_no_detour(shape, seed):
    for tree, distance in each_problem("shortest_path", shape, seed):
        a, b = np.flatnonzero(tree.x[:, 0])
        assert (tree.node_y[:, 0] == (distance[a] + distance[b] == distance[a, b])).all()


@problems
def test_the_ancestor_is_the_median_of_the_marks_and_the_root(shape, seed):
    for tree, distance in each_problem("lca", shape, seed):
        total = distance[[*np.flatnonzero(tree.x[:, 0]), *tree.roots]].sum(axis=0)
        assert np.flatnonzero(tree.node_y).tolist() == [total.argmin()]


@problems
def test_the_cover_is_the_best_of_all_subsets(shape, seed):
    for tree, distance in each_problem("vertex_cover", shape, seed):
        subsets = np.array(list(itertools.product([0, 1], repeat=len(tree.x))))
        covers = subsets[subsets[:, tree.edges].any(axis=2).all(axis=1)]
        weights = covers @ (tree.x[:, 0] + 1)
        from_the_root = np.argsort(distance[tree.roots[0]])
        best = max(covers[weights == weights.min()], key=lambda c: c[from_the_root].tolist())
        assert (tree.node_y[:, 0] == best).all()


def test_uniform_trees_are_equally_likely():
    edges = grow("uniform", np.full(12_500, 5), np.random.default_rng(0)).reshape(-1, 4, 2)
    counts = Counter(frozenset(map(frozenset, tree)) for tree in edges.tolist())
    assert len(counts) == 5**3  # Cayley's formula
    assert chisquare(list(counts.values())).pvalue > 1e-3


def test_shapes_have_their_degrees():
    def degrees(shape):
        return np.bincount(grow(shape, np.array([1023]), np.random.default_rng(0)).ravel())

    assert Counter(degrees("path")) == {1: 2, 2: 1021}
    assert Counter(degrees("star")) == {1: 1022, 1022: 1}
    assert Counter(degrees("binary")) == {1: 512, 2: 1, 3: 510}
    assert (degrees("caterpillar") == 1).sum() in (511, 512, 513)
    assert (degrees("preferential") == 1).mean() == pytest.approx(2 / 3, abs=0.04)


@pytest.mark.parametrize("task", ["shortest_path", "lca", "vertex_cover"])
def test_node_order_says_nothing_about_the_label(task):
    graphs = draw(task, "uniform", np.full(4000, 8), np.random.default_rng(0))
    assert chisquare(graphs.node_y.reshape(-1, 8).sum(axis=0)).pvalue > 1e-3
