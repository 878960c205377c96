"""SplitMix64, whose one-word state is cheap enough to give every graph a stream of its own."""

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def below(stream: np.ndarray, bound: int) -> int:
    """A uniform integer in [0, bound), advancing the uint64 in `stream[0]`."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))
