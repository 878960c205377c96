"""Linear propagation over a degree-normalised graph: the homophily baselines and prior-aware LinBP.

Each is a symmetric positive definite system, solved by conjugate gradients.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import GraphLike
from hldn.propagation.compatibility import Compatibility
from hldn.propagation.graph import Graph, spectral_radius
from hldn.propagation.labelling import Labelling, conclude
from hldn.propagation.linear import prepare
from hldn.propagation.products import pad_columns
from hldn.propagation.seeds import Seeds

_MAX_ITERATIONS = 1000
Operator = Callable[[np.ndarray], np.ndarray]


def pagerank(
    graph: GraphLike, labels: ArrayLike, *, alpha: float = 0.85, tolerance: float = 1e-5
) -> Labelling:
    """Personalised PageRank from each class's seeds: F = (1 − α)X + αWD⁻¹F."""
    return _diffuse(graph, labels, alpha, tolerance, degree_power=0.5)


def lgc(
    graph: GraphLike, labels: ArrayLike, *, alpha: float = 0.9, tolerance: float = 1e-5
) -> Labelling:
    """Local and global consistency (Zhou et al. 2003): F = (1 − α)X + αD^−½WD^−½F."""
    return _diffuse(graph, labels, alpha, tolerance, degree_power=0)


def harmonic(graph: GraphLike, labels: ArrayLike, *, tolerance: float = 1e-5) -> Labelling:
    """Harmonic functions (Zhu et al. 2003): F = D⁻¹WF, with the seeds held at their labels."""
    seeds, h = _homophily(graph, labels)
    given, root = h.encode(seeds, np.float64), _root_degrees(seeds.graph)
    walk, free = _normalised(seeds.graph, given), ~seeds.mask[:, None]
    solution, iterations, converged = _solve(
        lambda f: walk(f) * free, walk(given * root) * free, tolerance
    )
    return conclude(seeds, h, given + solution / root, iterations=iterations, converged=converged)


def prior_aware_linbp(
    graph: GraphLike,
    labels: ArrayLike,
    compatibility: ArrayLike | None = None,
    *,
    strength: float = 0.9,
    tolerance: float = 1e-5,
) -> Labelling:
    """LinBP over Â = D^−½WD^−½ less its top eigenvector: F = X̃ + εÂFH̃.

    That eigenvector, √d, carries only the classes' overall shares. Without it ε can grow until the
    class structure itself is near resonance, so that a few seeds steer the whole graph.

    Args:
        strength: ε as a share of the largest ε that converges.
    """
    _require_share("strength", strength)
    seeds, h = prepare(graph, labels, compatibility)
    graph, given = seeds.graph, h.encode(seeds)
    top = np.sqrt(graph.degrees / graph.degrees.sum()).astype(np.float32)[:, None]

    def deflated(walk: Operator) -> Operator:
        return lambda f: walk(f) - top @ (top.T @ f)

    # Nodes that no seed reaches have no say in ε: one stray pair would raise the radius to 1.
    reachable = graph.breadth_first(seeds.mask)[1] >= 0
    top *= reachable[:, None] / (np.linalg.norm(top[reachable]) or 1)
    start = np.random.default_rng(0).standard_normal(graph.num_nodes) * reachable
    radius = spectral_radius(deflated(_normalised(graph, top)), start, tolerance=0.01)
    walk = _normalised(graph, given)
    if 0 < radius < 0.95:
        walk = deflated(walk)
    else:  # nothing to gain, and the subtraction would drown the faint beliefs far from the seeds
        radius = 1
    gains = pad_columns(strength * h.values / ((h.radius or 1) * radius)).astype(np.float32)
    beliefs, iterations, converged = _solve(lambda f: walk(f) * gains, given, tolerance)
    return conclude(seeds, h, beliefs, iterations=iterations, converged=converged)


def _diffuse(
    graph: GraphLike, labels: ArrayLike, alpha: float, tolerance: float, degree_power: float
) -> Labelling:
    """Solve for D^−p·F, in which F = (1 − α)X + α·D^(p−½)·W·D^(−p−½)·F is symmetric."""
    _require_share("alpha", alpha)
    seeds, h = _homophily(graph, labels)
    scale = (_root_degrees(seeds.graph) ** (2 * degree_power)).astype(np.float32)
    given = (1 - alpha) * h.encode(seeds) / scale
    walk = _normalised(seeds.graph, given)
    solution, iterations, converged = _solve(lambda f: alpha * walk(f), given, tolerance)
    return conclude(seeds, h, solution * scale, iterations=iterations, converged=converged)


def _homophily(graph: GraphLike, labels: ArrayLike) -> tuple[Seeds, Compatibility]:
    seeds = Seeds.on(graph, labels)
    seeds.require_two_classes()
    return seeds, Compatibility.of(np.eye(seeds.num_classes), seeds)


def _require_share(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise UserError(f"{name} must lie strictly between 0 and 1, not {value}.")


def _root_degrees(graph: Graph) -> np.ndarray:
    return np.sqrt(np.where(graph.degrees > 0, graph.degrees, 1))[:, None]


def _normalised(graph: Graph, like: np.ndarray) -> Operator:
    """D^−½WD^−½, for arrays of the shape and type of `like`."""
    scale = np.broadcast_to(1 / _root_degrees(graph), like.shape).astype(like.dtype, order="C")
    return lambda f: scale * graph.multiply(scale * f)


def _solve(step: Operator, given: np.ndarray, tolerance: float) -> tuple[np.ndarray, int, bool]:
    """Solve F = given + step(F). Returns F, the number of iterations and whether they sufficed."""
    from scipy.sparse.linalg import LinearOperator, cg

    _require_share("tolerance", tolerance)
    iterations = 0

    def apply(flat: np.ndarray) -> np.ndarray:
        nonlocal iterations
        iterations += 1
        return flat - step(flat.reshape(given.shape)).ravel()

    system = LinearOperator((given.size, given.size), matvec=apply, dtype=given.dtype)
    solution, failed = cg(system, given.ravel(), rtol=tolerance, maxiter=_MAX_ITERATIONS)
    return solution.reshape(given.shape), iterations, not failed
