"""What all molecule datasets share: cached featurising, splits and the spec."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import rdkit
from rdkit import Chem
from tqdm import tqdm

from hldn.chem import features
from hldn.data.base import GraphDataModule, Loaded
from hldn.data.cache import Arrays, cached
from hldn.errors import UserError
from hldn.graphs import Graphs
from hldn.spec import DatasetSpec, Scaling


@dataclass
class MoleculeTable:
    """Molecules and their labels, one row each. The last three fields go into the spec.

    Attributes:
        y: [rows, targets], NaN where missing.
        extras: Further numeric inputs by name, each [rows].
    """

    smiles: list[str]
    y: np.ndarray
    targets: tuple[str, ...]
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    kind: Literal["regression", "binary", "multiclass"] = "regression"
    metric: str = "rmse"
    classes: tuple[tuple[str, ...], ...] = ()


class MoleculeDataModule(GraphDataModule):
    """Subclasses implement `read` and `split`."""

    #: Replaces the strict SMILES parser, for a benchmark that needs another.
    parser: Callable[[str], Chem.Mol] | None = None

    def read(self) -> MoleculeTable:
        raise NotImplementedError

    def split(self) -> dict[str, np.ndarray]:
        """The rows of `table` in `train`, `val` and `test`. Unreadable ones are dropped later."""
        raise NotImplementedError

    @cached_property
    def table(self) -> MoleculeTable:
        return self.read()

    @cached_property
    def featurized(self) -> features.Featurized:
        parser_name = self.parser and self.parser.__qualname__
        key = [features.VERSION, rdkit.__version__, parser_name, self.table.smiles]
        arrays = cached("molecules", key, lambda: _featurize(self.table.smiles, self.parser))
        smiles, failures = json.loads(arrays.pop("text").tobytes())
        rows = arrays.pop("rows")
        return features.Featurized(Graphs(**arrays), rows, smiles, dict(failures))

    @cached_property
    def split_rows(self) -> dict[str, np.ndarray]:
        """For each graph of each split, its row of `table`."""
        readable = self.featurized.rows
        return {name: rows[np.isin(rows, readable)] for name, rows in self.split().items()}

    def load(self) -> Loaded:
        table, splits = self.table, {}
        extras = np.column_stack(list(table.extras.values())) if table.extras else None
        for name, rows in self.split_rows.items():
            if not len(rows):
                raise UserError(f"The {name} split holds no readable molecule.")
            graphs = self.featurized.graphs.take(np.searchsorted(self.featurized.rows, rows))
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
    with tqdm(total=len(smiles), desc="Featurising", unit="mol", delay=2, leave=False) as bar:
        for start in range(0, len(smiles), features.CHUNK):
            chunk = smiles[start : start + features.CHUNK]
            part = features.featurize(chunk if parser is None else list(map(parser, chunk)))
            graphs.append(part.graphs)
            rows.append(start + part.rows)
            spelled += part.smiles
            failures += [(start + row, reason) for row, reason in part.failures.items()]
            bar.update(len(chunk))
    text = np.frombuffer(json.dumps([spelled, failures]).encode(), np.uint8)
    return Graphs.concatenate(graphs).arrays() | {"rows": np.concatenate(rows), "text": text}


def _scaling(names: tuple[str, ...], values: np.ndarray | None) -> Scaling:
    if values is None:
        return Scaling()
    for name, column in zip(names, values.T, strict=True):
        if np.isnan(column).all():
            raise UserError(f"Column {name!r} has no value in the training split.")
    mean, std = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    return Scaling(names, tuple(mean.tolist()), tuple(np.where(std > 0, std, 1.0).tolist()))
