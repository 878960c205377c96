"""What a run on molecules writes. At the end of training it also calibrates the model."""

import numpy as np

from hldn.data.molecule_base import MoleculeDataModule
from hldn.files.writer import Column, write_csv
from hldn.run.outputs.parity import write_parity
from hldn.run.results import Results
from hldn.screening import scoring
from hldn.screening.predictor import Predictor, stored_with_model

WORST_ROWS = 50


def write(results: Results) -> None:
    data, spec = results.data, results.saved.model.spec
    write_parity(results)
    if not isinstance(data, MoleculeDataModule):
        return
    if results.trained:
        validated = results.predictions["val"].by_target(spec)
        errors = [values[:, 0] - y for _, values, y in validated if spec.kind == "regression"]
        results.saved.extras |= stored_with_model(data.splits["train"], errors)
    predictor = Predictor(results.saved)
    scores = scoring.interval_scores(predictor, results.predictions["test"])
    results.metrics |= {f"test/{name}": value for name, value in scores.items()}
    results.notes += data.notes() + scoring.missing_intervals(predictor)
    for split, predictions in results.predictions.items():
        results.notes += scoring.unscored_targets(spec, predictions, f"the {split} split")
    _write_test_rows(results, data, predictor)
    if data.rejected:
        columns = (*_identify(data, list(data.rejected)), list(data.rejected.values()))
        write_csv(results.folder / "rejected_rows.csv", ["row", "smiles", "reason"], columns)


def _identify(data: MoleculeDataModule, rows: list[int]) -> tuple[np.ndarray, list[str]]:
    return np.array([data.table.file_row(row) for row in rows]), [data.smiles[row] for row in rows]


def _write_test_rows(results: Results, data: MoleculeDataModule, predictor: Predictor) -> None:
    spec, test = predictor.spec, results.predictions["test"]
    numbers, smiles = _identify(data, data.split_rows["test"].tolist())
    measured = dict(zip(spec.targets, test.y.T, strict=True))
    for target, classes in zip(spec.targets, spec.classes, strict=False):
        measured[target] = np.array([*classes, ""])[
            np.nan_to_num(measured[target], nan=-1).astype(int)
        ]
    predicted = predictor.target_columns(test.values)
    write_csv(
        results.folder / "test_predictions.csv",
        ["row", "smiles", *measured, *predicted],
        [numbers, smiles, *measured.values(), *predicted.values()],
    )

    worst = [(row, spec.targets[t]) for row, t in scoring.worst_cells(predictor, test, WORST_ROWS)]
    columns: dict[str, Column] = {
        "smiles": [smiles[row] for row, _ in worst],
        "target": [target for _, target in worst],
        "measured": np.array([measured[target][row] for row, target in worst]),
        "predicted": np.array([predicted[f"{target}_pred"][row] for row, target in worst]),
    }
    write_csv(results.folder / "worst_predictions.csv", list(columns), list(columns.values()))
