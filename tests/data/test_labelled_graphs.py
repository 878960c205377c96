import gzip

import numpy as np
import pytest

from hldn.data import graph_base
from hldn.data.labelled_graphs import Planted
from hldn.data.public_graphs import PublicGraph
from hldn.errors import UserError


def labelled(batch):
    return ~batch.y[:, 0].isnan().numpy()


def test_each_label_is_a_seed_or_is_scored_once():
    data = Planted(600, 6, label_fraction=0.1)
    train, val, test = (data.splits[name].batch() for name in ("train", "val", "test"))
    assert labelled(train).sum() == 60
    assert (labelled(train).astype(int) + labelled(val) + labelled(test) == 1).all()
    assert np.array_equal(test.x[:, 0] > 0, labelled(train))


def test_no_node_validates_one_seed_and_tests_another():
    first, second = (Planted(600, 6, label_fraction=0.1, seed=seed) for seed in (0, 1))
    assert not (
        labelled(first.splits["val"].batch()) & labelled(second.splits["test"].batch())
    ).any()
    assert not np.array_equal(first.labels, second.labels)


def test_a_network_is_never_shown_what_it_is_asked():
    data = Planted(600, 6, label_fraction=0.1)
    for batch in data.training_batches(0):
        shown, asked = batch.x[:, 0].numpy() > 0, labelled(batch)
        assert asked.any()
        assert np.array_equal(shown ^ asked, data.labels >= 0)
        assert not (shown & asked).any()


def test_networks_refuse_a_graph_that_would_not_fit(monkeypatch):
    monkeypatch.setattr(graph_base, "MAX_NETWORK_EDGES", 100)
    with pytest.raises(UserError, match="propagation_cv"):
        next(Planted(600, 6).training_batches(0))


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "classes"),
    [
        ("cora", 2708, 5278, 7),
        ("citeseer", 3327, 4552, 6),
        ("pubmed", 19717, 44324, 3),
        ("texas", 183, 279, 5),
        ("cornell", 183, 277, 5),
        ("wisconsin", 251, 450, 5),
        ("actor", 7600, 26659, 5),
        ("minesweeper", 10000, 39402, 2),
        ("tolokers", 11758, 519000, 2),
        ("email_eu_core", 1005, 16064, 42),
    ],
)
def test_public_graphs_have_their_published_sizes(mirror, name, nodes, edges, classes):
    data = PublicGraph(name)
    assert data.spec.output_widths == [classes]
    assert (data.graph.num_nodes, data.graph.num_edges) == (nodes, edges)


def test_a_failed_download_says_where_to_put_the_files(monkeypatch, tmp_path):
    from torch_geometric.datasets import WebKB

    monkeypatch.delenv("HLDN_DATA_MIRROR", raising=False)
    monkeypatch.setattr(WebKB, "url", (tmp_path / "nothing").as_uri())
    with pytest.raises(UserError, match="graphs/texas/raw"):
        PublicGraph("texas").read()


def test_the_email_graph_is_read_as_its_publisher_packs_it(monkeypatch, tmp_path):
    monkeypatch.delenv("HLDN_DATA_MIRROR", raising=False)
    monkeypatch.setenv("HLDN_DATA_DIR", str(tmp_path))
    folder = tmp_path / "graphs" / "email_eu_core"
    folder.mkdir(parents=True)
    for name, text in [("", b"0 1\n1 2\n2 2\n"), ("-department-labels", b"0 1\n1 0\n2 1\n")]:
        (folder / f"email-Eu-core{name}.txt.gz").write_bytes(gzip.compress(text))
    graph = PublicGraph("email_eu_core").read()
    assert (graph.edges.tolist(), graph.labels.tolist()) == ([[0, 1, 2], [1, 2, 2]], [1, 0, 1])
