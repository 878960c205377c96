"""Store a small run of each kind, once per format: python -m tests.stored.make FOLDER"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import hldn
from hldn.graphs import Graphs
from hldn.models.saving import load_model
from tests import commands

SMILES = ["CCO", "c1ccccc1C(=O)[O-].[Na+]", "N[C@@H](C)C(=O)O", "C/C=C/CCl"]
NETWORK = ["model.width=8", "trainer.max_epochs=2"]
MOLECULES = ["dataset=molecules", "dataset.path=generated.csv"]
TREES = ["dataset=lca", "dataset.trees_per_epoch=64", "dataset.val_trees=8", "dataset.test_nodes=9"]
GRAPH = ["dataset=planted", "dataset.nodes=200", "dataset.label_fraction=0.2"]
RUNS = {
    "hldn": [*MOLECULES, *NETWORK, "model.fingerprint=2", "ensemble=2"],
    "hldn_paper": [*MOLECULES, *NETWORK],
    "descriptors": [*MOLECULES, "model.rounds=5"],
    "mpnn": [*TREES, *NETWORK, "model.steps=3"],
    "dce": GRAPH,
    "propagation_cv": GRAPH,
}


def answers(path):
    """Predictions for inputs that are spelled out here, so that no generator can move them."""
    model = load_model(path).model
    if model.spec.domain == "molecules":
        result = hldn.load(path).predict(SMILES)
        return [result[name].tolist() for name in ("y_pred", "y_lower", "outside_training")]
    edges = np.array([[0, 1], [1, 2], [1, 3], [3, 4], [4, 5], [4, 6]])
    marks_and_root = np.array([[0, 0, 1, 0, 0, 1, 0], [1, 0, 0, 0, 0, 0, 0]]).T
    x = marks_and_root if model.spec.domain == "trees" else np.array([[1, 0, 0, 2, 0, 0, 3]]).T
    return model(Graphs(x, edges, np.empty((6, 0)), np.array([7]), np.array([6])).batch()).tolist()


def store(destination):
    rows = [f"{'C' * n}{end},{n / 4 - k}" for n in range(1, 41) for k, end in enumerate("CON")]
    Path("generated.csv").write_text("\n".join(["smiles,y", *rows]))
    common = ["train", "logger=none", "trainer=cpu"]
    for name, words in RUNS.items():
        assert not commands.hldn(*common, f"model={name}", *words, f"hydra.run.dir={name}")
        saved = load_model(name)
        if "path" in saved.dataset:
            saved.dataset["path"] = "generated.csv"
        saved.save(destination / name)

    assert not commands.hldn(*common, *TREES, *NETWORK, "hydra.run.dir=whole")
    left_out = shutil.ignore_patterns("*.png", ".*")
    shutil.copytree("whole", destination / "whole_run", ignore=left_out)
    found = {path.parent.name: answers(path) for path in sorted(destination.glob("*/model.pt"))}
    (destination / "answers.json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    folder.mkdir()  # what an earlier release stored is never replaced
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        store(folder)
