"""Train a model and fill its run folder."""

from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from omegaconf import DictConfig, OmegaConf

from hldn import plots
from hldn.atomic import write_text
from hldn.data.base import GraphDataModule, Loader
from hldn.errors import UserError
from hldn.run.build import build, checked_arguments, plain
from hldn.run.checkpoint import Stopwatch
from hldn.run.processes import is_main
from hldn.run.quiet import silence_libraries
from hldn.run.record import CONFIG, Record
from hldn.run.results import Results
from hldn.run.tracking import Tracker
from hldn.run.trainer import build_trainer
from hldn.task import EstimatorTask, GraphTask


def train(
    config: DictConfig, folder: Path, record: Record | None = None, checkpoint: Path | None = None
) -> dict[str, float]:
    """Run a config composed from `conf/train.yaml`, and return its metrics.

    Under DDP the first process alone scores the model and writes files, so each sample counts once.
    """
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
    stopwatch, tracker = Stopwatch(), Tracker(task)
    trainer = build_trainer(plain(config.trainer), model, folder, [stopwatch, tracker])
    if not is_main(plain(config.trainer)):
        _fit(trainer, task, data, checkpoint)
        return {}

    with tracker.opened(plain(config), folder, record):
        write_text(folder / CONFIG, OmegaConf.to_yaml(config, resolve=True))
        if record:
            record.metric = model.spec.metric
            record.save(folder)
        _fit(trainer, task, data, checkpoint)
        costs = {f"train/{clock}": seconds for clock, seconds in stopwatch.state_dict().items()}
        task.best_model()
        saved.save(folder)  # before anything that could still fail

        results = Results(folder, saved, data, trained=True)
        results.compute(trainer.strategy.root_device)
        results.metrics |= costs | {
            "train/best_epoch": task.best.get("epoch", trainer.current_epoch),
            "model/parameters": sum(weight.numel() for weight in model.parameters()),
        }
        saved.save(folder)
        if not model.closed_form:
            plots.learning_curve(folder / "learning_curve.png", task.history, model.spec.metric)
        tracker.add_results(results.metrics)
    results.publish()
    return results.metrics


def _fit(
    trainer: pl.Trainer, task: GraphTask, data: GraphDataModule, checkpoint: Path | None
) -> None:
    if task.model.closed_form:
        whole: Any = {name: data.splits[name].batch() for name in ("train", "val")}
        trainer.fit(task, Loader(lambda: iter([whole]), 1), data.val_dataloader())
        return
    trainer.fit(task, datamodule=data, ckpt_path=checkpoint, weights_only=True)
    if trainer.world_size > 1:
        torch.distributed.destroy_process_group()
