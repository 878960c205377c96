"""Heavy-light chains, and the order in which a network folds them up.

States live in numbered slots; slot v < nodes holds node v. Three kinds of operation fill the rest:

    MERGE   segment  = φ(upper segment, lower segment, heavy edge)
    LIGHT   sum     += φ2(whole chain, light edge)
    ABSORB  segment  = φ3(node, sum)

Each operation gets a step, with `step % KINDS` its kind. A step depends only on earlier steps, so
all of its operations run as one matrix product. KINDS consecutive steps make a level.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from hldn.trees.randomness import below
from hldn.trees.spanning import NONE, Forest, spanning_forest

MERGE, LIGHT, ABSORB = range(3)
KINDS = 3


class Operations(NamedTuple):
    """All operations of one kind, level by level.

    Attributes:
        sources: [operations, inputs] of slots.
        targets: [operations, outputs] of slots.
        edges: [operations], columns of `edge_index`; NONE for ABSORB.
        bounds: Level l is rows `bounds[l]:bounds[l + 1]`.
    """

    sources: np.ndarray
    targets: np.ndarray
    edges: np.ndarray
    bounds: list[int]


class Schedule(NamedTuple):
    """A decomposed batch.

    Attributes:
        heavy: [nodes], each node's heavy child or NONE.
        operations: Indexed by kind.
        roots: [components], their root nodes.
        sizes: [components], their numbers of nodes.
        tops: [components], the slots that end up summarising them.
    """

    forest: Forest
    heavy: np.ndarray
    operations: tuple[Operations, ...]
    slots: int
    roots: np.ndarray
    sizes: np.ndarray
    tops: np.ndarray

    @property
    def levels(self) -> int:
        return len(self.operations[MERGE].bounds) - 1


def decompose(
    edge_index: np.ndarray,
    ptr: np.ndarray,
    seeds: np.ndarray,
    roots: np.ndarray | None = None,
    by_height: bool = True,
) -> Schedule:
    """Draw a heavy-light decomposition of every graph in a batch.

    Args:
        ptr: [graphs + 1], where each graph's nodes start.
        seeds: [graphs]. A graph's decomposition depends on its own seed and edges alone.
        roots: [graphs] of nodes; random if None.
        by_height: Merge neighbouring segments as soon as both are ready, which needs O(log n)
            levels on most trees. Otherwise split chains at random, as the paper does.
    """
    streams = seeds.astype(np.uint64)
    roots = np.full(len(seeds), NONE) if roots is None else roots
    forest = spanning_forest(np.ascontiguousarray(edge_index), ptr, roots, streams)
    heavy, sizes = _heavy_children(forest)
    table, slots, tops = _fold_chains(forest, heavy, ptr, streams, by_height)
    columns, bounds = _sort_by_kind_and_level(table)
    operations = []
    for kind, levels in enumerate(bounds):
        rows = slice(levels[0], levels[-1])
        sources, targets, edges = (column[rows] for column in columns)
        sources = sources[:, :1].copy() if kind == LIGHT else sources
        operations.append(Operations(sources, targets, edges, (levels - levels[0]).tolist()))
    roots = np.flatnonzero(forest.parent == NONE)
    return Schedule(forest, heavy, tuple(operations), slots, roots, sizes[roots], tops[roots])


@njit(cache=True)
def _heavy_children(forest: Forest) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.ones(len(forest.parent), np.int32)
    heavy = np.full(len(forest.parent), NONE, np.int32)
    for node in forest.order:
        parent = forest.parent[node]
        if parent != NONE:
            sizes[parent] += sizes[node]
            if heavy[parent] == NONE or sizes[node] > sizes[heavy[parent]]:
                heavy[parent] = node
    return heavy, sizes


@njit(cache=True, inline="always")
def _next_step(after: int, kind: int) -> int:
    return after + 1 + (kind - after - 1) % KINDS


@njit(cache=True, inline="always")
def _record(row: np.ndarray, step: int, first: int, second: int, target: int, edge: int) -> None:
    row[0], row[1], row[2], row[3], row[4] = step, first, second, target, edge


@njit(cache=True)
def _fold_chains(
    forest: Forest, heavy: np.ndarray, ptr: np.ndarray, streams: np.ndarray, by_height: bool
) -> tuple[np.ndarray, int, np.ndarray]:
    """Rows of (step, source, source, target, edge); the number of slots; each chain's last slot."""
    nodes = len(heavy)
    table = np.empty((2 * nodes, 5), np.int32)
    ready = np.full(3 * nodes, -1, np.int32)  # the step that completes each slot
    light_sum = np.full(nodes, NONE, np.int32)
    tops = np.empty(nodes, np.int64)
    # Indexed by position in the current chain. Gap g lies between positions g and g + 1, a
    # segment's slot is kept at its first position, and `other_end` links its two ends.
    chain, segment, other_end, gaps = np.empty((4, nodes), np.int32)
    rows, slots = 0, nodes
    for head in forest.order:
        parent = forest.parent[head]
        if parent != NONE and heavy[parent] == head:
            continue

        length, node = 0, head
        while node != NONE:
            chain[length], segment[length] = node, node
            other_end[length], gaps[length] = length, length
            if light_sum[node] != NONE:
                total = int(light_sum[node])
                step = ready[slots] = _next_step(int(ready[total]), ABSORB)
                _record(table[rows], step, node, total, slots, NONE)
                segment[length] = slots
                rows, slots = rows + 1, slots + 1
            length, node = length + 1, heavy[node]

        open_gaps, deadline = length - 1, MERGE
        if not by_height:
            # Closing the gaps in a random order builds the same tree as splitting at random.
            graph = np.searchsorted(ptr, head, side="right") - 1
            for last in range(open_gaps - 1, 0, -1):
                pick = below(streams[graph : graph + 1], last + 1)
                gaps[last], gaps[pick] = gaps[pick], gaps[last]
            deadline = KINDS * len(ready)
        while open_gaps:
            kept = 0
            for gap in gaps[:open_gaps]:
                first, last = other_end[gap], other_end[gap + 1]
                upper, lower = segment[first], segment[gap + 1]
                step = _next_step(max(ready[upper], ready[lower]), MERGE)
                if step > deadline:
                    gaps[kept] = gap
                    kept += 1
                    continue
                _record(table[rows], step, upper, lower, slots, forest.parent_edge[chain[gap + 1]])
                ready[slots], segment[first] = step, slots
                other_end[first], other_end[last] = last, first
                rows, slots = rows + 1, slots + 1
            open_gaps, deadline = kept, deadline + KINDS

        tops[head] = segment[0]
        if parent != NONE:
            if light_sum[parent] == NONE:
                light_sum[parent] = slots
                slots += 1
            step = _next_step(ready[segment[0]], LIGHT)
            _record(
                table[rows], step, segment[0], NONE, light_sum[parent], forest.parent_edge[head]
            )
            ready[light_sum[parent]] = max(ready[light_sum[parent]], step)
            rows += 1
    return table[:rows], slots, tops


@njit(cache=True)
def _sort_by_kind_and_level(table: np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """A counting sort into (sources, targets, edges), with [KINDS, levels + 1] row bounds."""
    levels = 0
    for step in table[:, 0]:
        levels = max(levels, step // KINDS + 1)
    bounds = np.zeros((KINDS, levels + 1), np.int64)
    for step in table[:, 0]:
        bounds[step % KINDS, step // KINDS + 1] += 1
    bounds = np.cumsum(bounds).reshape(bounds.shape)
    cursor = bounds.copy()
    sources = np.empty((len(table), 2), np.int64)
    targets = np.empty((len(table), 1), np.int64)
    edges = np.empty(len(table), np.int64)
    for row in range(len(table)):
        level, kind = divmod(table[row, 0], KINDS)
        to = cursor[kind, level]
        cursor[kind, level] += 1
        sources[to, 0], sources[to, 1] = table[row, 1], table[row, 2]
        targets[to, 0], edges[to] = table[row, 3], table[row, 4]
    return (sources, targets, edges), bounds
