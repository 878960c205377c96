"""A small graph beside the merge tree that GraphHLDN builds over it, as in the paper's Figure 1."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from hldn import plots
from hldn.errors import UserError
from hldn.trees.schedule import ABSORB, LIGHT, MERGE, Schedule, decompose
from hldn.trees.spanning import NONE

MAX_NODES = 200
COLOURS = [colormaps["Set3"](index) for index in (4, 3, 6, 2, 5, 0, 7, 9, 10)]
HEAVY: dict = {"color": "#333333", "linewidth": 3.5}
THIN: dict = {"color": "#333333", "linewidth": 1.2}
DASHED: dict = THIN | {"linestyle": "--"}
DROPPED: dict = {"color": "#d62728", "linewidth": 1.5, "linestyle": ":"}


def draw_molecule(smiles: str, path: str | Path, seed: int = 0) -> None:
    """Write a PNG of one random decomposition, with each atom's element and number."""
    from rdkit.Chem import rdDepictor

    from hldn.chem.reading import parse

    molecule = parse(smiles)
    _check_size(molecule.GetNumAtoms())
    rdDepictor.Compute2DCoords(molecule)
    bonds = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in molecule.GetBonds()]
    draw_graph(
        np.array(bonds, int).reshape(-1, 2).T,
        path,
        seed,
        labels=[f"{atom.GetSymbol()}{atom.GetIdx()}" for atom in molecule.GetAtoms()],
        positions=molecule.GetConformer().GetPositions()[:, :2],
    )


def draw_graph(
    edge_index: np.ndarray,
    path: str | Path,
    seed: int = 0,
    root: int | None = None,
    labels: Sequence[str] | None = None,
    positions: np.ndarray | None = None,
) -> None:
    """Write a PNG of one random decomposition of [2, edges], with a colour for each heavy chain.

    Without [nodes, 2] `positions`, the spanning tree hangs from its root.
    """
    edge_index = np.asarray(edge_index, np.int64)
    labels = labels or [str(node) for node in range(edge_index.max(initial=-1) + 1)]
    _check_size(len(labels))
    roots = None if root is None else np.array([root])
    schedule = decompose(edge_index, np.array([0, len(labels)]), np.array([seed]), roots)
    colours = _chain_colours(schedule)
    width = max(5.5, 0.3 * len(labels))
    with plots.panels(Path(path), 2, (width, 0.7 * width)) as (left, right):
        _draw_nodes(left, _draw_chains(left, schedule, edge_index, positions), labels, colours)
        _draw_nodes(right, _draw_merges(right, schedule), labels, colours)
        left.set_title("Heavy chains (thick), light edges (dashed), dropped (dotted)")
        right.set_title("Merge tree: φ (squares), light children (dashed)")


def _check_size(nodes: int) -> None:
    if not 0 < nodes <= MAX_NODES:
        raise UserError(f"A drawing takes 1 to {MAX_NODES} nodes, and this graph has {nodes}.")


def _chain_colours(schedule: Schedule) -> dict[int, tuple]:
    colours: dict[int, tuple] = {}
    chains = 0
    for node in schedule.forest.order[::-1]:
        parent = schedule.forest.parent[node]
        if parent != NONE and schedule.heavy[parent] == node:
            colours[node] = colours[parent]
        else:
            colours[node], chains = COLOURS[chains % len(COLOURS)], chains + 1
    return colours


def _hang(children: dict[int, list[int]], roots: np.ndarray) -> dict[int, np.ndarray]:
    """Positions with leaves side by side, and each parent one row above its children's middle."""
    positions: dict[int, np.ndarray] = {}
    columns = iter(range(2 * MAX_NODES))

    def place(node: int, row: int) -> float:
        below = [place(child, row - 1) for child in children[node]]
        positions[node] = np.array([np.mean(below) if below else next(columns), row])
        return positions[node][0]

    for root in roots:
        place(root, 0)
    return positions


def _draw_chains(
    panel: Axes, schedule: Schedule, edge_index: np.ndarray, given: np.ndarray | None
) -> dict[int, np.ndarray]:
    parent = schedule.forest.parent
    children = {node: np.flatnonzero(parent == node).tolist() for node in range(len(parent))}
    positions = _hang(children, schedule.roots) if given is None else dict(enumerate(given))
    for a, b in {tuple(sorted(ends)) for ends in edge_index.T.tolist()}:
        in_tree = DASHED if a == parent[b] or b == parent[a] else DROPPED
        style = HEAVY if a == schedule.heavy[b] or b == schedule.heavy[a] else in_tree
        panel.plot(*np.column_stack([positions[a], positions[b]]), **style)
    for root in schedule.roots:
        panel.plot(*positions[root], "o", markersize=25, color=HEAVY["color"])
    if given is not None:
        panel.set_aspect("equal", adjustable="datalim")
    return positions


def _draw_merges(panel: Axes, schedule: Schedule) -> dict[int, np.ndarray]:
    """A node, the sum of its light children and their union are drawn as one."""
    merges, lights, absorbs = (schedule.operations[kind] for kind in (MERGE, LIGHT, ABSORB))
    shown_as = np.arange(schedule.slots)
    shown_as[absorbs.sources[:, 1]] = shown_as[absorbs.targets[:, 0]] = absorbs.sources[:, 0]
    children: dict[int, list[int]] = defaultdict(list)
    for operations in (merges, lights):
        for sources, (target,) in zip(operations.sources, operations.targets, strict=True):
            children[shown_as[target]] += shown_as[sources].tolist()
    positions = _hang(children, shown_as[schedule.tops])
    nodes = len(schedule.heavy)
    for slot, position in positions.items():
        for child in children[slot]:
            line = np.column_stack([position, positions[child]])
            panel.plot(*line, **(DASHED if slot < nodes else THIN))
    for slot in merges.targets[:, 0]:
        panel.plot(*positions[slot], "s", markersize=9, color="#ffd92f", markeredgecolor="#333333")
    return positions


def _draw_nodes(
    panel: Axes, positions: dict[int, np.ndarray], labels: Sequence[str], colours: dict[int, tuple]
) -> None:
    for node, label in enumerate(labels):
        x, y = positions[node]
        panel.plot(x, y, "o", markersize=19, color=colours[node], markeredgecolor="#333333")
        panel.text(x, y, label, ha="center", va="center", fontsize=7)
    panel.margins(0.07)
    panel.set_axis_off()
