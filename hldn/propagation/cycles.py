"""Cycles that return to their own seed, which pass for paths between two seeds of one class."""

import numba
import numpy as np

from hldn.propagation.seeds import Seeds

_SLACK = 1.25  # chance alone rarely puts a seed on this many times its expected cycles
_FIRST_BUDGET = 1_000_000  # steps
_ERROR = 0.005  # of a class's paths to itself


def without_own_cycles(seeds: Seeds, paths: np.ndarray) -> np.ndarray:
    """The result of `paths_from_seeds`, less the cycles that clustering adds.

    In a graph without clustering, a seed with r paths to the other seeds, which have R among
    themselves, lies on about r²/R cycles. Those are as informative as any path, and removing them
    would starve the diagonal when seeds are few. Only cycles beyond that are removed.

    A seed costs about d³ steps. Small graphs are counted in full. On large ones a growing random
    sample of the seeds stands for the rest, until its error is negligible.
    """
    if len(paths) < 3:
        return paths
    total = len(seeds.nodes)
    own_class = (slice(2, None), np.arange(total), seeds.classes)
    order = np.random.default_rng(0).permutation(total)
    totals = paths[2:].sum(axis=2).T[order]
    allowed = _ERROR * paths[own_class].sum(axis=1) / seeds.num_classes
    cycles, done = np.zeros((total, 3)), 0
    budget = _FIRST_BUDGET
    while True:
        done += count_cycles(*seeds.graph.arrays, seeds.nodes[order[done:]], budget, cycles[done:])
        own = cycles[:done, : totals.shape[1]]
        outward = np.maximum(totals[:done] - own, 0)
        between_others = totals.sum(axis=0) - total * own.mean(axis=0) - 2 * outward
        expected = outward**2 / np.maximum(between_others, outward + 1e-300)
        excess = np.maximum(own - _SLACK * expected, 0)
        error = (total - done) * np.sqrt((excess**2).mean(axis=0) / done)
        if done == total or (done >= 4 and (error <= allowed).all()):
            break
        budget *= 2

    removed = np.tile(excess.mean(axis=0), (total, 1))
    removed[order[:done]] = excess
    left, paths = paths[own_class] - removed.T, paths.copy()
    # Where all paths were cycles, rounding must not leave any.
    paths[own_class] = np.where(abs(left) > 1e-6 * paths[own_class], left, 0)
    return paths


@numba.njit(cache=True)
def count_cycles(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    nodes: np.ndarray,
    budget: int,
    cycles: np.ndarray,
) -> int:
    """Fill `cycles` for the lengths 3, 4 and 5, until `budget` steps are spent; return how far.

    `one` and `two` hold the paths of one and two steps from the seed. A cycle is two of them that
    meet at a node or across an edge, less the pairs that would turn back there.
    """
    weighted = len(weights) > 0
    one, two = np.zeros(len(indptr) - 1), np.zeros(len(indptr) - 1)
    seen, reached = np.zeros(len(one), np.bool_), np.empty(len(one), np.uint32)
    for number, seed in enumerate(nodes):
        if budget < 0:
            return number
        size, three, four, five = 0, 0.0, 0.0, 0.0
        for edge in range(indptr[seed], indptr[seed + 1]):
            middle = indices[edge]
            one[middle] = weights[edge] if weighted else 1.0
            for onward in range(indptr[middle], indptr[middle + 1]):
                end = indices[onward]
                if end != seed:
                    path = one[middle] * (weights[onward] if weighted else 1.0)
                    four += 2 * path * two[end]
                    two[end] += path
                    if not seen[end]:
                        seen[end], reached[size] = True, end
                        size += 1
        for end in reached[:size]:
            three += one[end] * two[end]
            budget -= indptr[end + 1] - indptr[end] + 20  # a row's first read misses the cache
            for edge in range(indptr[end], indptr[end + 1]):
                other = indices[edge]
                if other > end:
                    break
                if seen[other]:
                    w = weights[edge] if weighted else 1.0
                    five += 2 * w * (two[end] - w * one[other]) * (two[other] - w * one[end])
        cycles[number, 0], cycles[number, 1], cycles[number, 2] = three, four, five
        for end in reached[:size]:
            two[end], seen[end] = 0, False
        for middle in indices[indptr[seed] : indptr[seed + 1]]:
            one[middle] = 0
    return len(nodes)
