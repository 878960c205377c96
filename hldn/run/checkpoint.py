"""`last.ckpt`: written whole after every epoch, and read without running code from it."""

import time
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.plugins.io import TorchCheckpointIO

from hldn.errors import UserError
from hldn.tensor_files import read_tensors, write_tensors

FORMAT_VERSION = 1


class CheckpointFiles(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        try:
            write_tensors(Path(path), checkpoint, FORMAT_VERSION)
        except OSError as error:
            raise UserError(
                f"Cannot write {path}: {error.strerror}. The run can be resumed from the last "
                "epoch that was saved."
            ) from error

    def load_checkpoint(self, path: str | Path, *_: Any, **__: Any) -> dict[str, Any]:
        return read_tensors(Path(path), FORMAT_VERSION, "checkpoint")


class SaveEveryEpoch(pl.Callback):
    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)  # False: with the optimizer


class Stopwatch(pl.Callback):
    """Training time, which a resumed run carries on from its checkpoint."""

    def setup(self, *_: Any, **__: Any) -> None:
        self.load_state_dict({"cpu_seconds": 0.0, "seconds": 0.0})

    def load_state_dict(self, state_dict: dict[str, float]) -> None:
        self._cpu_start = time.process_time() - state_dict["cpu_seconds"]
        self._start = time.perf_counter() - state_dict["seconds"]

    def state_dict(self) -> dict[str, float]:
        return {
            "cpu_seconds": time.process_time() - self._cpu_start,
            "seconds": time.perf_counter() - self._start,
        }
