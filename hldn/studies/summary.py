"""Runs grouped by their settings, with the mean and spread of each metric over seeds."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hldn.errors import UserError
from hldn.run.record import ERROR, RECORD, Record, key_of, read_metrics

ALWAYS_SHOWN = ("dataset", "model")


def is_repeat(key: str, value: object) -> bool:
    """Whether a setting only picks one of several like runs: a seed, or a split by its number."""
    name = key.rpartition(".")[2]
    return name in ("seed", "graph_seed", "fold") or (name == "split" and isinstance(value, int))


def as_words(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(as_words, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


@dataclass
class Run:
    folder: Path
    record: Record
    metrics: dict[str, float] | None
    error: str | None

    @property
    def status(self) -> str:
        return "finished" if self.metrics is not None else "failed" if self.error else "unfinished"

    @property
    def settings(self) -> dict[str, Any]:
        return {k: v for k, v in self.record.settings.items() if not is_repeat(k, v)}

    @property
    def overridden(self) -> list[str]:
        """The settings that the command line named, in its order."""
        keys, settings = map(key_of, self.record.overrides), self.settings
        whole = {*self.record.choices, "trainer"}  # groups, which stand for no single key
        return [
            name
            for key in keys
            for name in settings
            if name == key or (key not in whole and name.startswith(f"{key}."))
        ]


@dataclass
class Group:
    """Runs that differ only in their seeds.

    Attributes:
        label: The settings that tell this group from the others, as text.
    """

    runs: list[Run]
    label: dict[str, str] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        return self.runs[0].settings

    @property
    def scores(self) -> list[dict[str, float]]:
        return [run.metrics for run in self.runs if run.metrics is not None]

    @property
    def metric(self) -> str | None:
        """The name of the metric that selects models. An evaluation goes by its first."""
        names = [run.record.metric for run in self.runs]
        names += [key.partition("/")[2] for row in self.scores for key in row]
        return next(filter(None, names), None)

    def values(self, key: str) -> list[float]:
        return [row[key] for row in self.scores if key in row]

    def mean(self, key: str) -> float:
        return float(np.mean(self.values(key) or math.nan))

    def spread(self, key: str) -> float:
        """The sample standard deviation."""
        values = self.values(key)
        return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan


def find_runs(folders: Iterable[Path]) -> list[Run]:
    runs = {}
    for top in folders:
        if not top.is_dir():
            raise UserError(f"There is no folder {top}.")
        found = [Path(folder) for folder, _, files in os.walk(top) if RECORD in files]
        if not found:
            raise UserError(f"There is no run in {top}.")
        for folder in sorted(
            found, key=lambda path: (path.parent, path.name.isdigit() * len(path.name), path.name)
        ):
            record, error = Record.load(folder), folder / ERROR
            assert record is not None
            message = error.read_text("utf-8", "replace").strip() if error.exists() else None
            runs[folder.resolve()] = Run(folder, record, read_metrics(folder), message)
    return list(runs.values())


def group_runs(runs: Sequence[Run]) -> list[Group]:
    """A run that was made twice counts once, since its copy would shrink the spread."""
    distinct: dict[str, Run] = {}
    for run in runs:
        if run.metrics is not None or run.record.identity not in distinct:
            distinct[run.record.identity] = run
    alike = defaultdict(list)
    for run in distinct.values():
        alike[json.dumps(run.settings, sort_keys=True)].append(run)
    groups = [Group(members) for members in alike.values()]
    settings = [group.settings for group in groups]

    def varying(keys: Iterable[str], among: Sequence[dict[str, Any]]) -> list[str]:
        return [key for key in keys if len({as_words(s[key]) for s in among if key in s}) > 1]

    named = dict.fromkeys(key for run in runs for key in (*run.record.choices, *run.overridden))
    keys = [key for key in ALWAYS_SHOWN if key in named] + varying(named, settings)
    # Groups can differ in a setting that no command named, if a default has changed between them.
    lookalikes = defaultdict(list)
    for values in settings:
        lookalikes[tuple(as_words(values.get(key)) for key in keys)].append(values)
    for twins in lookalikes.values():
        every_key = dict.fromkeys(key for values in twins for key in values)
        keys += varying(every_key, [every_key | values for values in twins])
    for group, values in zip(groups, settings, strict=True):
        group.label = {key: as_words(values[key]) if key in values else "" for key in keys}
    return groups


def shared_overrides(groups: Sequence[Group]) -> dict[str, str]:
    """What the command lines set to the same value for every group."""
    return {
        key: as_words(run.settings[key])
        for group in groups
        for run in group.runs
        for key in run.overridden
        if key not in group.label
    }
