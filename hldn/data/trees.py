"""The tree tasks of the GraphHLDN paper's Table 1."""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from hldn.data.base import GraphDataModule, Loaded
from hldn.data.tree_problems import Task, draw, task_spec
from hldn.errors import UserError
from hldn.graphs import Graphs
from hldn.trees.shapes import Shape

SMALLEST = 2  # nodes: a task needs two marks, or an edge
LARGEST = 10**7
MAX_SPLIT_NODES = 10**8
PAPER_LARGEST = 10_000
Size = Annotated[int, Field(ge=SMALLEST, le=LARGEST)]
TRAIN, VAL, TEST, TEST_LARGE = range(4)  # random streams


class TreeTask(GraphDataModule):
    """Uniformly random trees of 2 to `max_nodes` nodes, drawn afresh for every epoch.

    Args:
        test_nodes: The size of every tree in `test`. If None, `test` is drawn like the training
            trees, and `test_large` has 100 trees of 2 to 10,000 nodes.
        test_trees: By default 1,000, or as many as make two million nodes, and at least two.
        seed: Of the validation and test trees. Training trees follow the run's seed.
    """

    def __init__(
        self,
        task: Task,
        max_nodes: Size = 100,
        trees_per_epoch: PositiveInt = 6400,
        val_trees: PositiveInt = 1000,
        test_nodes: Size | None = None,
        test_trees: PositiveInt | None = None,
        test_shape: Shape = "uniform",
        seed: NonNegativeInt = 0,
        batch_size: int | None = 32,
    ) -> None:
        super().__init__(batch_size)
        self.task, self.max_nodes, self.seed = task, max_nodes, seed
        self.trees_per_epoch, self.val_trees = trees_per_epoch, val_trees
        self.test_nodes, self.test_shape = test_nodes, test_shape
        self.test_trees = test_trees or min(max(2_000_000 // (test_nodes or max_nodes), 2), 1000)

    def load(self) -> Loaded:
        test_sizes = (self.test_nodes or SMALLEST, self.test_nodes or self.max_nodes)
        splits = {
            "train": self.training_graphs(0),
            "val": self._draw([VAL, self.seed], self.val_trees, SMALLEST, self.max_nodes),
            "test": self._draw([TEST, self.seed], self.test_trees, *test_sizes),
        }
        if self.test_nodes is None:
            splits["test_large"] = self._draw([TEST_LARGE, self.seed], 100, SMALLEST, PAPER_LARGEST)
        return task_spec(self.task), splits

    def training_graphs(self, epoch: int) -> Graphs:
        stream = [TRAIN, self.shuffle_seed, epoch]
        return self._draw(stream, self.trees_per_epoch, SMALLEST, self.max_nodes)

    def _draw(self, stream: list[int], trees: int, smallest: int, largest: int) -> Graphs:
        if trees * largest > MAX_SPLIT_NODES:
            raise UserError(
                f"{trees:,} trees of up to {largest:,} nodes pass the limit of "
                f"{MAX_SPLIT_NODES:,} nodes in a split. Ask for fewer or smaller trees."
            )
        rng = np.random.default_rng(stream)
        shape = "uniform" if stream[0] in (TRAIN, VAL) else self.test_shape
        return draw(self.task, shape, rng.integers(smallest, largest + 1, trees), rng)
