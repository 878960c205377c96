"""Random graphs with planted classes and compatibilities, as in Kumar et al. (SIGMOD 2020)."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hldn.errors import UserError
from hldn.propagation.cleaning import MAX_EDGES
from hldn.propagation.compatibility import checked, skewed
from hldn.propagation.seeds import apportion

_DEGREE_LAWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "power": lambda rank: rank**-0.3,
    "triangular": lambda rank: rank,
    "uniform": np.ones_like,
}


def planted(
    num_nodes: int = 10_000,
    mean_degree: float = 50,
    *,
    num_classes: int = 3,
    skew: float = 3,
    compatibility: ArrayLike | None = None,
    class_shares: Sequence[float] | None = None,
    degree_law: str = "power",
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a simple undirected graph whose classes link as H says.

    With class shares α, exactly m·α_a·H_ab of the m edges, rounded, go from class a to class b.
    Outgoing and incoming ends are each dealt to a class's nodes by the degree law, in independent
    orders, and paired at random; the few loops and repeats are drawn again. The defaults are the
    published setting.

    Args:
        compatibility: H. It replaces `num_classes` and `skew`, which otherwise give `skewed`.
        class_shares: α, equal by default. With unequal shares, the graph's own H is not the given.
        degree_law: `power` (degree ∝ rank^−0.3), `triangular` or `uniform`.

    Returns:
        (2, m) int32 edges, each listed once, and (n,) classes.
    """
    h = skewed(num_classes, skew) if compatibility is None else checked(compatibility)
    k = len(h)
    shares = np.ones(k) if class_shares is None else np.asarray(class_shares, float)
    if shares.shape != (k,) or not (shares > 0).all():
        raise UserError(f"Give one positive share for each of the {k} classes, not {class_shares}.")
    if degree_law not in _DEGREE_LAWS:
        raise UserError(f"degree_law must be one of {', '.join(_DEGREE_LAWS)}, not {degree_law!r}.")
    if not (num_nodes > 0 and 1 <= num_nodes * mean_degree / 2 <= MAX_EDGES):
        raise UserError(f"A planted graph needs between 1 and {MAX_EDGES:,} edges.")

    sizes = apportion(num_nodes, shares)
    counts = apportion(round(num_nodes * mean_degree / 2), shares[:, None] * h)
    undirected = np.triu(counts) + np.tril(counts, -1).T
    possible = np.outer(sizes, sizes) - np.diag(sizes * (sizes + 1) // 2)
    if not sizes.all() or (undirected > possible / 2).any():
        raise UserError(
            f"{num_nodes} nodes are too few for {k} classes of these shares at a mean degree of "
            f"{mean_degree:g}. Use more nodes or a lower degree."
        )

    rng = np.random.default_rng(seed)
    members = np.split(rng.permutation(num_nodes).astype(np.int32), np.cumsum(sizes)[:-1])
    labels = np.empty(num_nodes, np.int64)
    for label, nodes in enumerate(members):
        labels[nodes] = label

    def deal(nodes: np.ndarray, per_partner: np.ndarray) -> list[np.ndarray]:
        law = _DEGREE_LAWS[degree_law](np.arange(1.0, len(nodes) + 1))
        ends = np.repeat(rng.permutation(nodes), apportion(per_partner.sum(), law))
        rng.shuffle(ends)
        return np.split(ends, np.cumsum(per_partner)[:-1])

    outgoing, incoming = (list(map(deal, members, table)) for table in (counts, counts.T))
    blocks = []
    for a, b in zip(*np.nonzero(undirected), strict=True):
        left, right = outgoing[a][b], incoming[b][a]
        if a != b:
            left, right = np.append(left, incoming[a][b]), np.append(right, outgoing[b][a])
        blocks.append(_simple_edges(left, right, members[a], members[b], rng))
    return np.hstack(blocks), labels


def _simple_edges(
    left: np.ndarray,
    right: np.ndarray,
    left_nodes: np.ndarray,
    right_nodes: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Join left[i] to right[i], and replace each loop or repeat by a random pair of the nodes."""
    wanted, keys = len(left), np.empty(0, np.int64)
    while len(left):
        fresh = np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right)
        keys = np.concatenate([keys, np.sort(fresh[left != right])])
        keys.sort(kind="stable")  # merges the two sorted runs
        keys = keys[np.diff(keys, prepend=-1) > 0]
        missing = wanted - len(keys)
        left, right = rng.choice(left_nodes, missing), rng.choice(right_nodes, missing)
    return np.stack([(keys >> 32).astype(np.int32), keys.astype(np.int32)])
