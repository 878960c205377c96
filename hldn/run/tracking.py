"""Experiment loggers. Nothing leaves the machine unless `logger.mode=online`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger

from hldn.errors import UserError


@contextmanager
def tracking(config: dict[str, Any], folder: Path) -> Iterator[Logger | None]:
    """Open the logger that a training config names, and close it however the run ends."""
    options = dict(config["logger"])
    kind = options.pop("kind")
    if kind != "wandb":
        yield CSVLogger(folder, name="", version="csv") if kind == "csv" else None
        return

    import wandb

    if options["mode"] == "online" and not wandb.login(prompt=False, verify=False):
        raise UserError("logger.mode=online needs a key: run `wandb login` or set WANDB_API_KEY.")
    settings = wandb.Settings(silent=True, console="off", finish_timeout=120)
    run = wandb.init(dir=folder, config=config, settings=settings, **options)
    exit_code = 1
    try:
        yield WandbLogger(experiment=run)
        exit_code = 0
    finally:
        run.finish(exit_code)
