"""The message-passing baseline of the GraphHLDN paper."""

from typing import Literal

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from hldn.graphs import Batch
from hldn.models.base import Model, Output, Positive, Share
from hldn.models.decoder import Decoder, Pool
from hldn.models.layers import MLP, Encoder, OneHot
from hldn.spec import DatasetSpec


class Step(MessagePassing):
    """h_i ← LayerNorm(h_i + U(h_i, encoded input, Σ_j M(h_i, h_j, e_ij)))."""

    def __init__(self, width: int, edge_width: int, layers: int) -> None:
        super().__init__(aggr="sum")
        self.message_mlp = MLP(2 * width + edge_width, *[width] * layers)
        self.update_mlp = MLP(3 * width, *[width] * layers)

    def forward(self, h: Tensor, inputs: Tensor, edge_index: Tensor, edges: Tensor) -> Tensor:
        messages = self.propagate(edge_index, h=h, edges=edges)
        h = h + self.update_mlp(torch.cat([h, inputs, messages], dim=1))
        return torch.layer_norm(h, h.shape[1:])

    def message(self, h_i: Tensor, h_j: Tensor, edges: Tensor) -> Tensor:
        return self.message_mlp(torch.cat([h_i, h_j, edges], dim=1))


class MPNN(Model):
    """Encode, repeat one message-passing step over the whole graph, and decode.

    The arguments other than `steps` mean what they do for `GraphHLDN`.
    """

    def __init__(
        self,
        spec: DatasetSpec,
        width: Positive = 64,
        layers: Positive = 3,
        steps: Positive = 30,
        features: Literal["all", "basic"] = "all",
        dropout: Share = 0.0,
    ) -> None:
        super().__init__(spec)
        self.steps = steps
        self.encode_nodes = Encoder(spec.nodes, width, basic=features == "basic")
        self.encode_edges = OneHot(spec.edges, basic=features == "basic")
        self.step = Step(width, self.encode_edges.width, layers)
        self.pool = Pool(width, self.encode_nodes) if spec.level == "graph" else None
        inputs = self.pool.width if self.pool else width
        self.decoder = Decoder(spec, inputs, [width] * (layers - 1), dropout)

    def run(self, batch: Batch) -> Output:
        nodes = inputs = self.encode_nodes(batch.x)
        edges = self.encode_edges(batch.edge_attr, nodes.dtype)
        for _ in range(self.steps):
            nodes = self.step(nodes, inputs, batch.edge_index, edges)
        embedding = self.pool(nodes, batch) if self.pool else nodes
        return Output(self.decoder(embedding, batch), embedding)
