"""Chemprop 2 with its defaults, trained on the splits of one of our datasets."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from rdkit import Chem, rdBase

from benchmarks.processes import CHEMPROP, Cost, measure
from hldn.data.molecule_base import MoleculeDataModule
from hldn.metrics import Predictions, score


def train_chemprop(
    data: MoleculeDataModule, seed: int = 0, epochs: int | None = None
) -> tuple[Cost, dict[str, float]]:
    """What the command cost, and its test scores by our own metrics."""
    table = data.table
    with rdBase.BlockLogs():  # Chemprop cannot parse two of AQSOL's validation molecules
        splits = {
            name: [row for row in rows if Chem.MolFromSmiles(table.smiles[row])]
            for name, rows in data.split_rows.items()
        }
    cells = np.where(np.isnan(table.y), "", table.y.astype(str))
    task = "regression" if table.kind == "regression" else "classification"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["smiles", "split", *table.targets])
            for name, rows in splits.items():
                writer.writerows([table.smiles[row], name, *cells[row]] for row in rows)
        cost = measure(
            *(CHEMPROP, "train", "-i", path, "-o", folder, "--accelerator", "cpu", "-t", task),
            *("--target-columns", *table.targets, "--splits-column", "split"),
            *("--pytorch-seed", seed, *(("--epochs", epochs) if epochs else ())),
        )
        with Path(folder, "model_0", "test_predictions.csv").open() as file:
            predicted = [[row[name] for name in table.targets] for row in csv.DictReader(file)]
    # Probabilities less a half rank and threshold as logits do.
    values = np.array(predicted, float) - 0.5 * (task == "classification")
    return cost, score(data.spec, Predictions(values, table.y[splits["test"]]))
