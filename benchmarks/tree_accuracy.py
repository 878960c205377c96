"""Trained tree models on larger trees and other shapes, as tables and a picture.

    python -m benchmarks.tree_accuracy DIR... [--picture FILE.png]

DIR is a run or a sweep. Scores are kept in each run's folder, so a repeat computes only new ones.
The MPNN and models that average several decompositions are slow, so they get a tenth as many trees,
of at most 10,000 nodes. The latter are also scored on those trees with one decomposition alone.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from benchmarks.tables import spread
from hldn import plots
from hldn.atomic import write_text
from hldn.data.tree_problems import Task
from hldn.data.trees import TreeTask
from hldn.metrics import Predictions, predict, score
from hldn.models.hldn import GraphHLDN
from hldn.models.saving import load_model
from hldn.run.record import METRICS, Record, key_of
from hldn.trees.shapes import SHAPES, Shape

TREES = {100: 1000, 1000: 200, 10_000: 200, 100_000: 10, 1_000_000: 2}  # by size
SHAPE_SIZE = 100_000
NOTHING = "predict nothing"
Scores = dict[str, dict[str, float]]  # by "shape size", then by metric
CASES = [(SHAPES[0], size) for size in TREES] + [(shape, SHAPE_SIZE) for shape in SHAPES[1:]]


def test_set(task: Task, shape: Shape, size: int, slow: bool = False) -> TreeTask:
    trees = TREES[size] // (10 if slow else 1)
    return TreeTask(task, 2, 1, 1, test_nodes=size, test_trees=trees, test_shape=shape)


def score_run(folder: Path, task: Task) -> dict[str, Scores]:
    """Scores under the suffix of each variant's name."""
    path = folder / "sizes.json"
    variants = json.loads(path.read_text()) if path.exists() else {}
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = load_model(folder).model.to(device)
    slow = not isinstance(model, GraphHLDN) or model.trees > 1
    for suffix in ["", ", one tree"] if getattr(model, "trees", 1) > 1 else [""]:
        if suffix and isinstance(model, GraphHLDN):
            model.trees = 1
        scores = variants.setdefault(suffix, {})
        for shape, size in CASES:
            if f"{shape} {size}" not in scores and not (slow and size > 10_000):
                batches = test_set(task, shape, size, slow).batches("test")
                scores[f"{shape} {size}"] = score(model.spec, predict(model, batches, device))
                write_text(path, json.dumps(variants))
    return variants


def score_nothing(task: Task) -> Scores:
    scores = {}
    for shape, size in CASES:
        data = test_set(task, shape, size)
        y, sizes = data.splits["test"].node_y, data.splits["test"].node_counts
        assert y is not None
        scores[f"{shape} {size}"] = score(data.spec, Predictions(np.zeros(y.shape), y, sizes))
    return scores


def percentages(runs: list[Scores], case: str, metric: str) -> np.ndarray:
    return 100 * np.array([scores[case][metric] for scores in runs if case in scores])


def print_table(task: str, models: dict[str, list[Scores]]) -> None:
    columns = [f"{shape} {size}" for shape, size in CASES]
    for metric, digits in (("accuracy", 3), ("exact", 1)):
        print(f"\n| {task}: {metric}, % | seeds | {' | '.join(columns)} |")
        print("|---" * (len(columns) + 2) + "|")
        for name, runs in models.items():
            cells = [spread(percentages(runs, case, metric), digits) for case in columns]
            print(f"| {name} | {len(runs)} | {' | '.join(cells)} |")


def draw(path: Path, results: dict[Task, dict[str, list[Scores]]]) -> None:
    with plots.panels(path, len(results)) as axes:
        for panel, (task, models) in zip(axes, results.items(), strict=True):
            metric = "accuracy" if task == "vertex_cover" else "exact"
            for name in filter(models.__contains__, ("hldn", "hldn_paper", "mpnn", NOTHING)):
                curve = {n: percentages(models[name], f"uniform {n}", metric) for n in TREES}
                points = [(n, values.mean()) for n, values in curve.items() if len(values)]
                style = {"color": "grey", "linestyle": ":"} if name == NOTHING else {"marker": "o"}
                panel.semilogx(*zip(*points, strict=True), label=name, **style)
            panel.set_xticks(list(TREES), ["10²", "10³", "10⁴", "10⁵", "10⁶"])
            panel.minorticks_off()
            what = "nodes right" if metric == "accuracy" else "trees wholly right"
            panel.set(title=task, xlabel="nodes (trained on at most 100)", ylabel=f"{what}, %")
        axes[-1].legend(frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    results: dict[Task, dict[str, list[Scores]]] = defaultdict(lambda: defaultdict(list))
    for finished in sorted(path for top in options.folders for path in top.rglob(METRICS)):
        record = Record.load(finished.parent)
        assert record is not None
        task = record.config["dataset"]["task"]
        changes = [word for word in record.overrides if key_of(word).startswith("model.")]
        for suffix, scores in score_run(finished.parent, task).items():
            results[task][" ".join([record.choices["model"], *changes]) + suffix].append(scores)
    for task, models in results.items():
        models[NOTHING].append(score_nothing(task))
        print_table(task, models)
    if options.picture:
        draw(options.picture, results)


if __name__ == "__main__":
    main()
