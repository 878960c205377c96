"""A user's own file of molecules and measurements."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from hldn.data import splits
from hldn.data.molecule_base import MoleculeDataModule, MoleculeTable
from hldn.errors import UserError
from hldn.files.molecules import MoleculeFile
from hldn.files.targets import Cells, Kind, parse_split, parse_targets
from hldn.spec import SPLITS

METRICS = {"regression": "rmse", "binary": "auroc", "multiclass": "macro_accuracy"}
FEWEST_MOLECULES = 10
Share = Annotated[float, Field(gt=0, lt=0.5)]


class Molecules(MoleculeDataModule):
    """See `conf/dataset/molecules.yaml` for the arguments and `hldn.files` for the formats."""

    def __init__(
        self,
        path: Path,
        targets: list[str] | str | None = None,
        smiles_column: str | None = None,
        task: Kind | None = None,
        features: list[str] | str | None = None,
        split: Literal["auto", "scaffold", "random", "kfold"] = "auto",
        split_column: str | None = None,
        folds: Annotated[int, Field(ge=2)] = 5,
        fold: NonNegativeInt = 0,
        val_fraction: Share | None = None,
        test_fraction: Share = 0.1,
        seed: NonNegativeInt = 0,
        batch_size: int | None = None,
    ) -> None:
        super().__init__(batch_size)
        if split_column is not None and split != "auto":
            raise UserError("Set dataset.split or dataset.split_column, not both.")
        if fold and (split != "kfold" or fold >= folds):
            raise UserError(f"dataset.fold needs dataset.split=kfold, and is 0 to {folds - 1}.")
        self.path, self.smiles_column, self.task = Path(path).expanduser(), smiles_column, task
        self.targets, self.features = _listed(targets), _listed(features)
        self.method, self.split_column, self.folds, self.fold = split, split_column, folds, fold
        self.val_fraction, self.test_fraction, self.seed = val_fraction, test_fraction, seed

    @cached_property
    def _columns(self) -> "_Columns":
        file = MoleculeFile.open(self.path, self.smiles_column)
        return _Columns(file, self.targets, self.features, self.split_column)

    @property
    def smiles(self) -> list[str]:
        return self._columns.smiles

    def read(self) -> MoleculeTable:
        columns = self._columns
        # Rows of units or totals hold no molecule, so their other cells are never judged.
        problems = self.featurized.failures | columns.problems
        if len(problems) == len(self.smiles):
            first = min(problems)
            raise UserError(
                f"No row of {self.path} holds a usable molecule. "
                f"Row {columns.rows[first]}: {problems[first]}."
            )
        targets = parse_targets([cells.without(problems) for cells in columns.targets], self.task)
        return MoleculeTable(
            self.smiles,
            targets.values,
            tuple(cells.name for cells in columns.targets),
            {cells.name: cells.without(problems).numbers() for cells in columns.features},
            targets.kind,
            METRICS[targets.kind],
            tuple(map(tuple, targets.class_names)),
            columns.rows,
            columns.problems,
        )

    def split(self) -> splits.Rows:
        return self._split[1]

    def notes(self) -> list[str]:
        sizes = " / ".join(f"{len(self.split_rows[name]):,}" for name in SPLITS)
        summary = f"{self.table.kind.capitalize()} on {sizes} molecules, split {self._split[0]}."
        return [summary, *super().notes()]

    @cached_property
    def _split(self) -> tuple[str, splits.Rows]:
        """How the rows were split, in words, and the result."""
        rows = self.usable_rows
        for column in self._columns.split:
            sides = parse_split(column.only(rows.tolist()))
            if empty := [name for name in SPLITS if name not in sides]:
                raise UserError(
                    f"Column {column.name!r} marks no usable row as {empty[0]}. It needs train, "
                    "val (to choose the best epoch and calibrate intervals) and test."
                )
            return f"by column {column.name!r}", {name: rows[sides == name] for name in SPLITS}

        molecules = self.identities(rows)
        if (count := len(np.unique(molecules))) < FEWEST_MOLECULES:
            raise UserError(
                f"{self.path} has {count} different molecules with a target value. "
                f"Training needs at least {FEWEST_MOLECULES}."
            )
        # Small files give more to validation, since intervals need its errors.
        val, test = self.val_fraction or min(max(30 / count, 0.1), 0.2), self.test_fraction
        classes = np.nan_to_num(self.table.y[rows, 0], nan=-1) * (self.table.kind != "regression")
        if self.method in ("auto", "scaffold"):
            places = splits.spread(self.scaffolds(rows), classes, self.seed, min(val, test) / 2)
            found = splits.cut(rows, places, val, test)
            shares = np.array([len(found["val"]) / val, len(found["test"]) / test]) / len(rows)
            if self.method == "scaffold" and not shares.all():
                raise UserError(f"{self.path} has too few scaffolds. Use dataset.split=random.")
            if self.method == "scaffold" or (abs(shares - 1) <= 0.5).all():
                return "by scaffold", found
        places = splits.spread(molecules, classes, self.seed)
        if self.method == "kfold":
            found = splits.cut_fold(rows, places, val, self.fold, self.folds)
            return f"at random into {self.folds} folds, testing on fold {self.fold}", found
        reason = ", as there are too few scaffolds" if self.method == "auto" else ""
        return "at random" + reason, splits.cut(rows, places, val, test)


class _Columns:
    """The columns that training needs, read in one pass."""

    def __init__(
        self, file: MoleculeFile, targets: list[str], features: list[str], split: str | None
    ) -> None:
        table = file.table
        others = [list(map(table.column, names)) for names in (features, _listed(split))]
        taken = [file.smiles_column, *others[0], *others[1]]
        left = [i for i in range(len(table.names)) if i not in taken]
        if not targets and len(left) != 1:
            raise UserError(
                f"Name what to predict: dataset.targets=[NAME]. {table.describe_columns()}"
            )
        chosen = list(map(table.column, targets)) or left
        texts: dict[int, list[str]] = {i: [] for i in [*chosen, *taken[1:]]}
        if twice := [table.names[i] for i in texts if (chosen + taken).count(i) > 1]:
            raise UserError(f"Column {twice[0]!r} is named twice. Give it one role.")

        self.smiles: list[str] = []
        self.rows: list[int] = []
        self.problems: dict[int, str] = {}
        for position, record in enumerate(file.records()):
            self.smiles.append(record.smiles)
            self.rows.append(record.row)
            if record.problem:
                self.problems[position] = record.problem
            for i, column in texts.items():
                column.append(record.cells[i])
        if not self.rows:
            raise UserError(f"{table.path} has a header and no rows.")
        self.targets, self.features, self.split = (
            [Cells(table, table.names[i].strip(), texts[i], self.rows) for i in role]
            for role in (chosen, *others)
        )


def _listed(names: Sequence[str] | str | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
