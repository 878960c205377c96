"""Linearised and single-pass belief propagation (Gatterbauer et al., VLDB 2015)."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal, get_args

import numba
import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import GraphLike
from hldn.propagation.compatibility import Compatibility
from hldn.propagation.estimators import dce
from hldn.propagation.graph import Graph, spectral_radius
from hldn.propagation.labelling import Labelling, conclude
from hldn.propagation.products import pad_columns
from hldn.propagation.seeds import Seeds

Echo = Literal["none", "cancelled", "exact"]
Terms = Iterator[tuple[np.ndarray, np.ndarray]]
"""The series T(X̃), T²(X̃), …. Each term comes with column factors that `_add` applies in place."""

_MAX_ITERATIONS = 1000
_OVERFLOW = 1e25  # a diverging series stops well inside float32


def prepare(
    graph: GraphLike, labels: ArrayLike, compatibility: ArrayLike | None
) -> tuple[Seeds, Compatibility]:
    """Check a propagator's input. Without an H, estimate one by DCE with restarts."""
    seeds = Seeds.on(graph, labels)
    if compatibility is None:
        compatibility = dce(seeds.graph, labels)
    return seeds, Compatibility.of(compatibility, seeds)


def linbp(
    graph: GraphLike,
    labels: ArrayLike,
    compatibility: ArrayLike | None = None,
    *,
    echo: Echo = "none",
    strength: float = 0.5,
    tolerance: float = 0.02,
    iterations: int | None = None,
) -> Labelling:
    """Linearised BP: iterate F ← X̃ + T(F), with Ĥ = εH̃ and D the sums of squared weights.

        none        T(F) = WFĤ
        cancelled   T(F) = WFĤ − DFĤ²
        exact       T(F) = WFH* − DFĤH*, where H* = (I − Ĥ²)⁻¹Ĥ

    With no `compatibility`, this is the published pipeline: DCE with restarts, then LinBP.

    Args:
        echo: What to do about a belief that comes straight back from a neighbour.
        strength: ε as a share of the largest ε that converges.
        tolerance: Stop once a step changes the beliefs of the average node by less than this share.
        iterations: Take exactly this many steps instead.
    """
    if echo not in get_args(Echo):
        raise UserError(f"echo must be one of {', '.join(get_args(Echo))}, not {echo!r}.")
    if not (strength > 0 and tolerance > 0 and (iterations is None or iterations > 0)):
        raise UserError("LinBP's strength, tolerance and iterations must be above 0.")
    seeds, h = prepare(graph, labels, compatibility)
    beliefs = h.encode(seeds, spare=echo == "none")
    if not h.radius:
        return conclude(seeds, h, beliefs)
    if echo == "none":
        terms = _plain_terms(seeds.graph, beliefs, h.values, strength)
    else:
        terms = _echo_terms(seeds.graph, beliefs, h.values, strength, echo)
    done = 0
    for term, scale in islice(terms, iterations or _MAX_ITERATIONS):
        change, largest = _add(beliefs, term, tuple(scale.astype(np.float32)))
        done += 1
        if largest > _OVERFLOW or (change <= tolerance and not iterations):
            break
    converged = strength < 1 and largest <= _OVERFLOW and bool(iterations or change <= tolerance)
    return conclude(seeds, h, beliefs, iterations=done, converged=converged)


def sbp(graph: GraphLike, labels: ArrayLike, compatibility: ArrayLike | None = None) -> Labelling:
    """Single-pass BP: each node hears only its nearest seeds, along all shortest paths.

    In breadth-first order, f_t = H̃ · Σ w_ut·f_u over the neighbours u one step nearer to a seed.
    It is the limit of LinBP's labels as ε → 0.
    """
    seeds, h = prepare(graph, labels, compatibility)
    return conclude(seeds, h, h.encode(seeds))


