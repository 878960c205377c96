"""Belief propagation proper, with a message along each edge."""

from dataclasses import replace

import numba
import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import GraphLike
from hldn.propagation.compatibility import Compatibility
from hldn.propagation.graph import Graph
from hldn.propagation.labelling import Labelling, conclude
from hldn.propagation.linear import prepare
from hldn.propagation.seeds import Seeds

_MAX_MESSAGE_BYTES = 8 * 2**30
_FAINT = 1e-4  # float32 messages cannot resolve smaller departures from the prior


def bp(
    graph: GraphLike,
    labels: ArrayLike,
    compatibility: ArrayLike | None = None,
    *,
    damping: float = 0.5,
    tolerance: float = 1e-3,
    max_iterations: int = 100,
) -> Labelling:
    """Loopy belief propagation (Pearl 1988). It is exact on trees, and may not converge elsewhere.

        m_st(i) ∝ Σ_j H(j, i)·x_s(j)·Π_{u ∈ N(s)∖t} m_us(j)
        f_s(i)  ∝ x_s(i)·Π_{u ∈ N(s)} m_us(i)

    An edge lighter than the mean uses that share of H, and a flat matrix for the rest.

    Args:
        damping: The share of its old value that a message keeps.
        tolerance: Stop once a sweep changes the beliefs by less than this share of their
            departure from the prior.
    """
    seeds, h = prepare(graph, labels, compatibility)
    return _propagate(seeds, h, 1e-9, False, damping, tolerance, max_iterations)


def block_model_bp(
    graph: GraphLike,
    labels: ArrayLike,
    compatibility: ArrayLike | None = None,
    *,
    tolerance: float = 1e-2,
    max_iterations: int = 50,
) -> Labelling:
    """BP for the degree-corrected block model (after Decelle et al. 2011).

    It is `bp` with evidence from the absent edges too. With affinities ω[a, b] = H[a, b]/π_b and
    θ_c the degree-weighted share of belief now in class c, node i has the prior

        π_a · exp(−d_i · Σ_c ω[a, c]·θ_c).

    This balancing field stops one class from taking over a dense graph.
    """
    seeds, h = prepare(graph, labels, compatibility)
    # Smooth, as an estimated zero would make one edge decisive. Damping would lag the field.
    return _propagate(seeds, h, 0.1, True, 0.0, tolerance, max_iterations)


def fits_in_memory(graph: Graph, num_classes: int) -> bool:
    return 4 * len(graph.indices) * num_classes <= _MAX_MESSAGE_BYTES


def _propagate(
    seeds: Seeds,
    h: Compatibility,
    smoothing: float,
    balance: bool,
    damping: float,
    tolerance: float,
    max_iterations: int,
) -> Labelling:
    if not (0 <= damping < 1 and tolerance > 0 and max_iterations > 0):
        raise UserError("BP needs a damping in [0, 1), and a tolerance and iterations above 0.")
    graph, k = seeds.graph.reweighted(lambda weights: np.minimum(weights, 1)), len(h.shares)
    if not fits_in_memory(graph, k):
        raise UserError(
            f"BP's messages for {graph.num_edges:,} edges and {k} classes exceed the limit of "
            f"{_MAX_MESSAGE_BYTES // 2**30} GiB. LinBP needs no messages."
        )
    affinity = smoothing + (1 - smoothing) * h.matrix / h.shares
    given = np.full(graph.num_nodes, -1)
    given[seeds.nodes] = seeds.classes
    beliefs = np.tile(h.shares, (graph.num_nodes, 1))
    beliefs[seeds.nodes] = np.eye(k)[seeds.classes]
    messages = np.ones((2 * graph.num_edges, k), np.float32)
    # A random order keeps nodes that are numbered by class from rocking the field.
    reachable = np.flatnonzero(graph.breadth_first(seeds.mask)[1] >= 0)
    order = np.random.default_rng(0).permutation(reachable)
    order = order[np.argsort(given[order] < 0, kind="stable")]  # the seeds speak first
    pull = graph.degrees * balance

    iterations, change = 0, np.inf
    while change > tolerance and iterations < max_iterations:
        change = _sweep(
            *graph.arrays, seeds.graph.reverse, order, given, tuple(h.shares), affinity,
            pull, pull @ beliefs / graph.degrees.sum(), graph.degrees.sum(), float(damping),
            messages, beliefs,
        )  # fmt: skip
        iterations += 1

    # Dividing out the prior gives rare classes their due, as macro accuracy asks.
    odds = beliefs / h.shares
    coefficients = beliefs @ h.vectors
    result = conclude(
        seeds, h, coefficients, faint=_FAINT, iterations=iterations, converged=change <= tolerance
    )
    scores = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
    # Far from the seeds, probabilities are flat up to rounding. Keep the label's the largest.
    nodes = np.flatnonzero((result.labels >= 0) & (scores.argmax(axis=1) != result.labels))
    scores[nodes, result.labels[nodes]] = np.nextafter(scores[nodes].max(axis=1), 1)
    return replace(result, scores=scores)


