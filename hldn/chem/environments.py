"""Hashes of atoms' surroundings and of scaffolds, for whole arrays of featurised molecules."""

import numpy as np

from hldn.chem.features import ATOM_CATEGORIES, BOND_CATEGORIES
from hldn.chem.scan import DOUBLE
from hldn.graphs import Graphs
from hldn.hashing import hash_rows, refine

SCAFFOLD_RADIUS = 8
_CHUNK_ATOMS = 2**15


def atom_column(graphs: Graphs, name: str) -> np.ndarray:
    return graphs.x[:, list(ATOM_CATEGORIES).index(name)].astype(np.int64)


def environment_hashes(graphs: Graphs) -> np.ndarray:
    """[atoms]: each atom with its charge and hydrogens, its bonds, and its neighbours' elements."""
    ends, bonds = _bonds(graphs)
    around = refine(_hash_columns(graphs, "element", "aromatic"), ends, bonds)
    return around + _hash_columns(graphs, "charge", "hydrogens")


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
        degree = np.bincount(ends[0, core[ends].all(axis=0)], minlength=len(core))
        if np.array_equal(core, core := degree > 1):
            break
    kept = core[ends].all(axis=0) | (core[ends].any(axis=0) & (bonds == DOUBLE))
    keys = _hash_columns(graphs, "element", "aromatic", "smallest_ring")
    ends, bonds = ends.compress(kept, axis=1), bonds[kept]
    for _ in range(SCAFFOLD_RADIUS):
        keys = refine(keys, ends, bonds)
    return np.add.reduceat(keys * core, graphs.node_ptr[:-1])


def _bonds(graphs: Graphs) -> tuple[np.ndarray, np.ndarray]:
    """Each bond in both directions: [2, edges] of atoms, and [edges] of types."""
    types = graphs.edge_attr[:, list(BOND_CATEGORIES).index("type")]
    return graphs.edge_index(), np.tile(types, 2).astype(np.uint64)


def _hash_columns(graphs: Graphs, *names: str) -> np.ndarray:
    return hash_rows(np.column_stack([atom_column(graphs, name) for name in names]))
