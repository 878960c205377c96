"""The command line, in this process or in one of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import hydra
import torch

from hldn import cli

ROOT = Path(__file__).parents[1]
TINY = ["trainer=cpu", "model.width=8", "+trainer.limit_train_batches=2", "logger=none"]
QUICK = [*TINY, "trainer.max_epochs=1"]


def compose(name, overrides):
    with hydra.initialize_config_dir(str(cli.CONF), version_base="1.3"):
        return hydra.compose(name, list(overrides))


def hldn(*words):
    """Run `hldn WORDS` here. Returns the error message, or None."""
    with patch.object(sys, "argv", ["hldn", *map(str, words)]):
        try:
            cli.main()
        except SystemExit as stop:
            return stop.code
    return None


@contextmanager
def started(cwd, *words, **environment):
    """A real `hldn` process, which leads a process group as it would under a shell."""
    # An earlier test's W&B helper would otherwise serve this process too.
    inherited = {name: value for name, value in os.environ.items() if name != "WANDB_SERVICE"}
    with subprocess.Popen(
        [sys.executable, "-m", "hldn", *map(str, words)],
        cwd=cwd,
        env=inherited | {"PYTHONPATH": str(ROOT)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ended(process):
    """The exit code and the output."""
    output = process.communicate(timeout=600)[0]
    return process.returncode, output


def wait_for(process, condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stamp(path):
    return path.stat().st_mtime_ns if path.exists() else None


def wait_for_change(process, path):
    before = stamp(path)
    wait_for(process, lambda: stamp(path) != before)


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def scores(folder):
    return {key: n for key, n in metrics(folder).items() if not key.endswith("seconds")}


def checkpoint(folder):
    return torch.load(folder / "last.ckpt", weights_only=True)


def assert_same_run(folder, other):
    """Bit for bit: the last weights, the best weights, the learning curve and the scores."""
    first, second = checkpoint(folder), checkpoint(other)
    assert first["history"] == second["history"]
    torch.testing.assert_close(first["state_dict"], second["state_dict"], rtol=0, atol=0)
    best = [torch.load(f / "model.pt", weights_only=True)["weights"] for f in (folder, other)]
    torch.testing.assert_close(*best, rtol=0, atol=0)
    assert scores(folder) == scores(other)
