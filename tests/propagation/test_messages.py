import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hldn.errors import UserError
from hldn.propagation import PropagationWarning, as_graph, block_model_bp, bp, messages, skewed

H = np.array([[0.1, 0.7, 0.2], [0.7, 0.2, 0.1], [0.2, 0.1, 0.7]])
STATES = np.array(list(itertools.product(range(3), repeat=7)))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    parents=st.tuples(*(st.integers(0, child - 1) for child in range(1, 7))),
    labels=st.lists(st.sampled_from([-1, -1, 0, 1, 2]), min_size=7, max_size=7).filter(
        lambda labels: max(labels) >= 0
    ),
    weights=st.lists(st.sampled_from([1, 1, 2, 5]), min_size=6, max_size=6),
    damping=st.sampled_from([0, 0.4]),
)
def test_bp_equals_enumeration_on_trees(parents, labels, weights, damping):
    labels, shares = np.array(labels), np.minimum(weights / np.mean(weights), 1)
    joint = ((labels == STATES) | (labels < 0)).all(axis=1).astype(float)
    for child, (parent, share) in enumerate(zip(parents, shares, strict=True), start=1):
        joint *= (share * H + (1 - share) / 3)[STATES[:, parent], STATES[:, child]]
    marginals = np.tensordot(joint, np.eye(3)[STATES], 1) / joint.sum()
    tree = as_graph([parents, range(1, 7)], weights)
    result = bp(tree, labels, H, damping=damping, tolerance=1e-6)
    np.testing.assert_allclose(result.scores, marginals, atol=1e-5)


def test_bp_says_when_it_did_not_converge(problem):
    with pytest.warns(PropagationWarning, match="did not converge in 2 iterations"):
        assert not bp(problem.edges, problem.labels, max_iterations=2).converged
    assert bp(problem.edges, problem.labels, damping=0.8).converged


def test_thousands_of_messages_do_not_underflow():
    star = as_graph([np.zeros(5000, int), np.arange(1, 5001)], temper_hubs=False)
    labels = np.repeat([-1, 0, 1], [1, 2499, 2501])
    scores = bp(star, labels, skewed(3, 3), damping=0).scores
    np.testing.assert_allclose(scores[0], [0.9, 0.1, 0], atol=1e-3)


@pytest.mark.filterwarnings("ignore:Propagation did not converge")
def test_the_balancing_field_keeps_one_class_from_taking_over(make_problem):
    problem = make_problem(0.003, mean_degree=50, skew=3)
    assert problem.score(block_model_bp(problem.edges, problem.labels, skewed(3, 3))) > 0.98
    assert problem.score(bp(problem.edges, problem.labels, skewed(3, 3))) < 0.7


def test_too_many_messages_are_refused(problem, monkeypatch):
    monkeypatch.setattr(messages, "_MAX_MESSAGE_BYTES", 1000)
    with pytest.raises(UserError, match="LinBP needs no messages"):
        bp(problem.edges, problem.labels, H)
