"""A study's results: a printed table, `report.html`, `report.csv` and `runs.csv`."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
from rich.console import Console
from rich.table import Table

from hldn.atomic import write_text
from hldn.files.writer import Column, write_csv
from hldn.studies.charts import charts, data_url
from hldn.studies.published import published
from hldn.studies.summary import Group, Run, find_runs, group_runs, shared_overrides

COSTS = {"train/cpu_seconds": "CPU s", "train/seconds": "wall s", "model/parameters": "parameters"}
GROUPS_WITH_PICTURES = 30


@dataclass
class Section:
    """Groups that are judged by the same metric, as a table of text."""

    groups: list[Group]
    keys: list[str]
    header: list[str]
    rows: list[list[str]]


def write_report(folders: Sequence[Path], output: Path) -> None:
    runs = find_runs(folders)
    groups = group_runs(runs)
    _write_groups(output / "report.csv", groups)
    _write_runs(output / "runs.csv", groups, output)
    sections = _sections(groups)
    for section in sections:
        _print(section)
    broken = [run for group in groups for run in group.runs if run.metrics is None]
    for run in broken:
        if run.error:
            print(f"Failed: {run.folder}: {run.error.splitlines()[-1]}")

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("report.html.jinja").render(
        title=", ".join(folder.absolute().name for folder in folders),
        finished=sum(len(group.scores) for group in groups),
        repeated=len(runs) - sum(len(group.runs) for group in groups),
        shared=shared_overrides(groups),
        sections=[(section, charts(section.groups, section.keys)) for section in sections],
        sources=sorted({figure.source for g in groups for figure in published(g).values()}),
        broken=broken,
        details=[(group, _details(group, index)) for index, group in enumerate(groups)],
        place=lambda run: os.path.relpath(run.folder, output),
    )
    write_text(output / "report.html", page)
    print(f"Report: {output / 'report.html'}")


def _mean_and_spread(group: Group, key: str) -> str:
    if not group.values(key) or (key in COSTS and not group.mean(key)):
        return ""
    mean, spread = group.mean(key), group.spread(key)
    if key in COSTS:
        return f"{mean:,.0f}" if mean >= 100 or mean.is_integer() else f"{mean:.3g}"
    return f"{mean:.4f}" if math.isnan(spread) else f"{mean:.4f} ± {spread:.4f}"


def _metric_keys(groups: Sequence[Group]) -> list[str]:
    return list(dict.fromkeys(key for group in groups for row in group.scores for key in row))


def _sections(groups: Sequence[Group]) -> list[Section]:
    sections = []
    scored = [group for group in groups if group.metric and group.scores]
    for metric in dict.fromkeys(group.metric for group in scored):
        members = [group for group in scored if group.metric == metric]
        every = _metric_keys(members)
        papers = list(dict.fromkeys(key for group in members for key in published(group)))
        shown = {metric, "exact"} | {key.partition("/")[2] for key in papers}
        keys = [key for key in every if key.partition("/")[2] in shown]
        keys = [key for key in keys if not key.startswith("val/") or key == f"val/{metric}"]
        costs = [key for key in COSTS if any(group.mean(key) > 0 for group in members)]
        labels = [key for key in members[0].label if any(group.label[key] for group in members)]
        header = [*labels, "runs", *keys, *(f"paper's {key}" for key in papers)]
        rows = [
            [
                *(group.label[key] for key in labels),
                f"{len(group.scores)}"
                + f" of {len(group.runs)}" * (len(group.scores) < len(group.runs)),
                *(_mean_and_spread(group, key) for key in keys),
                *(f"{f.value:g}" if (f := published(group).get(key)) else "" for key in papers),
                *(_mean_and_spread(group, key) for key in costs),
            ]
            for group in members
        ]
        sections.append(Section(members, keys, header + [COSTS[key] for key in costs], rows))
    return sections


def _print(section: Section) -> None:
    table = Table(*section.header, box=None, pad_edge=False)
    for row in section.rows:
        table.add_row(*row)
    print()
    Console(width=1000, markup=False, emoji=False).print(
        table
    )  # a long line beats a figure cut short


def _details(group: Group, index: int) -> dict[str, object]:
    first = next((run.folder for run in group.runs if run.metrics is not None), None)
    pictures = sorted(first.glob("*.png")) if first and index < GROUPS_WITH_PICTURES else []
    return {
        "metrics": {key: _mean_and_spread(group, key) for key in _metric_keys([group])},
        "pictures": {path.stem: data_url(path) for path in pictures if not path.is_symlink()},
    }


def _labels(groups: Sequence[Group]) -> dict[str, Column]:
    return {key: [group.label[key] for group in groups] for key in groups[0].label}


def _write_groups(path: Path, groups: Sequence[Group]) -> None:
    columns = _labels(groups)
    columns["runs"] = np.array([len(group.scores) for group in groups])
    columns["unfinished"] = np.array([len(group.runs) - len(group.scores) for group in groups])
    papers = [published(group) for group in groups]
    for key in _metric_keys(groups):
        columns[f"{key} mean"] = np.array([group.mean(key) for group in groups])
        columns[f"{key} std"] = np.array([group.spread(key) for group in groups])
        if any(key in paper for paper in papers):
            values = [paper[key].value if key in paper else math.nan for paper in papers]
            columns[f"{key} in paper"] = np.array(values)
    write_csv(path, list(columns), list(columns.values()))


def _write_runs(path: Path, groups: Sequence[Group], output: Path) -> None:
    runs: list[Run] = [run for group in groups for run in group.runs]
    columns: dict[str, Column] = {"folder": [os.path.relpath(run.folder, output) for run in runs]}
    columns |= _labels([group for group in groups for _ in group.runs])
    columns["seed"] = [str(run.record.config.get("seed", "")) for run in runs]
    columns["status"] = [run.status for run in runs]
    for key in _metric_keys(groups):
        columns[key] = np.array([(run.metrics or {}).get(key, math.nan) for run in runs])
    columns["overrides"] = [" ".join(run.record.overrides) for run in runs]
    columns["error"] = [run.error if run.error and run.metrics is None else "" for run in runs]
    write_csv(path, list(columns), list(columns.values()))
