import psutil
import pytest

from tests.commands import checkpoint, ended, hldn, metrics, started, wait_for_change

DDP = ["trainer=ddp", "trainer.accelerator=cpu", "model.width=8"]


def test_two_processes_stop_resume_and_count_each_sample_once(tmp_path):
    # Odd splits, which a padding sampler would make even by counting one tree twice.
    trees = ["dataset=lca", "dataset.val_trees=7", "dataset.test_trees=7", "dataset.test_nodes=20"]
    words = [*DDP, *trees, "dataset.trees_per_epoch=127", "trainer.max_epochs=25", "logger=csv"]
    folder = tmp_path / "run"
    with started(tmp_path, "train", *words, "hydra.run.dir=run") as process:
        wait_for_change(process, folder / "last.ckpt")
        assert len(psutil.Process(process.pid).children()) == 1
        process.terminate()
        code, output = ended(process)  # waits for both, which share the pipe
    assert code == 143, output

    with started(tmp_path, "train", "resume=run") as process:
        code, output = ended(process)
    assert code == 0, output
    assert output.count("Run folder") == 1
    assert "Warning" not in output and "recommended" not in output, output
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    state = checkpoint(folder)
    assert state["global_step"] == 25 * 2  # one process would take four steps an epoch
    assert [row["epoch"] for row in state["history"]] == list(range(1, 26))

    assert hldn("evaluate", f"run={folder}", "device=cpu", f"hydra.run.dir={tmp_path}/one") is None
    alone = metrics(tmp_path / "one")
    assert {key: metrics(folder)[key] for key in alone} == alone
    assert state["history"][state["best"]["epoch"] - 1]["val/f1"] == alone["val/f1"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["-m", "trainer=ddp"], "would run the whole sweep again"),
        (["-m", "trainer.devices=2", "hydra/launcher=joblib"], "would run the whole sweep again"),
        (["-m", "trainer=ddp", "hydra/launcher=submitit_slurm"], "tasks_per_node must equal"),
        (["-m", "hydra/launcher=submitit_local", "hydra.launcher.tasks_per_node=2"], "trainer=ddp"),
        (["hydra/launcher=submitit_slurm"], "Add -m"),
        (["-m", "resume=earlier"], "hydra.sweep.dir=DIR"),
        (["trainer=ddp", "trainer.accelerator=cpu", "model=descriptors"], "fitted in one go"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, monkeypatch, words, reason):
    monkeypatch.chdir(tmp_path)
    assert reason in hldn("train", *words)
    assert not list(tmp_path.glob("outputs/*"))
