"""Inputs on which the published recipe goes wrong without a word."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hldn.errors import UserError
from hldn.propagation import (
    PropagationWarning,
    as_graph,
    block_model_bp,
    bp,
    dce,
    harmonic,
    holdout,
    lce,
    lgc,
    linbp,
    mce,
    pagerank,
    prior_aware_linbp,
    propagation_cv,
    sbp,
    skewed,
)

pytestmark = pytest.mark.filterwarnings("ignore:Propagation did not converge")

WITH_H = [linbp, sbp, bp, block_model_bp, prior_aware_linbp]
HOMOPHILY = [pagerank, lgc, harmonic]
PATH = [[0, 1, 2], [1, 2, 3]]


def test_how_edges_are_listed_changes_nothing(problem):
    loops = np.tile(np.arange(4000), (2, 1))
    messy = np.hstack([problem.edges, loops, problem.edges[::-1, ::2], problem.edges[:, ::3]])
    graph = as_graph(messy[:, ::-1], np.full(messy.shape[1], 0.1))
    expected = linbp(problem.edges, problem.labels)
    assert problem.score(expected) > 0.75
    assert np.array_equal(linbp(graph, problem.labels).scores, expected.scores)


@pytest.mark.parametrize("method", [linbp, bp, block_model_bp, prior_aware_linbp])
def test_a_hub_linked_to_everything_does_no_harm(problem, method):
    edges = np.hstack([problem.edges, [np.zeros(4000, int), np.arange(4000)]])
    with_hub, without = (problem.score(method(e, problem.labels)) for e in (edges, problem.edges))
    assert with_hub > without - 0.03


@pytest.mark.parametrize(("method", "lowest"), [(linbp, 0.55), (propagation_cv, 0.9)])
def test_rare_classes_are_found(make_problem, method, lowest):
    problem = make_problem(0.04, class_shares=[0.8, 0.15, 0.05])
    found = method(problem.edges, problem.labels).labels
    assert min((found[problem.truth == label] == label).mean() for label in range(3)) > lowest


@pytest.mark.parametrize("method", [linbp, sbp, bp, prior_aware_linbp])
def test_a_long_path_is_labelled_to_its_end(method):
    nodes = np.arange(20_000)
    labels = np.where(nodes < 2, nodes, -1)
    alternating = method([nodes[:-1], nodes[1:]], labels, skewed(2, 4))
    assert np.array_equal(alternating.labels, nodes % 2)
    assert np.array_equal(alternating.scores.argmax(axis=1), nodes % 2)


@pytest.mark.parametrize("method", HOMOPHILY)
def test_homophily_splits_a_long_path_in_the_middle(method):
    nodes = np.arange(6000)
    labels = np.repeat([0, -1, 1], [1, 5998, 1])
    assert np.array_equal(method([nodes[:-1], nodes[1:]], labels).labels, nodes >= 3000)


@pytest.mark.parametrize("method", [*WITH_H, *HOMOPHILY, propagation_cv])
def test_nodes_that_no_seed_reaches_are_marked(problem, method):
    edges = np.hstack([problem.edges, [[4000, 4001], [4001, 4002]]])
    labels = np.append(problem.labels, [-1, -1, -1, -1, 2])  # a path, a lone node and a lone seed
    result = method(edges, labels)
    assert np.flatnonzero(result.unreachable).tolist() == [4000, 4001, 4002, 4003]
    assert result.labels[4000:].tolist() == [-1, -1, -1, -1, 2]
    assert np.array_equal(result.labels[labels >= 0], labels[labels >= 0])


@pytest.mark.parametrize("method", WITH_H)
def test_a_flat_h_labels_nothing_and_says_so(method):
    with pytest.warns(PropagationWarning, match="flat"):
        result = method(PATH, [0, -1, -1, 1], np.full((3, 3), 1 / 3))
    assert result.labels.tolist() == [0, -1, -1, 1]
    assert not result.unreachable.any()


def test_a_given_h_can_predict_classes_without_seeds():
    assert linbp(PATH, [0, -1, -1, -1], skewed(2, 4)).labels.tolist() == [0, 1, 0, 1]


def test_h_may_be_typed_with_two_digits():
    typed = [[0.17, 0.67, 0.17], [0.67, 0.17, 0.17], [0.17, 0.17, 0.67]]
    np.testing.assert_allclose(
        sbp(PATH, [0, -1, -1, 2], typed).compatibility, skewed(3, 4), atol=0.01
    )


@pytest.mark.parametrize("method", [linbp, dce, lgc, holdout, propagation_cv])
@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([0, -1, -1, 0], "single class"),
        ([-1, -1, -1, -1], "No node has a label"),
        ([0, 1, -1], "names node 3"),
        ([0.0, 1.0, np.nan, 1.0], "one integer per node"),
        ([0, 1, -1, 1000], "limit is 256 classes"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(method, labels, cause):
    with pytest.raises(UserError, match=cause):
        method(PATH, labels)


def test_labels_for_unknown_nodes_are_refused():
    with pytest.raises(UserError, match="5 labels for 4 nodes"):
        linbp(as_graph(PATH), [0, 1, -1, -1, 0])


def test_h_is_not_estimated_for_a_class_without_seeds():
    with pytest.raises(UserError, match="Class 1 has no labelled node"):
        linbp(PATH, [0, -1, -1, 2])


@pytest.mark.parametrize(
    ("h", "cause"),
    [
        ([[0.5, 0.5]], "square"),
        ([[1, 0], [1]], "table of numbers"),
        ([[1, 0], [0, 1]], "labels have 3 classes"),
        (2 * np.eye(3), "row 0 sums to 2"),
        (2 * np.eye(3) - 1 / 3, "negative"),
        (np.full((3, 3), np.nan), "missing"),
        (np.roll(np.eye(3), 1, axis=1), "symmetric"),
    ],
)
def test_an_invalid_h_is_refused_with_the_cause(h, cause):
    with pytest.raises(UserError, match=cause):
        linbp(PATH, [0, 1, -1, 2], h)


@pytest.mark.parametrize(
    ("method", "option"),
    [
        (linbp, {"echo": "yes"}),
        (linbp, {"strength": 0}),
        (bp, {"damping": 1}),
        (pagerank, {"alpha": 1}),
        (dce, {"restarts": -1}),
        (propagation_cv, {"folds": 1}),
    ],
)
def test_a_bad_option_is_named(method, option):
    with pytest.raises(UserError, match=next(iter(option))):
        method(PATH, [0, 1, -1, 0], **option)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    edges=st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=25),
    labels=st.lists(st.sampled_from([-1, -1, 0, 1, 2]), min_size=7, max_size=7),
    weighted=st.booleans(),
)
@pytest.mark.filterwarnings("ignore:H is flat", "error::RuntimeWarning")
def test_any_small_graph_gets_finite_scores_and_a_valid_h(edges, labels, weighted):
    edges, labels = np.array([*edges, (3, 4)]).T, np.array([0, 1, 2, *labels])
    weights = 10.0 ** np.arange(edges.shape[1]) % 997 if weighted else None
    graph = as_graph(edges, weights, num_nodes=10)
    component = connected_components(coo_array((np.ones(edges.shape[1]), edges), (10, 10)))[1]
    for estimator in (mce, lce, dce):
        h = estimator(graph, labels)
        assert h.min() >= 0
        np.testing.assert_allclose(h.sum(axis=1), 1)
    for method in [*WITH_H, *HOMOPHILY, partial(linbp, echo="exact")]:
        result = method(graph, labels) if method in HOMOPHILY else method(graph, labels, h)
        assert np.isfinite(result.scores).all()
        assert np.array_equal(result.unreachable, ~np.isin(component, component[labels >= 0]))
        assert (result.labels[result.unreachable] == -1).all()
