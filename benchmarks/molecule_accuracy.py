"""The tables of docs/results/molecules.md: python -m benchmarks.molecule_accuracy DIR [STUDY...].

Runs go into DIR and finished ones are kept, so the command can be stopped and repeated.
`STUDY:ROW`, such as `lipo:chemprop`, runs one row alone. Chemprop's rows need `make chemprop`.
"""

import argparse
import csv
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from hydra import compose, initialize_config_dir

from benchmarks.peer import train_chemprop
from benchmarks.processes import TRAIN, measure
from benchmarks.tables import spread
from hldn.atomic import write_text
from hldn.cli import CONF
from hldn.data.molecule_base import MoleculeDataModule
from hldn.data.peptides import PeptidesFunc
from hldn.run.build import build_dataset, plain
from hldn.run.record import METRICS, read_metrics

CHEMPROP = "chemprop"
SAMPLE = "peptides_sample"
DEFAULT, PAPER, DESCRIPTORS = "model=hldn", "model=hldn_paper", "model=descriptors"
COUNTS = f"{DESCRIPTORS} model.features=counts"
NETWORK, NO_TREE = "model.fingerprint=0", "model.passes=0"
PEERS = (DEFAULT, DESCRIPTORS, CHEMPROP)
FROM_THE_PAPER = ("model.fragments=all", "model.local_layers=2 model.pooling=true")


@dataclass(frozen=True)
class Study:
    """Each row is the overrides of one setting, on top of `shared`."""

    shared: str
    metric: str
    rows: Sequence[str]
    seeds: int = 3


STUDIES = {
    "aqsol": Study(
        "dataset=aqsol",
        "mae",
        [*PEERS, "ensemble=3", "dataset.batch_size=128", "model.features=basic", NETWORK, NO_TREE],
    ),
    "paper": Study(
        "dataset=aqsol", "mae", list(accumulate([PAPER, *FROM_THE_PAPER], "{} {}".format))
    ),
    "esol": Study(
        "dataset=esol",
        "rmse",
        [DEFAULT, NO_TREE, PAPER, "model=mpnn model.steps=4", DESCRIPTORS],
        seeds=5,
    ),
    "freesolv": Study("dataset=freesolv", "rmse", PEERS),
    "lipo": Study("dataset=lipo", "rmse", PEERS),
    "bbbp": Study("dataset=bbbp", "auroc", PEERS),
    "tox21": Study("dataset=tox21", "auroc", PEERS),
    "peptides": Study("dataset=peptides_func", "ap", [DEFAULT, COUNTS]),
    SAMPLE: Study("dataset=molecules dataset.split_column=split", "ap", [DEFAULT, COUNTS]),
    "chains": Study(
        f"dataset=peptides_func trainer.max_epochs=8 {NETWORK}",
        "ap",
        [f"model.passes={passes}" for passes in range(3)],
    ),
}


def sample_peptides(path: Path) -> list[str]:
    """A user's file: 900 training and 100 validation peptides, and the whole test split."""
    data, rng = PeptidesFunc(), np.random.default_rng(0)
    if not path.exists():
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["smiles", "split", *data.table.targets])
            for (name, rows), size in zip(data.split().items(), (900, 100, None), strict=True):
                for row in rng.permutation(rows)[:size]:
                    writer.writerow([data.smiles[row], name, *data.table.y[row].astype(int)])
    return [f"dataset.path={path}", f"dataset.targets=[{','.join(data.table.targets)}]"]


def run_chemprop(folder: Path, dataset: list[str], seed: int) -> None:
    if read_metrics(folder):
        return
    with initialize_config_dir(str(CONF), version_base=None):
        data, _ = build_dataset(plain(compose("train", [*dataset, f"seed={seed}"]).dataset))
    assert isinstance(data, MoleculeDataModule)
    cost, scores = train_chemprop(data, seed)
    metrics = {f"test/{name}": value for name, value in scores.items()}
    write_text(folder / METRICS, json.dumps(metrics | {"train/cpu_seconds": cost.cpu_seconds}))


def finished(folder: Path) -> list[dict[str, float]]:
    return [metrics for run in sorted(folder.glob("*/")) if (metrics := read_metrics(run))]


def run_row(top: Path, name: str, row: str, seeds: int) -> list[dict[str, float]]:
    folder = top / name / re.sub(r"\W+", "_", row)
    folder.mkdir(parents=True, exist_ok=True)
    if len(finished(folder)) < seeds:
        dataset = STUDIES[name].shared.split()
        dataset += sample_peptides(top / "peptides.csv") if name == SAMPLE else []
        if row == CHEMPROP:
            for seed in range(seeds):
                run_chemprop(folder / str(seed), dataset, seed)
        else:
            sweep = (f"seed=range({seeds})", f"hydra.sweep.dir={folder}", "logger=none")
            measure(*TRAIN, "-m", *dataset, *row.split(), *sweep)
    return finished(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--seeds", type=int, help="by default each study's own number")
    options = parser.parse_args()
    for name, _, only in (word.partition(":") for word in options.studies):
        metric, seeds = STUDIES[name].metric, options.seeds or STUDIES[name].seeds
        print(f"\n| {name} | seeds | val {metric} | test {metric} | parameters | CPU s |")
        print("|---" * 6 + "|")
        for row in [only] if only else STUDIES[name].rows:
            runs = run_row(options.folder.absolute(), name, row, seeds)
            val, test, sizes, seconds = (
                [run[key] for run in runs if key in run]
                for key in (
                    f"val/{metric}",
                    f"test/{metric}",
                    "model/parameters",
                    "train/cpu_seconds",
                )
            )
            size = f"{sizes[0]:,.0f}" if any(sizes) else ""
            scores = f"{len(runs)} | {spread(val)} | {spread(test)}"
            print(f"| `{row}` | {scores} | {size} | {np.mean(seconds):.0f} |")


if __name__ == "__main__":
    main()
