"""The methods of `hldn.propagation` as models. Each argument is explained on its function."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from typing_extensions import TypedDict

from hldn import propagation
from hldn.errors import UserError
from hldn.graphs import Batch
from hldn.models.base import Model, Output
from hldn.propagation import Graph, Labelling, PropagationWarning
from hldn.propagation.compatibility import checked
from hldn.propagation.linear import Echo
from hldn.propagation.validation import run_candidate
from hldn.spec import DatasetSpec


class Estimator(TypedDict, total=False):
    """An option of `conf/estimator/`: the method, and those of the other keys that it takes."""

    method: Literal["given", "gold", "mce", "lce", "dce", "holdout"]
    matrix: list[list[float]] | None
    path: str | None
    max_length: int
    growth: float
    restarts: int
    splits: int


class Propagator(Model):
    """Labels the nodes of one graph from the seeds in `x`, where 0 is unknown and 1 + c is class c.

    Fitting estimates H, and only that is saved, so a saved model can label another graph.

    Attributes:
        labelling: The latest result, which serves every split of the same graph and seeds.
        warnings: What was doubtful about it.
    """

    closed_form = True

    def __init__(
        self,
        spec: DatasetSpec,
        propagate: Callable[..., Labelling],
        estimator: Estimator | None = None,
        temper_hubs: bool = True,
    ) -> None:
        super().__init__(spec)
        self.propagate, self.estimator, self.temper_hubs = propagate, estimator, temper_hubs
        self.compatibility: np.ndarray | None = None
        self.labelling: Labelling | None = None
        self.warnings: list[str] = []
        self._batch: Batch | None = None
        self._labels = np.empty(0, int)

    @classmethod
    def check(cls, spec: DatasetSpec) -> None:
        if spec.domain != "graph":
            raise UserError(
                f"{cls.__name__} spreads labels over one partly labelled graph, and this dataset "
                f"holds many {spec.domain}. Use model=hldn here, "
                "or this model with dataset=planted."
            )

    def fit(self, train: Batch, val: Batch) -> None:
        if self.estimator is not None:
            self.compatibility = self._estimate(train, *self._problem(train))

    def run(self, batch: Batch) -> Output:
        """Scores whose largest entry is the label, and NaN for a node that gets none."""
        graph, labels = self._problem(batch)
        if self.labelling is None:
            given = [] if self.compatibility is None else [self.compatibility]
            self._label(lambda: self.propagate(graph, labels, *given))
        assert self.labelling is not None
        scores = np.full((len(labels), self.spec.output_widths[0]), -np.inf, np.float32)
        scores[:, : self.labelling.scores.shape[1]] = self.labelling.scores
        scores[self.labelling.labels < 0] = np.nan
        return Output(torch.from_numpy(scores))

    def get_extra_state(self) -> dict[str, Any]:
        known = self.compatibility
        return {"compatibility": None if known is None else known.tolist()}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        stored = state["compatibility"]
        self.compatibility = None if stored is None else np.array(stored)

    def _problem(self, batch: Batch) -> tuple[Graph, np.ndarray]:
        """The cleaned graph and the labels. A batch that differs from the last drops the result."""
        last = self._batch
        if not (last and batch.edge_index is last.edge_index and batch.edge_attr is last.edge_attr):
            weights = batch.edge_attr[:, 0] if self.spec.edges.continuous else None
            self._graph = propagation.as_graph(
                batch.edge_index, weights, num_nodes=len(batch.x), temper_hubs=self.temper_hubs
            )
            self._batch, self.labelling = batch, None
        labels = batch.x[:, 0].long().cpu().numpy() - 1
        if not np.array_equal(labels, self._labels):
            self._labels, self.labelling = labels, None
        return self._graph, labels

    def _label(self, compute: Callable[[], Labelling]) -> None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", PropagationWarning)
            self.labelling = compute()
        self.warnings = [str(warning.message) for warning in caught]

    def _estimate(self, train: Batch, graph: Graph, labels: np.ndarray) -> np.ndarray:
        options: dict[str, Any] = dict(self.estimator or {})
        method = options.pop("method")
        if method == "given":
            return self._given(**options)
        if method == "gold":
            return propagation.mce(graph, train.truth)  # type: ignore[attr-defined]
        return getattr(propagation, method)(graph, labels, **options)

    def _given(self, matrix: list[list[float]] | None, path: str | None) -> np.ndarray:
        from hldn.files.compatibilities import read_compatibilities

        classes = self.spec.classes[0]
        if (matrix is None) == (path is None):
            raise UserError(
                "estimator=given needs either estimator.path=FILE or a matrix such as "
                "estimator.matrix='[[0.2,0.8],[0.8,0.2]]'."
            )
        h = checked(matrix if path is None else read_compatibilities(Path(path), classes))
        if len(h) != len(classes):
            raise UserError(f"H is {len(h)}×{len(h)}, but the classes are {', '.join(classes)}.")
        return h


class BP(Propagator):
    def __init__(
        self,
        spec: DatasetSpec,
        estimator: Estimator,
        damping: float,
        tolerance: float,
        max_iterations: int,
        temper_hubs: bool,
    ) -> None:
        method = partial(
            propagation.bp, damping=damping, tolerance=tolerance, max_iterations=max_iterations
        )
        super().__init__(spec, method, estimator, temper_hubs)


class LinBP(Propagator):
    def __init__(
        self,
        spec: DatasetSpec,
        estimator: Estimator,
        echo: Echo,
        strength: float,
        tolerance: float,
        iterations: int | None,
        temper_hubs: bool,
    ) -> None:
        method = partial(
            propagation.linbp,
            echo=echo,
            strength=strength,
            tolerance=tolerance,
            iterations=iterations,
        )
        super().__init__(spec, method, estimator, temper_hubs)


class SinglePassBP(Propagator):
    def __init__(self, spec: DatasetSpec, estimator: Estimator) -> None:
        super().__init__(spec, propagation.sbp, estimator)


class BlockModelBP(Propagator):
    def __init__(self, spec: DatasetSpec, estimator: Estimator) -> None:
        super().__init__(spec, propagation.block_model_bp, estimator)


class PriorAwareLinBP(Propagator):
    def __init__(self, spec: DatasetSpec, estimator: Estimator, strength: float) -> None:
        super().__init__(spec, partial(propagation.prior_aware_linbp, strength=strength), estimator)


class PageRank(Propagator):
    def __init__(self, spec: DatasetSpec, alpha: float) -> None:
        super().__init__(spec, partial(propagation.pagerank, alpha=alpha))


class LGC(Propagator):
    def __init__(self, spec: DatasetSpec, alpha: float) -> None:
        super().__init__(spec, partial(propagation.lgc, alpha=alpha))


class Harmonic(Propagator):
    def __init__(self, spec: DatasetSpec) -> None:
        super().__init__(spec, propagation.harmonic)


class PropagationCV(Propagator):
    """Fitting also chooses the method, and that is saved with H."""

    def __init__(self, spec: DatasetSpec, estimator: Estimator, folds: int | None) -> None:
        super().__init__(spec, lambda *problem: run_candidate(self.method, *problem), estimator)
        self.folds, self.method = folds, "linbp"

    def fit(self, train: Batch, val: Batch) -> None:
        super().fit(train, val)
        problem, estimator = self._problem(train), partial(self._estimate, train)
        self._label(lambda: propagation.propagation_cv(*problem, estimator, folds=self.folds))
        assert isinstance(self.labelling, propagation.Choice)
        self.method = self.labelling.method

    def get_extra_state(self) -> dict[str, Any]:
        return super().get_extra_state() | {"method": self.method}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.method = state["method"]
