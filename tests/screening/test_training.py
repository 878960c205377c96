"""Training on a user's file, through to what the saved model predicts."""

import numpy as np
import pytest
import torch

import hldn
from hldn.errors import UserError

MOLECULES = ["OCC(O)CO", "ClCC(Cl)C", "CCCC"]


def test_a_run_writes_its_test_rows_and_the_worst_of_them(regression, predictor, read_rows):
    rows = read_rows(regression / "test_predictions.csv")
    expected = predictor.predict(row["smiles"] for row in rows)["y_upper"]
    np.testing.assert_allclose([float(row["y_upper"]) for row in rows], expected, atol=1e-5)
    errors = sorted((abs(float(row["y"]) - float(row["y_pred"])) for row in rows), reverse=True)
    worst = read_rows(regression / "worst_predictions.csv")
    assert [abs(float(row["measured"]) - float(row["predicted"])) for row in worst] == errors


def test_worst_classes_are_named_and_blanks_left_out(classification, read_rows):
    worst = read_rows(classification / "worst_predictions.csv")
    assert {row["measured"] for row in worst} == {"active", "inactive", "chloro", "oxy", "neither"}


def test_rejected_rows_and_unscorable_targets_are_reported(train, tmp_path, read_rows, capsys):
    lines = [f"{'C' * n}O,{n % 2},{int(n == 1)}" for n in range(1, 21)]
    (tmp_path / "a.csv").write_text("\n".join(["smiles,a,b", "C1CC,1,0", "CN,,", *lines]))
    data = [f"dataset.path={tmp_path}/a.csv", "dataset.targets=[a,b]"]
    folder, metrics = train("dataset=molecules", *data, "trainer.max_epochs=1")
    first, second = read_rows(folder / "rejected_rows.csv")
    assert (first["row"], first["smiles"]) == ("2", "C1CC") and "unclosed ring" in first["reason"]
    assert second == {"row": "3", "smiles": "CN", "reason": "no target value"}
    shown = capsys.readouterr().out
    assert "2 of 22 rows were left out" in shown and "'b' has one class in the test split" in shown
    assert metrics["test/auroc"] == metrics["test/auroc/a"]


@pytest.mark.parametrize("model", ["hldn", "descriptors"])
def test_extra_columns_reach_the_model(fit, evaluate, model, tmp_path, read_rows):
    quick = ["model.features=counts", "model.learning_rate=0.2"] if model == "descriptors" else []
    folder, _ = fit("shifted", "dataset.features=[pH]", f"model={model}", *quick)
    (tmp_path / "in.csv").write_text("smiles,ph\nCCO,1\nCCO,5\nCCO,\nCCO,12\nCCO,acid\n")
    evaluate(f"run={folder}", f"input={tmp_path}/in.csv", f"output={tmp_path}/out.csv")
    low, high, blank, far, bad = read_rows(tmp_path / "out.csv")
    assert float(high["shifted_pred"]) - float(low["shifted_pred"]) == pytest.approx(4, abs=1)
    assert (blank["outside_reason"], far["outside_reason"]) == (
        "pH is missing",
        "pH 12 is not in 0 to 6",
    )
    assert bad["error"] == "pH: 'acid' is not a number"
    with pytest.raises(UserError, match=r"needs features\['pH'\]"):
        hldn.load(folder).predict(["CCO"])


def test_large_values_do_not_depend_on_the_batch_either(fit, assay, read_rows):
    predictor = hldn.load(fit("large", "trainer.max_epochs=2")[0])
    smiles = [row["smiles"] for row in read_rows(assay)][::8]
    alone = [predictor.predict(text)["large_pred"][0] for text in smiles]
    np.testing.assert_allclose(predictor.predict(smiles)["large_pred"], alone, rtol=0, atol=1e-5)
    assert np.isfinite(predictor.explain("CCO")["large"].contributions).all()


def test_an_ensemble_predicts_and_explains_the_mean_of_its_members(fit):
    predictor = hldn.load(fit("y", "ensemble=2", "trainer.max_epochs=2")[0])
    together = predictor.predict(MOLECULES)["y_pred"], predictor.explain("CCO")["y"].contributions
    apart = []
    for member in list(predictor.model.members):
        predictor.model = member
        apart.append(
            (predictor.predict(MOLECULES)["y_pred"], predictor.explain("CCO")["y"].contributions)
        )
    assert not np.allclose(*(member[0] for member in apart))
    np.testing.assert_allclose(np.mean(apart, axis=0), together, atol=1e-5)


def test_fine_tuning_starts_where_the_earlier_run_ended(fit, regression, predictor):
    still = ["trainer.max_epochs=1", "optimizer.lr=1e-9", f"init_from={regression}"]
    same = hldn.load(fit("y", *still)[0])
    np.testing.assert_allclose(
        same.predict(MOLECULES)["y_pred"], predictor.predict(MOLECULES)["y_pred"], atol=1e-4
    )
    other = hldn.load(fit("kind", *still)[0])
    torch.testing.assert_close(other.model.encode_nodes.weight, predictor.model.encode_nodes.weight)


def test_boosted_trees_survive_saving_and_refuse_what_they_lack(fit, read_rows):
    folder, metrics = fit("y", "model=descriptors", "model.rounds=150")
    assert metrics["test/r2"] > 0.9
    trees, rows = hldn.load(folder), read_rows(folder / "test_predictions.csv")
    result = trees.predict([*(row["smiles"] for row in rows), "[Fe+7]", "*C", "NCC(=O)" * 40])
    np.testing.assert_allclose(result["y_pred"][:-3], [float(r["y_pred"]) for r in rows], atol=1e-5)
    assert np.isfinite(result["y_upper"]).all()
    with pytest.raises(UserError, match="no embeddings"):
        trees.predict("C", embeddings=True)
    with pytest.raises(UserError, match="need a network"):
        trees.explain("C")


@pytest.mark.parametrize(("targets", "name"), [("polar", "active"), ("kind,polar", "oxy")])
def test_boosted_trees_classify(fit, targets, name):
    folder, metrics = fit(targets, "model=descriptors", "model.features=counts", "model.rounds=60")
    assert metrics["test/accuracy"] > 0.8
    assert hldn.load(folder).predict("OCC(O)CO")[f"{targets.split(',')[0]}_pred"] == [name]
