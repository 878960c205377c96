"""From SMILES to the columns of a result."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from hldn.chem import features as featuriser
from hldn.errors import UserError
from hldn.graphs import Graphs
from hldn.models.saving import SavedModel
from hldn.screening import conformal
from hldn.screening.domain import TrainingDomain

if TYPE_CHECKING:
    from hldn.screening.explanations import Explanation

Columns = dict[str, np.ndarray]
BATCH_ATOMS = {"cpu": 2**12, "cuda": 2**18}


@dataclass
class Prepared:
    """Molecules ready for a model.

    Attributes:
        size: How many were given.
        rows: For each graph, its position among them.
        errors, outside: Reasons, by position.
    """

    size: int
    graphs: Graphs
    rows: np.ndarray
    errors: dict[int, str]
    outside: dict[int, str]


def stored_with_model(train: Graphs, validation_errors: list[np.ndarray]) -> dict[str, Any]:
    """What `Predictor` needs in `SavedModel.extras`. Only regression targets have errors."""
    domain = vars(TrainingDomain.of(train))
    return {
        "featuriser": featuriser.VERSION,
        "domain": {name: torch.from_numpy(array) for name, array in domain.items()},
        "half_widths": list(map(conformal.calibrate, validation_errors)),
    }


class Predictor:
    """A trained model of molecules. `hldn.load` makes one."""

    def __init__(self, saved: SavedModel, device: str = "cpu") -> None:
        self.spec, self.device = saved.model.spec, torch.device(device)
        if self.spec.domain != "molecules":
            raise UserError(
                "This run was not trained on molecules, so it cannot predict from SMILES. "
                "`evaluate.py run=DIR` scores it; `hldn.models.saving.load_model` opens it."
            )
        if "domain" not in saved.extras:
            raise UserError("This run stopped before its model was calibrated. Resume it.")
        if saved.extras["featuriser"] != featuriser.VERSION:
            raise UserError("This model was trained on another version's features. Train it again.")
        if saved.model.closed_form:
            self.device = torch.device("cpu")
        self.model = saved.model.to(self.device).eval()
        scaling = self.spec.scaling
        if any(
            abs(mean) + 4 * std > 16 for mean, std in zip(scaling.mean, scaling.std, strict=True)
        ):
            # At this size, float32 rounding would move a prediction by 1e-5 from batch to batch.
            self.model = deepcopy(self.model).double()
        self.half_widths = saved.extras["half_widths"]
        self.domain = TrainingDomain(**{k: v.numpy() for k, v in saved.extras["domain"].items()})

    def predict(
        self,
        smiles: Iterable[str] | str,
        features: Mapping[str, Sequence[float]] | None = None,
        *,
        coverage: float = conformal.COVERAGE,
        embeddings: bool = False,
    ) -> Columns:
        """The columns that `evaluate.py` adds to a file, with a row for each SMILES.

        A row that fails holds NaN and says why under `error`. `pandas.DataFrame` takes the result.

        Args:
            features: For each extra column that the model was trained with, a value per SMILES.
        """
        prepared = self.prepare(smiles, features)
        return self.columns(prepared, *self.run(prepared, embeddings), coverage)

    def explain(
        self, smiles: str, features: Mapping[str, float] | None = None
    ) -> dict[str, "Explanation"]:
        """For each target, what each atom adds to the prediction. A notebook draws them."""
        from hldn.screening.explanations import explain

        prepared = self.prepare(smiles, {name: [x] for name, x in (features or {}).items()})
        if prepared.errors:
            raise UserError(f"Cannot explain {smiles[:100]!r}: {prepared.errors[0]}.")
        return explain(self.model, prepared.graphs, smiles, self.device)

    def prepare(
        self, smiles: Iterable[str] | str, features: Mapping[str, Any] | None = None
    ) -> Prepared:
        """The part of a prediction that needs no network."""
        texts = [smiles] if isinstance(smiles, str) else list(smiles)
        texts = [text if isinstance(text, str) else "" for text in texts]  # None, or pandas' NaN
        extras = self._extras(features, len(texts))
        graphs, rows, canonical, errors = featuriser.featurize(texts)
        graphs = replace(
            graphs,
            smiles=np.array(canonical, object),
            graph_attr=None if extras is None else extras[rows],
        )
        outside = self.domain.reasons(graphs, self.spec.extras.names)
        return Prepared(len(texts), graphs, rows, errors, {rows[i]: r for i, r in outside.items()})

    @torch.inference_mode()
    def run(self, prepared: Prepared, embeddings: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """[molecules, outputs] of values or logits, and [molecules, any] of embeddings."""
        values = np.full((prepared.size, sum(self.spec.output_widths)), np.nan, np.float32)
        width = self._embedding_width if embeddings else 0
        vectors = np.full((prepared.size, width), np.nan, np.float32)
        for part in filter(len, prepared.graphs.chunks(BATCH_ATOMS.get(self.device.type, 2**12))):
            output = self.model.run(prepared.graphs.take(part).batch().to(self.device))
            values[prepared.rows[part]] = output.prediction.cpu().numpy()
            if embeddings and output.embedding is not None:
                vectors[prepared.rows[part]] = output.embedding.cpu().numpy()
        return values, vectors

    def columns(
        self, prepared: Prepared, values: np.ndarray, vectors: np.ndarray, coverage: float
    ) -> Columns:
        answered = np.isfinite(values).all(axis=1)
        values = np.where(answered[:, None], values, np.nan)
        overflowed = dict.fromkeys(np.flatnonzero(~answered).tolist(), "the model overflowed")
        reasons = _by_position(prepared.outside, prepared.size)
        return {
            **self.target_columns(values, coverage),
            "outside_training": reasons != "",
            "outside_reason": reasons,
            "error": _by_position(overflowed | prepared.errors, prepared.size),
            **{f"embedding_{index}": vector for index, vector in enumerate(vectors.T)},
        }

    def target_columns(self, values: np.ndarray, coverage: float = conformal.COVERAGE) -> Columns:
        """Each target's prediction, with its interval or the probability of each class."""
        columns = {}
        for index, target in enumerate(self.spec.targets):
            if self.spec.kind == "regression":
                reach = conformal.half_width(self.half_widths[index], coverage)
                for name, shift in (("pred", 0), ("lower", -reach), ("upper", reach)):
                    columns[f"{target}_{name}"] = values[:, index] + shift
                continue
            classes, shares = self.spec.classes[index], self.probabilities(values, index)
            chosen = np.where(np.isnan(shares[:, 0]), len(classes), shares.argmax(axis=1))
            columns[f"{target}_pred"] = np.array([*classes, ""], object)[chosen]
            columns |= {f"{target}_prob_{name}": shares[:, i] for i, name in enumerate(classes)}
        return columns

    def probabilities(self, values: np.ndarray, target: int) -> np.ndarray:
        """[molecules, classes] for one binary or multiclass target."""
        logits = torch.from_numpy(values).split(self.spec.output_widths, dim=1)[target]
        if self.spec.kind == "binary":
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        return logits.softmax(dim=1).numpy()

    @cached_property
    def _embedding_width(self) -> int:
        methane = self.prepare("C", dict.fromkeys(self.spec.extras.names, (0.0,)))
        embedding = self.model.run(methane.graphs.batch().to(self.device)).embedding
        if embedding is None:
            raise UserError("This model learns no embeddings. Train one with model=hldn.")
        return embedding.shape[1]

    def _extras(self, features: Mapping[str, Any] | None, size: int) -> np.ndarray | None:
        columns = []
        for name in self.spec.extras.names:
            if features is None or name not in features or np.shape(features[name]) != (size,):
                raise UserError(f"The model needs features[{name!r}], with a value per SMILES.")
            columns.append(np.asarray(features[name], float))
        return np.column_stack(columns) if columns else None


def _by_position(texts: Mapping[int, str], size: int) -> np.ndarray:
    column = np.full(size, "", object)
    column[list(texts)] = list(texts.values())
    return column
