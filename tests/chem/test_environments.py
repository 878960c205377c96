from pathlib import Path

import numpy as np
from rdkit import Chem, RDConfig
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

from hldn.chem.environments import environment_hashes, scaffold_hashes
from hldn.chem.features import featurize


def test_scaffolds_group_molecules_as_rdkit_does():
    lines = Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").read_text().splitlines()[:700]
    smiles = [line.split()[0] for line in lines if "+" not in line]
    smiles += ["C", "O=C1CCCCC1", "OC1CCCCC1", "C1CC1.C1CC1", "C1CC1C(=O)C1CC1", "C1CC1C(O)C1CC1"]
    read = featurize(smiles)
    ours = scaffold_hashes(read.graphs).tolist()
    theirs = [MurckoScaffoldSmiles(mol=Chem.MolFromSmiles(smiles[row])) for row in read.rows]
    assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True))) > 100


def test_an_environment_reaches_one_bond():
    hashes = environment_hashes(featurize(["CCCCO", "CCCCN"]).graphs)
    assert len(np.intersect1d(hashes[:5], hashes[5:])) == 2  # CH3-C and C-CH2-C
    assert len(np.unique(hashes)) == 6