@numba.njit(cache=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")
def _sweep(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    reverse: np.ndarray,
    order: np.ndarray,
    given: np.ndarray,
    shares: tuple[float, ...],
    affinity: np.ndarray,
    pull: np.ndarray,
    theta: np.ndarray,
    volume: float,
    damping: float,
    messages: np.ndarray,
    beliefs: np.ndarray,
) -> float:
    """Update each node's belief and outgoing messages in turn; return the relative change.

    A node's incoming messages lie in its own row. `pull` is the degree with which a node feels and
    makes the field, and zero in plain BP.
    """
    k = len(shares)
    belief, log_belief, cavity, message = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    outgoing = np.empty(((indptr[1:] - indptr[:-1]).max(), k), np.float32)
    change = departure = 0.0
    for node in order:
        first, last = np.uint64(indptr[node]), np.uint64(indptr[node + 1])
        if given[node] >= 0:
            for a in range(k):
                belief[a] = beliefs[node, a]
        else:
            for a in range(k):
                belief[a], log_belief[a] = shares[a], 0
                for c in range(k):
                    log_belief[a] -= pull[node] * affinity[a, c] * theta[c]
            for edge in range(first, last):
                for a in range(k):
                    belief[a] *= messages[edge, a]
                if (edge - first) % np.uint64(32) == 31:  # before the product can underflow
                    for a in range(k):
                        belief[a], log_belief[a] = 1, log_belief[a] + np.log(belief[a])
            top, total = -np.inf, 0.0
            for a in range(k):
                log_belief[a] += np.log(belief[a])
                top = max(top, log_belief[a])
            for a in range(k):
                belief[a] = np.exp(log_belief[a] - top)
                total += belief[a]
            for a in range(k):
                belief[a] /= total
                theta[a] += pull[node] * (belief[a] - beliefs[node, a]) / volume
                change += abs(belief[a] - beliefs[node, a])
                departure += abs(belief[a] - shares[a])
                beliefs[node, a] = belief[a]

        for edge in range(first, last):
            total = 0.0
            for a in range(k):
                cavity[a], message[a] = belief[a] / messages[edge, a], 0
                total += cavity[a]
            for c in range(k):
                for a in range(k):
                    message[a] += cavity[c] * affinity[c, a]
            weight = weights[edge] if len(weights) else 1.0
            for a in range(k):
                outgoing[edge - first, a] = (1 - weight) + weight * message[a] / total
        for edge in range(first, last):  # a loop of its own, so that the cache misses overlap
            for a in range(k):
                old, new = messages[reverse[edge], a], outgoing[edge - first, a]
                messages[reverse[edge], a] = damping * old + (1 - damping) * new
    return change / max(departure, _FAINT)
