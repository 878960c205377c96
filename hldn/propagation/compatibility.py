"""The compatibility matrix H, and the coordinates in which it is diagonal.

H[a, b] is the share of a class-a node's neighbours that are of class b. With π the classes' shares
of edge ends, π_a·H[a, b] is symmetric, and

    H[a, b] = π_b · (1 + (B S Bᵀ)[a, b])

for a symmetric (k − 1)×(k − 1) matrix S, where B = diag(π)^−½·Q and Q is an orthonormal basis of
the complement of √π. Every S gives rows that sum to 1, and S^ℓ gives H^ℓ. For equal classes, H is
symmetric and doubly stochastic, and S is the centred H − 1/k of Gatterbauer et al. (2015).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import as_numpy
from hldn.propagation.seeds import Seeds

_TYPING_ERROR = 0.02  # 0.33 may stand for 1/3


def basis(shares: np.ndarray) -> np.ndarray:
    """B, of shape (k, k − 1)."""
    root = np.sqrt(shares)[:, None]
    return np.linalg.qr(root, mode="complete").Q[:, 1:] / root


def reduce(matrices: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The S nearest to each row-stochastic matrix in (..., k, k)."""
    b = basis(shares)
    reduced = (b.T * shares) @ matrices @ b
    return (reduced + reduced.mT) / 2


def expand(reduced: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The H of S. Any negative entries are raised to zero, and the rows balanced again."""
    b = basis(shares)
    affinity = 1 + b @ reduced @ b.T
    if affinity.min() < 0:
        affinity = np.maximum(affinity, 1e-6)
        for _ in range(200):  # symmetric Sinkhorn scaling
            scale = (affinity @ shares) ** -0.5
            affinity *= np.outer(scale, scale)
    matrix = affinity * shares
    return matrix / matrix.sum(axis=1, keepdims=True)


def skewed(num_classes: int, skew: float) -> np.ndarray:
    """The H of the published experiments, with one entry per row `skew` times the others.

    Classes pair up as (0, 1), (2, 3), …, and an odd last class prefers itself.
    """
    if num_classes < 2 or not 0 <= skew < np.inf:
        raise UserError("H needs at least two classes and a finite skew of 0 or more.")
    classes = np.arange(num_classes)
    matrix = np.ones((num_classes, num_classes))
    matrix[classes, np.minimum(classes ^ 1, num_classes - 1)] = skew
    return matrix / (skew + num_classes - 1)


def checked(given: object) -> np.ndarray:
    """A user's H as floats whose rows sum to exactly 1."""
    try:
        matrix = as_numpy(given).astype(np.float64)
    except (TypeError, ValueError):
        raise UserError("H must be a square table of numbers, one row per class.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or len(matrix) < 2:
        raise UserError(f"H must be square and at least 2×2, but its shape is {matrix.shape}.")
    if not (matrix >= 0).all():
        raise UserError("H has negative or missing entries. Each is a share between 0 and 1.")
    sums = matrix.sum(axis=1)
    row = np.abs(sums - 1).argmax()
    if abs(sums[row] - 1) > _TYPING_ERROR:
        raise UserError(f"Each row of H must sum to 1, but row {row} sums to {sums[row]:g}.")
    return matrix / sums[:, None]


@dataclass(frozen=True, eq=False)
class Compatibility:
    """H with S diagonalised, so that B S Bᵀ = vectors · diag(values) · vectorsᵀ.

    Linear methods hold beliefs as coefficients of `vectors`. That takes k − 1 columns, and each
    column propagates on its own.
    """

    matrix: np.ndarray
    shares: np.ndarray
    values: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, given: ArrayLike, seeds: Seeds) -> "Compatibility":
        matrix = checked(given)
        k = len(matrix)
        if seeds.num_classes > k:
            raise UserError(f"H is {k}×{k}, but the labels have {seeds.num_classes} classes.")
        # The least-norm stationary distribution is uniform for every symmetric H, the identity too.
        balance = np.vstack([matrix.T - np.eye(k), np.ones(k)])
        shares = np.linalg.lstsq(balance, np.eye(k + 1)[k], rcond=1e-9)[0]
        ends = shares[:, None] * matrix
        if shares.min() < 1e-9 or (np.abs(ends - ends.T).sum() > 2 * _TYPING_ERROR):
            raise UserError(
                "H fits no undirected graph: it must be symmetric, or become so when each row is "
                "multiplied by its class's share of the edges."
            )
        values, rotation = np.linalg.eigh(reduce(matrix, shares))
        return cls(
            matrix, shares, np.where(abs(values) < 1e-9, 0, values), basis(shares) @ rotation
        )

    @property
    def radius(self) -> float:
        """ρ of the centred H; 0 if it is flat."""
        return float(np.abs(self.values).max())

    def encode(self, seeds: Seeds, dtype: type = np.float32, spare: int = 0) -> np.ndarray:
        """The centred seeds X̃ as coefficients, weighted so that no class outvotes another."""
        k = seeds.num_classes
        weights = self.shares[:k] / seeds.shares
        return seeds.spread(self.vectors[:k] * weights[:, None], dtype, spare)

    def decode(self, coefficients: np.ndarray) -> np.ndarray:
        """(n, k) float32 scores."""
        k = len(self.matrix)
        decoder = (self.vectors.T / k).astype(coefficients.dtype)
        return (coefficients[:, : k - 1] @ decoder).astype(np.float32, copy=False)
