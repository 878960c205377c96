"""The LightningDataModule that all datasets extend."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytorch_lightning as pl
import torch

from hldn.errors import UserError
from hldn.graphs import Batch, Graphs
from hldn.spec import DatasetSpec

# Per batch: enough to occupy a GPU, or few enough to stay in a CPU's cache.
EVALUATION_NODES = 131_072 if torch.cuda.is_available() else 4096
TRAINING_NODES = 8192  # roughly; a larger batch makes a step no cheaper per node
Loaded = tuple[DatasetSpec, dict[str, Graphs]]


@dataclass
class Loader:
    """Batches cut straight from packed arrays, which is faster than any worker could collate."""

    batches: Callable[[], Iterator[Batch]]
    length: int

    def __iter__(self) -> Iterator[Batch]:
        yield from self.batches()  # lazily: on resuming, Lightning iterates before it restores

    def __len__(self) -> int:
        return self.length


class GraphDataModule(pl.LightningDataModule):
    """Subclasses implement `load`.

    Args:
        batch_size: Graphs per step and process. None chooses from the training split's size.
    """

    #: Decides the order of training batches. A run sets it to its own seed.
    shuffle_seed = 0

    def __init__(self, batch_size: int | None = None) -> None:
        super().__init__()
        if batch_size is not None and batch_size < 1:
            raise UserError("dataset.batch_size must be at least 1.")
        self._batch_size = batch_size

    def load(self) -> Loaded:
        """The spec, and the graphs of `train`, `val` and each split to test on. Called once."""
        raise NotImplementedError

    @cached_property
    def _loaded(self) -> Loaded:
        return self.load()

    @property
    def spec(self) -> DatasetSpec:
        return self._loaded[0]

    @property
    def splits(self) -> dict[str, Graphs]:
        return self._loaded[1]

    @property
    def scored_splits(self) -> list[str]:
        return [name for name in self.splits if name != "train"]

    @property
    def batch_size(self) -> int:
        train = self.splits["train"]
        fitting = min(2 * math.sqrt(len(train)), TRAINING_NODES / train.node_counts.mean())
        return self._batch_size or min(max(2 ** math.ceil(math.log2(fitting)), 16), 256)

    @property
    def default_epochs(self) -> int:
        """Fewer as the data grow: 150 up to 900 graphs, 50 at 8,000, and 10 from 200,000."""
        return min(max(round(4500 / math.sqrt(len(self.splits["train"]))), 10), 150)

    def steps_per_epoch(self, processes: int = 1) -> int:
        return math.ceil(len(self.splits["train"]) / (self.batch_size * processes))

    def training_graphs(self, epoch: int) -> Graphs:
        return self.splits["train"]

    def training_batches(self, epoch: int, rank: int = 0, processes: int = 1) -> Iterator[Batch]:
        """This process's share of an epoch, in `steps_per_epoch` batches of nearly equal size."""
        graphs = self.training_graphs(epoch)
        order = np.random.default_rng([self.shuffle_seed, epoch]).permutation(len(graphs))
        for rows in np.array_split(order, self.steps_per_epoch(processes)):
            yield graphs.take(rows[rank % len(rows) :: processes]).batch()

    def batches(self, split: str) -> Iterator[Batch]:
        """A split in order, each graph once."""
        graphs = self.splits[split]
        return (graphs.take(rows).batch() for rows in graphs.chunks(EVALUATION_NODES))

    def train_dataloader(self) -> Loader:
        trainer = self.trainer
        assert trainer is not None
        rank, processes = trainer.global_rank, trainer.world_size
        return Loader(
            lambda: self.training_batches(trainer.current_epoch, rank, processes),
            self.steps_per_epoch(processes),
        )

    def val_dataloader(self) -> Loader:
        return Loader(lambda: self.batches("val"), len(self.splits["val"].chunks(EVALUATION_NODES)))
