import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import brentq

from benchmarks import propagation_baseline as baseline
from hldn.propagation import (
    PropagationWarning,
    as_graph,
    harmonic,
    lgc,
    linbp,
    pagerank,
    prior_aware_linbp,
    sbp,
    skewed,
)

H = np.array([[0.1, 0.7, 0.2], [0.7, 0.2, 0.1], [0.2, 0.1, 0.7]])
CENTRED = H - 1 / 3
ECHOES = ["none", "cancelled", "exact"]


def centred_seeds(labels):
    return (np.eye(3)[labels] - 1 / 3) * (labels >= 0)[:, None]


def update_matrix(w, h, echo):
    """K, with vec T(F) = K vec F."""
    if echo == "none":
        return np.kron(h, w)
    if echo == "cancelled":
        return np.kron(h, w) - np.kron(h @ h, np.diag((w**2).sum(axis=1)))
    total = np.zeros((3 * len(w),) * 2)
    for weight in np.unique(w[w > 0]):
        edges = (w == weight).astype(float)
        star = np.linalg.solve(np.eye(3) - weight**2 * h @ h, weight * h)
        total += np.kron(star, edges) - np.kron(weight * h @ star, np.diag(edges.sum(axis=1)))
    return total


@pytest.mark.parametrize("echo", ECHOES)
@pytest.mark.parametrize("sign", [1, -1])
def test_linbp_equals_its_closed_form(dense, dense_labels, echo, sign):
    centred = 0.8 * sign * CENTRED

    def excess(epsilon):
        return np.abs(np.linalg.eigvalsh(update_matrix(dense, epsilon * centred, echo))).max() - 1

    k = update_matrix(dense, 0.5 * brentq(excess, 0, 0.8, rtol=1e-5) * centred, echo)
    expected = np.linalg.solve(np.eye(90) - k, centred_seeds(dense_labels).ravel("F"))
    matrix = sparse.csr_array(dense)
    result = linbp(matrix, dense_labels, centred + 1 / 3, echo=echo, tolerance=1e-6)
    assert result.converged
    np.testing.assert_allclose(result.scores, expected.reshape(3, 30).T, atol=2e-3)


@pytest.mark.parametrize("echo", ECHOES)
def test_linbp_diverges_just_past_the_bound(dense, dense_labels, echo):
    def size(strength):
        options = {"echo": echo, "strength": strength, "iterations": 1000}
        return np.abs(linbp(sparse.csr_array(dense), dense_labels, H, **options).scores).max()

    assert size(0.98) < 50
    with pytest.warns(PropagationWarning, match="did not converge"):
        assert size(1.02) > 1e6


def test_linbp_takes_the_number_of_iterations_asked_for(dense, dense_labels):
    scaled = 0.5 * CENTRED / np.abs(np.linalg.eigvalsh(np.kron(CENTRED, dense))).max()
    beliefs = given = centred_seeds(dense_labels)
    for _ in range(6):
        beliefs = given + dense @ beliefs @ scaled
    result = linbp(sparse.csr_array(dense), dense_labels, H, iterations=6)
    assert result.iterations == 6
    np.testing.assert_allclose(result.scores, beliefs, atol=1e-3)


def test_a_small_clique_in_a_large_graph_sets_the_bound(make_problem):
    problem = make_problem(num_nodes=50_000, degree_law="uniform")
    edges = np.hstack([problem.edges, np.triu_indices(30, 1)])
    assert linbp(edges, problem.labels, skewed(3, 8), tolerance=1e-5).converged


def test_the_pipeline_gives_the_labels_of_the_published_recipe(make_problem):
    problem = make_problem(0.03, num_nodes=10_000, mean_degree=50, skew=3)
    published = baseline.label(baseline.adjacency(problem.edges, 10_000), problem.labels)
    assert (linbp(problem.edges, problem.labels).labels == published).mean() >= 0.995


@pytest.mark.parametrize(("fraction", "published"), [(0.0009, 0.53), (0.009, 0.71)])
def test_the_pipeline_is_near_the_published_curve(make_problem, fraction, published):
    settings = {"num_nodes": 10_000, "mean_degree": 50, "skew": 3}
    problems = [make_problem(fraction, seed=seed, **settings) for seed in range(15)]
    scores = [problem.score(linbp(problem.edges, problem.labels)) for problem in problems]
    assert np.mean(scores) == pytest.approx(published, abs=0.02)


def test_sbp_sums_over_shortest_paths(dense, dense_labels):
    expected = term = centred_seeds(dense_labels)
    known = dense_labels >= 0
    while not known.all():
        term = dense @ term @ CENTRED * ~known[:, None]
        expected, known = expected + term, known | (dense @ known > 0)
    scores = sbp(sparse.csr_array(dense), dense_labels, H).scores
    np.testing.assert_allclose(scores, expected, atol=1e-6)


def test_sbp_leaves_a_perfect_tie_unlabelled():
    result = sbp([[0, 1], [1, 2]], [0, -1, 1], skewed(2, 3))
    assert result.labels.tolist() == [0, -1, 1]
    assert not result.unreachable.any()


def test_homophily_baselines_equal_their_closed_forms(dense, dense_labels):
    graph, x, d = as_graph(sparse.csr_array(dense)), centred_seeds(dense_labels), dense.sum(axis=1)
    free = (dense_labels < 0)[:, None]
    for result, step, given in [
        (pagerank(graph, dense_labels, alpha=0.8), 0.8 * dense / d, 0.2 * x),
        (lgc(graph, dense_labels, alpha=0.8), 0.8 * dense / np.sqrt(np.outer(d, d)), 0.2 * x),
        (harmonic(graph, dense_labels), free * dense / d[:, None], x),
    ]:
        expected = np.linalg.solve(np.eye(30) - step, given)
        np.testing.assert_allclose(result.scores, expected, atol=1e-4)


def test_prior_aware_linbp_equals_its_closed_form(dense, dense_labels):
    root = np.sqrt(dense.sum(axis=1))
    k = np.kron(CENTRED, dense / np.outer(root, root) - np.outer(root, root) / dense.sum())
    k *= 0.5 / np.abs(np.linalg.eigvalsh(k)).max()
    expected = np.linalg.solve(np.eye(90) - k, centred_seeds(dense_labels).ravel("F"))
    result = prior_aware_linbp(sparse.csr_array(dense), dense_labels, H, strength=0.5)
    np.testing.assert_allclose(result.scores, expected.reshape(3, 30).T, atol=2e-3)
