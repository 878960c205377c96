"""GraphHLDN (Marko and Ralbovsky, LoG 2022)."""

from collections import Counter
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from hldn.errors import UserError
from hldn.graphs import Batch
from hldn.models.base import Count, Model, Output, Positive, Share, Weight
from hldn.models.decoder import Decoder, Pool
from hldn.models.fingerprint import Fingerprint
from hldn.models.layers import MLP, Encoder, OneHot
from hldn.models.rows import add_rows, index_on, sum_rows
from hldn.models.tree_pass import TreePass
from hldn.spec import DatasetSpec
from hldn.trees.schedule import Schedule, decompose


class LocalLayer(nn.Module):
    """h ← h + MLP(h + Σ ReLU(neighbour + edge)) over all edges, ring-closing ones too."""

    def __init__(self, width: int, edge_width: int) -> None:
        super().__init__()
        self.edge = nn.Parameter(0.5 * torch.randn(edge_width, width))
        self.mlp = MLP(width, width, width)

    def forward(self, nodes: Tensor, edges: Tensor, edge_index: Tensor) -> Tensor:
        messages = add_rows(edges @ self.edge, None, nodes, edge_index[0]).relu_()
        return self.mlp(add_rows(nodes.clone(), edge_index[1], messages)).add_(nodes)


