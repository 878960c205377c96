import pytest
import torch
import yaml

from tests.commands import QUICK, assert_same_run, hldn, metrics, scores


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_few_epochs_beat_the_mean_and_evaluate_agrees(tmp_path, capsys):
    run, again = tmp_path / "run", tmp_path / "again"
    assert not hldn("train", "logger=none", "trainer.max_epochs=8", f"hydra.run.dir={run}")
    assert str(run) in capsys.readouterr().out
    assert metrics(run)["test/r2"] > 0.3
    assert yaml.safe_load((run / "config.yaml").read_text())["trainer"]["max_epochs"] == 8
    for name in ("learning_curve.png", "predicted_vs_measured.png"):
        assert (run / name).read_bytes().startswith(b"\x89PNG")
    history = torch.load(run / "last.ckpt")["history"]
    assert metrics(run)["val/rmse"] == pytest.approx(min(row["val/rmse"] for row in history))

    alone = (run / "model.pt").rename(tmp_path / "alone.pt")
    assert not hldn("evaluate", f"run={alone}", f"hydra.run.dir={again}")
    for key in ("test/mae", "test/rmse", "val/rmse"):
        assert metrics(again)[key] == pytest.approx(metrics(run)[key])


def test_runs_are_seeded_by_default(tmp_path):
    for name, words in {"default": [], "zero": ["seed=0"], "one": ["seed=1"]}.items():
        assert not hldn("train", *QUICK, *words, f"hydra.run.dir={name}")
    assert_same_run(tmp_path / "default", tmp_path / "zero")
    assert scores(tmp_path / "one") != scores(tmp_path / "zero")


def test_the_debug_trainer_runs(tmp_path):
    assert not hldn("train", "trainer=debug", "logger=csv", "hydra.run.dir=run")
    assert torch.load(tmp_path / "run/last.ckpt")["global_step"] == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "model=hdln"], "hldn_paper"),
        (["train", "model.widht=3"], "widht"),
        (["train", "+model.widht=3"], "The keys are: width"),
        (["train", "model.width=0"], "model.width=0"),
        (["train", "model.merging=tall"], "'height' or 'random'"),
        (["train", "seed=abc"], "whole number"),
        (["train", "trainer.max_epochs=0"], "at least 1"),
        (["train", "logger=none", "optimizer.lr=1e30"], "optimizer.lr"),
        (["train", "dataset=lca", "dataset.test_nodes=1"], "test_nodes=1"),
        (["train", "dataset=lca", "dataset.test_nodes=0"], "test_nodes=0"),
        (["train", "dataset=lca", "dataset.test_nodes=100000000"], "10000000"),
        (["train", "dataset=lca", "dataset.val_trees=100000000"], "limit"),
        (["train", "dataset=lca", "dataset.test_shape=ring"], "caterpillar"),
        (["evaluate"], "run=DIR"),
        (["evaluate", "run=nowhere"], "no run folder"),
        (["evaluate", "run=."], "not a finished run"),
        (["fit"], "unknown command"),
    ],
)
def test_bad_input_gets_a_short_message(words, cause):
    message = hldn(*words)
    assert cause in message
    assert len(message) < 700
