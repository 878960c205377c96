"""Each propagator on each graph: python -m benchmarks.propagation_accuracy [SPLIT].

Prints macro accuracy on SPLIT (test, or val for choosing settings), as the mean and standard
deviation over ten draws of the seeds. The data and splits are those of `train.py`.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from hldn import propagation as lp
from hldn.data.graph_base import PartlyLabelled
from hldn.data.labelled_graphs import Planted
from hldn.data.public_graphs import SOURCES, PublicGraph

DRAWS = 10
METHODS: dict[str, Callable[..., lp.Labelling]] = {
    "dce": lp.linbp,
    "sbp": lp.sbp,
    "pagerank": lp.pagerank,
    "block_model_bp": lp.block_model_bp,
    "propagation_cv": lp.propagation_cv,
}


def row(name: str, dataset: Callable[..., PartlyLabelled], fraction: float, split: str) -> None:
    scores = np.empty((DRAWS, len(METHODS)))
    expected = np.empty(DRAWS)
    for seed in range(DRAWS):
        data = dataset(label_fraction=fraction, seed=seed)
        batch = data.splits[split].batch()
        assert batch.y is not None
        truth = batch.y[:, 0].nan_to_num(-1).long()
        graph = lp.as_graph(batch.edge_index, num_nodes=len(truth))
        for column, method in enumerate(METHODS.values()):
            result = method(graph, data.labels)
            scores[seed, column] = lp.macro_accuracy(result.labels, truth)
            if isinstance(result, lp.Choice):
                expected[seed] = result.expected_accuracy
    gains = scores[:, -1] - scores[:, 0]
    cells = [f"{runs.mean():.3f} ± {runs.std(ddof=1):.3f}" for runs in scores.T]
    cells.append("" if np.isnan(expected).any() else f"{expected.mean():.2f}")
    cells.append(f"{gains.mean():+.3f} ± {gains.std(ddof=1) / np.sqrt(DRAWS):.3f}")
    print(f"| {name} | {fraction * 100:g}% | {' | '.join(cells)} |", flush=True)


def main() -> None:
    if sys.argv[1:] not in ([], ["test"], ["val"]):
        sys.exit(__doc__)
    split = "val" if "val" in sys.argv else "test"
    warnings.simplefilter("ignore", lp.PropagationWarning)
    print(f"| graph | seeds | {' | '.join(METHODS)} | it expected | its gain on dce |")
    row("planted", Planted, 0.001, split)
    for name in SOURCES:
        for fraction in (0.01, 0.1):
            row(name, partial(PublicGraph, name), fraction, split)


if __name__ == "__main__":
    main()
