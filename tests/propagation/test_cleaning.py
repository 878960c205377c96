import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from hldn.errors import UserError
from hldn.propagation import as_graph, products

listed_edges = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 7), st.sampled_from([0, 0.5, 1, 3])), max_size=30
).map(lambda edges: [*edges, (0, 1, 1)])


def to_dense(graph):
    weights = np.ones(len(graph.indices)) if graph.weights is None else graph.weights
    matrix = sparse.csr_array((weights, graph.indices, graph.indptr), (graph.num_nodes,) * 2)
    assert matrix.has_canonical_format
    return matrix.toarray()


@settings(derandomize=True, deadline=None, max_examples=150)
@given(listed_edges, st.booleans())
def test_any_listing_gives_the_symmetric_simple_graph(edges, weighted):
    expected = np.zeros((8, 8))
    for a, b, weight in edges:
        if a != b:
            expected[a, b] = expected[b, a] = max(expected[a, b], weight if weighted else 1)
    expected /= expected[expected > 0].mean()
    a, b, weights = map(np.array, zip(*edges, strict=True))
    graph = as_graph([a, b], weights if weighted else None, num_nodes=8, temper_hubs=False)
    np.testing.assert_allclose(to_dense(graph), expected, rtol=1e-6)
    np.testing.assert_allclose(graph.degrees, expected.sum(axis=1), rtol=1e-6)
    rows = np.repeat(np.arange(8), np.diff(graph.indptr))
    assert np.array_equal(graph.indices[graph.reverse], rows)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(listed_edges, st.booleans())
def test_a_matrix_is_symmetrised_unless_it_is_clean_already(edges, mirrored):
    matrix = np.zeros((8, 8))
    for a, b, _ in edges:
        matrix[a, b] = 1
    expected = np.maximum(matrix, matrix.T) * (1 - np.eye(8))
    graph = as_graph(sparse.csr_array(expected if mirrored else matrix))
    assert np.array_equal(to_dense(graph), expected)
    in_row_order = (expected if mirrored else matrix).nonzero()
    assert np.array_equal(to_dense(as_graph(in_row_order, num_nodes=8)), expected)


def test_a_directed_cycle_is_not_mistaken_for_symmetric():
    cycle = np.roll(np.eye(5), 1, axis=1)
    assert np.array_equal(to_dense(as_graph(sparse.csr_matrix(cycle))), cycle + cycle.T)


@pytest.mark.parametrize("unit", [1e-200, 0.1, 1e200])
def test_the_unit_of_weights_does_not_matter(dense, unit):
    np.testing.assert_allclose(to_dense(as_graph(sparse.coo_array(dense * unit))), dense, rtol=1e-6)


def test_edges_may_be_rows_or_a_tensor():
    import torch

    expected = to_dense(as_graph([[0, 1, 2], [1, 2, 3]]))
    assert np.array_equal(to_dense(as_graph([(0, 1), (1, 2), (2, 3)])), expected)
    assert np.array_equal(to_dense(as_graph(torch.tensor([[0, 1, 2], [1, 2, 3]]))), expected)


def test_a_hub_is_scaled_down_to_the_cap():
    star = [np.zeros(1000, int), np.arange(1, 1001)]
    assert as_graph(star).degrees[0] == pytest.approx(50)
    assert as_graph(star, temper_hubs=False).degrees[0] == 1000


@pytest.mark.parametrize(
    ("edges", "options", "cause"),
    [
        ([[0, 1], [1, 2]], {"weights": [1, -2]}, "negative"),
        ([[0, 1], [1, 2]], {"weights": [1, np.nan]}, "missing or infinite"),
        ([[0, 1], [1, 2]], {"weights": [1]}, "each of the 2 edges"),
        ([[0, -1], [1, 2]], {}, "numbered from 0"),
        ([[0, 1], [1, 9]], {"num_nodes": 3}, "node 9"),
        ([[0, 1], [1, 2**40]], {}, "limits"),
        ([[0, 1], [0, 1]], {}, "no edges"),
        (np.empty((2, 0)), {}, "no edges"),
        (np.ones((3, 3)), {}, "shape"),
        (sparse.eye_array(2, 3), {}, "square"),
        (-sparse.eye_array(3, k=1), {}, "negative"),
    ],
)
def test_bad_graphs_are_refused_with_the_cause(edges, options, cause):
    with pytest.raises(UserError, match=cause):
        as_graph(edges, **options)


@pytest.mark.parametrize("filled", [2, 30], ids=["scattered", "gathered"])
def test_products_equal_dense_algebra_on_several_threads(dense, filled, monkeypatch):
    monkeypatch.setattr(products, "THREADS", 2)
    monkeypatch.setattr(products, "_ENTRIES_PER_THREAD", 1)
    x = np.random.default_rng(0).standard_normal((30, 4)).astype(np.float32)
    x[filled:] = 0
    np.testing.assert_allclose(as_graph(sparse.csr_array(dense)).multiply(x), dense @ x, atol=1e-5)


def test_the_package_imports_no_framework():
    check = "import sys, hldn.propagation; sys.exit(bool({'torch', 'hydra'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)