def _plain_terms(graph: Graph, given: np.ndarray, values: np.ndarray, strength: float) -> Terms:
    """The terms WˡX̃Ĥˡ, for ε = strength / (ρ(H̃)·ρ(W)).

    A product costs the same with one column more, and WˡX̃ does not depend on ε. So the first
    products of the search for ρ(W) ride along in the spare last column of `given`.
    """
    powers = [graph.multiply(given)]

    def multiply(vector: np.ndarray) -> np.ndarray:
        if len(powers) > 3:
            return graph.multiply(vector)
        powers[-1][:, -1:] = vector
        powers.append(graph.multiply(powers[-1]))
        return powers[-1][:, -1:].copy()

    # The nearer to the bound, the better it must be known.
    radius = spectral_radius(multiply, graph.degrees, max(0.06 * abs(1 - strength), 1e-4))
    gains = pad_columns(strength * values / (np.abs(values).max() * radius), spare=1)
    for length in range(1, len(powers) + 1):
        term = powers.pop(0)
        yield term, gains**length
    while True:
        term = graph.multiply(term)
        yield term, gains


def _echo_terms(
    graph: Graph, given: np.ndarray, values: np.ndarray, strength: float, echo: Echo
) -> Terms:
    gains = pad_columns(strength * _echo_bound(graph, values, echo) * values)
    step, term = _echo_operator(graph, gains, echo), given
    while True:
        term = step(term)
        yield term, np.ones_like(gains)


def _echo_bound(graph: Graph, values: np.ndarray, echo: Echo) -> float:
    """The ε at which ρ(T) reaches 1, for an H̃ with the eigenvalues `values`."""
    from scipy.optimize import brentq

    noise = np.random.default_rng(0).standard_normal(graph.num_nodes)
    start = graph.degrees * (1 + noise / 2)  # the extreme eigenvector may lie at either end

    def excess(gain: float) -> float:
        return spectral_radius(_echo_operator(graph, np.array([gain]), echo), start, 0.01) - 1

    # By this gain, a diagonal entry of T alone exceeds 1.
    limit = 1.01 / np.sqrt(graph.reweighted(np.square).degrees.max())
    if echo == "exact":
        limit = min(limit, 0.75 / (1 if graph.weights is None else graph.weights.max()))
    extremes = {value for value in (values.min(), values.max()) if value}
    return min(brentq(excess, 0, np.sign(value) * limit, rtol=1e-3) / value for value in extremes)


def _echo_operator(
    graph: Graph, gains: np.ndarray, echo: Echo
) -> Callable[[np.ndarray], np.ndarray]:
    """T, for beliefs whose columns belong to the eigenvalues `gains` of Ĥ."""
    gains = gains.astype(np.float32)
    if echo == "cancelled" or graph.weights is None:
        forward = gains if echo == "cancelled" else gains / (1 - gains**2)
        back = np.outer(graph.reweighted(np.square).degrees, gains * forward).astype(np.float32)
        return lambda f: graph.multiply(f) * forward - back * f

    # H* depends on the edge's weight, so each column sees a graph of its own.
    graphs, backs = [], []
    for gain in gains:
        weights = gain * graph.weights
        forward = weights / (1 - weights**2)
        graphs.append(Graph(graph.indptr, graph.indices, forward))
        backs.append(Graph(graph.indptr, graph.indices, weights * forward).degrees)
    back = np.column_stack(backs).astype(np.float32)
    return lambda f: np.hstack([g.multiply(f[:, [c]]) for c, g in enumerate(graphs)]) - back * f


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _add(beliefs: np.ndarray, term: np.ndarray, scale: tuple[float, ...]) -> tuple[float, float]:
    """Scale the columns of `term` and add it to `beliefs`.

    Returns:
        The mean relative change of the nodes reached so far, and the largest change. Measuring each
        node against itself keeps the faint beliefs far from the seeds in view.
    """
    change = largest = 0.0
    reached = 0
    for node in range(len(beliefs)):
        step = size = np.float32(0)
        for column in range(len(scale)):
            term[node, column] *= scale[column]
            beliefs[node, column] += term[node, column]
            step += abs(term[node, column])
            size += abs(beliefs[node, column])
        change += float(step / max(size, step, np.float32(1e-30)))
        reached += 1 if size > 0 else 0
        largest = max(largest, float(step))
    return change / reached, largest
