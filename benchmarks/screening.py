"""Prediction from a SMILES file to a CSV file beside Chemprop 2, through both command lines.

    python -m benchmarks screening          start-up, and molecules per second
    python -m benchmarks.screening memory   peak memory at 10^5 and 10^6 molecules

Both tools use their default network, trained for one epoch, since speed does not depend on the
weights. The library repeats the 10,000 WEHI screening compounds that ship with RDKit; neither
tool remembers molecules. Rates leave out the start-up time, which is reported apart.
"""

import argparse
import csv
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from rdkit import RDConfig

from benchmarks.processes import CHEMPROP, EVALUATE, THREADS, TRAIN, Cost, measure

COMPOUNDS = Path(RDConfig.RDDataDir, "Pains", "test_data", "wehi_mols.csv")
CUIK = "--use-cuikmolmaker-featurization"
Predict = Callable[[int], Cost]


def write_library(folder: Path, size: int, *, labelled: bool = False) -> Path:
    with COMPOUNDS.open() as file:
        smiles = islice(cycle([row[0] for row in csv.reader(file)]), size)
    path = folder / "library.csv"
    with path.open("w") as file:
        file.write("smiles,y\n" if labelled else "smiles\n")
        file.writelines(f"{text},{len(text)}\n" if labelled else f"{text}\n" for text in smiles)
    return path


def checked(cost: Cost, output: Path, size: int) -> Cost:
    with output.open() as file:
        if sum(1 for _ in file) != size + 1:
            raise SystemExit(f"{output} does not hold {size} rows.")
    output.unlink()
    return cost


def train_hldn(folder: Path) -> Predict:
    run, output = folder / "hldn", folder / "hldn.csv"
    table = write_library(folder, 2000, labelled=True)
    measure(
        *(*TRAIN, "dataset=molecules", f"dataset.path={table}", "trainer=cpu", "logger=none"),
        *("trainer.max_epochs=1", f"hydra.run.dir={run}"),
    )

    def predict(size: int) -> Cost:
        words = (f"run={run}", f"input={write_library(folder, size)}", f"output={output}")
        return checked(measure(*EVALUATE, *words), output, size)

    return predict


def train_chemprop(folder: Path) -> Callable[..., Cost]:
    run, output = folder / "chemprop", folder / "chemprop.csv"
    table = write_library(folder, 200, labelled=True)
    measure(
        *(CHEMPROP, "train", "-i", table, "-o", run, "--accelerator", "cpu"),
        *("--epochs", 1, "--warmup-epochs", 0),
    )

    def predict(size: int, options: tuple[str, ...] = ()) -> Cost:
        cost = measure(
            *(CHEMPROP, "predict", "-i", write_library(folder, size), "-o", output, *options),
            *("--model-path", run / "model_0" / "best.pt", "--accelerator", "cpu"),
        )
        return checked(cost, output, size)

    return predict


def speed(folder: Path) -> None:
    def start_up(name: str, predict: Predict) -> float:
        seconds = statistics.median(predict(1).seconds for _ in range(3))
        print(f"{name}, one molecule: {seconds:.2f} s")
        return seconds

    def rate(name: str, predict: Predict, size: int, start: float) -> float:
        cost = predict(size)
        per_second = size / (cost.seconds - start)
        print(f"{name}: {per_second:,.0f} molecules/s, {cost.peak_gigabytes:.2f} GB at {size:,}")
        return per_second

    ours, theirs = train_hldn(folder), train_chemprop(folder)
    our_start, their_start = start_up("hldn", ours), start_up("chemprop", theirs)
    our_rate = rate("hldn", ours, 50_000, our_start)
    choices: list[tuple[str, ...]] = [
        (),
        *((CUIK, "--batch-size", size) for size in ("16", "64", "256")),
    ]
    choices += [(CUIK, "--num-workers", "1")] if THREADS > 1 else []
    their_rate = max(
        rate(" ".join(["chemprop", *words]), partial(theirs, options=words), 10_000, their_start)
        for words in choices
    )
    print(
        f"{our_rate / their_rate:.1f}x the rate, in {our_start / their_start:.2f} of the start-up"
    )


def memory(folder: Path) -> None:
    predict = train_hldn(folder)
    for size in (10**5, 10**6):
        cost = predict(size)
        print(f"{size:,} molecules: {cost.peak_gigabytes:.3f} GB, {cost.cpu_seconds:.0f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "memory"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"speed": speed, "memory": memory}[options.what](Path(folder))


if __name__ == "__main__":
    main()
