"""Every model file on every dataset file: a step that works, or a refusal that helps."""

import re
from copy import deepcopy
from functools import cache

import numpy as np
import pytest
import torch

from hldn.cli import CONF
from hldn.data.downloads import Download
from hldn.data.graph_base import LabelledGraph
from hldn.data.peptides import Peptides
from hldn.data.public_graphs import PublicGraph
from hldn.errors import UserError
from hldn.losses import task_loss
from hldn.propagation import planted
from hldn.run import build
from tests.conftest import compose

MODELS, DATASETS = (
    sorted(path.stem for path in (CONF / group).glob("*.yaml")) for group in ("model", "dataset")
)
SMALLER = {
    "nodes": 60,
    "label_fraction": 0.1,
    "mean_degree": 6,
    "trees_per_epoch": 8,
    "val_trees": 8,
    "test_nodes": 5,
    "test_trees": 2,
}


def own_files(folder):
    molecules = [f"{'C' * (size + 1)}{end},{size}" for size in range(10) for end in ("O", "N", "F")]
    texts = {
        "path": ["smiles,size", *molecules],
        "edges": [f"{node},{(node + 1) % 20}" for node in range(20)],
        "labels": [f"{node},{node % 2}" for node in range(8)],
    }
    for key, lines in texts.items():
        (folder / f"{key}.csv").write_text("\n".join(lines))
    return {key: str(folder / f"{key}.csv") for key in texts}


@cache
def config_for(*words):
    return compose("train", words)


def pairing(model, dataset):
    """Composing takes most of the time, so only pairings with a tuned file get their own."""
    if (CONF / "tuned" / f"{model}-{dataset}.yaml").exists():
        return deepcopy(config_for(f"model={model}", f"dataset={dataset}"))
    config = deepcopy(config_for(f"model={model}"))
    config.dataset = config_for(f"dataset={dataset}").dataset
    return config


def step(model, data):
    if data.spec.domain == "graph":
        train, val = (data.splits[name].batch() for name in ("train", "val"))
    else:
        train, val = (data.splits[name].take(np.arange(2)).batch() for name in ("train", "val"))
        train.y = train.y.nan_to_num()  # two rows may both lack a label for some target
    if model.closed_form:
        model.fit(train, val)
    else:
        task_loss(data.spec, model.run(train).prediction, train.y).backward()
        gradients = [weight.grad for weight in model.parameters() if weight.grad is not None]
        assert gradients
        assert all(gradient.isfinite().all() for gradient in gradients)
    with torch.no_grad():
        prediction = model.eval()(val)
    assert prediction.shape == (len(val.y), sum(data.spec.output_widths))
    assert prediction.isfinite().any()


@pytest.mark.parametrize("dataset", DATASETS)
def test_every_model_runs_or_is_refused_with_a_way_out(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(Download, "_download", lambda *_: pytest.skip("needs the public data"))
    monkeypatch.setattr(PublicGraph, "read", lambda _: LabelledGraph(*planted(60, 6)))
    columns = Peptides.columns

    def as_glycine(self, names):  # whole peptides would take a minute to featurise
        _, cells = columns(self, names)
        return ["NCC(=O)O"] * len(cells), cells

    monkeypatch.setattr(Peptides, "columns", as_glycine)
    changes, loaded, build_dataset = SMALLER | own_files(tmp_path), [], build.build_dataset

    def load_once(blueprint):
        if not loaded:
            loaded.append(build_dataset(blueprint))
        return loaded[0]

    monkeypatch.setattr(build, "build_dataset", load_once)
    ran, suggested = set(), set()
    for model in MODELS:
        config = pairing(model, dataset)
        config.dataset.update({key: changes[key] for key in changes if key in list(config.dataset)})
        try:
            data, saved = build.build(config)
        except UserError as refusal:
            way_out = re.search(r"Use model=(\w+) here, or .* dataset=(\w+)", str(refusal))
            assert way_out, refusal
            assert way_out[2] in DATASETS
            suggested.add(way_out[1])
        else:
            step(saved.model, data)
            ran.add(model)
    assert {"hldn", "mpnn", *suggested} <= ran
    assert ("propagation_cv" in ran) == (data.spec.domain == "graph")
