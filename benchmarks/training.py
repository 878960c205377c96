"""Training on AQSOL beside Chemprop 2, through both command lines, on the same threads.

    python -m benchmarks.training [--threads 2]

Throughput is the difference between a long and a short run, so start-up and featurising
cancel, while validation and checkpoints count.
"""

import argparse
import tempfile
from collections.abc import Callable

from benchmarks.peer import train_chemprop
from benchmarks.processes import TRAIN, Cost, measure
from hldn.data.aqsol import AQSOL


def train_hldn(threads: int, epochs: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return measure(
            *(*TRAIN, "model=hldn", "dataset=aqsol", "trainer=cpu", f"hydra.run.dir={folder}"),
            f"trainer.max_epochs={epochs}",
            threads=threads,
        )


def compare(threads: int) -> None:
    """Molecules per CPU second on one thread, and per second of wall time on more."""
    data = AQSOL()

    def rate(name: str, train: Callable[[int], Cost], extra_epochs: int) -> float:
        short, long = train(3), train(3 + extra_epochs)
        per_second = extra_epochs * len(data.splits["train"]) / (long.seconds - short.seconds)
        print(f"{name}: {per_second:,.0f} molecules/s, {long.peak_gigabytes:.2f} GB")
        return per_second

    train_hldn(threads, epochs=1)  # fills the data and Numba caches
    ours = rate("hldn", lambda epochs: train_hldn(threads, epochs), 30)
    theirs = rate("chemprop", lambda epochs: train_chemprop(data, 0, threads, epochs)[0], 3)
    print(f"{ours / theirs:.1f}x the rate")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    compare(parser.parse_args().threads)
