"""Counts of the paths that join seeds, by the classes at their ends."""

import numba
import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import GraphLike
from hldn.propagation.seeds import Seeds

MAX_LENGTH = 5


def path_counts(
    graph: GraphLike, labels: ArrayLike, max_length: int = MAX_LENGTH, *, backtracking: bool = False
) -> np.ndarray:
    """M^(ℓ)[a, b]: the non-backtracking paths of length ℓ from a class-a to a class-b seed.

    This is the factorised summation of Kumar et al. (2020), M^(ℓ) = XᵀN^(ℓ) with

        N^(1) = WX,  N^(2) = WN^(1) − DX,  N^(ℓ) = WN^(ℓ−1) − (D − I)N^(ℓ−2),

    in O(m·k·ℓ) time. A weighted path counts as the product of its weights.

    Args:
        backtracking: Count all walks, XᵀW^ℓX, for comparison.

    Returns:
        (max_length, k, k) counts for the lengths 1, 2, ….
    """
    seeds = Seeds.on(graph, labels)
    return seeds.by_class(paths_from_seeds(seeds, max_length, backtracking))


def paths_from_seeds(seeds: Seeds, max_length: int, backtracking: bool = False) -> np.ndarray:
    """(max_length, seeds, k) paths from each seed to the seeds of each class."""
    if not 1 <= max_length <= MAX_LENGTH:
        raise UserError(f"The path length must be from 1 to {MAX_LENGTH}, not {max_length}.")
    graph, k = seeds.graph, seeds.num_classes
    # Whole numbers cancel exactly in float32; weights need the longer type.
    ends = [seeds.spread(np.eye(k), np.float32 if graph.weights is None else np.float64)]
    # The last step is needed only at the seeds, and the one before it only at and next to them.
    near = _neighbours(graph.indptr, graph.indices, seeds.nodes)
    rows = {max_length - 1: np.flatnonzero(near), max_length: seeds.nodes}

    if backtracking:
        for length in range(1, max_length + 1):
            ends.append(graph.multiply(ends[-1], rows.get(length)))
    elif graph.weights is None:
        for length in range(1, max_length + 1):
            step = graph.multiply(ends[-1], rows.get(length))
            if length > 1:
                _subtract_returns(step, ends[-2], graph.degrees, 0 if length == 2 else 1)
            ends.append(step)
    else:
        # Inclusion and exclusion over the last j steps all using one edge:
        # N^(ℓ) = Σ_{odd j} W^∘j N^(ℓ−j) − Σ_{even j} diag(W^∘j·1) N^(ℓ−j), with elementwise powers.
        ends += [np.zeros_like(ends[0]) for _ in range(max_length)]
        powers = [graph.reweighted(lambda weights: weights.astype(np.float64))]
        for length in range(1, max_length + 1):
            for j, power in enumerate(powers, start=1):
                if j % 2:
                    ends[length] += power.multiply(ends[length - j], rows.get(length))
                else:
                    _subtract_returns(ends[length], ends[length - j], power.degrees, 0)
            if length < max_length:
                powers.append(powers[-1].reweighted(lambda weights: weights * graph.weights))

    counts = np.stack([step[seeds.nodes, :k] for step in ends[1:]], dtype=np.float64)
    return np.where(counts > 1e-12 * max(counts.max(), graph.degrees.max()), counts, 0)


@numba.njit(cache=True)
def _neighbours(indptr: np.ndarray, indices: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(indptr) - 1, np.bool_)
    for node in nodes:
        mask[node] = True
        for other in indices[indptr[node] : indptr[node + 1]]:
            mask[other] = True
    return mask


@numba.njit(cache=True)
def _subtract_returns(
    step: np.ndarray, earlier: np.ndarray, degrees: np.ndarray, less: int
) -> None:
    for node in range(len(step)):
        for column in range(step.shape[1]):
            step[node, column] -= (degrees[node] - less) * earlier[node, column]
