import csv
from pathlib import Path

import numpy as np
import pytest
from rdkit import Chem, RDConfig, rdBase
from rdkit.Chem import Crippen, rdMolDescriptors

from hldn.chem import features
from hldn.chem.contributions import ask_rdkit
from hldn.chem.features import ATOM_CATEGORIES, ATOM_VALUES, featurize
from hldn.chem.reading import MAX_ATOMS, parse_ignoring_valence

AWKWARD = [
    "C",
    "[Na+].[Cl-]",
    "[Fe+7]",
    "[Si-4]",
    "*C(=O)[O-]",
    "[2H]O[2H]",
    "[13CH3]C#N",
    "N->[Pt](Cl)(Cl)<-N",
    "c1cc[se]c1",
    "C[Co@OH1](F)(Cl)(Br)(I)N",
    "C/C=C/C=C\\C",
    "C1CCC/C=C/CC1",
    "N[C@@H](C)C(=O)O.O",
    "C12C3C4C1C5C2C3C45",
    "C1CC12CCCCCCCCCCC2",
    "Cl[C@H]1[C@H](Cl)[C@@H](Cl)[C@H](Cl)[C@H](Cl)[C@H]1Cl",
    "c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8c9c4c4c9c%10c5c5c1c1c6c6"
    "c%11c2c2c7c3c3c8c4c4c9c5c1c1c6c2c3c41",
]
SERIES = Path(RDConfig.RDContribDir, "FreeWilson/data/CHEMBL2321810.smi")
SMILES = AWKWARD + [line.split()[0] for line in SERIES.read_text().splitlines()[::20]]


def each_graph(smiles):
    result = featurize(smiles)
    for row, spelled in enumerate(result.smiles):
        yield result.graphs.take(np.array([row])), spelled


def smallest_ring(molecule, bond):
    cut = Chem.RWMol(molecule)
    ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
    cut.RemoveBond(*ends)
    return len(Chem.GetShortestPath(cut, *ends))


def check_against_rdkit(smiles):
    for graph, spelled in each_graph(smiles):
        molecule = parse_ignoring_valence(spelled)
        columns = dict(zip(ATOM_CATEGORIES, graph.x.T.tolist(), strict=False))
        atoms = list(molecule.GetAtoms())
        rings = {bond.GetIdx(): smallest_ring(molecule, bond) for bond in molecule.GetBonds()}
        expected = {
            "element": [atom.GetAtomicNum() for atom in atoms],
            "aromatic": [atom.GetIsAromatic() for atom in atoms],
            "hydrogens": [min(atom.GetTotalNumHs(), 4) for atom in atoms],
            "degree": [min(atom.GetDegree(), 6) for atom in atoms],
            "charge": [c + 3 if -3 <= c <= 4 else 8 for c in map(Chem.Atom.GetFormalCharge, atoms)],
            "smallest_ring": [
                min(min(filter(None, (rings[b.GetIdx()] for b in atom.GetBonds())), default=0), 9)
                for atom in atoms
            ],
        }
        assert {name: columns[name] for name in expected} == expected, spelled
        types = {"SINGLE": 0, "DOUBLE": 1, "TRIPLE": 2, "AROMATIC": 3}
        assert len(graph.edges) == molecule.GetNumBonds()
        for ends, (kind, in_ring, _) in zip(graph.edges.tolist(), graph.edge_attr, strict=True):
            bond = molecule.GetBondBetweenAtoms(*ends)
            assert kind == types.get(str(bond.GetBondType()), 4), spelled
            assert in_ring == (rings[bond.GetIdx()] > 0), spelled
        remembered = graph.x[:, -4:-1] * list(ATOM_VALUES.values())[:3]
        np.testing.assert_allclose(remembered, ask_rdkit(spelled), 2e-3, 1e-4, err_msg=spelled)


def test_features_equal_rdkits_own():
    check_against_rdkit(SMILES)


def test_features_equal_rdkits_own_on_aqsoldb(mirror):
    with (mirror / "aqsol/data_curated.csv").open() as file, rdBase.BlockLogs():
        check_against_rdkit([row["SMILES"] for row in csv.DictReader(file)][::5])


def test_contributions_add_up_to_the_descriptors():
    for graph, spelled in each_graph(SMILES[len(AWKWARD) :]):
        molecule = Chem.MolFromSmiles(spelled)
        totals = graph.x[:, -4:-1].sum(axis=0, dtype=float) * list(ATOM_VALUES.values())[:3]
        expected = Crippen.MolLogP(molecule), Crippen.MolMR(molecule)
        assert totals == pytest.approx((*expected, rdMolDescriptors.CalcTPSA(molecule)), rel=2e-3)


@pytest.mark.parametrize("smiles", [s for s in SMILES[:25] if "@OH" not in s])
def test_every_spelling_gives_the_same_graph(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    spellings = [smiles, f" {smiles}\t", *Chem.MolToRandomSmilesVect(molecule, 20, randomSeed=1)]
    spellings.append(Chem.MolToSmiles(molecule, kekuleSmiles=True))
    # RDKit's random writer can turn a symmetric ring into its mirror image.
    key = Chem.MolToInchiKey(molecule)
    spellings = [s for s in spellings if Chem.MolToInchiKey(Chem.MolFromSmiles(s)) == key]
    first, *others = (graph.arrays() for graph, _ in each_graph(spellings))
    assert len(others) == len(spellings) - 1 > 5
    for other in others:
        np.testing.assert_equal(other, first)


def test_atom_map_numbers_change_nothing():
    (plain, _), (mapped, _) = each_graph(["CC(C)CO", "[CH3:9][CH:4]([CH3:2])[CH2:7][OH:1]"])
    np.testing.assert_equal(mapped.arrays(), plain.arrays())


def test_stereo_features_are_cip_labels():
    stereo = list(ATOM_CATEGORIES).index("stereo")
    smiles = ["N[C@H](C)C(=O)O", "N[C@@H](C)C(=O)O", "*[C@@H](C)O", "C/C=C/C", "C/C=C\\C", "CC=CC"]
    graphs = [graph for graph, _ in each_graph(smiles)]
    assert [graph.x[:, stereo].sum() for graph in graphs[:2]] == [1, 2]  # R, S
    assert graphs[2].x[graphs[2].x[:, stereo] > 0, list(ATOM_CATEGORIES).index("degree")] == 3
    assert [graph.edge_attr[:, 2].tolist() for graph in graphs[3:]] == [
        [0, n, 0] for n in (1, 2, 0)
    ]


def test_each_failure_has_its_row_and_reason(monkeypatch, capfd):
    monkeypatch.setattr(features, "CHUNK", 1)
    smiles = ["CCO", "C1CC", "", "C(C)(C)(C)(C)C", "C" * (MAX_ATOMS + 1), "C C", "CCé", "CN"]
    result = featurize(smiles)
    assert result.rows.tolist() == [0, 7]
    assert result.graphs.node_counts.tolist() == [3, 2]
    causes = ["unclosed ring", "no SMILES", "valence", "limit", "parse", "ASCII"]
    for row, cause in enumerate(causes, start=1):
        assert cause in result.failures[row]
    assert not capfd.readouterr().err
