"""Library messages that say nothing about a run."""

import logging
import warnings

HARMLESS = (
    r"`LightningModule.configure_optimizers` returned `None`",  # closed-form estimators
    r"`training_step` returned `None`",
    r"Checkpoint directory .* exists and is not empty",  # it is the run's folder
    r"The number of training batches .* is smaller than the logging interval",
    r"It is recommended to use `self.log.*sync_dist=True",  # each process sees the whole split
    r"GPU available but not used",
    r"The `srun` command is available on your system but is not used",
    r".*isinstance\(treespec, LeafSpec\)",  # Lightning on a recent torch
    r"`torch.jit.script` is deprecated",  # PyG on a recent torch
)


def silence_libraries() -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for message in HARMLESS:
        warnings.filterwarnings("ignore", message)
