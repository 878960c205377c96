"""From embeddings to predictions."""

import torch
from torch import Tensor, nn

from hldn.graphs import Batch
from hldn.models.layers import MLP, Scaler
from hldn.models.rows import sum_rows
from hldn.spec import DatasetSpec

TYPICAL_NODES = 20  # keeps a summed embedding near unit scale


def pool(nodes: Tensor, batch: Batch) -> Tensor:
    """[graphs, 2 * width]: the sum and the mean of each graph's nodes."""
    sums = sum_rows(nodes, batch.batch, batch.num_graphs)
    return torch.cat([sums / TYPICAL_NODES, sums / batch.ptr.diff().clamp(min=1)[:, None]], dim=1)


class Decoder(nn.Module):
    """An MLP over an embedding and the extra columns, answering in the targets' units."""

    def __init__(self, spec: DatasetSpec, inputs: int, hidden: list[int], dropout: float) -> None:
        super().__init__()
        self.extra_columns = len(spec.extras.names)
        self.extras, self.targets = Scaler(spec.extras), Scaler(spec.scaling)
        self.dropout = nn.Dropout(dropout)
        self.mlp = MLP(inputs + self.extra_columns, *hidden, sum(spec.output_widths))

    def forward(self, embedding: Tensor, batch: Batch) -> Tensor:
        x = self.dropout(embedding)
        if self.extra_columns:
            assert batch.graph_attr is not None
            # A missing value counts as the training mean.
            x = torch.cat([x, self.extras.standardise(batch.graph_attr).nan_to_num()], dim=1)
        return self.targets.restore(self.mlp(x))
