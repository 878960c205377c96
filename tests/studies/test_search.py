import json
import math
import shlex

import optuna
import pytest

from hldn.run import train as training
from hldn.run.record import Record
from tests.commands import TINY, hldn, metrics, stamp, started, wait_for_change

SEARCH = ["train", "-m", "hydra/sweeper=optuna", *TINY]
RATE = "optimizer.lr=tag(log,interval(1e-4,1))"


def trials(folder):
    return optuna.load_study(study_name=None, storage=f"sqlite:///{folder}/search.db").trials


def best_overrides(capsys):
    label, _, words = capsys.readouterr().out.splitlines()[-1].partition(": ")
    assert label == "Best overrides"
    return shlex.split(words)


@pytest.fixture
def objective(monkeypatch):
    """Replace training by a formula of the config, so that the best trial is known."""

    def use(metric, formula):
        def train(config, folder, record, _):
            record.metric = metric
            record.save(folder)
            value = formula(config)
            scores = {f"val/{metric}": None if math.isnan(value) else value}
            (folder / "metrics.json").write_text(json.dumps(scores | {f"test/{metric}": 0.5}))

        monkeypatch.setattr(training, "train", train)

    return use


def test_a_killed_search_goes_on_where_it_stopped(tmp_path, capsys):
    folder = tmp_path / "search"
    words = [RATE, "trainer.max_epochs=8", "hydra.sweeper.n_trials=4", f"hydra.sweep.dir={folder}"]
    with started(tmp_path, *SEARCH, *words) as process:
        wait_for_change(process, folder / "2" / "last.ckpt")
        process.kill()
        process.wait()
    before = trials(folder)
    assert before[-1].state.name == "RUNNING"
    done = {path: stamp(path) for path in folder.glob("*/metrics.json")}

    assert hldn(*SEARCH, *words) is None
    after = trials(folder)
    assert [trial.params for trial in after[: len(before)]] == [trial.params for trial in before]
    assert len({trial.params["optimizer.lr"] for trial in after}) == 4
    assert {path: stamp(path) for path in done} == done
    errors = [metrics(folder / str(number))["val/rmse"] for number in range(4)]
    assert [trial.value for trial in after] == errors

    assert hldn("train", *best_overrides(capsys), f"hydra.run.dir={tmp_path}/best") is None
    assert metrics(tmp_path / "best")["val/rmse"] == min(errors)


def test_a_search_maximises_the_mean_over_seeds_past_failures_and_nan(tmp_path, objective, capsys):
    def accuracy(config):
        width = config.model.width
        return math.nan if width == 2 else width / (width - 1) * width + config.seed * (-1) ** width

    objective("accuracy", accuracy)
    words = ["model.width=range(1,5)", "seed=0,1", "hydra.sweeper.n_trials=12"]
    assert hldn(*SEARCH, *words, "hydra.sweeper.n_jobs=5", f"hydra.sweep.dir={tmp_path}") is None
    found = {trial.params["model.width"]: trial.value for trial in trials(tmp_path)}
    assert found == {1: None, 2: None, 3: -(4.5 - 0.5), 4: pytest.approx(-(16 / 3 + 0.5))}
    assert len(trials(tmp_path)) == 12
    assert best_overrides(capsys)[-1] == "model.width=4"
    assert len(list(tmp_path.glob("*/run.json"))) == 4 * 2  # repeated proposals cost nothing


def test_a_search_with_no_score_fails_and_can_be_tried_again(tmp_path, objective):
    command = [*SEARCH, RATE, "hydra.sweeper.n_trials=2", f"hydra.sweep.dir={tmp_path}"]
    objective("rmse", lambda config: 1 / 0)
    assert "No trial gave a score" in hldn(*command)
    objective("rmse", lambda config: config.optimizer.lr)
    assert hldn(*command) is None
    rates = [Record.load(tmp_path / name).config["optimizer"]["lr"] for name in "01"]
    assert [trial.value for trial in trials(tmp_path)] == rates
    assert "They have val/rmse" in hldn(*command, "hydra.sweeper.metric=val/auroc")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ([RATE, "hydra.sweeper.metric=test/rmse"], "a val/ metric"),
        (["seed=0,1"], "nothing to search"),
        (["model.dropout=tag(log,interval(0,1))"], "Cannot search"),
        ([RATE, "hydra.sweeper.n_trials=0"], "above 0"),
    ],
)
def test_bad_searches_are_refused(tmp_path, words, reason):
    assert reason in hldn(*SEARCH, *words, f"hydra.sweep.dir={tmp_path}")
