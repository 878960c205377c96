"""The experiments of Kumar et al. (2020): python -m benchmarks.propagation_slides EXPERIMENT.

EXPERIMENT is accuracy, time or paths. Each prints a table and draws it into docs/images/.
"""

import sys
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.processes import ROOT
from hldn import propagation as lp

Method = Callable[[lp.Graph, np.ndarray], object]
H = lp.skewed(3, 3)
ESTIMATORS: dict[str, Callable[[lp.Graph, np.ndarray], np.ndarray]] = {
    "MCE": lp.mce,
    "LCE": lp.lce,
    "DCE": lambda graph, labels: lp.dce(graph, labels, restarts=0),
    "DCEr": lp.dce,
    "holdout": lp.holdout,
}
PROPAGATORS: dict[str, Method] = {
    "sbp": lambda graph, labels: lp.sbp(graph, labels, H),
    "linbp": lambda graph, labels: lp.linbp(graph, labels, H),
    "linbp, echo": lambda graph, labels: lp.linbp(graph, labels, H, echo="cancelled"),
    "prior_aware_linbp": lambda graph, labels: lp.prior_aware_linbp(graph, labels, H),
    "lgc": lp.lgc,
    "pagerank": lp.pagerank,
    "harmonic": lp.harmonic,
    "bp": lambda graph, labels: lp.bp(graph, labels, H, max_iterations=10),
    "block_model_bp": lambda graph, labels: lp.block_model_bp(graph, labels, H),
    "propagation_cv": lp.propagation_cv,
}
SLOW = ("holdout", "propagation_cv")


def accuracy(axes: Axes) -> None:
    """Macro accuracy of LinBP with each estimate of H: 40 graphs, and 10 for the slow methods."""
    fractions = [0.00057, 0.0009, 0.003, 0.009, 0.03, 0.09]
    scores: dict[str, list[list[float]]] = {}
    for seed in range(40):
        edges, truth = lp.planted(seed=seed)
        graph = lp.as_graph(edges)
        for name in ["gold standard", *ESTIMATORS, "propagation_cv"]:
            if name in SLOW and seed >= 10:
                continue
            scores.setdefault(name, []).append([])
            for fraction in fractions:
                labels = lp.draw_seeds(truth, fraction, seed)
                if name == "propagation_cv":
                    found = lp.propagation_cv(graph, labels).labels
                else:
                    h = ESTIMATORS[name](graph, labels) if name in ESTIMATORS else H
                    found = lp.linbp(graph, labels, h).labels
                scores[name][-1].append(lp.macro_accuracy(found, np.where(labels < 0, truth, -1)))
    print_row("seeds", [f"{fraction:.3%}" for fraction in fractions])
    for name, runs in scores.items():
        plot_spread(axes, name, fractions, runs)
    axes.set(
        xscale="log", xlabel="share of nodes labelled", ylabel="macro accuracy", ylim=(0, 1.02)
    )


def timing(axes: Axes) -> None:
    """CPU seconds of each estimator (dashed) and propagator alone, with 1% seeds. BP sweeps 10x."""
    sizes, methods = [10**5, 10**6, 10**7], ESTIMATORS | PROPAGATORS
    times: dict[str, list[float]] = {name: [] for name in methods}
    for size in [sizes[0], *sizes]:  # the first round loads the compiled kernels
        edges, truth = lp.planted(size // 25)
        graph, labels = lp.as_graph(edges), lp.draw_seeds(truth, 0.01)
        for name, method in methods.items():
            start = time.process_time()
            method(replace(graph), labels)
            times[name].append(time.process_time() - start)
    print_row("edges", [f"{size:,}" for size in sizes])
    for name, (_, *seconds) in times.items():
        print_row(name, [f"{value:.2g}" for value in seconds])
        axes.loglog(sizes, seconds, "o--" if name in ESTIMATORS else "o-", label=name)
    axes.set(xlabel="edges", ylabel="CPU seconds")


def paths(axes: Axes) -> None:
    """The largest entry of H^ℓ as each kind of count sees it: 20 graphs of degree 10, 10% seeds."""
    lengths = np.arange(1, 6)
    observed: dict[str, list] = {}
    powers = np.array([np.linalg.matrix_power(H, length) for length in lengths])
    largest = (lengths - 1, 0, powers[:, 0].argmax(axis=1))
    for name, backtracking in [("all walks", True), ("non-backtracking", False)]:
        observed[name] = []
        for seed in range(20):
            edges, truth = lp.planted(mean_degree=10, seed=seed)
            counts = lp.path_counts(edges, lp.draw_seeds(truth, 0.1), backtracking=backtracking)
            observed[name].append((counts / counts.sum(axis=2, keepdims=True))[largest])
    print_row("length", [str(length) for length in lengths])
    print_row("true", [f"{value:.3f}" for value in powers[largest]])
    for name, runs in observed.items():
        plot_spread(axes, name, lengths.tolist(), runs)
    axes.plot(lengths, powers[largest], "kx", markersize=10, label="true")
    axes.set(xlabel="path length ℓ", ylabel="largest entry of $H^ℓ$", xticks=lengths)


def plot_spread(axes: Axes, name: str, x: Sequence[float], runs: Sequence[Sequence[float]]) -> None:
    mean, spread = np.mean(runs, axis=0), np.std(runs, axis=0, ddof=1)
    print_row(name, [f"{m:.3f} ± {s:.3f}" for m, s in zip(mean, spread, strict=True)])
    axes.errorbar(x, mean, spread / np.sqrt(len(runs)), marker="o", capsize=2, label=name)


def print_row(name: str, cells: Sequence[str]) -> None:
    print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    experiments = {"accuracy": accuracy, "time": timing, "paths": paths}
    if len(sys.argv) != 2 or sys.argv[1] not in experiments:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", lp.PropagationWarning)  # a flat H is a result here
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    experiments[sys.argv[1]](figure.add_subplot())
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(ROOT / "docs" / "images" / f"propagation-{sys.argv[1]}.png", dpi=90)


if __name__ == "__main__":
    main()
