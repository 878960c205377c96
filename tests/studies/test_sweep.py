import csv
import signal
import statistics

import pytest

from hldn.cli import CONF
from hldn.run.record import Record
from hldn.studies.sweep import Sweep
from tests.commands import (
    QUICK,
    TINY,
    assert_same_run,
    ended,
    hldn,
    metrics,
    stamp,
    started,
    wait_for_change,
)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_sweep_outlives_a_failure_and_never_repeats_a_job(tmp_path, capsys):
    folder = tmp_path / "sweep"
    command = ["train", "-m", *QUICK, f"hydra.sweep.dir={folder}", "model.layers=0,1"]
    assert "2 of 4 jobs failed" in hldn(*command, "seed=0,1")
    assert [row["status"] for row in rows(folder / "runs.csv")] == 2 * ["failed"] + 2 * ["finished"]
    assert "model.layers=0" in (folder / "0" / "error.txt").read_text()
    assert "model.layers=0" in (folder / "report.html").read_text()
    done = {path: stamp(path) for path in folder.glob("*/model.pt")}
    capsys.readouterr()

    # A new seed comes first, which would shift every job's number.
    assert hldn(*command, "model.layers=1", "seed=2,1,0", "logger=csv") is None
    assert "skipping 2 finished" in capsys.readouterr().out
    assert {path: stamp(path) for path in done} == done
    errors = [metrics(folder / name)["test/mae"] for name in "234"]
    failed, group = rows(folder / "report.csv")
    assert (failed["runs"], failed["unfinished"], group["runs"]) == ("0", "2", "3")
    assert float(group["test/mae mean"]) == pytest.approx(statistics.mean(errors))
    assert float(group["test/mae std"]) == pytest.approx(statistics.stdev(errors))

    assert hldn("train", *QUICK, "model.layers=1", "seed=1", f"hydra.run.dir={tmp_path}/1") is None
    assert_same_run(folder / "3", tmp_path / "1")


def test_an_interrupted_sweep_reports_and_continues(tmp_path):
    folder = tmp_path / "sweep"
    command = ["train", "-m", *TINY, "trainer.max_epochs=1,40,2", f"hydra.sweep.dir={folder}"]
    with started(tmp_path, *command) as process:
        wait_for_change(process, folder / "1" / "last.ckpt")
        process.send_signal(signal.SIGINT)
        code, output = ended(process)
    assert code == 130
    assert f"hydra.sweep.dir={folder}" in output and "Traceback" not in output
    statuses = [row["status"] for row in rows(folder / "runs.csv")]
    assert statuses == ["finished", "unfinished", "unfinished"]
    assert hldn(*command) is None
    assert {row["status"] for row in rows(folder / "runs.csv")} == {"finished"}


def test_every_family_sweeps_with_keys_that_the_defaults_lack(tmp_path):
    words = [
        "dataset=choice(planted)",
        "dataset.nodes=300",
        "dataset.label_fraction=0.2",
        "logger=none",
    ]
    folder = f"hydra.sweep.dir={tmp_path}"
    assert hldn("train", *words, "-m", "model=dce,lgc,hldn", "trainer=debug", folder) is None
    assert [row["model"] for row in rows(tmp_path / "report.csv")] == ["dce", "lgc", "hldn"]
    assert "dataset.nodes=300" in Record.load(tmp_path / "0").overrides
    assert "dataset.nodse" in hldn("train", "-m", *words, "dataset.nodse=9", folder)


def test_jobs_take_the_folders_that_the_user_names(tmp_path):
    words = ["train", "-m", *QUICK, "seed=4,5", f"hydra.sweep.dir={tmp_path}"]
    assert hldn(*words, "hydra.sweep.subdir=seed ${seed}") is None
    assert sorted(path.parent.name for path in tmp_path.glob("*/model.pt")) == ["seed 4", "seed 5"]
    assert "different jobs" in hldn(*words, "ensemble=2", "hydra.sweep.subdir=seed ${seed}")


def test_a_typo_stops_a_sweep_before_any_work(tmp_path):
    folder = f"hydra.sweep.dir={tmp_path}/sweep"
    assert "model/mpmm" in hldn("train", "-m", "model=hldn,mpmm", folder)
    assert "hydra/sweeper=optuna" in hldn("train", "-m", "optimizer.lr=interval(0,1)", folder)
    assert "100,000 jobs" in hldn("train", "-m", "seed=range(1000000000)", folder)
    assert "dataset.path" in hldn("train", "sweep=seeds", "dataset=molecules", folder)
    assert not list(tmp_path.iterdir())


class Planned(BaseException):
    pass


@pytest.mark.parametrize("name", sorted(path.stem for path in CONF.glob("sweep/*.yaml")))
def test_every_sweep_file_gives_jobs_that_compose(tmp_path, monkeypatch, name):
    def stop(self, jobs):
        raise Planned

    monkeypatch.setattr(Sweep, "run", stop)
    with pytest.raises(Planned):
        print(hldn("train", f"sweep={name}", "seed=7", f"hydra.sweep.dir={tmp_path}"))
    records = [Record.load(path.parent) for path in tmp_path.glob("*/run.json")]
    assert {record.config["seed"] for record in records} == {7}
