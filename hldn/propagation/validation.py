"""Choices made by hiding some seeds and predicting them from the others."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import GraphLike
from hldn.propagation.compatibility import expand
from hldn.propagation.estimators import dce
from hldn.propagation.graph import Graph
from hldn.propagation.labelling import Labelling, PropagationWarning
from hldn.propagation.linear import linbp
from hldn.propagation.messages import block_model_bp, fits_in_memory
from hldn.propagation.normalised import harmonic, lgc, pagerank, prior_aware_linbp
from hldn.propagation.seeds import NO_LABEL, Seeds, macro_accuracy

Estimator = Callable[[Graph, np.ndarray], ArrayLike]

# Ties go to the earlier method.
_WITH_H: dict[str, Callable[..., Labelling]] = {
    "block_model_bp": block_model_bp,
    "prior_aware_linbp": prior_aware_linbp,
    "linbp": linbp,
}
_HOMOPHILY: dict[str, Callable[..., Labelling]] = {
    "lgc": lgc,
    "pagerank": pagerank,
    "harmonic": harmonic,
}
_MAX_EVALUATIONS = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Labelling):
    """The labelling of the method that cross-validation chose.

    Attributes:
        method: The name of its function.
        accuracies: Each candidate's macro accuracy on hidden seeds. It is empty if no class had a
            second seed to hide.
        expected_accuracy: The chosen method's, or NaN. Being the best of several, it leans high.
        standard_error: Of that figure, from the number of seeds.
    """

    method: str
    accuracies: dict[str, float]
    expected_accuracy: float
    standard_error: float

    def summary(self) -> str:
        if not self.accuracies:
            return f"Used {self.method} untested: label two nodes of a class to compare methods."
        return (
            f"Chose {self.method}. Expect a macro accuracy of "
            f"{self.expected_accuracy:.2f} ± {self.standard_error:.2f}."
        )


def propagation_cv(
    graph: GraphLike,
    labels: ArrayLike,
    estimator: Estimator = dce,
    *,
    folds: int | None = None,
    seed: int = 0,
) -> Choice:
    """Cross-validate six propagators on the seeds, and run the best with all seeds.

    Args:
        estimator: Gives H from a graph and labels. It runs anew in each fold.
        folds: By default 3, or 10 below 100 seeds, where each hidden seed is missed.
    """
    seeds = Seeds.on(graph, labels)
    seeds.require_every_class()
    if folds is None:
        folds = 10 if len(seeds.nodes) < 100 else 3
    if folds < 2:
        raise UserError(f"Cross-validation needs at least 2 folds, not {folds}.")
    names = [*_WITH_H, *_HOMOPHILY]
    if not fits_in_memory(seeds.graph, seeds.num_classes):
        names.remove("block_model_bp")

    fold_of = seeds.folds(folds, np.random.default_rng(seed))
    predicted = {name: np.full(len(fold_of), NO_LABEL) for name in names}
    with warnings.catch_warnings(action="ignore", category=PropagationWarning):
        for fold in range(fold_of.max() + 1):
            hidden = fold_of == fold
            known = seeds.hiding(hidden)
            h = estimator(seeds.graph, known)
            for name in names:
                found = run_candidate(name, seeds.graph, known, h).labels
                predicted[name][hidden] = found[seeds.nodes[hidden]]

    truth = np.where(fold_of >= 0, seeds.classes, NO_LABEL)
    known = seeds.hiding(np.zeros(len(fold_of), bool))
    h = estimator(seeds.graph, known)
    if (fold_of >= 0).any():
        accuracies = {name: macro_accuracy(predicted[name], truth) for name in names}
        best = max(accuracies, key=accuracies.__getitem__)
        expected, error = accuracies[best], _standard_error(predicted[best], truth)
    else:
        # The rows of an H from single seeds are poor, but its trace (1 if flat) shows homophily.
        best = "pagerank" if np.trace(h) > 1.1 else "linbp"
        accuracies, expected, error = {}, np.nan, np.nan
    result = run_candidate(best, seeds.graph, known, h)
    return Choice(
        **vars(result),
        method=best,
        accuracies=accuracies,
        expected_accuracy=expected,
        standard_error=error,
    )


def run_candidate(name: str, graph: Graph, labels: np.ndarray, h: ArrayLike) -> Labelling:
    """One of the methods that `propagation_cv` chooses among. The homophily methods ignore H."""
    if name in _HOMOPHILY:
        return _HOMOPHILY[name](graph, labels)
    return _WITH_H[name](graph, labels, h)


def holdout(graph: GraphLike, labels: ArrayLike, *, splits: int = 2, seed: int = 0) -> np.ndarray:
    """Estimate H by Nelder–Mead on LinBP's accuracy over `splits` half/half splits of the seeds.

    This is the textbook approach that DCE is measured against. It propagates hundreds of times.
    """
    from scipy.optimize import minimize

    seeds = Seeds.on(graph, labels)
    seeds.require_every_class()
    if splits < 1 or seeds.counts.max() < 2:
        raise UserError("Holdout needs at least one split, and a class with two labelled nodes.")
    rng, size = np.random.default_rng(seed), seeds.num_classes - 1
    halves = [seeds.folds(2, rng) == 0 for _ in range(splits)]
    lower = np.tril_indices(size)

    def matrix(free: np.ndarray) -> np.ndarray:
        reduced = np.zeros((size, size))
        reduced[lower] = reduced.T[lower] = free
        return expand(reduced, seeds.shares)

    def loss(free: np.ndarray) -> float:
        h, total = matrix(free), 0.0
        for hidden in halves:
            found = linbp(seeds.graph, seeds.hiding(hidden), h).labels
            total -= macro_accuracy(found[seeds.nodes[hidden]], seeds.classes[hidden])
        return total

    # Accuracy is a step function, so only a wide simplex sees a slope.
    count = len(lower[0])
    simplex = np.vstack([0.3 * np.eye(count), np.full(count, -0.3 / np.sqrt(count))])
    options = {"initial_simplex": simplex, "xatol": 0.01, "maxfev": _MAX_EVALUATIONS}
    with warnings.catch_warnings(action="ignore", category=PropagationWarning):
        return matrix(minimize(loss, simplex[0], method="Nelder-Mead", options=options).x)


def _standard_error(predicted: np.ndarray, truth: np.ndarray) -> float:
    """Of the macro accuracy. An added hit and miss per class keep a perfect score from ± 0."""
    variances = []
    for label in np.unique(truth[truth >= 0]):
        hits = predicted[truth == label] == label
        recall = (hits.sum() + 1) / (len(hits) + 2)
        variances.append(recall * (1 - recall) / len(hits))
    return float(np.sqrt(np.sum(variances)) / len(variances))
