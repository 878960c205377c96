"""A dataset that needs no download."""

import csv
from pathlib import Path

import numpy as np
from rdkit import RDConfig

from hldn.data.molecule_base import MoleculeDataModule, MoleculeTable
from hldn.errors import UserError
from hldn.spec import SPLITS


class ChemblSeries(MoleculeDataModule):
    """The 1,017 compounds and activities of ChEMBL assay 2321810, which ship with RDKit.

    They share a scaffold, so the 80/10/10 split is random, drawn from `seed`.
    """

    def __init__(self, seed: int = 0, batch_size: int | None = None) -> None:
        super().__init__(batch_size)
        self.seed = seed

    @property
    def default_epochs(self) -> int:
        return 25  # a first run should be over within a minute

    def read(self) -> MoleculeTable:
        folder = Path(RDConfig.RDContribDir, "FreeWilson", "data")
        if not folder.is_dir():
            raise UserError(f"This RDKit has no {folder}. Choose another dataset, such as aqsol.")
        with (folder / "CHEMBL2321810_act.csv").open() as file:
            activity = {row["Name"]: float(row["Act"]) for row in csv.DictReader(file)}
        lines = (folder / "CHEMBL2321810.smi").read_text().splitlines()
        smiles, names = zip(*map(str.split, lines), strict=True)
        y = np.array([[activity[name]] for name in names])
        return MoleculeTable(list(smiles), y, ("activity",))

    def split(self) -> dict[str, np.ndarray]:
        rows = np.random.default_rng(self.seed).permutation(len(self.table.smiles))
        cuts = [round(share * len(rows)) for share in (0.8, 0.9)]
        return dict(zip(SPLITS, np.split(rows, cuts), strict=True))
