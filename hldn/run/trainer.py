"""Lightning's Trainer, set up for a run."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import LightningEnvironment, SLURMEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from hldn.errors import UserError
from hldn.models.base import Model
from hldn.run.checkpoint import CheckpointFiles, SaveEveryEpoch
from hldn.run.processes import is_distributed
from hldn.run.progress import Progress
from hldn.run.record import CHECKPOINT

DDP = "ddp_find_unused_parameters_true"  # a batch of small graphs may skip part of a network


class StopAtOnce(pl.Callback):
    """Takes SIGTERM back from Lightning, whose handler can hang the processes of a DDP run."""

    def __init__(self) -> None:
        self.handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, *_: Any) -> None:
        if signal.getsignal(signal.SIGTERM) is not self.handler:
            signal.signal(signal.SIGTERM, self.handler)

    def on_exception(self, trainer: pl.Trainer, *_: Any) -> None:
        if trainer.strategy.launcher:
            trainer.strategy.launcher.kill(signal.SIGTERM)


def build_trainer(
    options: dict[str, Any], model: Model, folder: Path, callbacks: list[pl.Callback]
) -> pl.Trainer:
    if not isinstance(options["max_epochs"], int) or options["max_epochs"] < 1:
        raise UserError("trainer.max_epochs must be a whole number, at least 1.")
    plugins: list[Any] = [CheckpointFiles()]
    fixed: dict[str, Any] = {
        "default_root_dir": folder,
        "logger": False,
        "plugins": plugins,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "use_distributed_sampler": False,
        "strategy": "auto",
    }
    if model.closed_form:
        fixed |= {"accelerator": "cpu", "gradient_clip_val": None}
    else:
        callbacks = [SaveEveryEpoch(folder / CHECKPOINT), *callbacks]

    if not is_distributed(options):
        plugins.append(LightningEnvironment())  # a lone process, even inside a Slurm job
    elif model.closed_form:
        raise UserError(
            f"{type(model).__name__} is fitted in one go, so it cannot use trainer=ddp."
        )
    else:
        fixed["strategy"] = DDP
        if SLURMEnvironment.detect():
            plugins.append(SLURMEnvironment(auto_requeue=False))  # submitit requeues
        if options.get("num_nodes", 1) == 1 and sys.platform == "linux":
            os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")

    fixed["callbacks"] = [StopAtOnce(), Progress(model.spec.metric), *callbacks]
    if taken := sorted(options.keys() & fixed.keys() - {"accelerator", "gradient_clip_val"}):
        raise UserError(f"trainer.{taken[0]} cannot be changed: hldn sets it.")
    try:
        return pl.Trainer(**options | fixed)
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise UserError(f"trainer: {error}") from error
