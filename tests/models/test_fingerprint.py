from collections import Counter, defaultdict

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from hypothesis import given, settings

from hldn.data.base import GraphDataModule
from hldn.losses import best_share
from hldn.metrics import predict, score
from hldn.models import fingerprint
from hldn.models.ensemble import Ensemble
from hldn.models.hldn import GraphHLDN
from hldn.task import GraphTask
from tests.strategies import graph_sets, pack, spec_for

SPEC = spec_for("graph")


def neighbourhoods(batch):
    """For each radius and node, its surroundings as nested tuples."""
    found = [[tuple(row) for row in batch.x[:, :2].tolist()]]
    for _ in range(fingerprint.RADIUS):
        around = [[] for _ in batch.x]
        for (source, target), edge in zip(
            batch.edge_index.T.tolist(), batch.edge_attr.tolist(), strict=True
        ):
            around[target].append(repr((edge[0], found[-1][source])))
        found.append([(own, *sorted(near)) for own, near in zip(found[-1], around, strict=True)])
    return found


@settings(max_examples=25)
@given(graphs=graph_sets(max_nodes=8))
def test_buckets_follow_neighbourhoods_and_hold_their_log_counts(graphs):
    batch = graphs.batch()
    buckets, shares = GraphHLDN(SPEC, width=4).fingerprint.count(batch)
    by_neighbourhood = defaultdict(set)
    for radius, row in enumerate(neighbourhoods(batch)):
        for node, neighbourhood in enumerate(row):
            by_neighbourhood[neighbourhood].add(buckets[node, radius])
    assert all(len(found) == 1 for found in by_neighbourhood.values())
    assert len(np.unique(buckets)) >= 0.9 * len(by_neighbourhood) - 1  # a few may collide

    for start, stop in zip(graphs.node_ptr, graphs.node_ptr[1:], strict=False):
        own = buckets[start:stop]
        for bucket, count in Counter(own.ravel()).items():
            assert shares[start:stop][own == bucket].sum() == pytest.approx(np.log1p(count), 1e-5)


@pytest.mark.parametrize("share", [0.0, 0.3, 1.0])
def test_the_share_that_made_the_labels_is_found(share):
    heads = torch.randn(50, 2, 2, generator=torch.Generator().manual_seed(0))
    y = (1 - share) * heads[..., 0] + share * heads[..., 1]
    y[::3, 0] = torch.nan
    assert best_share(SPEC, heads, y) == share


class Paths(GraphDataModule):
    def load(self):
        graphs = pack([4] * 40, [[(0, 1), (1, 2), (2, 3)]] * 40)
        graphs.y = graphs.x[:, :2].reshape(40, 4, 2).sum(1)
        return SPEC, {"train": graphs.take(np.arange(30)), "val": graphs.take(np.arange(30, 40))}


@pytest.mark.parametrize("members", [1, 2])
def test_a_trained_model_keeps_the_blend_that_validation_scored(members):
    torch.manual_seed(0)
    networks, data = [GraphHLDN(SPEC, width=4, fingerprint=4) for _ in range(members)], Paths()
    task = GraphTask(Ensemble(networks) if members > 1 else networks[0])
    pl.Trainer(accelerator="cpu", max_epochs=3, barebones=True).fit(task, datamodule=data)
    model, [batch] = task.best_model(), data.batches("val")
    share = best_share(SPEC, model.run(batch).heads, batch.y)
    assert share != 0.5  # the starting value
    assert [net.fingerprint_share.item() for net in networks] == pytest.approx([share] * members)
    assert score(SPEC, predict(model, [batch], "cpu"))["rmse"] == pytest.approx(task.best["error"])
