"""Losses and metrics against values worked out by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from hldn.losses import task_loss
from hldn.metrics import Predictions, score
from hldn.spec import DatasetSpec, Features, Scaling

TWO = DatasetSpec(Features(), targets=("a", "b"))
NAN = math.nan


def test_missing_targets_are_left_out_of_regression():
    spec = replace(TWO, scaling=Scaling(("a", "b"), (0, 0), (1, 2)))
    values, y = np.array([[1.0, 4], [5, 9]]), np.array([[0, 0], [2, NAN]])
    scores = score(spec, Predictions(values, y))
    assert (scores["mae/a"], scores["mae/b"], scores["mae"]) == (2, 4, 3)
    assert (scores["rmse/a"], scores["r2"]) == pytest.approx((5**0.5, -4))

    prediction = torch.tensor(values, requires_grad=True)
    assert task_loss(replace(spec, metric="mae"), prediction, torch.tensor(y)).item() == 2
    loss = task_loss(spec, prediction, torch.tensor(y))
    assert loss.item() == pytest.approx((1 + 4 + 9) / 3)
    assert torch.autograd.grad(loss, prediction)[0][1, 1] == 0


def test_a_target_with_one_class_is_left_out_of_the_ranking_means():
    logits = np.array([[-1.0, 1], [2, 1], [1, 1], [3, 1]])
    y = np.array([[0.0, 0], [0, 0], [1, 0], [1, 0]])
    scores = score(replace(TWO, kind="binary"), Predictions(logits, y))
    assert (scores["auroc"], scores["ap"]) == pytest.approx((3 / 4, (1 + 2 / 3) / 2))
    assert "auroc/b" not in scores


def test_multiclass_targets_have_their_own_classes():
    spec = replace(TWO, kind="multiclass", classes=(("x", "y"), ("p", "q", "r")))
    y = torch.tensor([[0, 2], [1, NAN]])
    members = torch.zeros(3, 2, 5)
    assert task_loss(spec, members, y).item() == pytest.approx((2 * math.log(2) + math.log(3)) / 3)

    logits = np.array([[1.0, 0], [NAN, NAN], [1, 0], [0, 1]])
    one = replace(spec, targets=("a",), classes=(("x", "y"),))
    scores = score(one, Predictions(logits, np.array([[0.0], [0], [0], [1]])))
    assert scores == pytest.approx({"accuracy": 3 / 4, "macro_accuracy": (2 / 3 + 1) / 2})


def test_tree_scores_count_nodes_and_whole_trees():
    spec = DatasetSpec(Features(), domain="trees", level="node", kind="binary")
    logits, y = np.array([[1.0, -1, 2, 1, -3]]).T, np.array([[1.0, 0, 1, 0, 0]]).T
    predictions = Predictions(logits, y, np.array([2, 3]))
    assert score(spec, predictions) == {"accuracy": 0.8, "f1": 0.8, "exact": 0.5}
    assert score(replace(spec, kind="pointer"), predictions)["accuracy"] == 1
    assert score(replace(spec, kind="pointer"), replace(predictions, values=0 * y))["accuracy"] == 0
