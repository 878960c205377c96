import json
import os
import shutil

import pytest
import torch

from hldn.run.checkpoint import SaveEveryEpoch
from hldn.run.results import Results
from tests.commands import QUICK, TINY, assert_same_run, hldn, metrics, stamp

RUN = [*TINY, "model.dropout=0.2", "trainer.max_epochs=5"]


def fail(*_):
    raise OSError("a fault")


def interrupt(monkeypatch, epoch, *words):
    """Run a command that fails once `epoch` epochs are saved."""
    save = SaveEveryEpoch.on_train_epoch_end

    def save_then_fail(self, trainer, task):
        save(self, trainer, task)
        if trainer.current_epoch + 1 == epoch:
            fail()

    with monkeypatch.context() as patch:
        patch.setattr(SaveEveryEpoch, "on_train_epoch_end", save_then_fail)
        assert hldn("train", *words) == "Error: a fault"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    top = tmp_path_factory.mktemp("runs")
    assert hldn("train", *RUN, f"hydra.run.dir={top}/whole") is None
    interrupt(pytest.MonkeyPatch(), 2, *RUN, f"hydra.run.dir={top}/part")
    return top


@pytest.fixture
def part(runs, tmp_path, monkeypatch):
    """An interrupted run, moved away from where it began."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(runs / "part", tmp_path / "part")


def edit(folder, change):
    record = json.loads((folder / "run.json").read_text())
    change(record["config"])
    (folder / "run.json").write_text(json.dumps(record))


def contents(folder):
    return {path: stamp(path) for path in folder.rglob("*") if path.name != ".lock"}


def test_a_run_that_failed_after_its_last_epoch_is_only_scored(runs, part, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Results, "compute", fail)
        assert hldn("train", "resume=part") == "Error: a fault"
    saved = stamp(part / "last.ckpt")
    assert hldn("train", "resume=part") is None
    assert stamp(part / "last.ckpt") == saved
    assert_same_run(part, runs / "whole")


def test_the_same_command_continues_its_run(runs, part, capsys):
    assert hldn("train", *RUN, "hydra.run.dir=part", "logger=csv") is None
    assert "4/10" in capsys.readouterr().err  # where the progress bar starts
    assert_same_run(part, runs / "whole")
    assert len((part / "csv" / "metrics.csv").read_text().splitlines()) == 1 + 5


def test_resuming_into_another_folder_leaves_the_first_alone(runs, part, tmp_path):
    before = contents(part)
    assert hldn("train", "resume=part", "hydra.run.dir=copy") is None
    assert contents(part) == before
    assert_same_run(tmp_path / "copy", runs / "whole")


@pytest.mark.parametrize(
    "words",
    [
        ["model.width=8", "trainer.check_val_every_n_epoch=3", "ensemble=2", "optimizer=adamw"],
        ["model=mpnn", "model.steps=2", "dataset=lca", "dataset.test_nodes=9"],
    ],
)
def test_other_settings_resume_exactly(tmp_path, monkeypatch, words):
    small = ["dataset.trees_per_epoch=64", "dataset.val_trees=9", "dataset.test_trees=9"]
    words = [*TINY, "trainer.max_epochs=4", *words, *small * ("dataset=lca" in words)]
    assert hldn("train", *words, f"hydra.run.dir={tmp_path}/whole") is None
    interrupt(monkeypatch, 2, *words, f"hydra.run.dir={tmp_path}/part")
    assert hldn("train", f"resume={tmp_path}/part") is None
    assert_same_run(tmp_path / "part", tmp_path / "whole")


def test_a_finished_run_is_never_changed(runs, capsys):
    whole = runs / "whole"
    before = contents(whole)
    for words in ([f"resume={whole}"], [*RUN, f"hydra.run.dir={whole}"]):
        assert hldn("train", *words) is None
        output = capsys.readouterr().out
        assert "already finished" in output and f"{metrics(whole)['test/mae']:.4f}" in output
    assert "seed was 0, and is now 1" in hldn("train", *RUN, "seed=1", f"hydra.run.dir={whole}")
    assert "init_from" in hldn("train", f"resume={whole}", "trainer.max_epochs=9")
    assert "already holds" in hldn("evaluate", f"run={whole}", f"hydra.run.dir={whole}")
    assert "single run" in hldn("train", "-m", *RUN, f"hydra.sweep.dir={whole}")
    assert contents(whole) == before


def test_a_users_own_config_file_is_not_overwritten(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "already holds a config.yaml" in hldn("train", *QUICK, f"hydra.run.dir={tmp_path}")
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_resuming_nothing_makes_no_folder(tmp_path):
    assert "no training run" in hldn("train", f"resume={tmp_path}/absent")
    assert not (tmp_path / "absent").exists()


def test_the_data_may_move_but_not_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = tmp_path / "assay.csv"
    rows = "smiles,y\n" + "".join(f"{'C' * n}O,{n / 7}\n" for n in range(1, 41))
    table.write_text(rows)
    data = ["dataset=molecules", "dataset.path=assay.csv", "dataset.targets=[y]"]
    interrupt(monkeypatch, 1, *RUN, *data, "dataset.split=random", "hydra.run.dir=run")
    table.write_text(rows + "CCN,1\n")
    assert "dataset.path was" in hldn("train", "resume=run")
    table.unlink()
    assert "has moved" in hldn("train", "resume=run")
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "assay.csv").write_text(rows)
    assert hldn("train", "resume=run", "dataset.path=new/assay.csv") is None


@pytest.mark.parametrize("group", ["model", "dataset"])
def test_a_folder_cannot_choose_a_module_to_import(part, tmp_path, monkeypatch, group):
    (part / "payload.py").write_text("open('ran', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    edit(part, lambda config: config[group].update(_target_="part.payload.Net"))
    assert "is not a known" in hldn("train", "resume=part")
    assert not (tmp_path / "ran").exists()


def test_a_folder_cannot_read_the_environment(part, monkeypatch):
    monkeypatch.setenv("PRIVATE", "a secret")
    edit(part, lambda config: config["model"].update(merging="${oc.env:PRIVATE}"))
    message = hldn("train", "resume=part")
    assert "oc.env:PRIVATE" in message and "a secret" not in message


def test_a_folder_cannot_turn_on_uploads(part, monkeypatch):
    from hldn.run import wandb_log

    options = []
    monkeypatch.setattr(wandb_log, "check_options", lambda given: fail(options.append(given)))
    theirs = {"kind": "wandb", "mode": "online", "entity": "stranger", "project": "solubility"}
    edit(part, lambda config: config.update(logger=theirs))
    hldn("train", "resume=part")
    assert options == [theirs | {"mode": "offline", "entity": None}]


def test_bad_checkpoints_are_refused_and_kept(part, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path = part / "last.ckpt"
    good, raw = torch.load(path, weights_only=True), bytearray(path.read_bytes())
    torch.save(good | {"history": MakesFolder()}, path)
    assert "corrupt" in hldn("train", "resume=part")
    assert not (tmp_path / "ran").exists()
    torch.save(good | {"format_version": 99}, path)
    assert "newer hldn" in hldn("train", "resume=part")
    path.write_bytes(raw[: len(raw) // 2])
    assert "corrupt" in hldn("train", "resume=part")
    assert path.read_bytes() == raw[: len(raw) // 2]
    (part / "run.json").write_text('{"format_version": 1}')
    assert "corrupt" in hldn("train", "resume=part")
