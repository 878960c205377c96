"""Training on AQSOL beside Chemprop 2, through both command lines, on the same threads.

    python -m benchmarks.training [--threads 2]    molecules per second
    python -m benchmarks.training --whole chemprop a whole default run: time, memory, test MAE

Throughput is the difference between a long and a short run, so start-up and featurising
cancel, while validation and checkpoints count.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

import numpy as np
from rdkit import Chem, rdBase

from benchmarks.processes import CHEMPROP, TRAIN, Cost, measure
from hldn.data import aqsol_table

SIDES = ("train", "val", "test")


def run_chemprop(folder: Path, threads: int, epochs: int | None) -> tuple[Cost, float]:
    table = folder / "aqsol.csv"
    with table.open("w", newline="") as file, rdBase.BlockLogs():
        # Chemprop cannot parse two of the validation molecules.
        rows = [
            (smiles, value, SIDES[side])
            for smiles, value, side in zip(
                *aqsol_table.read_table(), aqsol_table.official_sides(), strict=True
            )
            if side != aqsol_table.DROPPED and Chem.MolFromSmiles(smiles)
        ]
        csv.writer(file).writerows([("smiles", "logS", "split"), *rows])
    cost = measure(
        *(CHEMPROP, "train", "-i", table, "-o", folder, "--accelerator", "cpu"),
        *("--target-columns", "logS", "--splits-column", "split", "--pytorch-seed", 0),
        *(("--epochs", epochs) if epochs else ()),
        threads=threads,
    )
    with (folder / "model_0" / "test_predictions.csv").open() as file:
        predicted = np.array([float(row["logS"]) for row in csv.DictReader(file)])
    measured = np.array([value for _, value, side in rows if side == "test"])
    return cost, float(np.abs(predicted - measured).mean())


def run_hldn(folder: Path, threads: int, epochs: int | None) -> tuple[Cost, float]:
    cost = measure(
        *(*TRAIN, "model=hldn", "dataset=aqsol", "trainer=cpu", f"hydra.run.dir={folder}"),
        *((f"trainer.max_epochs={epochs}",) if epochs else ()),
        threads=threads,
    )
    return cost, json.loads((folder / "metrics.json").read_text())["test/mae"]


RUNNERS = {"hldn": run_hldn, "chemprop": run_chemprop}


def run(tool: str, threads: int, epochs: int | None = None) -> tuple[Cost, float]:
    with tempfile.TemporaryDirectory() as folder:
        return RUNNERS[tool](Path(folder), threads, epochs)


def throughput(tool: str, threads: int, extra_epochs: int) -> float:
    """Molecules per CPU second on one thread, and per second of wall time on more."""
    short, long = (run(tool, threads, epochs)[0] for epochs in (3, 3 + extra_epochs))
    clock = "cpu_seconds" if threads == 1 else "wall_seconds"
    molecules = extra_epochs * int((aqsol_table.official_sides() == 0).sum())
    return molecules / (getattr(long, clock) - getattr(short, clock))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--whole", choices=RUNNERS)
    options = parser.parse_args()
    if options.whole:
        cost, mae = run(options.whole, options.threads)
        print(f"{cost.cpu_seconds:.0f} CPU s, {cost.peak_gigabytes:.2f} GB, test MAE {mae:.3f}")
        return
    run("hldn", options.threads, epochs=1)  # fills the data and Numba caches
    ours = throughput("hldn", options.threads, extra_epochs=30)
    theirs = throughput("chemprop", options.threads, extra_epochs=3)
    print(f"molecules/s: hldn {ours:,.0f}, Chemprop {theirs:,.0f}, ratio {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
