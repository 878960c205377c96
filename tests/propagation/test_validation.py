import numpy as np
import pytest

from hldn.propagation import dce, draw_seeds, macro_accuracy, messages, propagation_cv


def test_ten_seeds_label_the_published_graph(make_problem):
    settings = {"num_nodes": 10_000, "mean_degree": 50, "skew": 3}
    problems = [make_problem(0.001, seed=seed, **settings) for seed in range(3)]
    scores = [p.score(propagation_cv(p.edges, p.labels, folds=3)) for p in problems]
    assert np.mean(scores) >= 0.9


def test_the_expected_accuracy_is_met(make_problem):
    problem = make_problem(0.1, skew=3)
    choice = propagation_cv(problem.edges, problem.labels)
    assert choice.accuracies[choice.method] == max(choice.accuracies.values())
    assert choice.standard_error < 0.03
    assert problem.score(choice) == pytest.approx(choice.expected_accuracy, abs=0.08)
    assert choice.method in choice.summary()


def test_hidden_seeds_do_not_leak(problem):
    shuffled = np.random.default_rng(0).permutation(draw_seeds(problem.truth, 0.1))
    seen = []

    def estimator(graph, labels):
        seen.append(labels >= 0)
        return dce(graph, labels)

    assert propagation_cv(problem.edges, shuffled, estimator).expected_accuracy < 0.42
    assert np.array_equal(np.sum(seen[:3], axis=0), 2 * (shuffled >= 0))


def test_one_seed_per_class_cannot_be_validated_and_says_so(problem):
    choice = propagation_cv(problem.edges, draw_seeds(problem.truth, 1e-9))
    assert np.isnan(choice.expected_accuracy)
    assert "untested" in choice.summary()


def test_block_model_bp_is_left_out_if_its_messages_would_not_fit(problem, monkeypatch):
    monkeypatch.setattr(messages, "_MAX_MESSAGE_BYTES", 1000)
    assert propagation_cv(problem.edges, problem.labels, folds=3).method == "prior_aware_linbp"


def test_macro_accuracy_is_the_mean_recall():
    assert macro_accuracy([0, 0, 0, 1, -1, 1], [0, 0, 0, 0, 2, -1]) == (3 / 4 + 0) / 2