class GraphHLDN(Model):
    """Encode nodes, fold them along a heavy-light decomposition, and decode.

    Training draws a fresh decomposition at every call. In evaluation mode a graph's
    decompositions depend on that graph alone, so its prediction does not depend on its batch.

    Args:
        layers: Linear layers in each MLP of the tree pass and the decoder.
        local_layers: Rounds of message passing before the tree pass.
        passes: Sweeps of the tree. All go up and down, except the last for a graph's target.
        trees: Decompositions whose predictions are averaged in evaluation mode.
        merging: How a chain becomes a binary tree; see `hldn.trees.schedule.decompose`.
        root: `marked` uses the batch's `root_index` where it has one.
        fragments: Which components of a graph its prediction reads.
        pooling: Whether a graph's decoder also reads totals and means over its nodes.
        fingerprint: Width of a second head on substructure counts, for a graph's target. It
            trains on its own loss, and validation data set its share of a prediction.
        features: `basic` keeps only the columns that a published benchmark allows.
        associativity: Weight of the associativity consistency loss.
        sparsity: Weight of an L1 penalty on light children's messages. Above zero, they pass
            through a ReLU, so that idle children add nothing however many there are.
        dropout: On the decoder's input.
    """

    fingerprint_share: Tensor

    def __init__(
        self,
        spec: DatasetSpec,
        width: Positive = 64,
        layers: Positive = 2,
        local_layers: Count = 2,
        passes: Count = 1,
        trees: Positive = 1,
        merging: Literal["height", "random"] = "height",
        root: Literal["marked", "random"] = "marked",
        fragments: Literal["all", "largest"] = "all",
        pooling: bool = True,
        fingerprint: Count = 128,
        features: Literal["all", "basic"] = "all",
        associativity: Weight = 0.0,
        sparsity: Weight = 0.0,
        dropout: Share = 0.1,
    ) -> None:
        super().__init__(spec)
        per_node = spec.level == "node"
        if not (passes or pooling or per_node):
            raise UserError("With passes=0, a graph's prediction needs pooling=true.")
        self.trees, self.merging, self.root, self.fragments = trees, merging, root, fragments
        weights = {"associativity": associativity, "sparsity": sparsity}
        self.penalty_weights = {name: weight for name, weight in weights.items() if weight}

        self.encode_nodes = Encoder(spec.nodes, width, basic=features == "basic")
        self.encode_edges = OneHot(spec.edges, basic=features == "basic")
        edge_width = self.encode_edges.width
        self.local = nn.ModuleList(LocalLayer(width, edge_width) for _ in range(local_layers))
        self.passes = nn.ModuleList(
            TreePass(width, edge_width, layers, "relu" if sparsity else "norm", downward)
            for downward in (per_node or index < passes - 1 for index in range(passes))
        )
        self.pool = Pool(width, self.encode_nodes) if pooling and not per_node else None
        inputs = (width if passes or per_node else 0) + (self.pool.width if self.pool else 0)
        self.decoder = Decoder(spec, inputs, [width] * (layers - 1), dropout)
        self.fingerprint = None
        if fingerprint and not per_node:
            encoders = self.encode_nodes, self.encode_edges
            self.fingerprint = Fingerprint(spec, *encoders, fingerprint, width, dropout)
            self.register_buffer("fingerprint_share", torch.tensor(0.5))

    def run(self, batch: Batch) -> Output:
        output = self._run_network(batch)
        if self.fingerprint is None:
            return output
        assert output.embedding is not None
        prediction, embedding = self.fingerprint(batch)
        output.embedding = torch.cat([output.embedding, embedding], dim=1)
        if self.training:
            output.prediction = torch.stack([output.prediction, prediction])
        else:
            output.heads = torch.stack([output.prediction, prediction], dim=-1)
            output.prediction = output.prediction.lerp(prediction, self.fingerprint_share)
        return output

    def blend(self, share: float) -> None:
        self.fingerprint_share.fill_(share)

    def _run_network(self, batch: Batch) -> Output:
        nodes = self.encode_nodes(batch.x)
        edges = self.encode_edges(batch.edge_attr, nodes.dtype)
        for layer in self.local:
            nodes = layer(nodes, edges, batch.edge_index)
        if self.training:
            return self._run_tree(batch, nodes, edges, torch.randint(2**62, (batch.num_graphs,)))
        output = self._run_tree(batch, nodes, edges, torch.full((batch.num_graphs,), 0))
        for tree in range(1, self.trees):
            other = self._run_tree(batch, nodes, edges, torch.full((batch.num_graphs,), tree))
            assert output.embedding is not None and other.embedding is not None
            output.prediction = output.prediction.lerp(other.prediction, 1 / (tree + 1))
            output.embedding = output.embedding.lerp(other.embedding, 1 / (tree + 1))
        return output

    def decompose(self, batch: Batch, seeds: Tensor) -> Schedule:
        """The decomposition that this model uses for these [graphs] seeds."""
        marked = batch.root_index if self.root == "marked" else None
        return decompose(
            batch.edge_index.cpu().numpy(),
            batch.ptr.cpu().numpy(),
            seeds.numpy(),
            roots=None if marked is None else marked.cpu().numpy(),
            by_height=self.merging == "height",
        )

    def _run_tree(self, batch: Batch, nodes: Tensor, edges: Tensor, seeds: Tensor) -> Output:
        weights = self.penalty_weights if self.training else {}
        penalties: dict = Counter()
        parts = []
        if self.passes:
            schedule = self.decompose(batch, seeds)
        for tree_pass in self.passes:
            states, losses = tree_pass(nodes, edges, schedule, tuple(weights))
            penalties.update({name: weights[name] * loss for name, loss in losses.items()})
            if tree_pass.down:
                nodes = nodes + states
            else:
                parts.append(self._sum_components(states, schedule, batch))
        if self.pool:
            parts.append(self.pool(nodes, batch))
        embedding = torch.cat(parts, dim=1) if parts else nodes
        return Output(self.decoder(embedding, batch), embedding, dict(penalties))

    def _sum_components(self, states: Tensor, schedule: Schedule, batch: Batch) -> Tensor:
        graphs = np.searchsorted(batch.ptr.cpu().numpy(), schedule.roots, side="right") - 1
        kept = np.arange(len(graphs))
        if self.fragments == "largest":
            by_size = np.argsort(-schedule.sizes, kind="stable")
            kept = by_size[np.unique(graphs[by_size], return_index=True)[1]]
        to, take = (index_on(states.device, index) for index in (graphs[kept], kept))
        return sum_rows(states, to, batch.num_graphs, take)
