import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize

from hldn.propagation import (
    as_graph,
    dce,
    draw_seeds,
    holdout,
    lce,
    linbp,
    mce,
    path_counts,
    skewed,
)
from hldn.propagation.compatibility import expand, reduce
from hldn.propagation.cycles import count_cycles
from hldn.propagation.estimators import energy, fit_paths

EVEN = np.full(3, 1 / 3)


def enumerate_paths(w):
    """(5, n, n) total weight of the non-backtracking paths, one path at a time."""
    totals = np.zeros((5, *w.shape))

    def extend(path, weight):
        for node in np.flatnonzero(w[path[-1]]):
            if len(path) < 2 or node != path[-2]:
                totals[len(path) - 1, path[0], node] += weight * w[path[-1], node]
                if len(path) < 5:
                    extend([*path, node], weight * w[path[-1], node])

    for start in range(len(w)):
        extend([start], 1)
    return totals


def cliques(count, size, seed=0):
    """Cliques with a few links between them: most short paths from a seed return to it."""
    inside = sparse.kron(sparse.eye_array(count), np.ones((size, size))).nonzero()
    between = np.random.default_rng(seed).integers(count * size, size=(2, 2 * count))
    return as_graph(np.hstack([inside, between]), num_nodes=count * size)


def test_path_counts_equal_brute_force(dense, dense_labels):
    graph, paths = as_graph(sparse.csr_array(dense)), enumerate_paths(dense)
    x = np.eye(3)[dense_labels] * (dense_labels >= 0)[:, None]
    for length in range(1, 6):
        counts = path_counts(graph, dense_labels, length)
        np.testing.assert_allclose(counts, x.T @ paths[:length] @ x, rtol=1e-5)

    walks = [x.T @ np.linalg.matrix_power(dense, length) @ x for length in range(1, 6)]
    np.testing.assert_allclose(
        path_counts(graph, dense_labels, backtracking=True), walks, rtol=1e-5
    )

    cycles = np.zeros((30, 3))
    assert count_cycles(*graph.arrays, np.arange(30), 10**9, cycles) == 30
    np.testing.assert_allclose(cycles, np.einsum("lii->il", paths[2:]), rtol=1e-5, atol=1e-9)


def test_powers_of_h_equal_the_example_in_the_slides(make_problem):
    squared = 0.28 + 0.16 * np.eye(3)
    cubed = [[0.31, 0.38, 0.31], [0.38, 0.31, 0.31], [0.31, 0.31, 0.38]]
    reduced = reduce(skewed(3, 3), EVEN)
    np.testing.assert_allclose(expand(reduced @ reduced, EVEN), squared)
    np.testing.assert_allclose(expand(reduced @ reduced @ reduced, EVEN), cubed, atol=0.005)

    problem = make_problem(0.3, mean_degree=20, skew=3)
    counts = path_counts(problem.edges, problem.labels, 3)[1:]
    observed = counts / counts.sum(axis=2, keepdims=True)
    np.testing.assert_allclose(observed, [squared, cubed], atol=0.02)


def test_the_gradient_equals_autograds():
    import torch

    rng = np.random.default_rng(0)
    matrices = rng.normal(scale=0.2, size=(6, 4, 4))
    point, *targets = matrices + matrices.mT
    weights = 10.0 ** np.arange(5)
    leaf = torch.tensor(point, requires_grad=True)
    loss = sum(
        weight * (leaf.matrix_power(length) - torch.tensor(target)).square().sum()
        for length, (weight, target) in enumerate(zip(weights, targets, strict=True), start=1)
    )
    loss.backward()
    energies, gradients, _ = energy(point[None], np.array(targets), weights)
    assert energies[0] == pytest.approx(loss.item())
    np.testing.assert_allclose(gradients[0], leaf.grad)


