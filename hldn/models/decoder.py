"""From embeddings to predictions."""

import torch
from torch import Tensor, nn

from hldn.graphs import Batch
from hldn.models.layers import MLP, Encoder, NodeInput, Scaler
from hldn.models.rows import sum_rows
from hldn.spec import DatasetSpec

TYPICAL_NODES = 20  # keeps totals near unit scale
INPUT_GAIN = 2.5  # a few input columns must be heard beside many learned ones


class Pool(nn.Module):
    """A graph's size, and the totals and means of its node states and continuous inputs.

    Totals pass through asinh, so a graph far larger than any in training stays within range.
    """

    def __init__(self, width: int, encoder: Encoder) -> None:
        super().__init__()
        layout = encoder.layout
        self.continuous = slice(layout.columns, layout.columns + layout.continuous)
        self.inputs = NodeInput()
        self.width = 2 * (width + layout.continuous) + 1

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        inputs = self.inputs(INPUT_GAIN * batch.x[:, self.continuous].to(nodes.dtype))
        graph = batch.batch
        totals = torch.cat([sum_rows(x, graph, batch.num_graphs) for x in (nodes, inputs)], dim=1)
        sizes = batch.ptr.diff()[:, None].to(nodes.dtype)
        parts = [(totals / TYPICAL_NODES).asinh(), totals / sizes, (sizes / TYPICAL_NODES).log()]
        return torch.cat(parts, dim=1)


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
