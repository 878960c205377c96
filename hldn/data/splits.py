"""Splits that keep groups of rows, such as copies of a molecule or a scaffold's, on one side."""

import numpy as np

from hldn.spec import SPLITS

Rows = dict[str, np.ndarray]


def spread(groups: np.ndarray, strata: np.ndarray, seed: int, large: float = 1.0) -> np.ndarray:
    """Lay the groups out at random along [0, 1), each taking room in proportion to its size.

    Each stratum is laid out over the whole range, so any stretch holds its share of every one.

    Args:
        groups, strata: [rows]. A group is in the stratum of its first row.
        large: Groups with more than this share of all rows go first, where training rows are.

    Returns:
        [rows], the middle of each row's group.
    """
    _, first, group, sizes = np.unique(groups, True, True, True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(sizes[order] <= max(large * len(groups), 1), kind="stable")]
    middles, stratum_in_order = np.empty(len(sizes)), strata[first[order]]
    for stratum in np.unique(stratum_in_order):
        own = order[stratum_in_order == stratum]
        middles[own] = (np.cumsum(sizes[own]) - sizes[own] / 2) / sizes[own].sum()
    return middles[group]


def cut(rows: np.ndarray, places: np.ndarray, val: float, test: float) -> Rows:
    """Training takes the start of [0, 1), then come shares for validation and testing."""
    sides = np.digitize(places, [1 - val - test, 1 - test])
    return {name: rows[sides == side] for side, name in enumerate(SPLITS)}


def cut_fold(rows: np.ndarray, places: np.ndarray, val: float, fold: int, folds: int) -> Rows:
    """The folds' test rows are a partition of `rows`."""
    own, within = np.divmod(places * folds, 1)
    turned = ((own - fold - 1) % folds + within) / folds
    sides = np.where(own == fold, 2, turned >= 1 - val - 1 / folds)
    return {name: rows[sides == side] for side, name in enumerate(SPLITS)}