@pytest.mark.parametrize("k", [2, 3, 7, 40])
def test_exact_powers_give_back_h_even_for_unequal_classes(k):
    ends = np.random.default_rng(k).random((k, k)) ** 3 + np.eye(k)[::-1]
    ends += ends.T
    h = ends / ends.sum(axis=1, keepdims=True)
    counts = np.array([np.linalg.matrix_power(h, length) for length in range(1, 6)])
    np.testing.assert_allclose(fit_paths(counts, ends.sum(axis=1) / ends.sum()), h, atol=1e-3)


@pytest.mark.parametrize("skew", [1 / 4, 4])
def test_restarts_find_the_sign_that_even_lengths_hide(skew):
    counts = np.array([np.linalg.matrix_power(skewed(2, skew), power) for power in range(1, 6)])
    counts[0] = 0  # no edge joins two seeds, so the flat start is stationary
    even = np.full(2, 0.5)
    np.testing.assert_allclose(fit_paths(counts, even, restarts=0), 0.5)
    np.testing.assert_allclose(fit_paths(counts, even, restarts=100), skewed(2, skew), atol=1e-3)


def test_mce_and_lce_minimise_their_energies(dense):
    labels = np.where(np.arange(30) < 24, np.arange(30) % 3, -1)
    x = np.eye(3)[labels] * (labels >= 0)[:, None]
    counts = x.T @ dense @ x

    def matrix(free):
        a, b, c = free
        return np.array(
            [[a, b, 1 - a - b], [b, c, 1 - b - c], [1 - a - b, 1 - b - c, a + 2 * b + c - 1]]
        )

    for estimator, error in [
        (mce, lambda h: h - counts / counts.sum(axis=1, keepdims=True)),
        (lce, lambda h: x - dense @ x @ h),
    ]:
        best = minimize(lambda free, error=error: (error(matrix(free)) ** 2).sum(), EVEN)
        found = estimator(sparse.csr_array(dense), labels)
        np.testing.assert_allclose(found, matrix(best.x), atol=1e-4)


def test_mce_on_all_labels_is_the_graphs_own_h(make_problem):
    problem = make_problem(class_shares=[0.8, 0.15, 0.05])
    ends = np.zeros((3, 3))
    np.add.at(ends, tuple(problem.truth[problem.edges]), 1)
    ends += ends.T
    found = mce(as_graph(problem.edges, temper_hubs=False), problem.truth)
    np.testing.assert_allclose(found, ends / ends.sum(axis=1, keepdims=True), atol=2e-3)


def test_distant_paths_succeed_where_no_edge_joins_two_seeds(make_problem):
    problem = make_problem(0.0012, num_nodes=10_000, mean_degree=50, skew=3)
    assert not path_counts(problem.edges, problem.labels, 1).any()
    np.testing.assert_allclose(mce(problem.edges, problem.labels), 1 / 3)
    np.testing.assert_allclose(dce(problem.edges, problem.labels), skewed(3, 3), atol=0.1)


def test_holdout_labels_nearly_as_well_as_the_true_h(make_problem):
    problem = make_problem(0.1, num_nodes=2000)
    found, true = holdout(problem.edges, problem.labels), skewed(3, 8)
    scores = [problem.score(linbp(problem.edges, problem.labels, h)) for h in (found, true)]
    assert scores[0] > scores[1] - 0.04


@pytest.mark.parametrize("count", [500, 30_000], ids=["counted", "sampled"])
def test_random_labels_give_a_flat_h_despite_cycles(count):
    graph = cliques(count, 6)
    labels = draw_seeds(np.random.default_rng(1).integers(3, size=graph.num_nodes), 0.1)
    published = fit_paths(path_counts(graph, labels), EVEN)
    assert np.diag(published).mean() > 0.7
    np.testing.assert_allclose(dce(graph, labels), 1 / 3, atol=0.05)


def test_random_labels_give_a_flat_h_on_a_planted_graph(problem):
    shuffled = np.random.default_rng(0).permutation(problem.labels)
    np.testing.assert_allclose(dce(problem.edges, shuffled), 1 / 3, atol=0.05)
