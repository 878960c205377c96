"""Training on AQSOL beside Chemprop 2, through both command lines: python -m benchmarks training.

Throughput is the difference between a long and a short run, so start-up and featurising
cancel, while validation and checkpoints count.
"""

import tempfile
from collections.abc import Callable

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.peer import train_chemprop
from benchmarks.processes import TRAIN, Cost, measure, seconds
from hldn.data.aqsol import AQSOL
from hldn.models.hldn import GraphHLDN
from hldn.optimizer import Muon


def train_hldn(epochs: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return measure(
            *(*TRAIN, "model=hldn", "dataset=aqsol", "trainer=cpu", f"hydra.run.dir={folder}"),
            f"trainer.max_epochs={epochs}",
        )


def product_limit(data: AQSOL) -> float:
    """Molecules a second, if training were only its matrix products, at this machine's best."""
    model = GraphHLDN(data.spec)
    optimizer = Muon(model, 1e-3, 0.0)
    with FlopCounterMode(display=False) as counter:
        for batch in data.training_batches(0):
            model(batch).sum().backward()
            optimizer.step()
    square = torch.randn(1024, 1024)
    peak = 2 * 1024**3 / seconds(lambda: square @ square, repeats=10)
    return len(data.splits["train"]) * peak / counter.get_total_flops()


def main() -> None:
    data = AQSOL()

    def rate(name: str, train: Callable[[int], Cost], extra_epochs: int) -> float:
        short, long = train(3), train(3 + extra_epochs)
        per_second = extra_epochs * len(data.splits["train"]) / (long.seconds - short.seconds)
        print(f"{name}: {per_second:,.0f} molecules/s, {long.peak_gigabytes:.2f} GB")
        return per_second

    train_hldn(epochs=1)  # fills the data and Numba caches
    ours = rate("hldn", train_hldn, 30)
    theirs = rate("chemprop", lambda epochs: train_chemprop(data, epochs=epochs)[0], 3)
    share = ours / product_limit(data)
    print(f"{ours / theirs:.1f}x the rate, and {share:.0%} of the matrix-product limit")


if __name__ == "__main__":
    main()
