"""The published recipe in straightforward float64 SciPy: the baseline for speed and for labels."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import eigsh

LENGTHS = 5
GROWTH = 100.0
STARTS = 10


def adjacency(edges: np.ndarray, num_nodes: int) -> sparse.csr_array:
    listed = sparse.csr_array((np.ones(edges.shape[1]), tuple(edges)), (num_nodes, num_nodes))
    return listed.maximum(listed.T)


def label(w: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """DCE with restarts, then ten iterations of LinBP at half the convergence bound."""
    k = labels.max() + 1
    x = np.eye(k)[labels] * (labels >= 0)[:, None]
    centred = _estimate(_statistics(w, x), k) - 1 / k
    radius = abs(eigsh(w, k=1, return_eigenvectors=False)[0])
    scaled = centred * 0.5 / (radius * np.abs(np.linalg.eigvalsh(centred)).max())
    beliefs = given = x - (labels >= 0)[:, None] / k
    for _ in range(10):
        beliefs = given + w @ beliefs @ scaled
    return beliefs.argmax(axis=1)


def _statistics(w: sparse.csr_array, x: np.ndarray) -> list[np.ndarray]:
    degrees = w.sum(axis=1)[:, None]
    ends = [w @ x]
    ends.append(w @ ends[0] - degrees * x)
    while len(ends) < LENGTHS:
        ends.append(w @ ends[-1] - (degrees - 1) * ends[-2])
    counts = [x.T @ end for end in ends]
    return [count / np.maximum(count.sum(axis=1, keepdims=True), 1) for count in counts]


def _estimate(statistics: list[np.ndarray], k: int) -> np.ndarray:
    # H = 1/k + Σ free[p]·directions[p] is symmetric and doubly stochastic.
    differences = np.eye(k)[:-1] - np.eye(k)[-1]
    outer = [np.outer(differences[i], differences[j]) for i in range(k - 1) for j in range(i + 1)]
    directions = np.array([(pair + pair.T) / (1 + (pair == pair.T).all()) for pair in outer])

    def energy(free: np.ndarray) -> tuple[float, np.ndarray]:
        h = 1 / k + np.tensordot(free, directions, 1)
        powers = [np.linalg.matrix_power(h, power) for power in range(LENGTHS + 1)]
        value, gradient = 0.0, np.zeros((k, k))
        for length, observed in enumerate(statistics, start=1):
            error, weight = powers[length] - observed, GROWTH ** (length - LENGTHS + 2)
            value += weight * (error**2).sum()
            for r in range(length):
                gradient += 2 * weight * powers[r] @ error @ powers[length - 1 - r]
        return value, np.tensordot(directions, gradient)

    starts = np.random.default_rng(0).choice([-0.1, 0.1], (STARTS, len(directions)))
    fits = [minimize(energy, start, jac=True, method="BFGS") for start in starts]
    return 1 / k + np.tensordot(min(fits, key=lambda fit: fit.fun).x, directions, 1)
