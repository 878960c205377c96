"""The classical baseline: RDKit's descriptors or fingerprints into gradient-boosted trees."""

from collections.abc import Iterator
from typing import Any, Literal

import lightgbm
import numpy as np
import scipy.sparse
import torch
from pydantic import PositiveFloat, PositiveInt
from tqdm import tqdm

from hldn.chem.descriptors import counts, descriptor_names, descriptors
from hldn.errors import UserError
from hldn.graphs import Batch
from hldn.models.base import Model, Output
from hldn.spec import DatasetSpec

_CHUNK = 256


class DescriptorTrees(Model):
    """A LightGBM model for each target, stopped early on the validation split.

    Args:
        features: All of RDKit's 2D descriptors, Morgan count fingerprints (far quicker), or both.
        rounds: The most trees for one target and class.
        patience: Rounds without a better validation loss before boosting stops.
    """

    closed_form = True

    def __init__(
        self,
        spec: DatasetSpec,
        features: Literal["descriptors", "counts", "both"] = "descriptors",
        rounds: PositiveInt = 2000,
        patience: PositiveInt = 100,
        learning_rate: PositiveFloat = 0.05,
        leaves: PositiveInt = 31,
    ) -> None:
        super().__init__(spec)
        self.features, self.rounds, self.patience = features, rounds, patience
        self.learning_rate, self.leaves = learning_rate, max(leaves, 2)
        self.names = [] if features == "counts" else descriptor_names()
        self.boosters: list[lightgbm.Booster] = []

    @classmethod
    def check(cls, spec: DatasetSpec) -> None:
        if spec.domain != "molecules":
            raise UserError(
                "model=descriptors describes molecules, and this dataset has none. "
                "Use model=hldn here, or model=descriptors with dataset=esol."
            )

    def fit(self, train: Batch, val: Batch) -> None:
        assert train.y is not None and val.y is not None
        seed = int(torch.randint(2**31, ()))
        x, val_x = self._inputs(train), self._inputs(val)
        self.boosters = []
        for target, y, val_y in zip(
            self.spec.targets, train.y.numpy().T, val.y.numpy().T, strict=True
        ):
            known, val_known = ~np.isnan(y), ~np.isnan(val_y)
            if not known.any():
                raise UserError(f"Column {target!r} has no value in the training split.")
            checks = [lightgbm.Dataset(val_x[val_known], val_y[val_known])] * bool(val_known.any())
            booster = lightgbm.train(
                self._settings(len(self.boosters), int(known.sum())) | {"seed": seed},
                lightgbm.Dataset(x[known], y[known]),
                self.rounds,
                checks,
                callbacks=[lightgbm.early_stopping(self.patience, verbose=False) for _ in checks],
            )
            self.boosters.append(booster)

    def run(self, batch: Batch) -> Output:
        x, threads = self._inputs(batch), torch.get_num_threads()
        scores = [trees.predict(x, raw_score=True, num_threads=threads) for trees in self.boosters]
        return Output(torch.from_numpy(np.column_stack(scores)).float())

    def get_extra_state(self) -> dict[str, list[str]]:
        """LightGBM's text format, which unlike a pickle holds no code."""
        return {"names": self.names, "trees": [trees.model_to_string() for trees in self.boosters]}

    def set_extra_state(self, state: dict[str, list[str]]) -> None:
        self.names = state["names"]
        self.boosters = [lightgbm.Booster(model_str=text) for text in state["trees"]]

    def _settings(self, target: int, rows: int) -> dict[str, Any]:
        regression = "l1" if self.spec.metric == "mae" else "l2"
        return {
            "objective": regression if self.spec.kind == "regression" else self.spec.kind,
            "num_class": self.spec.output_widths[target],
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(max(rows // 50, 2), 20),
            # A tree denied the user's own columns would fit their effect with noise.
            "feature_fraction": 1.0 if self.spec.extras.names else 0.3,
            "bagging_fraction": 0.8 if rows > 20 else 1.0,
            "bagging_freq": 1,
            "num_threads": torch.get_num_threads(),
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }

    def _inputs(self, batch: Batch) -> Any:
        """[graphs, columns]; sparse if it holds fingerprints."""
        if self.features == "descriptors":
            return np.concatenate(list(self._chunks(batch)))
        return scipy.sparse.vstack(list(map(scipy.sparse.csr_matrix, self._chunks(batch))), "csr")

    def _chunks(self, batch: Batch) -> Iterator[np.ndarray]:
        assert batch.smiles is not None
        total = len(batch.smiles)
        quiet = not self.training
        with tqdm(desc="Descriptors", total=total, delay=2, leave=False, disable=quiet) as bar:
            for start in range(0, total, _CHUNK):
                smiles = batch.smiles[start : start + _CHUNK].tolist()
                parts = [descriptors(smiles, self.names)] if self.names else []
                if self.features != "descriptors":
                    parts.append(counts(smiles))
                if self.spec.extras.names and batch.graph_attr is not None:
                    parts.append(batch.graph_attr[start : start + _CHUNK].numpy())
                bar.update(len(smiles))
                yield np.hstack(parts)
