import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch_geometric.data import Batch, Data

from hldn.errors import UserError
from hldn.models import levels
from hldn.models.ensemble import Ensemble
from hldn.models.hldn import GraphHLDN
from hldn.models.mpnn import MPNN
from hldn.models.rows import add_rows
from hldn.spec import DatasetSpec, Features
from hldn.trees.schedule import MERGE
from tests.models import recursive
from tests.strategies import graph_sets, pack, spec_for

PAPER = {
    "layers": 3,
    "local_layers": 0,
    "merging": "random",
    "fragments": "largest",
    "pooling": False,
    "features": "basic",
}
SETTINGS = {"ours": {}, "paper": PAPER, "two_passes": {"passes": 2, "sparsity": 1.0}}
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def network(level, kind=GraphHLDN, **options):
    torch.manual_seed(0)
    return kind(spec_for(level), width=6, **options).eval()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("level", ["graph", "node"])
@pytest.mark.parametrize("setting", SETTINGS)
@settings(max_examples=15)
@given(graphs=graph_sets())
def test_the_batched_pass_equals_the_recursive_one(graphs, level, setting, device):
    model = network(level, trees=1, fingerprint=0, **SETTINGS[setting]).double()
    batch = graphs.batch()
    batch.x, batch.edge_attr = batch.x.double().requires_grad_(), batch.edge_attr.double()
    leaves = [batch.x, batch.edge_attr.requires_grad_(), *model.parameters()]

    def with_gradients(prediction):
        grads = torch.autograd.grad(prediction.sin().sum(), leaves, materialize_grads=True)
        return [tensor.cpu() for tensor in (prediction, *grads)]

    schedule = model.decompose(batch, torch.zeros(len(graphs), dtype=torch.long))
    slow = with_gradients(recursive.predict(model, batch, schedule, basic=setting == "paper"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(levels, "CPU_ROWS", 3)  # so that levels are cut into pieces
        fast = with_gradients(model.to(device)(batch.to(device)))
    torch.testing.assert_close(fast, slow)


@pytest.mark.parametrize("level", ["graph", "node"])
@pytest.mark.parametrize("options", [{"trees": 3}, PAPER, {"kind": MPNN, "steps": 3}])
@settings(max_examples=15)
@given(graphs=graph_sets())
def test_a_prediction_does_not_depend_on_its_batch(graphs, level, options):
    model = network(level, **options).double()
    alone = [model(graphs.take(np.array([row])).batch()) for row in range(len(graphs))]
    torch.testing.assert_close(model(graphs.batch()), torch.cat(alone))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])  # half takes the GPU's branch
@pytest.mark.parametrize("to", [None, torch.tensor([1, 1, 0])])
@pytest.mark.parametrize("take", [None, torch.tensor([2, 2, 1])])
@pytest.mark.parametrize("weighted", [False, True])
def test_adding_rows_equals_dense_algebra(dtype, to, take, weighted):
    values = torch.arange(15, dtype=dtype, requires_grad=True)
    out, rows, weights = values[:6].view(3, 2), values[6:12].view(3, 2), values[12:]
    eye = torch.eye(3, dtype=dtype)
    spread, pick = (eye if index is None else eye[index] for index in (to, take))
    dense = out + spread.T @ (weights.diag() if weighted else eye) @ pick @ rows
    sparse = add_rows(out.clone(), to, rows, take, weights if weighted else None)
    assert sparse.tolist() == dense.tolist()
    grads = [torch.autograd.grad(x, values, out, retain_graph=True) for x in (sparse, dense)]
    torch.testing.assert_close(*grads)


def test_several_trees_are_averaged():
    batch = pack([12], [[(node, node // 2) for node in range(1, 12)] + [(3, 9)]]).batch()
    model = network("graph", trees=4, fingerprint=0).double()
    schedules = [model.decompose(batch, torch.tensor([seed])) for seed in range(4)]
    each = torch.stack([recursive.predict(model, batch, s, basic=False) for s in schedules])
    assert each.std(0).min() > 0
    torch.testing.assert_close(model(batch), each.mean(0))


def test_pyg_data_and_batches_are_accepted():
    spec = DatasetSpec(Features((4,)), level="node")
    paths = [
        Data(x=torch.arange(size), edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]))
        for size in (3, 4)
    ]
    model = GraphHLDN(spec).eval()
    together = model(Batch.from_data_list(paths))
    assert together.shape == (7, 1)
    torch.testing.assert_close(together, torch.cat([model(path) for path in paths]))


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (torch.zeros(0, 1), "no nodes"),
        (torch.tensor([[0], [4]]), "outside"),
        (torch.zeros(2, 3), "3 columns"),
    ],
)
def test_bad_graphs_are_refused(x, cause):
    model = GraphHLDN(DatasetSpec(Features((4,))))
    with pytest.raises(UserError, match=cause):
        model(Data(x=x, edge_index=torch.zeros(2, 0, dtype=torch.long)))


def test_the_associativity_loss_vanishes_only_for_an_associative_merge():
    batch = pack([30], [[(node, node - 1) for node in range(1, 30)]]).batch()
    model = network("graph", layers=1, associativity=1.0).train()
    assert model.run(batch).penalties["associativity"] > 0.1

    merge = model.passes[0].up[MERGE]
    merge.ending = "linear"
    with torch.no_grad():  # φ(a, b, e) = a + b + We
        merge.layers[0].weight[:, :12] = torch.eye(6).repeat(1, 2)
    assert model.run(batch).penalties["associativity"] < 1e-4


def test_an_ensemble_predicts_the_mean_of_its_members():
    batch = pack([3], [[(0, 1), (1, 2)]]).batch()
    members = [GraphHLDN(spec_for("graph")) for _ in range(3)]
    ensemble = Ensemble(members).eval()
    torch.testing.assert_close(ensemble(batch), sum(member(batch) for member in members) / 3)
