"""`last.ckpt`: written whole after every epoch, and read without running code from it."""

import io
import time
import zipfile
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.io import TorchCheckpointIO

from hldn.atomic import atomic_path
from hldn.errors import UserError

FORMAT_VERSION = 1


class CheckpointFiles(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        buffer = io.BytesIO()  # torch reports a full disk as an obscure RuntimeError
        torch.save(checkpoint | {"format_version": FORMAT_VERSION}, buffer)
        try:
            with atomic_path(Path(path)) as scratch:
                scratch.write_bytes(buffer.getbuffer())
        except OSError as error:
            raise UserError(
                f"Cannot write {path}: {error.strerror}. The run can be resumed from the last "
                "epoch that was saved."
            ) from error

    def load_checkpoint(self, path: str | Path, *_: Any, **__: Any) -> dict[str, Any]:
        try:
            with zipfile.ZipFile(path) as archive:
                if damaged := archive.testzip():  # torch.load skips these checksums
                    raise zipfile.BadZipFile(damaged)
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            newer = checkpoint["format_version"] > FORMAT_VERSION
        except PermissionError:
            raise
        except Exception as error:  # unpickling damaged bytes can raise almost anything
            raise UserError(
                f"{path} is corrupt, or is not an hldn checkpoint. Delete it to start afresh."
            ) from error
        if newer:
            raise UserError(f"{path} was written by a newer hldn. Upgrade to open it.")
        return checkpoint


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
