"""One progress bar for a whole run."""

import sys
from typing import Any

import pytorch_lightning as pl
from tqdm import tqdm


class Progress(pl.Callback):
    def __init__(self, metric: str) -> None:
        self.metric = f"val/{metric}"
        self.bar = tqdm(disable=True)

    def on_train_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self.bar = tqdm(
            desc="Training",
            total=trainer.estimated_stepping_batches,
            initial=trainer.global_step,
            unit="step",
            mininterval=0.2 if sys.stderr.isatty() else 10,
            disable=not trainer.is_global_zero,
        )

    def on_train_batch_end(self, *_: Any) -> None:
        self.bar.update()

    def on_train_epoch_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        status = f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}"
        if self.metric in trainer.callback_metrics:
            status += f", {self.metric} {trainer.callback_metrics[self.metric]:.4f}"
        self.bar.set_postfix_str(status, refresh=False)

    def on_train_end(self, *_: Any) -> None:
        self.bar.close()

    def on_exception(self, *_: Any) -> None:
        self.bar.close()
