"""AqSolDB's rows and the AQSOL benchmark's split of them."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rdkit import Chem, rdBase

from hldn.chem.reading import parse_ignoring_valence
from hldn.chem.scaffolds import fill_splits, scaffold_groups
from hldn.data.downloads import Download

AQSOLDB = Download(
    "aqsol/data_curated.csv",
    "https://raw.githubusercontent.com/mcsorkun/AqSolDB/"
    "8e02b548fd9a78778ff89a5aa9a460d1a289cc3a/results/data_curated.csv",
    "sha256:363a42a4e4ea8e6039758146d34efdd95cde2da81c665316cacc1869e0a805ed",
)
DROPPED = 3


def read_table() -> tuple[list[str], np.ndarray]:
    """SMILES, and solubility in log10 mol/L."""
    with AQSOLDB.fetch().open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["SMILES"] for row in rows], np.array([float(row["Solubility"]) for row in rows])


def parse(smiles: str) -> Chem.Mol:
    """Two of the benchmark's molecules break today's valence rules, so those are not checked."""
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(smiles) or parse_ignoring_valence(smiles)


def official_sides() -> np.ndarray:
    """The result of `derive_sides`, frozen as one digit a row so that RDKit cannot move it."""
    digits = "".join(Path(__file__).with_name("aqsol_sides.txt").read_text().split())
    return np.array([int(digit) for digit in digits], np.int8)


def derive_sides(molecules: Sequence[Chem.Mol]) -> np.ndarray:
    """The benchmark's recipe (Dwivedi et al., arXiv:2003.00982).

    An 80/10/10 scaffold split, after which it drops molecules whose last atom has no bond.
    """
    sides = fill_splits(scaffold_groups(molecules), train=0.8, val=0.1)
    for row, molecule in enumerate(molecules):
        if molecule.GetAtomWithIdx(molecule.GetNumAtoms() - 1).GetDegree() == 0:
            sides[row] = DROPPED
    return sides
