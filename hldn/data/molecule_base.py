"""What all molecule datasets share: cached featurising, splits and the spec."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
import rdkit
from rdkit import Chem
from tqdm import tqdm

from hldn.chem import features
from hldn.chem.environments import scaffold_hashes
from hldn.data.base import GraphDataModule, Loaded
from hldn.data.cache import Arrays, cached
from hldn.errors import UserError
from hldn.graphs import Graphs
from hldn.spec import DatasetSpec, Scaling
from hldn.workers import ordered_map

WORTH_WORKERS = 20_000  # molecules
_ATOM_MAP = re.compile(r":\d+\]")


@dataclass
class MoleculeTable:
    """Molecules and their labels, one row each. `kind`, `metric` and `classes` go into the spec.

    Attributes:
        y: [rows, targets], NaN where missing.
        extras: Further numeric inputs by name, each [rows].
        file_rows: Each row's number in its file, where that is not its position plus 2.
        problems: Why rows cannot be used, by position, apart from what the featuriser finds.
    """

    smiles: list[str]
    y: np.ndarray
    targets: tuple[str, ...]
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    kind: Literal["regression", "binary", "multiclass"] = "regression"
    metric: str = "rmse"
    classes: tuple[tuple[str, ...], ...] = ()
    file_rows: Sequence[int] | None = None
    problems: dict[int, str] = field(default_factory=dict)

    def file_row(self, position: int) -> int:
        return position + 2 if self.file_rows is None else self.file_rows[position]


class MoleculeDataModule(GraphDataModule):
    """Subclasses implement `read` and `split`."""

    #: Replaces the strict SMILES parser, for a benchmark that needs another.
    parser: Callable[[str], Chem.Mol] | None = None

    def read(self) -> MoleculeTable:
        raise NotImplementedError

    def split(self) -> dict[str, np.ndarray]:
        """The rows of `table` in `train`, `val` and `test`. Rejected ones are dropped later."""
        raise NotImplementedError

    @cached_property
    def table(self) -> MoleculeTable:
        return self.read()

    def notes(self) -> list[str]:
        """What a user should know about the data before trusting the scores."""
        notes = []
        if self.rejected:
            first, reason = next(iter(self.rejected.items()))
            notes.append(
                f"{len(self.rejected)} of {len(self.smiles)} rows were left out, such as row "
                f"{self.table.file_row(first)}: {reason}. rejected_rows.csv lists them."
            )
        molecules = {name: self.identities(rows) for name, rows in self.split_rows.items()}
        for name, other in (("val", "train"), ("test", "train"), ("test", "val")):
            if shared := np.isin(molecules[name], molecules[other]).sum():
                size = len(molecules[name])
                notes.append(f"Overlap: {shared} of {size} {name} molecules are also in {other}.")
        return notes

    @property
    def smiles(self) -> list[str]:
        """`table.smiles`. Override it if `read` needs `featurized`."""
        return self.table.smiles

    @cached_property
    def featurized(self) -> features.Featurized:
        parser_name = self.parser and self.parser.__qualname__
        key = [features.VERSION, rdkit.__version__, parser_name, self.smiles]
        arrays = cached("molecules", key, lambda: _featurize(self.smiles, self.parser))
        smiles, failures = json.loads(arrays.pop("text").tobytes())
        rows = arrays.pop("rows")
        graphs = replace(Graphs(**arrays), smiles=np.array(smiles, object))
        return features.Featurized(graphs, rows, smiles, dict(failures))

    @cached_property
    def rejected(self) -> dict[int, str]:
        """The reason for each row of `table` that is in no split."""
        blank = np.flatnonzero(np.isnan(self.table.y).all(axis=1)).tolist()
        reasons = dict.fromkeys(blank, "no target value") | self.featurized.failures
        return dict(sorted((reasons | self.table.problems).items()))

    @cached_property
    def usable_rows(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.smiles)), list(self.rejected))

    @cached_property
    def split_rows(self) -> dict[str, np.ndarray]:
        """For each graph of each split, its row of `table`."""
        return {name: rows[np.isin(rows, self.usable_rows)] for name, rows in self.split().items()}

    def identities(self, rows: np.ndarray) -> np.ndarray:
        """For these usable rows, numbers that are equal where the molecules are."""
        return self._identities[self._graph_numbers(rows)]

    def scaffolds(self, rows: np.ndarray) -> np.ndarray:
        """For these usable rows, numbers that are equal where the scaffolds are."""
        return scaffold_hashes(self.featurized.graphs)[self._graph_numbers(rows)]

    @cached_property
    def _identities(self) -> np.ndarray:
        numbers: dict[str, int] = {}
        unmapped = (_ATOM_MAP.sub("]", smiles) for smiles in self.featurized.smiles)
        return np.array([numbers.setdefault(smiles, len(numbers)) for smiles in unmapped], int)

    def _graph_numbers(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.featurized.rows, rows)

    def load(self) -> Loaded:
        table, splits = self.table, {}
        extras = np.column_stack(list(table.extras.values())) if table.extras else None
        for name, rows in self.split_rows.items():
            if not len(rows):
                raise UserError(f"The {name} split holds no usable molecule.")
            graphs = self.featurized.graphs.take(self._graph_numbers(rows))
            graph_attr = None if extras is None else extras[rows]
            splits[name] = replace(graphs, y=table.y[rows], graph_attr=graph_attr)
        train = splits["train"]
        spec = DatasetSpec(
            features.ATOMS,
            features.BONDS,
            kind=table.kind,
            metric=table.metric,
            targets=table.targets,
            classes=table.classes,
            scaling=_scaling(table.targets, train.y if table.kind == "regression" else None),
            extras=_scaling(tuple(table.extras), train.graph_attr),
        )
        return spec, splits


def _featurize(smiles: Sequence[str], parser: Callable[[str], Chem.Mol] | None) -> Arrays:
    graphs, rows, spelled, failures = [], [], [], []
    starts = range(0, len(smiles), features.CHUNK)
    chunks = (smiles[start : start + features.CHUNK] for start in starts)
    workers = None if len(smiles) >= WORTH_WORKERS else 1
    parts = ordered_map(partial(_featurize_chunk, parser), chunks, workers)
    with tqdm(total=len(smiles), desc="Featurising", unit="mol", delay=2, leave=False) as bar:
        for start, part in zip(starts, parts, strict=True):
            graphs.append(part.graphs)
            rows.append(start + part.rows)
            spelled += part.smiles
            failures += [(start + row, reason) for row, reason in part.failures.items()]
            bar.update(len(part.rows) + len(part.failures))
    text = np.frombuffer(json.dumps([spelled, failures]).encode(), np.uint8)
    return Graphs.concatenate(graphs).arrays() | {"rows": np.concatenate(rows), "text": text}


def _featurize_chunk(
    parser: Callable[[str], Chem.Mol] | None, smiles: Sequence[str]
) -> features.Featurized:
    return features.featurize(smiles if parser is None else list(map(parser, smiles)))


def _scaling(names: tuple[str, ...], values: np.ndarray | None) -> Scaling:
    if values is None:
        return Scaling()
    for name, column in zip(names, values.T, strict=True):
        if np.isnan(column).all():
            raise UserError(f"Column {name!r} has no value in the training split.")
    mean, std = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    return Scaling(names, tuple(mean.tolist()), tuple(np.where(std > 0, std, 1.0).tolist()))
