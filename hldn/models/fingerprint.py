"""A shallow model of a graph's substructure counts, for a network to be blended with."""

import numpy as np
import torch
import torch.nn.functional as F
from numba import njit
from torch import Tensor, nn

from hldn.graphs import Batch
from hldn.hashing import hash_rows, refine
from hldn.models.decoder import Decoder, Pool
from hldn.models.layers import LEAK, Encoder, NodeInput, OneHot
from hldn.models.rows import add_rows, index_on
from hldn.spec import DatasetSpec

BUCKETS = 2048
RADIUS = 3
GAIN = 0.3  # slows the memorising of rare substructures


class Fingerprint(nn.Module):
    """An MLP over log(1 + count) of hashed neighbourhoods, and the totals of continuous inputs.

    Counts tell close analogues apart at once, which a network's sums over nodes learn slowly.
    """

    def __init__(
        self,
        spec: DatasetSpec,
        nodes: Encoder,
        edges: OneHot,
        width: int,
        hidden: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.node_columns, self.edge_columns = nodes.layout.columns, edges.columns
        self.shares, self.pool = NodeInput(), Pool(0, nodes)
        self.table = nn.Parameter(0.02 * torch.randn(BUCKETS, width))
        self.totals = nn.Parameter(0.3 * torch.randn(self.pool.width, width))
        self.decoder = Decoder(spec, width, [hidden], dropout)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The prediction, and the embedding that it was decoded from."""
        buckets, shares = (index_on(batch.x.device, array) for array in self.count(batch))
        shares = self.shares(GAIN * shares.to(self.table.dtype))
        graphs = batch.batch[:, None].expand_as(buckets).flatten()
        totals = self.pool(shares[:, :0], batch) @ self.totals
        counted = add_rows(totals, graphs, self.table, buckets.flatten(), shares.flatten())
        embedding = F.leaky_relu(counted, LEAK)
        return self.decoder(embedding, batch), embedding

    def count(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """[nodes, radii] of buckets, and of each entry's share of its graph's log count."""

        def hashed(values: Tensor, columns: int) -> np.ndarray:
            return hash_rows(values[:, :columns].long().cpu().numpy())

        keys = [hashed(batch.x, self.node_columns)]
        edges = batch.edge_index.cpu().numpy(), hashed(batch.edge_attr, self.edge_columns)
        for _ in range(RADIUS):
            keys.append(refine(keys[-1], *edges))
        buckets = (np.column_stack(keys) >> 32).view(np.int64) % BUCKETS
        return buckets, _log_shares(buckets, batch.ptr.cpu().numpy())


@njit(cache=True, nogil=True)
def _log_shares(buckets: np.ndarray, ptr: np.ndarray) -> np.ndarray:
    flat, radii = buckets.ravel(), buckets.shape[1]
    shares, counts = np.empty(len(flat), np.float32), np.zeros(BUCKETS, np.float32)
    for graph in range(len(ptr) - 1):
        entries = range(ptr[graph] * radii, ptr[graph + 1] * radii)
        for entry in entries:
            counts[flat[entry]] += 1
        for entry in entries:
            shares[entry] = np.log1p(counts[flat[entry]]) / counts[flat[entry]]
        for entry in entries:
            counts[flat[entry]] = 0
    return shares.reshape(buckets.shape)
