"""A generated graph, and a user's own."""

from functools import partial
from pathlib import Path

from pydantic import NonNegativeInt

from hldn.data.graph_base import Fraction, LabelledGraph, PartlyLabelled
from hldn.propagation import planted


class Planted(PartlyLabelled):
    """See `hldn.propagation.planted`. `graph_seed` draws the graph, and `seed` its seeds."""

    def __init__(
        self,
        nodes: int = 10_000,
        mean_degree: float = 50,
        degree_law: str = "power",
        classes: int = 3,
        skew: float = 3,
        compatibility: list[list[float]] | None = None,
        class_shares: list[float] | None = None,
        graph_seed: NonNegativeInt = 0,
        label_fraction: Fraction = 0.01,
        seed: NonNegativeInt = 0,
    ) -> None:
        super().__init__(label_fraction, seed)
        self.draw = partial(
            planted,
            nodes,
            mean_degree,
            num_classes=classes,
            skew=skew,
            compatibility=compatibility,
            class_shares=class_shares,
            degree_law=degree_law,
            seed=graph_seed,
        )

    def read(self) -> LabelledGraph:
        return LabelledGraph(*self.draw())


class EdgeList(PartlyLabelled):
    """See `hldn.files.edge_lists.read_edge_list`. By default every label is a seed."""

    def __init__(
        self,
        edges: Path,
        labels: Path,
        weights: bool | str = True,
        label_column: str | None = None,
        label_fraction: Fraction = 1,
        seed: NonNegativeInt = 0,
    ) -> None:
        super().__init__(label_fraction, seed)
        self.files = Path(edges).expanduser(), Path(labels).expanduser()
        self.weights, self.label_column = weights, label_column

    def read(self) -> LabelledGraph:
        from hldn.files.edge_lists import read_edge_list

        found = read_edge_list(*self.files, weights=self.weights, label_column=self.label_column)
        return LabelledGraph(**vars(found))
