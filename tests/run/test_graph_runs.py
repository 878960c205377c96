"""Training and evaluating on one partly labelled graph."""

import csv
import inspect

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf

from hldn import propagation
from hldn.cli import CONF
from hldn.errors import UserError
from hldn.graphs import Batch
from hldn.models.saving import load_model

SMALL = ("dataset=planted", "dataset.nodes=900", "dataset.mean_degree=10", "dataset.skew=8")
SEEDED = (*SMALL, "dataset.label_fraction=0.1")


def read_rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def shop(tmp_path):
    """Buyers linked only to sellers, in a ring, and a pair of strangers."""
    ring = [f"b{i},s{(i + step) % 12},{step + 1}" for i in range(12) for step in range(3)]
    (tmp_path / "edges.csv").write_text("\n".join(["from,to,weight", *ring, "=x(),y,1"]))
    labels = [f"{kind[0]}{i},{kind}" for kind in ("seller", "buyer") for i in range(0, 12, 3)]
    (tmp_path / "labels.csv").write_text("\n".join(["node,label", *labels, "b1,null"]))
    return (
        "dataset=edge_list",
        f"dataset.edges={tmp_path / 'edges.csv'}",
        f"dataset.labels={tmp_path / 'labels.csv'}",
    )


@pytest.mark.parametrize("model", ["propagation_cv", "dce", "bp", "sbp"])
def test_a_users_graph_is_labelled_under_its_own_names(train, shop, model, capsys):
    folder, metrics = train(f"model={model}", *shop)
    rows = {row["node"]: row for row in read_rows(folder / "predictions.csv")}
    assert list(rows["b0"]) == ["node", "label", "score_buyer", "score_seller", "status"]
    for stranger in (rows.pop("'=x()"), rows.pop("y")):
        assert (stranger["label"], stranger["status"]) == ("", "unreachable")
    assert [row["label"][0] for row in rows.values()] == [node[0] for node in rows]
    assert (rows["b0"]["status"], rows["b1"]["status"]) == ("seed", "predicted")
    assert float(read_rows(folder / "compatibility.csv")[0]["seller"]) > 0.9
    assert (folder / "compatibility.png").exists()
    assert "test/accuracy" not in metrics
    assert "2 nodes have no path to a seed" in capsys.readouterr().out


@pytest.mark.parametrize("estimator", ["gold", "mce", "lce", "dce", "dcer", "holdout"])
def test_a_run_equals_the_functions(train, estimator):
    edges, truth = propagation.planted(900, 10, skew=8)
    labels = propagation.draw_seeds(truth, 0.1, seed=3)
    h = {
        "gold": lambda: propagation.mce(edges, truth),
        "mce": lambda: propagation.mce(edges, labels),
        "lce": lambda: propagation.lce(edges, labels),
        "dce": lambda: propagation.dce(edges, labels, restarts=0),
        "dcer": lambda: propagation.dce(edges, labels),
        "holdout": lambda: propagation.holdout(edges, labels),
    }[estimator]()
    expected = propagation.linbp(edges, labels, h)
    folder, metrics = train("model=linbp", f"estimator={estimator}", "seed=3", *SEEDED)
    rows = read_rows(folder / "predictions.csv")
    assert [int(row["label"]) for row in rows] == expected.labels.tolist()
    np.testing.assert_allclose([float(row["score_2"]) for row in rows], expected.scores[:, 2], 1e-5)
    overall = propagation.macro_accuracy(expected.labels, np.where(labels < 0, truth, -1))
    assert metrics["test/macro_accuracy"] == pytest.approx(overall, abs=0.02)


@pytest.mark.parametrize("model", ["propagation_cv", "bp", "lgc"])
def test_a_saved_model_scores_the_same_again(train, evaluate, model):
    folder, metrics = train(f"model={model}", *SEEDED)
    again, repeated = evaluate(f"run={folder}")
    assert repeated["test/macro_accuracy"] == metrics["test/macro_accuracy"]
    assert read_rows(again / "predictions.csv") == read_rows(folder / "predictions.csv")


def test_a_saved_h_labels_another_graph(train):
    model = load_model(train("model=dce", *SEEDED)[0]).model
    path = torch.tensor([[0, 1, 2], [1, 2, 3]])
    batch = Batch(torch.tensor([[1], [0], [0], [0]]), path, torch.empty(3, 0), torch.tensor([0, 4]))
    assert model(batch).argmax(dim=1)[:2].tolist() == [0, 1]
    batch.x[0] = 3
    assert model(batch).argmax(dim=1)[:2].tolist() == [2, 2]


def test_a_written_h_can_be_given_back(train):
    folder, metrics = train("model=sbp", *SEEDED)
    given = ("estimator=given", f"estimator.path={folder / 'compatibility.csv'}")
    assert train("model=sbp", *given, *SEEDED)[1]["test/accuracy"] == metrics["test/accuracy"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "needs either"),
        (["estimator.matrix=[[1,0],[0,1]]"], "classes are 0, 1, 2"),
        (["estimator.matrix=[[1,1,1],[0,1,0],[0,0,1]]"], "sum to 1"),
    ],
)
def test_a_bad_h_is_refused(train, words, cause):
    with pytest.raises(UserError, match=cause):
        train("model=linbp", "estimator=given", *words, *SEEDED)


def test_a_run_says_when_bp_did_not_converge(train, capsys):
    _, metrics = train("model=bp", "model.max_iterations=2", *SEEDED)
    assert metrics["model/converged"] == 0
    assert "did not converge" in capsys.readouterr().out


@pytest.mark.parametrize("model", ["hldn", "mpnn"])
def test_networks_learn_from_the_seeds(train, model):
    _, metrics = train(
        f"model={model}", *SMALL, "dataset.label_fraction=0.3", "trainer.max_epochs=4"
    )
    assert metrics["test/macro_accuracy"] > 0.8
    if model == "hldn":
        assert metrics["model/dropped_edge_share"] == pytest.approx(1 - 899 / 4500)


def test_a_network_gives_unreachable_nodes_no_label(train, shop):
    folder, _ = train("model=hldn", "trainer.max_epochs=1", *shop)
    rows = read_rows(folder / "predictions.csv")
    assert [row["node"] for row in rows if not row["label"]] == ["'=x()", "y"]


@pytest.mark.parametrize(
    ("file", "function"),
    [
        *(
            (f"model/{name}", name)
            for name in ("bp", "linbp", "prior_aware_linbp", "pagerank", "lgc")
        ),
        ("estimator/dcer", "dce"),
        ("estimator/holdout", "holdout"),
    ],
)
def test_configs_and_functions_have_the_same_defaults(file, function):
    config = OmegaConf.load(CONF / f"{file}.yaml")
    parameters = inspect.signature(getattr(propagation, function)).parameters
    shared = parameters.keys() & config.keys()
    assert shared
    assert {key: config[key] for key in shared} == {key: parameters[key].default for key in shared}
