"""What a dataset tells a model about itself, so that no config states a size."""

from dataclasses import dataclass
from typing import Any, Literal, Self

SPLITS = ("train", "val", "test")
LOWER_IS_BETTER = ("mae", "rmse")


@dataclass(frozen=True)
class Features:
    """The columns of a feature matrix: categories first, then continuous values.

    Attributes:
        categories: How many values each categorical column takes.
        continuous: The number of continuous columns, each on a scale near 1.
        basic: How many leading categorical columns a published benchmark allows, if it
            allows fewer than there are.
    """

    categories: tuple[int, ...] = ()
    continuous: int = 0
    basic: int | None = None


@dataclass(frozen=True)
class Scaling:
    """Means and standard deviations of named columns over the training split."""

    names: tuple[str, ...] = ()
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()


@dataclass(frozen=True)
class DatasetSpec:
    """Inputs and targets of a dataset.

    `y` has one float column per target and NaN where a label is missing or hidden. Classes are
    stored as their indices.

    Attributes:
        domain: `graph` is one partly labelled graph; the others are sets of graphs.
        level: Whether `y` has a row per graph or per node.
        kind: `pointer` marks exactly one node in each graph.
        metric: The validation metric that selects the best epoch.
        classes: For each binary or multiclass target, the names of its classes.
        scaling: Of regression targets.
        extras: Of the numeric columns in `graph_attr`.
    """

    nodes: Features
    edges: Features = Features()
    domain: Literal["molecules", "trees", "graph"] = "molecules"
    level: Literal["graph", "node"] = "graph"
    kind: Literal["regression", "binary", "multiclass", "pointer"] = "regression"
    metric: str = "rmse"
    targets: tuple[str, ...] = ("y",)
    classes: tuple[tuple[str, ...], ...] = ()
    scaling: Scaling = Scaling()
    extras: Scaling = Scaling()

    @property
    def output_widths(self) -> list[int]:
        """Columns of a prediction per target: a logit per class if multiclass, otherwise one."""
        if self.kind == "multiclass":
            return [len(names) for names in self.classes]
        return [1] * len(self.targets)

    @property
    def direction(self) -> Literal["min", "max"]:
        return "min" if self.metric in LOWER_IS_BETTER else "max"

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        parts = {"nodes": Features, "edges": Features, "scaling": Scaling, "extras": Scaling}
        return cls(**fields | {key: part(**fields[key]) for key, part in parts.items()})
