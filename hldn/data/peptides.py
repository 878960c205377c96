"""The peptides of the Long Range Graph Benchmark (Dwivedi et al., arXiv:2206.08164)."""

import json
import pickle
from collections.abc import Sequence

import numpy as np

from hldn.data.downloads import Download
from hldn.data.molecule_base import MoleculeDataModule, MoleculeTable
from hldn.files.molecules import MoleculeFile
from hldn.spec import SPLITS

SPLIT_MD5 = "5a0114bdadc80b94fc7ae974f13ef061"
SHAPE_TARGETS = (
    *(f"{name}_{axis}" for name in ("Inertia_mass", "Inertia_valence", "length") for axis in "abc"),
    "Spherocity",
    "Plane_best_fit",
)


def _dropbox(folder: str, key: str, file: str, md5: str) -> Download:
    return Download(
        f"{folder}/{file}", f"https://www.dropbox.com/s/{key}/{file}?dl=1", f"md5:{md5}"
    )


class Peptides(MoleculeDataModule):
    """15,535 peptides of 151 atoms on average, split 10,873 / 2,331 / 2,331. CC BY-NC 4.0."""

    table_file: Download
    split_file: Download

    def columns(self, names: Sequence[str]) -> tuple[list[str], list[list[str]]]:
        """The SMILES and these cells of each row. The other columns are too wide to keep."""
        file = MoleculeFile.open(self.table_file.fetch())
        wanted = list(map(file.table.column, names))
        rows = [(record.smiles, [record.cells[i] for i in wanted]) for record in file.records()]
        return [smiles for smiles, _ in rows], [cells for _, cells in rows]

    def split(self) -> dict[str, np.ndarray]:
        # `fetch` has matched the publishers' checksum, so this is their pickle and no other.
        rows = pickle.loads(self.split_file.fetch().read_bytes())
        return {name: np.asarray(rows[name]) for name in SPLITS}


class PeptidesFunc(Peptides):
    """Ten functions that a peptide may have, scored by mean average precision."""

    table_file = _dropbox(
        "peptides_func", "ol2v01usvaxbsr8", "peptide_multi_class_dataset.csv.gz",
        "701eb743e899f4d793f0e13c8fa5a1b4",
    )  # fmt: skip
    split_file = _dropbox(
        "peptides_func", "j4zcnx2eipuo0xz", "splits_random_stratified_peptide.pickle", SPLIT_MD5
    )

    def read(self) -> MoleculeTable:
        smiles, cells = self.columns(["labels"])
        y = np.array([json.loads(labels) for (labels,) in cells], float)
        targets = tuple(f"function_{index}" for index in range(y.shape[1]))
        classes = (("0", "1"),) * len(targets)
        return MoleculeTable(smiles, y, targets, kind="binary", metric="ap", classes=classes)


class PeptidesStruct(Peptides):
    """Eleven measures of 3D shape, scored by MAE in standard deviations over all rows."""

    table_file = _dropbox(
        "peptides_struct", "464u3303eu2u4zp", "peptide_structure_dataset.csv.gz",
        "9786061a34298a0684150f2e4ff13f47",
    )  # fmt: skip
    split_file = _dropbox(
        "peptides_struct", "9dfifzft1hqgow6", "splits_random_stratified_peptide_structure.pickle",
        SPLIT_MD5,
    )  # fmt: skip

    def read(self) -> MoleculeTable:
        smiles, cells = self.columns(SHAPE_TARGETS)
        y = np.array(cells, float)
        y = (y - y.mean(axis=0)) / y.std(axis=0, ddof=1)
        return MoleculeTable(smiles, y, SHAPE_TARGETS, metric="mae")
