"""Real processes, stopped and starved in every way, must end where an unbroken run does."""

import os
import signal
import sys

import psutil
import pytest

from tests.commands import (
    TINY,
    assert_same_run,
    checkpoint,
    ended,
    hldn,
    metrics,
    started,
    wait_for,
    wait_for_change,
)

EPOCHS = 50
RUN = [*TINY, "model.dropout=0.2", f"trainer.max_epochs={EPOCHS}", "seed=3"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert hldn("train", *RUN, f"hydra.run.dir={folder}") is None
    return folder


def test_a_run_survives_every_signal_in_turn(tmp_path, unbroken):
    folder = tmp_path / "run"
    with started(tmp_path, "train", *RUN, "hydra.run.dir=run") as process:
        wait_for(process, (folder / "run.json").exists)  # still importing its libraries
        process.terminate()
        assert ended(process)[0] == 143

    epochs = []
    for number, code in ((signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        with started(tmp_path, "train", "resume=run") as process:
            for _ in range(2):
                wait_for_change(process, folder / "last.ckpt")
            process.send_signal(signal.SIGSTOP)
            assert "Another process is working" in hldn("train", f"resume={folder}")
            process.send_signal(signal.SIGCONT)
            os.killpg(process.pid, number)
            exit_code, output = ended(process)
        assert exit_code == code
        assert "Traceback" not in output
        assert number == signal.SIGKILL or f"resume={folder}" in output
        assert not (folder / "metrics.json").exists()
        epochs.append(checkpoint(folder)["epoch"])
    assert epochs[0] < epochs[1] < epochs[2] < EPOCHS - 1
    spent = checkpoint(folder)["callbacks"]["Stopwatch"]["cpu_seconds"]

    assert hldn("train", f"resume={folder}") is None
    assert_same_run(folder, unbroken)
    assert metrics(folder)["train/cpu_seconds"] > spent
    assert not list(folder.glob(".*.partial"))


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_full_disk_and_a_dead_logger_lose_nothing(tmp_path, unbroken):
    folder = tmp_path / "run"
    with started(tmp_path, "train", *RUN, "hydra.run.dir=run") as process:
        wait_for_change(process, folder / "last.ckpt")
        half = (folder / "last.ckpt").stat().st_size // 2
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (half, half))
        code, output = ended(process)
    assert code == 1
    assert "Cannot write" in output and "Traceback" not in output
    assert checkpoint(folder)["epoch"] < EPOCHS - 1

    with started(tmp_path, "train", "resume=run", "logger=wandb") as process:
        wait_for_change(process, folder / "last.ckpt")
        (service,) = [p for p in psutil.Process(process.pid).children() if "wandb" in p.name()]
        service.kill()
        code, output = ended(process)
    assert code == 0, output
    assert output.count("Warning: the logger failed") == 1 and "Traceback" not in output
    assert_same_run(folder, unbroken)
