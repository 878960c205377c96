"""Splits that keep each Bemis-Murcko scaffold on one side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from rdkit import Chem


def scaffold_groups(molecules: Iterable[Chem.Mol]) -> list[list[int]]:
    """Rows that share a scaffold, chirality included, by (size, first row), both descending."""
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    groups = defaultdict(list)
    for row, molecule in enumerate(molecules):
        groups[MurckoScaffoldSmiles(mol=molecule, includeChirality=True)].append(row)
    return sorted(groups.values(), key=lambda rows: (len(rows), rows[0]), reverse=True)


def fill_splits(groups: Sequence[Sequence[int]], train: float, val: float) -> np.ndarray:
    """Each row's side (0 train, 1 validation, 2 test): a group joins the first that has room."""
    sides = np.empty(sum(map(len, groups)), np.int8)
    sizes = [0, 0, 0]
    for rows in groups:
        if sizes[0] + len(rows) <= train * len(sides):
            side = 0
        elif sizes[0] + sizes[1] + len(rows) <= (train + val) * len(sides):
            side = 1
        else:
            side = 2
        sides[rows] = side
        sizes[side] += len(rows)
    return sides
