"""64-bit hashes of nodes and their surroundings. Saved models depend on these values."""

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def mix(key: np.uint64, value: int | np.uint64) -> np.uint64:
    key = (key + np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return (key ^ (key >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


@njit(cache=True, nogil=True)
def hash_rows(rows: np.ndarray) -> np.ndarray:
    """[rows] from [rows, columns] of integers."""
    keys = np.zeros(len(rows), np.uint64)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            keys[row] = mix(keys[row], rows[row, column])
    return keys


@njit(cache=True, nogil=True, boundscheck=True)
def refine(keys: np.ndarray, edge_index: np.ndarray, edge_keys: np.ndarray) -> np.ndarray:
    """One Weisfeiler-Lehman round, over [2, edges] that list both directions."""
    refined = keys.copy()
    for edge in range(edge_index.shape[1]):
        refined[edge_index[1, edge]] += mix(keys[edge_index[0, edge]], edge_keys[edge])
    for node in range(len(keys)):
        refined[node] = mix(refined[node], 0)
    return refined
