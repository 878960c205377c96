import numpy as np
import pytest

from hldn.errors import UserError
from hldn.propagation import as_graph, draw_seeds, planted, skewed


@pytest.mark.parametrize("shares", [[1, 1, 1], [0.6, 0.3, 0.1]])
@pytest.mark.parametrize("law", ["power", "triangular", "uniform"])
def test_the_graph_is_simple_with_exactly_the_planted_counts(shares, law):
    edges, labels = planted(600, 20, class_shares=shares, degree_law=law)
    assert edges.shape == (2, 6000)
    assert as_graph(edges).num_edges == 6000
    shares = np.divide(shares, sum(shares))
    np.testing.assert_allclose(np.bincount(labels), 600 * shares)
    found, expected = np.zeros((3, 3)), 6000 * shares[:, None] * skewed(3, 3)
    np.add.at(found, tuple(labels[edges]), 1)
    np.testing.assert_allclose(found + found.T, expected + expected.T, atol=2)


@pytest.mark.parametrize(("law", "exponent"), [("uniform", 0), ("triangular", 1), ("power", -0.3)])
def test_a_degree_is_the_sum_of_two_draws_from_the_law(law, exponent):
    one_way = np.arange(1, 3334.0) ** exponent
    one_way *= 25 / one_way.mean()
    degrees = np.bincount(planted(degree_law=law)[0].ravel())
    assert degrees.std() == pytest.approx(np.sqrt(2) * one_way.std(), abs=1)


def test_the_seed_alone_decides_the_graph():
    first, again, other = (planted(100, 5, seed=seed)[0] for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_seeds_are_stratified_with_one_per_class_at_least():
    truth = np.repeat([0, 1, 2, -1], [800, 195, 5, 100])
    labels = draw_seeds(truth, 0.02)
    assert np.bincount(labels[labels >= 0]).tolist() == [16, 4, 1]
    assert np.array_equal(labels[labels >= 0], truth[labels >= 0])
    assert np.array_equal(draw_seeds(truth, 1), truth)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_nodes": 60}, "too few"),
        ({"num_nodes": 10**9}, "edges"),
        ({"class_shares": [1, 1]}, "each of the 3 classes"),
        ({"degree_law": "normal"}, "power, triangular, uniform"),
        ({"skew": -1}, "skew"),
    ],
)
def test_impossible_graphs_are_refused(options, cause):
    with pytest.raises(UserError, match=cause):
        planted(**options)
