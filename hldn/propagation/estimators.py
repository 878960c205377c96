"""Estimates of H from the seeds alone, after Kumar, Langton and Gatterbauer (SIGMOD 2020).

Each returns a (k, k) array whose rows are non-negative and sum to 1. They search over the reduced
matrix S of `compatibility`, which needs no constraints and suits unequal classes too.
"""

import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import GraphLike
from hldn.propagation.compatibility import basis, expand, reduce
from hldn.propagation.cycles import without_own_cycles
from hldn.propagation.paths import MAX_LENGTH, paths_from_seeds
from hldn.propagation.seeds import Seeds

GROWTH = 100.0
_START_RADIUS = 0.3  # about the size of a random start's eigenvalues
_MAX_STEPS = 60


def mce(graph: GraphLike, labels: ArrayLike) -> np.ndarray:
    """Myopic estimation: the H nearest to the row-normalised counts of edges between seeds.

    Given the labels of all nodes, this is the gold standard.
    """
    seeds = Seeds.on(graph, labels)
    seeds.require_every_class()
    counts = seeds.by_class(paths_from_seeds(seeds, 1))
    return expand(_targets(counts, seeds.shares)[0], seeds.shares)


def lce(graph: GraphLike, labels: ArrayLike) -> np.ndarray:
    """Linear estimation: minimise ‖X − WXH‖², which is a Lyapunov equation in S."""
    seeds = Seeds.on(graph, labels)
    seeds.require_every_class()
    own = seeds.spread(basis(seeds.shares), np.float64)
    near, own = (x[:, : seeds.num_classes - 1] for x in (seeds.graph.multiply(own), own))
    values, vectors = np.linalg.eigh(near.T @ near)
    cross = vectors.T @ (near.T @ own) @ vectors
    solution = (cross + cross.T) / (values[:, None] + values + 1e-9 * (values.max() or 1))
    return expand(vectors @ solution @ vectors.T, seeds.shares)


def dce(
    graph: GraphLike,
    labels: ArrayLike,
    *,
    max_length: int = MAX_LENGTH,
    growth: float = GROWTH,
    restarts: int = 10,
    seed: int = 0,
) -> np.ndarray:
    """Distant estimation: minimise E = Σ_ℓ λ^(ℓ−1) ‖H^ℓ − P^(ℓ)‖² over path lengths ℓ.

    P^(ℓ) holds the row-normalised `path_counts`, less the cycles that clustering adds. The fit
    takes fifth roots, which blow mere noise up into a strong H. So if the counts show no
    significant pattern, H is shrunk towards flat. That leaves LinBP's labels as they were.

    Args:
        growth: λ. Larger values trust the many long paths more than the few short ones.
        restarts: Starts besides the flat H. With 0 this is the paper's DCE, otherwise its DCEr.
        seed: Draws the restarts.
    """
    seeds = Seeds.on(graph, labels)
    seeds.require_every_class()
    paths = without_own_cycles(seeds, paths_from_seeds(seeds, max_length))
    counts = np.maximum(seeds.by_class(paths), 0)
    fitted = fit_paths(counts, seeds.shares, growth=growth, restarts=restarts, seed=seed)
    return seeds.shares + _confidence(seeds, paths) * (fitted - seeds.shares)


def fit_paths(
    counts: np.ndarray,
    shares: np.ndarray,
    *,
    growth: float = GROWTH,
    restarts: int = 10,
    seed: int = 0,
) -> np.ndarray:
    """The optimisation step of `dce`, whose cost does not depend on the graph.

    All starts descend together by Gauss–Newton steps, halved whenever one fails to lower E.
    """
    if not 0 < growth < np.inf or restarts < 0:
        raise UserError("DCE needs a growth above 0, and 0 or more restarts.")
    targets = _targets(counts, shares)
    # A length without paths says nothing; counting it as flat would pull H towards flat.
    weights = growth ** np.arange(len(counts), dtype=float) * counts.any(axis=(1, 2))
    points = _starts(targets, restarts, np.random.default_rng(seed))
    energies, _, steps = energy(points, targets, weights)
    active = np.arange(len(points))
    for _ in range(_MAX_STEPS):
        trials = points[active] + steps[active]
        trial_energies, _, trial_steps = energy(trials, targets, weights)
        better = trial_energies < energies[active]
        moved = active[better]
        steps[active] /= 2
        points[moved], energies[moved] = trials[better], trial_energies[better]
        steps[moved] = trial_steps[better]
        active = active[np.abs(steps[active]).max(axis=(1, 2)) > 1e-4]
        if not len(active):
            break
    return expand(points[energies.argmin()], shares)


