"""The work on one chunk of a file's rows, from records to CSV text."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hldn.atomic import write_text
from hldn.files.molecules import Record
from hldn.files.numbers import parse_numbers
from hldn.files.sheets import name_key
from hldn.files.table import Table
from hldn.files.targets import class_indices
from hldn.files.writer import format_rows
from hldn.screening.predictor import Columns, Predictor, Prepared


@dataclass
class Tally:
    """What is kept of finished rows.

    Attributes:
        values, y: Chunks of outputs and labels, for the rows that have both.
        bad_label: The first target cell that could not be read, if any.
    """

    counts: Counter[str] = field(default_factory=Counter)
    values: list[np.ndarray] = field(default_factory=list)
    y: list[np.ndarray] = field(default_factory=list)
    bad_label: str = ""

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.values += other.values
        self.y += other.y
        self.bad_label = self.bad_label or other.bad_label


class Job:
    """Call it on raw records, or call `finish` on what another process got from `prepare`."""

    def __init__(
        self,
        predictor: Predictor,
        table: Table,
        output: Path,
        coverage: float,
        embeddings: bool,
        pictures: Path | None,
    ) -> None:
        self.predictor, self.output, self.separator = predictor, output, table.sheet.separator
        self.coverage, self.embeddings, self.pictures = coverage, embeddings, pictures
        self.features = {name: table.column(name) for name in predictor.spec.extras.names}
        self.labels = [table.find(name) for name in predictor.spec.targets]
        # A trial row checks the options, and loads the compiled code before any fork.
        trial = dict.fromkeys(self.features, (0.0,))
        added = list(predictor.predict("CC", trial, coverage=coverage, embeddings=embeddings))
        if pictures is not None:
            added += map(
                "{}_contributions".format, predictor.explain("CC", dict.fromkeys(trial, 0))
            )
        self.names = _after(table.names, added)

    def __call__(self, records: list[Record]) -> tuple[str, Tally]:
        return self.finish(self.prepare(records))

    def prepare(self, records: list[Record]) -> tuple[list[Record], Prepared]:
        records = [record.converted() for record in records]
        problems = {i: record.problem for i, record in enumerate(records) if record.problem}
        features = {}
        for name, column in self.features.items():
            features[name], bad = parse_numbers([r.cells[column] for r in records], self.separator)
            problems = {i: f"{name}: {problem}" for i, problem in bad.items()} | problems
        smiles = ["" if i in problems else record.smiles for i, record in enumerate(records)]
        prepared = self.predictor.prepare(smiles, features)
        prepared.errors |= problems
        return records, prepared

    def finish(self, chunk: tuple[list[Record], Prepared]) -> tuple[str, Tally]:
        records, prepared = chunk
        values, vectors = self.predictor.run(prepared, self.embeddings)
        added = self.predictor.columns(prepared, values, vectors, self.coverage)
        failed, outside = added["error"] != "", added["outside_training"]
        added["outside_training"] = np.where(failed, "", np.where(outside, "true", "false"))
        if self.pictures is not None:
            added |= self._explain(records, prepared, self.pictures)
        tally = Tally(Counter(rows=len(records), failed=failed.sum(), outside=outside.sum()))
        self._collect_labels(records, values, failed, tally)
        own = zip(*(record.cells for record in records), strict=True)
        return format_rows([*own, *added.values()], self.output), tally

    def _collect_labels(
        self, records: list[Record], values: np.ndarray, failed: np.ndarray, tally: Tally
    ) -> None:
        spec = self.predictor.spec
        y = np.full((len(records), len(spec.targets)), np.nan, np.float32)
        for index, column in enumerate(self.labels):
            if column is None:
                continue
            cells = [
                "" if skip else r.cells[column] for r, skip in zip(records, failed, strict=True)
            ]
            if spec.kind == "regression":
                y[:, index], bad = parse_numbers(cells, self.separator)
            else:
                y[:, index], bad = class_indices(cells, spec.classes[index])
            tally.counts["bad_labels"] += len(bad)
            for i, problem in bad.items():
                where = f"row {records[i].row}, column {spec.targets[index]!r}"
                tally.bad_label = tally.bad_label or f"{where}: {problem}"
        if (labelled := ~np.isnan(y).all(axis=1)).any():
            tally.values, tally.y = [values[labelled]], [y[labelled]]

    def _explain(self, records: list[Record], prepared: Prepared, folder: Path) -> Columns:
        from hldn.screening.explanations import MAX_DRAWN_ATOMS, explain

        targets = self.predictor.spec.targets
        cells = np.full((len(targets), len(records)), "", object)
        words = _after([], (re.sub(r"[^\w.-]+", "_", target)[:80] for target in targets))
        for graph, position in enumerate(prepared.rows):
            record, one = records[position], prepared.graphs.take(np.array([graph]))
            explained = explain(self.predictor.model, one, record.smiles, self.predictor.device)
            for index, explanation in enumerate(explained.values()):
                # Brackets keep a leading minus from looking like a formula.
                values = ", ".join(f"{value:.4g}" for value in explanation.contributions)
                cells[index, position] = f"[{values}]"
                if len(one.x) <= MAX_DRAWN_ATOMS:
                    write_text(folder / f"row{record.row}_{words[index]}.svg", explanation.svg())
        return {f"{target}_contributions": own for target, own in zip(targets, cells, strict=True)}


def _after(names: list[str], added: Iterable[str]) -> list[str]:
    """Both lists, with a number on each added name that is taken."""
    names, taken = list(names), set(map(name_key, names))
    for name in added:
        unique, number = name, 1
        while name_key(unique) in taken:
            number += 1
            unique = f"{name}_{number}"
        names.append(unique)
        taken.add(name_key(unique))
    return names
