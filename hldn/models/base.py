"""What every model offers to the task, the model file and prediction."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge, Lt
from torch import Tensor, nn

from hldn.errors import UserError
from hldn.graphs import Batch
from hldn.spec import DatasetSpec

# Ranges that a config's values are checked against.
Positive = Annotated[int, Ge(1)]
Count = Annotated[int, Ge(0)]
Weight = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Lt(1)]


@dataclass
class Output:
    """A model's answer for one batch.

    Attributes:
        prediction: [graphs or nodes, sum(spec.output_widths)]: values in the targets' units, or
            logits. In training, those with a loss of their own are stacked on leading axes.
        embedding: [graphs or nodes, any], what the decoder saw.
        penalties: Weighted terms to add to the training loss.
        heads: [..., 2], where `prediction` is a blend of two; see `Model.blend`.
    """

    prediction: Tensor
    embedding: Tensor | None = None
    penalties: dict[str, Tensor] = field(default_factory=dict)
    heads: Tensor | None = None


class Model(nn.Module):
    """Subclasses take the spec and their config's keys, and implement `run`."""

    #: True for a model that `fit` solves in one go, instead of by gradient descent.
    closed_form: ClassVar[bool] = False

    def __init__(self, spec: DatasetSpec) -> None:
        super().__init__()
        self.check(spec)
        self.spec = spec
        # Once it has freed a large block, glibc stops returning each batch's memory to the system.
        np.empty(30 << 20, np.uint8)

    @classmethod
    def check(cls, spec: DatasetSpec) -> None:
        """Raise a `UserError`, with the reason and a pairing that works, if the data won't do."""

    def run(self, batch: Batch) -> Output:
        raise NotImplementedError

    def fit(self, train: Batch, val: Batch) -> None:
        """Solve a closed-form model from whole splits, keeping the result in `state_dict`."""
        raise NotImplementedError

    def blend(self, share: float) -> None:
        """Give the second of `Output.heads` this share. Training picks it on validation data."""
        raise NotImplementedError

    def forward(self, batch: Any) -> Tensor:
        """The prediction for a PyG `Data` or `Batch`, or an `hldn.graphs.Batch`."""
        if not isinstance(batch, Batch):  # ours come from datasets, which check their own
            batch = Batch.of(batch)
            _check(batch, self.spec)
        return self.run(batch).prediction


def _check(batch: Batch, spec: DatasetSpec) -> None:
    if not batch.ptr.diff().all():
        raise UserError("The batch has a graph with no nodes.")
    for name, values, features in (
        ("x", batch.x, spec.nodes),
        ("edge_attr", batch.edge_attr, spec.edges),
    ):
        if values.shape[1] != len(features.categories) + features.continuous:
            raise UserError(f"{name} has {values.shape[1]} columns, but the model has {features}.")
        categories = values[:, : len(features.categories)]
        if ((categories < 0) | (categories >= batch.ptr.new_tensor(features.categories))).any():
            raise UserError(f"{name} has a category outside the model's {features}.")
