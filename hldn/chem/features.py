"""Molecules as packed graphs, identical for every spelling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from rdkit import Chem, rdBase

from hldn.chem.contributions import contributions
from hldn.chem.reading import Canonical, canonical, parse
from hldn.chem.scan import DOUBLE, ELEMENTS, TRIPLE, scan
from hldn.graphs import Graphs, offsets
from hldn.spec import Features
from hldn.trees.spanning import adjacency

VERSION = 1  # of the columns below; saved models and caches record it

#: Categorical columns and their numbers of values. The last value also stands for all others.
ATOM_CATEGORIES = {
    "element": ELEMENTS,
    "outer_electrons": 13,
    "aromatic": 2,
    "hydrogens": 5,
    "charge": 9,  # −3 to +4, then any other
    "degree": 7,
    "pi_bonds": 3,
    "smallest_ring": 10,
    "ring_bonds": 5,
    "stereo": 3,
}
BOND_CATEGORIES = {"type": 5, "in_ring": 2, "stereo": 3}
#: Continuous columns and their units.
ATOM_VALUES = {"logp": 0.4, "refractivity": 5.0, "polar_area": 15.0, "mass": 50.0}

ATOMS = Features(tuple(ATOM_CATEGORIES.values()), len(ATOM_VALUES), basic=1)
BONDS = Features(tuple(BOND_CATEGORIES.values()), basic=1)

_TABLE = Chem.GetPeriodicTable()
_OUTER_ELECTRONS = np.array([_TABLE.GetNOuterElecs(number) for number in range(ELEMENTS)])
_MASSES = np.array([_TABLE.GetAtomicWeight(number) for number in range(ELEMENTS)])
CHUNK = 2048


class Featurized(NamedTuple):
    """The molecules that could be read.

    Attributes:
        rows: For each graph, its position in the input.
        smiles: For each graph, canonical SMILES whose atoms are its nodes, in order.
        failures: The reason for each other position.
    """

    graphs: Graphs
    rows: np.ndarray
    smiles: list[str]
    failures: dict[int, str]


def featurize(molecules: Sequence[str | Chem.Mol]) -> Featurized:
    """Graphs with `ATOMS` and `BONDS` columns, from SMILES or sanitised molecules."""
    read: dict[int, Canonical] = {}
    failures = {}
    with rdBase.BlockLogs():
        for row, molecule in enumerate(molecules):
            try:
                read[row] = canonical(parse(molecule) if isinstance(molecule, str) else molecule)
            except ValueError as error:  # ours, or RDKit's when it cannot write the molecule
                failures[row] = str(error)
    spelled = list(read.values())
    parts = [_graphs(spelled[at : at + CHUNK]) for at in range(0, max(len(spelled), 1), CHUNK)]
    rows = np.fromiter(read, np.int64)
    return Featurized(Graphs.concatenate(parts), rows, [m.smiles for m in spelled], failures)


def _graphs(molecules: list[Canonical]) -> Graphs:
    smiles = [molecule.smiles for molecule in molecules]
    scanned = scan(smiles)
    element, aromatic, hydrogens, charge = scanned.atoms.T
    ends, bond_type = scanned.bonds[:, :2], scanned.bonds[:, 2]
    atom_counts, bond_counts = scanned.counts.T
    atom_starts, bond_starts = offsets(atom_counts), offsets(bond_counts)
    local_ends = ends - np.repeat(atom_starts[:-1], bond_counts)[:, None]
    bond_ring, atom_ring = _smallest_rings(np.ascontiguousarray(ends.T), len(element))

    def per_atom(bond_values: np.ndarray) -> np.ndarray:
        return np.bincount(ends.ravel(), np.repeat(bond_values, 2), len(element))

    atom_stereo, bond_stereo = np.zeros(len(element)), np.zeros(len(ends))
    for index, molecule in enumerate(molecules):
        for atom, label in molecule.centres:
            atom_stereo[atom_starts[index] + atom] = label
        for *pair, label in molecule.double_bonds:
            own = slice(bond_starts[index], bond_starts[index + 1])
            bond_stereo[own][(local_ends[own] == sorted(pair)).all(axis=1)] = label

    categories = {
        "element": element,
        "outer_electrons": _OUTER_ELECTRONS[element],
        "aromatic": aromatic,
        "hydrogens": hydrogens,
        "charge": np.where(charge < -3, ATOM_CATEGORIES["charge"], charge + 3),
        "degree": per_atom(np.ones(len(ends))),
        "pi_bonds": per_atom((bond_type == DOUBLE) + 2 * (bond_type == TRIPLE)),
        "smallest_ring": atom_ring,
        "ring_bonds": per_atom(bond_ring > 0),
        "stereo": atom_stereo,
    }
    columns = [np.minimum(categories[name], size - 1) for name, size in ATOM_CATEGORIES.items()]
    values = np.column_stack([contributions(smiles, scanned, atom_ring), _MASSES[element]])
    x = np.column_stack([*columns, values / list(ATOM_VALUES.values())])
    return Graphs(
        x=x.astype(np.float32).astype(np.float16),
        edges=local_ends.astype(np.int32),
        edge_attr=np.column_stack([bond_type, bond_ring > 0, bond_stereo]).astype(np.uint8),
        node_counts=atom_counts,
        edge_counts=bond_counts,
    )


@njit(cache=True)
def _smallest_rings(ends: np.ndarray, atoms: int) -> tuple[np.ndarray, np.ndarray]:
    """The size of the smallest ring through each bond and through each atom, or 0."""
    starts, neighbours, bonds = adjacency(ends, atoms)
    bond_ring, atom_ring = np.zeros(ends.shape[1], np.int64), np.zeros(atoms, np.int64)
    visitor, distance, queue = np.full((3, atoms), -1)
    cyclic = _on_a_cycle(ends, atoms)
    for bond in np.flatnonzero(cyclic):
        source, goal = ends[:, bond]
        visitor[source], distance[source], queue[0], head, tail = bond, 1, source, 0, 1
        while visitor[goal] != bond:
            atom, head = queue[head], head + 1
            for entry in range(starts[atom], starts[atom + 1]):
                other = neighbours[entry]
                if bonds[entry] != bond and cyclic[bonds[entry]] and visitor[other] != bond:
                    visitor[other], distance[other], queue[tail] = bond, distance[atom] + 1, other
                    tail += 1
        size = bond_ring[bond] = distance[goal]
        for atom in (source, goal):
            atom_ring[atom] = min(atom_ring[atom], size) if atom_ring[atom] else size
    return bond_ring, atom_ring


@njit(cache=True)
def _on_a_cycle(ends: np.ndarray, atoms: int) -> np.ndarray:
    """In SMILES order an atom's first bond leads to its parent, and later ones close rings."""
    cyclic = np.zeros(ends.shape[1], np.bool_)
    to_parent = np.full(atoms, -1)
    for bond in range(ends.shape[1]):
        earlier, later = ends[:, bond]
        if to_parent[later] < 0:
            to_parent[later] = bond
            continue
        cyclic[bond] = True
        while earlier != later:
            earlier, later = min(earlier, later), max(earlier, later)
            cyclic[to_parent[later]] = True
            later = ends[0, to_parent[later]]
    return cyclic
