"""The AQSOL benchmark."""

import numpy as np

from hldn.data import aqsol_table
from hldn.data.molecule_base import MoleculeDataModule, MoleculeTable
from hldn.spec import SPLITS


class AQSOL(MoleculeDataModule):
    """Aqueous solubility in log10 mol/L, split by scaffold into 7,831 / 996 / 996 molecules.

    The data are AqSolDB (Sorkun, Khetan and Er, Scientific Data 6:143, 2019).
    """

    parser = staticmethod(aqsol_table.parse)

    def read(self) -> MoleculeTable:
        smiles, solubility = aqsol_table.read_table()
        return MoleculeTable(smiles, solubility[:, None], ("logS",), metric="mae")

    def split(self) -> dict[str, np.ndarray]:
        sides = aqsol_table.official_sides()
        return {name: np.flatnonzero(sides == side) for side, name in enumerate(SPLITS)}
