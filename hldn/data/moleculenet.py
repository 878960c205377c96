"""ESOL and four more MoleculeNet benchmarks (Wu et al., Chem. Sci. 9:513, 2018)."""

import json
import os
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt

from hldn.data.downloads import Download, data_root
from hldn.data.molecule_base import MoleculeDataModule, MoleculeTable
from hldn.data.molecules import Molecules
from hldn.files.molecules import MoleculeFile
from hldn.spec import SPLITS

DEEPCHEM = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets/"
TOX21_ASSAYS = [
    *(f"NR-{name}" for name in ("AR", "AR-LBD", "AhR", "Aromatase", "ER", "ER-LBD", "PPAR-gamma")),
    *(f"SR-{name}" for name in ("ARE", "ATAD5", "HSE", "MMP", "p53")),
]
TABLES = {
    name: (Download(f"moleculenet/{name}/raw/{file}", DEEPCHEM + file, None), targets)
    for name, file, targets in (
        ("freesolv", "SAMPL.csv", ["expt"]),
        ("lipo", "Lipophilicity.csv", ["exp"]),
        ("bbbp", "BBBP.csv", ["p_np"]),
        ("tox21", "tox21.csv.gz", TOX21_ASSAYS),
    )
}

ESOL_TABLE = Download(
    "esol/delaney-processed.csv",
    "https://raw.githubusercontent.com/deepchem/deepchem/"
    "fbe3b911a94a6eb8c84c1a9e7ac67a472c49ea80/datasets/delaney-processed.csv",
    "sha256:8c06a76f0c6487d29ab0f903e6a7a7139f189ab3c1178f159c8be8964602f189",
)
ESOL_SPLITS = [
    Download(
        f"esol/split_{number}.json",
        "https://raw.githubusercontent.com/benatorc/OTGNN/"
        f"9282a8627ff3b28d40b538d75217cd87b4a45341/data/sol/split_{number}.json",
        f"sha256:{digest}",
    )
    for number, digest in enumerate(
        [
            "6de848b3cb75a3be555f9ed956fa42c273ca15eb7a3227c2fbcdde4aa1767c22",
            "8dc86e18e42c99b2eee6690fe6f275be11c8177c536d956a753f691deeff0098",
            "fab2c297ab40907d3475f7c7f015cf1160937c30cb2c309f3b008f9209cedc43",
            "5fbcbfc4386598902b4884ac4e2f50c379ee5de58ed47eeab954e14849576dbd",
            "7d9ee998f12baa18f2a994a8fd206838d96022e61c36b84b92387795b6664f39",
        ]
    )
]


class ESOL(MoleculeDataModule):
    """Aqueous solubility of 1,128 molecules (Delaney, J. Chem. Inf. Comput. Sci. 44:1000, 2004).

    Args:
        split: Which of the five 902 / 112 / 114 splits of Becigneul et al. (arXiv:2006.04804),
            counted modulo 5.
    """

    def __init__(self, split: NonNegativeInt = 0, batch_size: int | None = None) -> None:
        super().__init__(batch_size)
        self.split_file = ESOL_SPLITS[split % len(ESOL_SPLITS)]

    def read(self) -> MoleculeTable:
        file = MoleculeFile.open(ESOL_TABLE.fetch())
        column = file.table.column("measured log solubility in mols per litre")
        records = list(file.records())
        y = np.array([[float(record.cells[column])] for record in records])
        return MoleculeTable([record.smiles for record in records], y, ("logS",))

    def split(self) -> dict[str, np.ndarray]:
        rows = json.loads(self.split_file.fetch().read_text())
        return {name: np.array(rows[name]) for name in SPLITS}


class MoleculeNet(Molecules):
    """A table with no published split, cut 80/10/10 from `seed` as a user's own would be."""

    def __init__(
        self,
        name: Literal["freesolv", "lipo", "bbbp", "tox21"],
        split: Literal["scaffold", "random"] = "random",
        seed: NonNegativeInt = 0,
        batch_size: int | None = None,
    ) -> None:
        download, targets = TABLES[name]
        # PyG keeps Tox21 unpacked, so a mirror made from its folders does too.
        mirror = os.environ.get("HLDN_DATA_MIRROR") or data_root()
        unpacked = Path(mirror, download.name.removesuffix(".gz"))
        path = unpacked if unpacked.is_file() else download.fetch()
        super().__init__(
            path, targets, split=split, val_fraction=0.1, seed=seed, batch_size=batch_size
        )
