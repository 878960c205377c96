"""Hashes of atoms' surroundings and of scaffolds, for whole arrays of featurised molecules."""

import numpy as np

from hldn.chem.features import ATOM_CATEGORIES, BOND_CATEGORIES
from hldn.chem.scan import DOUBLE
from hldn.graphs import Graphs

SCAFFOLD_RADIUS = 8
_CHUNK_ATOMS = 2**15


def atom_column(graphs: Graphs, name: str) -> np.ndarray:
    return graphs.x[:, list(ATOM_CATEGORIES).index(name)].astype(np.int64)


def environment_hashes(graphs: Graphs) -> np.ndarray:
    """[atoms]: each atom with its charge and hydrogens, its bonds, and its neighbours' elements."""
    ends, bonds = _bonds(graphs)
    around = _refine(_hash_columns(graphs, "element", "aromatic"), ends, bonds)
    return _mix(around + _hash_columns(graphs, "charge", "hydrogens"))


def scaffold_hashes(graphs: Graphs) -> np.ndarray:
    """[graphs], equal where the Bemis-Murcko scaffolds are; 0 without a ring.

    A scaffold is the rings, the chains between them, and atoms double-bonded to either. Charges
    and stereochemistry do not count. RDKit's own routine is cubic in the number of atoms.
    """
    return np.concatenate([_scaffolds(graphs.take(rows)) for rows in graphs.chunks(_CHUNK_ATOMS)])


def _scaffolds(graphs: Graphs) -> np.ndarray:
    ends, bonds = _bonds(graphs)
    core = np.ones(len(graphs.x), bool)
    while True:  # strip leaves until none is left
        degree = np.bincount(ends[:, core[ends].all(axis=0)].ravel(), minlength=len(core))
        if np.array_equal(core, core := degree > 1):
            break
    kept = core[ends].all(axis=0) | (core[ends].any(axis=0) & (bonds == DOUBLE))
    keys = _hash_columns(graphs, "element", "aromatic", "smallest_ring")
    for _ in range(SCAFFOLD_RADIUS):
        keys = _refine(keys, ends[:, kept], bonds[kept])
    return np.add.reduceat(keys * core, graphs.node_ptr[:-1])


def _bonds(graphs: Graphs) -> tuple[np.ndarray, np.ndarray]:
    """[2, bonds] of atoms numbered across all the graphs, and [bonds] of types."""
    ends = graphs.edges.T + np.repeat(graphs.node_ptr[:-1], graphs.edge_counts)
    return ends, graphs.edge_attr[:, list(BOND_CATEGORIES).index("type")].astype(np.uint64)


def _refine(keys: np.ndarray, ends: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    """One Weisfeiler-Lehman round."""
    refined = keys.copy()
    for near, far in (ends, ends[::-1]):
        np.add.at(refined, near, _mix(keys[far] + bonds))
    return _mix(refined)


def _hash_columns(graphs: Graphs, *names: str) -> np.ndarray:
    keys = np.zeros(len(graphs.x), np.uint64)
    for name in names:
        keys = _mix(keys + atom_column(graphs, name).astype(np.uint64))
    return keys


def _mix(keys: np.ndarray) -> np.ndarray:
    keys = (keys + 1) * 0x9E3779B97F4A7C15
    return (keys ^ (keys >> 29)) * 0xBF58476D1CE4E5B9
