"""Estimation plus LinBP against the SciPy recipe: python -m benchmarks propagation.

Graphs are planted, with mean degree 50, three classes and 1% seeds. Times are the best of a few
runs. `python -m benchmarks.propagation_speed --huge` runs 10^8 edges once, for memory.
"""

import resource
import sys
from collections.abc import Callable
from dataclasses import replace
from time import process_time

import numpy as np

from benchmarks import propagation_baseline as baseline
from benchmarks.processes import seconds
from hldn.propagation import as_graph, draw_seeds, linbp, macro_accuracy, path_counts, planted
from hldn.propagation.estimators import fit_paths


def problem(num_edges: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    edges, truth = planted(num_edges // 25)
    return edges, truth, draw_seeds(truth, 0.01)


def compare(num_edges: int) -> None:
    edges, truth, labels = problem(num_edges)
    matrix, graph = baseline.adjacency(edges, len(truth)), as_graph(edges)
    ours, theirs = linbp(graph, labels).labels, baseline.label(matrix, labels)
    print(
        f"{num_edges:,} edges: {(ours == theirs).mean():.2%} the same labels, macro accuracy "
        f"{macro_accuracy(ours, truth):.3f} against {macro_accuracy(theirs, truth):.3f}"
    )
    recipe = seconds(lambda: baseline.label(matrix, labels), repeats=2)
    building = seconds(lambda: baseline.adjacency(edges, len(truth)), repeats=2)
    starts: list[tuple[str, Callable[[], object], float]] = [
        ("Graph", lambda: linbp(replace(graph), labels), recipe),  # a copy has nothing cached
        ("SciPy matrix", lambda: linbp(matrix, labels), recipe),
        ("edge list", lambda: linbp(edges, labels), building + recipe),
    ]
    for name, job, reference in starts:
        time = seconds(job)
        print(f"  from {name}: {time:.3f} s against {reference:.3f} s, {reference / time:.1f}x")
    beliefs = np.ones((len(truth), 4), np.float32)
    product, read = seconds(lambda: graph.multiply(beliefs)), seconds(graph.indices.max)
    print(f"  one product: {product * 1e3:.2f} ms, {product / read:.1f}x one read of the edges")
    print(
        f"  PyG LabelPropagation, 10 layers: {time_pyg(graph.indptr, graph.indices, labels):.3f} s"
    )


def time_pyg(indptr: np.ndarray, indices: np.ndarray, labels: np.ndarray) -> float:
    """PyG's fastest input: a CSR matrix. It estimates nothing and assumes homophily."""
    import torch
    from torch_geometric.nn import LabelPropagation

    rows, columns = torch.from_numpy(indptr), torch.from_numpy(indices.astype(np.int64))
    adjacency = torch.sparse_csr_tensor(rows, columns, torch.ones(len(indices)))
    y, model = torch.from_numpy(labels), LabelPropagation(num_layers=10, alpha=0.9)
    return seconds(lambda: model(y.clamp(min=0), adjacency, mask=y >= 0), repeats=1)


def many_classes() -> None:
    edges, truth = planted(40_000, num_classes=40, skew=20)
    counts = path_counts(edges, draw_seeds(truth, 0.05))
    time = seconds(lambda: fit_paths(counts, np.full(40, 1 / 40)))
    print(f"H for 40 classes, from counted paths: {time:.3f} s")


def huge() -> None:
    edges, truth, labels = problem(10**8)
    start = process_time()
    graph = as_graph(edges)
    cleaned = process_time()
    accuracy = macro_accuracy(linbp(graph, labels).labels, truth)
    print(
        f"{graph}: cleaned in {cleaned - start:.1f} CPU s, labelled in "
        f"{process_time() - cleaned:.1f} CPU s, macro accuracy {accuracy:.3f}"
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"peak memory, generating included: {peak:.1f} GB")


def main() -> None:
    match sys.argv[1:]:
        case []:
            for num_edges in (10**5, 10**6, 10**7):
                compare(num_edges)
            many_classes()
        case ["--huge"]:
            huge()
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
