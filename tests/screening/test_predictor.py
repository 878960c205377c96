import subprocess
import sys
import xml.etree.ElementTree as ET
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from rdkit import Chem

import hldn
from hldn.errors import UserError
from hldn.screening.explanations import node_inputs


def test_it_learned_the_property(predictor):
    result = predictor.predict(["OCC(O)CO", "ClCC(Cl)C", "CCCC"])
    np.testing.assert_allclose(result["y_pred"], [3, -2, 0], atol=0.7)
    assert (result["y_lower"] < result["y_pred"]).all()
    wider = predictor.predict("CCCC", coverage=0.96)
    assert wider["y_upper"][0] > result["y_upper"][2] > result["y_pred"][2]


@pytest.mark.parametrize("smiles", ["C[C@H](N)C(=O)O", "CCO.O.O", "Cl/C=C/c1ccc2[nH]ccc2c1", "C"])
def test_any_spelling_in_any_batch_gives_one_prediction(predictor, smiles):
    molecule = Chem.MolFromSmiles(smiles)
    spellings = [
        *Chem.MolToRandomSmilesVect(molecule, 6, randomSeed=1),
        Chem.MolToSmiles(molecule, kekuleSmiles=True),
        Chem.MolToSmiles(Chem.AddHs(molecule)),
    ]
    together = predictor.predict(["C" * 60, *["CCN"] * 64, *spellings])["y_pred"][65:]
    np.testing.assert_allclose(together, predictor.predict(smiles)["y_pred"][0], rtol=0, atol=1e-5)


def test_failed_rows_keep_their_place_and_say_why(predictor):
    result = predictor.predict(["C1CC", "CCO", None, "C" * 5001], embeddings=True)
    assert np.isnan(result["y_pred"]).tolist() == [True, False, True, True]
    assert np.isnan(result["embedding_0"]).tolist() == [True, False, True, True]
    for error, words in zip(
        result["error"], ["unclosed ring", "", "no SMILES", "5,000"], strict=True
    ):
        assert words in error and bool(words) == bool(error)
    assert predictor.predict([])["y_pred"].shape == (0,)
    assert predictor.predict(["?"])["error"][0]


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("Oc1ccc(Cl)cc1", ""),
        ("[Fe+7]", "unseen Fe"),
        ("CC[O-]", "unseen O with this charge"),
        ("C" * 60, "atom count 60 is not in 2 to 11"),
        ("N#CN=NOO", "100% of atoms have unseen surroundings"),
    ],
)
def test_molecules_outside_the_training_data_are_flagged(predictor, smiles, reason):
    result = predictor.predict(["?", smiles])
    assert result["outside_training"].tolist() == [False, bool(reason)]
    assert reason in result["outside_reason"][1]


def test_classes_come_back_by_name(classification):
    result = hldn.load(classification).predict(["OCC(O)CO", "ClCC(Cl)Cl", ""])
    assert result["polar_pred"].tolist() == ["active", "inactive", ""]
    assert result["kind_pred"].tolist() == ["oxy", "chloro", ""]
    total = sum(result[f"kind_prob_{name}"] for name in ("chloro", "neither", "oxy"))
    np.testing.assert_allclose(total, [1, 1, np.nan], rtol=1e-6)


def test_contributions_point_at_the_atoms_that_matter(predictor, classification):
    shares = predictor.explain("ClCCCO")["y"].contributions
    assert (shares.argmin(), shares.argmax()) == (0, 4)
    np.testing.assert_allclose(predictor.explain("OCCCCl")["y"].contributions, shares[::-1])
    assert hldn.load(classification).explain("CCCO")["kind"].contributions.argmax() == 3


def test_contributions_add_up_to_the_difference_from_blank_atoms(predictor):
    smiles = "OC(=O)c1ccc(O)cc1"
    with ExitStack() as hooks:
        for module in node_inputs(predictor.model):
            hooks.enter_context(module.register_forward_hook(lambda _, __, h: 0 * h))
        blank = predictor.predict(smiles)["y_pred"][0]
    difference = predictor.predict(smiles)["y_pred"][0] - blank
    assert predictor.explain(smiles)["y"].contributions.sum() == pytest.approx(difference, abs=0.15)


def test_a_caption_stays_text_in_the_picture(predictor):
    caption = "<script>IC₅₀ & co</script>"
    picture = replace(predictor.explain("CCO")["y"], caption=caption).svg()
    assert ET.fromstring(picture).find("{*}text").text == caption


def test_bad_requests(predictor, train):
    with pytest.raises(UserError, match="Cannot explain"):
        predictor.explain("C1CC")
    small = ["dataset.trees_per_epoch=4", "dataset.val_trees=2", "dataset.test_nodes=5"]
    folder, _ = train("dataset=lca", *small, "dataset.test_trees=2", "trainer.max_epochs=1")
    with pytest.raises(UserError, match="not trained on molecules"):
        hldn.load(folder)


def test_prediction_imports_no_trainer(regression):
    heavy = {"pytorch_lightning", "hydra", "torch_geometric", "sklearn", "matplotlib", "pyarrow"}
    code = (
        f"import sys, hldn, hldn.screening.library; hldn.load({str(regression)!r}).predict(['C'])\n"
        f"sys.exit(' '.join({heavy} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
