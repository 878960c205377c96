"""From beliefs to labels, the last step of every propagator."""

import warnings
from dataclasses import dataclass

import numba
import numpy as np

from hldn.propagation.compatibility import Compatibility
from hldn.propagation.seeds import NO_LABEL, Seeds

_FAINT = 1e-30  # float32 is about to lose smaller beliefs


class PropagationWarning(UserWarning):
    """The labels are doubtful: the method did not converge, or H is flat."""


@dataclass(frozen=True, eq=False)
class Labelling:
    """What a propagator found.

    Attributes:
        labels: (n,) classes. Seeds keep theirs. −1 marks a node with no evidence for any class.
        scores: (n, k) float32, comparable within a row: probabilities from BP, centred beliefs
            from the linear methods.
        unreachable: (n,) mask of the nodes that no path joins to a seed. Their label is −1.
        compatibility: The (k, k) H that was used.
    """

    labels: np.ndarray
    scores: np.ndarray
    unreachable: np.ndarray
    compatibility: np.ndarray
    iterations: int = 1
    converged: bool = True


def conclude(
    seeds: Seeds,
    compatibility: Compatibility,
    coefficients: np.ndarray,
    *,
    faint: float = _FAINT,
    iterations: int = 1,
    converged: bool = True,
) -> Labelling:
    """Label each node by its beliefs, given as `coefficients` (which this overwrites).

    An iteration reaches only so far before it stops or underflows. From there on, nodes whose
    beliefs are at most `faint` get the leading term of LinBP's series, as in single-pass BP.
    """
    if not converged:
        message = f"Propagation did not converge in {iterations} iterations."
        warnings.warn(message, PropagationWarning, stacklevel=3)
    if not compatibility.radius:
        message = "H is flat, so neighbours say nothing. Label more nodes, or give another H."
        warnings.warn(message, PropagationWarning, stacklevel=3)
    known = _exceeds(coefficients, faint)
    known[seeds.nodes] = True
    unreachable = ~known
    if unreachable.any():
        order, depth = seeds.graph.breadth_first(known)
        carried = coefficients.astype(np.float64)
        _carry(*seeds.graph.arrays, order, depth, compatibility.values, carried)
        coefficients[order] = carried[order]
        unreachable = depth < 0
        coefficients[unreachable] = 0
    scores = compatibility.decode(coefficients)
    labels = _best(scores)
    labels[seeds.nodes] = seeds.classes
    return Labelling(labels, scores, unreachable, compatibility.matrix, iterations, converged)


@numba.njit(cache=True)
def _exceeds(coefficients: np.ndarray, faint: float) -> np.ndarray:
    mask = np.zeros(len(coefficients), np.bool_)
    for node in range(len(mask)):
        for column in range(coefficients.shape[1]):
            mask[node] |= abs(coefficients[node, column]) > faint
    return mask


@numba.njit(cache=True)
def _best(scores: np.ndarray) -> np.ndarray:
    """Centred scores have a positive entry unless they are all zero."""
    labels = np.empty(len(scores), np.int64)
    for node in range(len(scores)):
        best, top = NO_LABEL, np.float32(0)
        for label in range(scores.shape[1]):
            best += (label - best) * (scores[node, label] > top)
            top = max(top, scores[node, label])
        labels[node] = best
    return labels


@numba.njit(cache=True)
def _carry(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    depth: np.ndarray,
    values: np.ndarray,
    beliefs: np.ndarray,
) -> None:
    """f_t = H̃ · Σ w_ut·f_u over the neighbours u one step nearer, for each t in `order`.

    Rows stay between 1e-30 and 1e30. What a row is short of or beyond that goes into `exponent`,
    so a path of any length is followed exactly.
    """
    exponent, total = np.zeros(len(depth)), np.empty(len(values))
    for node in order:
        top = -np.inf
        for other in indices[indptr[node] : indptr[node + 1]]:
            if depth[other] == depth[node] - 1 and exponent[other] > top:
                top = float(exponent[other])
        total[:] = 0
        gross = net = 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[edge]
            if depth[other] == depth[node] - 1:
                weight = weights[edge] if len(weights) else 1.0
                if exponent[other] < top:
                    weight *= np.exp(exponent[other] - top)
                for column in range(len(values)):
                    term = weight * values[column] * beliefs[other, column]
                    total[column] += term
                    gross = max(gross, abs(term))
        for column in range(len(values)):
            net = max(net, abs(total[column]))
        if net <= 1e-6 * gross:  # a tie, up to rounding
            factor, exponent[node] = 0.0, -np.inf
        else:
            factor = min(max(net, _FAINT), 1 / _FAINT) / net
            exponent[node] = top - np.log(factor)
        for column in range(len(values)):
            beliefs[node, column] = factor * total[column]
