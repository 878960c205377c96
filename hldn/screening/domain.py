"""Which molecules lie outside a model's training data, and why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from rdkit import Chem

from hldn.chem.environments import atom_column, environment_hashes
from hldn.chem.features import ATOM_CATEGORIES
from hldn.graphs import Graphs

FAMILIAR_SHARE = 0.95
_CHARGES = ATOM_CATEGORIES["charge"]
_CHUNK_ATOMS = 2**17


@dataclass(frozen=True)
class TrainingDomain:
    """A summary of the training molecules that stays small however many there were.

    A molecule's novelty is the share of its atoms whose surroundings no training molecule has.

    Attributes:
        atom_kinds: The pairs of element and charge that occur.
        environments: Sorted `environment_hashes`.
        novelty_limit: `FAMILIAR_SHARE` of the training molecules are at most this novel, each
            against all the others.
        lowest, highest: Of the atom count, then of each extra feature.
    """

    atom_kinds: np.ndarray
    environments: np.ndarray
    novelty_limit: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def of(cls, train: Graphs) -> Self:
        assert train.smiles is not None
        # Replicate measurements would make every molecule familiar to the others.
        distinct = np.fromiter({smiles: i for i, smiles in enumerate(train.smiles)}.values(), int)
        parts = np.array_split(distinct, 1 + train.node_counts[distinct].sum() // _CHUNK_ATOMS)
        found = np.concatenate([_once_per_molecule(train.take(rows)) for rows in parts])
        environments, molecules = np.unique(found, return_counts=True)
        shared = environments[molecules > 1]
        novelty = np.concatenate([_novelty(train.take(rows), shared) for rows in parts])
        limit = np.quantile(novelty, FAMILIAR_SHARE, method="higher", keepdims=True)
        ranged = _ranged(train)
        kinds = np.unique(_atom_kinds(train))
        return cls(kinds, environments, limit, np.nanmin(ranged, 0), np.nanmax(ranged, 0))

    def reasons(self, graphs: Graphs, feature_names: Sequence[str]) -> dict[int, str]:
        """What sets each unfamiliar graph apart, by position."""
        found: dict[int, list[str]] = defaultdict(list)
        kinds = _atom_kinds(graphs)
        for atom in np.flatnonzero(~np.isin(kinds, self.atom_kinds)):
            graph = int(np.searchsorted(graphs.node_ptr, atom, side="right")) - 1
            element = int(kinds[atom]) // _CHARGES
            charged = " with this charge" if element in self.atom_kinds // _CHARGES else ""
            found[graph].append(f"unseen {Chem.Atom(element).GetSymbol()}{charged}")

        ranged, names = _ranged(graphs), ["atom count", *feature_names]
        within = (ranged >= self.lowest) & (ranged <= self.highest)
        for graph, column in np.argwhere(~within).tolist():
            value, low, high = ranged[graph, column], self.lowest[column], self.highest[column]
            problem = (
                "is missing" if np.isnan(value) else f"{value:g} is not in {low:g} to {high:g}"
            )
            found[graph].append(f"{names[column]} {problem}")

        novelty = _novelty(graphs, self.environments)
        for graph in np.flatnonzero(novelty > self.novelty_limit).tolist():
            found[graph].append(f"{novelty[graph]:.0%} of atoms have unseen surroundings")
        return {graph: "; ".join(dict.fromkeys(texts)) for graph, texts in found.items()}


def _atom_kinds(graphs: Graphs) -> np.ndarray:
    return atom_column(graphs, "element") * _CHARGES + atom_column(graphs, "charge")


def _ranged(graphs: Graphs) -> np.ndarray:
    extras = [] if graphs.graph_attr is None else [graphs.graph_attr]
    return np.column_stack([graphs.node_counts, *extras]).astype(float)


def _once_per_molecule(graphs: Graphs) -> np.ndarray:
    hashes, kind = np.unique(environment_hashes(graphs), return_inverse=True)
    molecule = np.repeat(np.arange(len(graphs)), graphs.node_counts)
    return hashes[np.unique(molecule * len(hashes) + kind) % len(hashes)]


def _novelty(graphs: Graphs, known: np.ndarray) -> np.ndarray:
    hashes = environment_hashes(graphs)
    unseen = np.searchsorted(known, hashes) == np.searchsorted(known, hashes, side="right")
    return np.add.reduceat(unseen, graphs.node_ptr[:-1]) / graphs.node_counts
