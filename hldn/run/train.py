"""Train a model and fill its run folder."""

import time
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from omegaconf import DictConfig, OmegaConf
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from hldn import plots
from hldn.atomic import write_text
from hldn.data.base import GraphDataModule, Loader
from hldn.errors import UserError
from hldn.models.base import Model
from hldn.run.build import build, checked_arguments, plain
from hldn.run.progress import Progress
from hldn.run.quiet import silence_libraries
from hldn.run.results import Results
from hldn.run.tracking import tracking
from hldn.task import EstimatorTask, GraphTask


def train(config: DictConfig, folder: Path) -> dict[str, float]:
    """Run a config composed from `conf/train.yaml`, and return its metrics."""
    silence_libraries()
    for key, least in (("seed", 0), ("ensemble", 1)):
        if not isinstance(config[key], int) or config[key] < least:
            raise UserError(f"{key} must be a whole number, at least {least}.")
    torch.manual_seed(config.seed)
    data, saved = build(config)
    model = saved.model
    optimizer = checked_arguments(
        "optimizer", GraphTask, plain(config.optimizer), supplied=("model", "seed")
    )
    task = (EstimatorTask if model.closed_form else GraphTask)(model, config.seed, **optimizer)
    if model.closed_form or config.trainer.max_epochs is None:
        config.trainer.max_epochs = 1 if model.closed_form else data.default_epochs
    write_text(folder / "config.yaml", OmegaConf.to_yaml(config, resolve=True))

    with tracking(plain(config), folder) as logger:
        trainer = _trainer(plain(config.trainer), model, folder, logger)
        started = time.process_time()
        _fit(trainer, task, data)
        cpu_seconds = time.process_time() - started
        task.best_model()
        saved.save(folder)  # before anything that could still fail

        results = Results(folder, saved, data, trained=True)
        results.compute(trainer.strategy.root_device)
        results.metrics |= {
            "train/cpu_seconds": cpu_seconds,
            "train/best_epoch": task.best.get("epoch", trainer.current_epoch),
            "model/parameters": sum(weight.numel() for weight in model.parameters()),
        }
        saved.save(folder)
        if not model.closed_form:
            plots.learning_curve(folder / "learning_curve.png", task.history, model.spec.metric)
        if logger:
            logger.log_metrics(results.metrics, trainer.global_step)
            logger.save()
    results.publish()
    return results.metrics


def _trainer(
    options: dict[str, Any], model: Model, folder: Path, logger: Logger | None
) -> pl.Trainer:
    if not isinstance(options["max_epochs"], int) or options["max_epochs"] < 1:
        raise UserError("trainer.max_epochs must be a whole number, at least 1.")
    if model.closed_form:
        options |= {"accelerator": "cpu", "gradient_clip_val": None}
    checkpoint = ModelCheckpoint(
        folder, "last", enable_version_counter=False, save_on_train_epoch_end=True
    )
    fixed: dict[str, Any] = {
        "default_root_dir": folder,
        "logger": logger or False,
        "callbacks": [checkpoint, Progress(model.spec.metric)],
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "use_distributed_sampler": False,
    }
    try:
        return pl.Trainer(**fixed | options)
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise UserError(f"trainer: {error}") from error


def _fit(trainer: pl.Trainer, task: GraphTask, data: GraphDataModule) -> None:
    if not task.model.closed_form:
        trainer.fit(task, datamodule=data)
        return
    whole: Any = {name: data.splits[name].batch() for name in ("train", "val")}
    trainer.fit(task, Loader(lambda: iter([whole]), 1), data.val_dataloader())
