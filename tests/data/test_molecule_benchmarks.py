import gzip
import hashlib
import pickle
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import hldn
from hldn.data import moleculenet
from hldn.data.moleculenet import ESOL, MoleculeNet
from hldn.data.peptides import SHAPE_TARGETS, PeptidesFunc, PeptidesStruct
from hldn.errors import UserError

PEPTIDES = [f"{'N[C@@H](C)C(=O)' * a}{'NCC(=O)' * g}O" for a in range(1, 5) for g in range(4)]
SPLIT = {"train": np.arange(10), "val": np.arange(10, 12), "test": np.arange(12, 16)}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Gives a download's stand-in, which a loopback server answers with these bytes."""
    monkeypatch.delenv("HLDN_DATA_MIRROR", raising=False)
    monkeypatch.setenv("HLDN_DATA_DIR", str(tmp_path / "data"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)

    def publish(download, content):
        digest = hashlib.md5(content).hexdigest()
        (tmp_path / digest).write_bytes(content)
        url = f"http://127.0.0.1:{server.server_port}/{digest}"
        return replace(download, url=url, checksum=f"md5:{digest}")

    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield publish
        server.shutdown()


def packed(rows):
    return gzip.compress("\n".join(",".join(map(str, row)) for row in rows).encode())


@pytest.fixture
def publish_peptides(publish, monkeypatch):
    def publish_both(dataset, rows):
        for name, content in (("table_file", packed(rows)), ("split_file", pickle.dumps(SPLIT))):
            monkeypatch.setattr(dataset, name, publish(getattr(dataset, name), content))

    return publish_both


def test_peptides_struct_from_download_to_metric(publish_peptides, train):
    y = np.random.default_rng(0).normal(500, 100, (16, 11))
    wide = '"[' + "1.5, " * 40_000 + '\n0]"'
    rows = [(i, smiles, wide, *y[i]) for i, smiles in enumerate(PEPTIDES)]
    publish_peptides(PeptidesStruct, [("", "smiles", "self_dist_matrix", *SHAPE_TARGETS), *rows])
    folder, metrics = train("dataset=peptides_struct", "trainer.max_epochs=1")

    predictor = hldn.load(folder)
    assert predictor.model.encode_nodes.weight.shape[1] == 128
    result = predictor.predict(PEPTIDES[12:])
    predicted = np.column_stack([result[f"{target}_pred"] for target in SHAPE_TARGETS])
    standardised = (y - y.mean(axis=0)) / np.sqrt(((y - y.mean(axis=0)) ** 2).sum(axis=0) / 15)
    assert metrics["test/mae"] == pytest.approx(abs(predicted - standardised[12:]).mean(), abs=1e-5)


def test_peptides_func_reads_its_labels_and_unpickles_only_the_published_bytes(publish_peptides):
    rows = [(i, smiles, f'"{[i % 2] + [0] * 8 + [1]}"') for i, smiles in enumerate(PEPTIDES)]
    publish_peptides(PeptidesFunc, [("", "smiles", "labels"), *rows])
    assert PeptidesFunc().splits["val"].y.tolist() == [[0] * 9 + [1], [1] + [0] * 8 + [1]]
    PeptidesFunc.split_file.fetch().write_bytes(pickle.dumps({}))
    with pytest.raises(UserError, match="checksum"):
        PeptidesFunc().split()


def test_tox21_is_downloaded_gzipped(publish, monkeypatch):
    download, targets = moleculenet.TABLES["tox21"]
    rows = [(*[i % 2] * 11, i % 2 if i else "", smiles) for i, smiles in enumerate(PEPTIDES)]
    download = publish(download, packed([(*targets, "smiles"), *rows]))
    monkeypatch.setitem(moleculenet.TABLES, "tox21", (download, targets))
    table = MoleculeNet("tox21").table
    assert (table.kind, table.y.shape, np.isnan(table.y).sum()) == ("binary", (16, 12), 1)


@pytest.mark.usefixtures("mirror")
def test_the_published_sizes():
    tests = [ESOL(split).split()["test"] for split in range(5)]
    assert len({tuple(rows) for rows in tests}) == 5
    assert [len(graphs) for graphs in ESOL(5).splits.values()] == [902, 112, 114]
    assert [len(rows) for rows in PeptidesFunc().split().values()] == [10873, 2331, 2331]
    assert (len(MoleculeNet("freesolv").usable_rows), len(MoleculeNet("bbbp").rejected)) == (
        642,
        11,
    )
