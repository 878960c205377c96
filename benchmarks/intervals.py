"""Coverage of 90% intervals, and the worth of the outside-the-training-data flag.

    python -m benchmarks.intervals [--seeds 3]

AqSolDB's table goes through `dataset=molecules` with every default, as a user's own file would.
Each seed draws both the split and the weights.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

import numpy as np

import hldn
from benchmarks.processes import TRAIN, measure
from hldn.data.aqsol_table import AQSOLDB


def run(folder: Path, split: str, seed: int) -> dict[str, float]:
    measure(
        *(*TRAIN, "dataset=molecules", f"dataset.path={AQSOLDB.fetch()}", "logger=none"),
        *("dataset.targets=[Solubility]", f"dataset.split={split}", f"dataset.seed={seed}"),
        *(f"seed={seed}", "trainer=cpu", f"hydra.run.dir={folder}"),
    )
    metrics = json.loads((folder / "metrics.json").read_text())
    with (folder / "test_predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    result = hldn.load(folder).predict(row["smiles"] for row in rows)
    errors = abs(result["Solubility_pred"] - [float(row["Solubility"]) for row in rows])
    flagged = result["outside_training"]
    return {
        "coverage": metrics["test/coverage"],
        "width": metrics["test/interval_width"],
        "share flagged": flagged.mean(),
        "MAE unflagged": errors[~flagged].mean(),
        "MAE flagged": errors[flagged].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    for split in ("random", "scaffold"):
        with tempfile.TemporaryDirectory() as folder:
            runs = [run(Path(folder, str(seed)), split, seed) for seed in seeds]
        for name in runs[0]:
            values = np.array([scores[name] for scores in runs])
            spread = f"{values.mean():.3f} ± {values.std(ddof=1):.3f}"
            print(f"{split:9}{name:14}{spread}  {values.round(3)}", flush=True)


if __name__ == "__main__":
    main()