def energy(
    points: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Σ_ℓ weights[ℓ]·‖S^ℓ − targets[ℓ]‖², its gradient and its Gauss–Newton step, for each S.

    In the eigenbasis of S, with eigenvalues μ, a change dS moves entry (i, j) of S^ℓ by dS[i, j]
    times Σ_r μ_i^r·μ_j^(ℓ−1−r). So the Gauss–Newton matrix is diagonal there.

    Args:
        points: (starts, k − 1, k − 1) symmetric matrices S.
        targets: (lengths, k − 1, k − 1) symmetric matrices.
    """
    values, vectors = np.linalg.eigh(points)
    powers = values ** np.arange(len(targets) + 1)[:, None, None]
    slopes = np.ones((len(targets), *points.shape))
    for length in range(1, len(targets)):
        slopes[length] = slopes[length - 1] * values[:, :, None] + powers[length, :, None, :]
    errors = powers[1:, :, :, None] * np.eye(points.shape[1])
    errors -= vectors.mT @ targets[:, None] @ vectors
    half_gradient = np.einsum("l,lsij,lsij->sij", weights, slopes, errors)
    curvature = np.einsum("l,lsij,lsij->sij", weights, slopes, slopes)
    step = np.clip(-half_gradient / (curvature + 1e-12), -0.5, 0.5)
    energies = np.einsum("l,lsij,lsij->s", weights, errors, errors)
    return energies, vectors @ (2 * half_gradient) @ vectors.mT, vectors @ step @ vectors.mT


def _confidence(seeds: Seeds, paths: np.ndarray) -> float:
    """Near 0 if the classes' paths differ no more than their seeds' do, and otherwise 1.

    Each length gives a ratio of the variation between classes to that within them. With random
    labels it is roughly χ²/df, for the df free entries of H.
    """
    k, ratios = seeds.num_classes, [0.0]
    for per_seed in np.maximum(paths, 0):
        counts = seeds.by_class(per_seed)
        if not counts.any():
            continue
        totals = counts.sum(axis=1, keepdims=True) + 1e-300
        overall = counts.sum(axis=0) / totals.sum() + 1e-9
        between = ((counts - totals * overall) ** 2 / totals / overall).sum()
        share = per_seed.sum(axis=1, keepdims=True) / totals[seeds.classes]
        residuals = (per_seed - share * counts[seeds.classes]) ** 2 / np.maximum(1 - share, 1e-3)
        within = (seeds.by_class(residuals) / totals / overall).sum()
        ratios.append(between / max(within, k * (k - 1)))  # no less than the noise of counting
    df = k * (k - 1) / 2
    deviations = (np.cbrt(max(ratios)) - 1 + 2 / (9 * df)) / np.sqrt(2 / (9 * df))  # to normal
    return float(np.clip(deviations - 2, 0.01, 1))


def _targets(counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each P^(ℓ), reduced. A class without paths gets a flat row."""
    totals = counts.sum(axis=2, keepdims=True)
    flat = np.broadcast_to(shares, counts.shape).copy()
    return reduce(np.divide(counts, totals, out=flat, where=totals > 0), shares)


def _starts(targets: np.ndarray, restarts: int, rng: np.random.Generator) -> np.ndarray:
    """The flat H, the real roots of the odd lengths' targets, then random signs in ± pairs."""
    size = targets.shape[1]
    starts = [np.zeros((size, size))]
    for length in range(1, len(targets) + 1, 2)[::-1]:
        values, vectors = np.linalg.eigh(targets[length - 1])
        starts.append(vectors * np.sign(values) * np.abs(values) ** (1 / length) @ vectors.T)
    while len(starts) <= restarts:
        signs = np.tril(rng.choice([-1.0, 1.0], (size, size)))
        offset = (signs + np.tril(signs, -1).T) * _START_RADIUS / np.sqrt(size)
        starts += [offset, -offset]
    return np.stack(starts[: restarts + 1])
