"""Each atom's share of Crippen's logP and refractivity, and of the polar surface area.

RDKit finds these by matching about a hundred patterns, which takes longer than all other work on
a molecule. The patterns see only an atom's neighbours and, for a terminal oxygen, theirs. So RDKit
is asked once for each such environment, and its answer is remembered.
"""

import numpy as np
from numba import njit
from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors

from hldn.chem.reading import parse_ignoring_valence
from hldn.chem.scan import AROMATIC, CHARGE, ELEMENT, HYDROGENS, Scanned
from hldn.graphs import offsets
from hldn.hashing import mix

OXYGEN = 8
_known: dict[int, np.ndarray] = {}


def contributions(smiles: list[str], scanned: Scanned, smallest_ring: np.ndarray) -> np.ndarray:
    """[atoms, 3] of logP, molar refractivity and TPSA, each with the atom's hydrogens included."""
    keys = _environments(scanned.atoms, scanned.bonds, smallest_ring == 3)
    unique, examples, inverse = np.unique(keys, return_index=True, return_inverse=True)
    starts = offsets(scanned.counts[:, 0])
    for key, atom in zip(unique.tolist(), examples, strict=True):
        if key not in _known:
            molecule = np.searchsorted(starts, atom, side="right") - 1
            own_keys = keys[starts[molecule] : starts[molecule + 1]].tolist()
            _known.update(zip(own_keys, ask_rdkit(smiles[molecule]), strict=True))
    return np.array([_known[key] for key in unique.tolist()]).reshape(-1, 3)[inverse]


def ask_rdkit(smiles: str) -> np.ndarray:
    with rdBase.BlockLogs():
        molecule = parse_ignoring_valence(smiles)
        with_hydrogens = Chem.AddHs(molecule)
    atoms = molecule.GetNumAtoms()
    crippen = np.array(rdMolDescriptors._CalcCrippenContribs(with_hydrogens))
    for index in range(with_hydrogens.GetNumAtoms()):
        atom = with_hydrogens.GetAtomWithIdx(index)
        if index >= atoms:
            crippen[atom.GetNeighbors()[0].GetIdx()] += crippen[index]
        elif atom.GetAtomicNum() == 1:  # a hydrogen node, whose patterns reach further
            crippen[index] = 0
    return np.column_stack([crippen[:atoms], rdMolDescriptors._CalcTPSAContribs(molecule)])


@njit(cache=True)
def _environments(atoms: np.ndarray, bonds: np.ndarray, in_three_ring: np.ndarray) -> np.ndarray:
    """A hash for each atom, of everything that the patterns can see from it."""
    seen_as = np.empty(len(atoms), np.uint64)
    near = np.empty(len(atoms), np.uint64)
    for index, atom in enumerate(atoms):
        seen_as[index] = mix(mix(mix(np.uint64(0), atom[ELEMENT]), atom[AROMATIC]), atom[CHARGE])
        near[index] = mix(mix(mix(seen_as[index], -2), atom[HYDROGENS]), in_three_ring[index])
    degree = np.zeros(len(atoms), np.int64)
    for first, second, kind in bonds:
        for atom, other in ((first, second), (second, first)):
            near[atom] += mix(seen_as[other], kind)
            degree[atom] += 1
    keys = near.copy()
    for first, second, _ in bonds:
        for atom, other in ((first, second), (second, first)):
            if atoms[atom, ELEMENT] == OXYGEN and (degree[atom] == 1 or atoms[atom, HYDROGENS]):
                keys[atom] += mix(near[other], 0)
    return keys
