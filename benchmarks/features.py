"""Each feature through each interface, on a small input, a usual one and ten times that.

    python -m benchmarks features

A command's time includes its start-up. A Python call's is taken once its kernels have loaded.
"""

import csv
import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytorch_lightning as pl
from rdkit import Chem

import hldn
from benchmarks import reading
from benchmarks.processes import CHEMPROP, EVALUATE, THREADS, TRAIN, measure, seconds
from benchmarks.propagation_slides import ESTIMATORS, PROPAGATORS, Method
from benchmarks.screening import write_library
from hldn import propagation as lp
from hldn.chem.features import featurize
from hldn.data.molecules import Molecules
from hldn.data.tree_problems import draw
from hldn.files.edge_lists import read_edge_list
from hldn.files.molecules import MoleculeFile
from hldn.models.hldn import GraphHLDN
from hldn.run.quiet import silence_libraries
from hldn.run.record import METRICS, RECORD
from hldn.studies.report import write_report
from hldn.task import GraphTask

Timer = Callable[[int], float]
Prepare = Callable[[int], Callable[[], object]]
GRAPH_COMMANDS = {
    **{name: f"model=linbp estimator={name.lower()}" for name in ESTIMATORS},
    **{name: f"model={name}" for name in PROPAGATORS},
    "linbp, echo": "model=linbp model.echo=cancelled",
    "bp": "model=bp model.max_iterations=10",
}


class Feature(NamedTuple):
    name: str
    small: int
    usual: int
    ways: dict[str, Timer]


def call(prepare: Prepare) -> Timer:
    def time(size: int) -> float:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return seconds(prepare(size), repeats=1)

    return time


def command(*words: object) -> float:
    return measure(*words).seconds


def train(folder: Path, *words: str) -> float:
    shutil.rmtree(folder, ignore_errors=True)
    return command(*TRAIN, *words, "trainer=cpu", "logger=none", f"hydra.run.dir={folder}")


def molecule_features(folder: Path) -> Iterator[Feature]:
    library, run = partial(write_library, folder), folder / "molecules"

    def smiles(size: int) -> list[str]:
        return library(size).read_text().split()[1:]

    def read_plainly(path: Path) -> object:
        with path.open() as file:
            return list(csv.reader(file))

    def read(path: Path) -> object:
        return list(MoleculeFile.open(path).records())

    def train_command(size: int) -> float:
        path = library(size, labelled=True)
        return train(run, "dataset=molecules", f"dataset.path={path}", "trainer.max_epochs=1")

    def fit(size: int) -> Callable[[], object]:
        data = Molecules(library(size, labelled=True))
        trainer = pl.Trainer(accelerator="cpu", max_epochs=1, barebones=True)
        return partial(trainer.fit, GraphTask(GraphHLDN(data.spec)), datamodule=data)

    def evaluate(*words: str) -> Timer:
        def time(size: int) -> float:
            (output := folder / "predictions.csv").unlink(missing_ok=True)
            files = (f"run={run}", f"input={library(size)}", f"output={output}")
            return command(*EVALUATE, *files, *words)

        return time

    def each(function: Callable[[str], object]) -> Timer:
        return call(lambda size: partial(sum, (function(s) is None for s in smiles(size))))

    reading_ways = {
        "Python": call(lambda size: partial(read, library(size))),
        "`csv.reader` alone": call(lambda size: partial(read_plainly, library(size))),
    }
    yield Feature("reading molecules", 100, 50_000, reading_ways)
    featurising_ways = {
        "Python": call(lambda size: partial(featurize, smiles(size))),
        "RDKit's parser alone": each(Chem.MolFromSmiles),
    }
    yield Feature("featurising", 100, 5000, featurising_ways)
    yield Feature("one epoch", 100, 2000, {"command": train_command, "Python": call(fit)})
    model = hldn.load(run)
    predict = call(lambda size: partial(model.predict, smiles(size)))
    yield Feature("prediction", 1, 5000, {"command": evaluate(), "Python": predict})
    pictures = evaluate(f"contributions={folder / 'pictures'}")
    yield Feature("explanations", 1, 30, {"command": pictures, "Python": each(model.explain)})

    def copies(size: int) -> Path:
        for seed in range(size):
            (copy := folder / f"{size} runs" / str(seed)).mkdir(parents=True, exist_ok=True)
            shutil.copy(run / METRICS, copy)
            record = (run / RECORD).read_text().replace('"seed": 0', f'"seed": {seed}')
            (copy / RECORD).write_text(record)
        return copy.parent

    report_ways: dict[str, Timer] = {
        "command": lambda size: command(sys.executable, "-m", "hldn", "report", copies(size)),
        "Python": call(lambda size: partial(write_report, [copies(size)], folder)),
    }
    yield Feature("report, runs", 2, 200, report_ways)


def tree_features(folder: Path) -> Iterator[Feature]:
    run, rng = folder / "trees", np.random.default_rng(0)
    train(run, "dataset=lca", "trainer.max_epochs=1", "dataset.trees_per_epoch=32")

    def evaluate(size: int) -> float:
        words = (f"dataset.test_nodes={size}", "dataset.test_trees=1", "device=cpu")
        return command(*EVALUATE, f"run={run}", *words)

    generate = call(lambda size: partial(draw, "lca", "uniform", np.array([size]), rng))
    ways = {"Python": generate, "command, with prediction": evaluate}
    yield Feature("tree generation, nodes", 100, 10**5, ways)


def graph_features(folder: Path) -> Iterator[Feature]:
    @cache
    def planted(edges: int) -> tuple[lp.Graph, np.ndarray]:
        pairs, truth = lp.planted(edges // 25)
        return lp.as_graph(pairs), lp.draw_seeds(truth, 0.01)

    def in_python(method: Method, edges: int) -> Callable[[], object]:
        graph, labels = planted(edges)
        return partial(method, replace(graph), labels)  # a copy has nothing cached

    def by_command(words: str, edges: int) -> float:
        nodes = f"dataset.nodes={edges // 25}"
        return train(folder / "graph", "dataset=planted", nodes, *words.split())

    def read(reader: Callable[[Path, Path], object]) -> Timer:
        return call(lambda edges: partial(reader, *reading.write_files(folder, edges)[0][1:]))

    readers = {"Python": read(read_edge_list), "a `dict` alone": read(reading.read_with_dictionary)}
    yield Feature("reading edges", 1000, 500_000, readers)
    for name, method in (ESTIMATORS | PROPAGATORS).items():
        ways: dict[str, Timer] = {
            "command": partial(by_command, GRAPH_COMMANDS[name]),
            "Python": call(partial(in_python, method)),
        }
        yield Feature(f"{name}, edges", 25_000, 250_000, ways)


def main() -> None:
    silence_libraries()
    ours, theirs = command(*TRAIN, "--help"), command(CHEMPROP, "--help")
    print(f"`--help`: {ours:.2f} s, and Chemprop's {theirs:.2f} s. Threads: {THREADS}.\n")
    print(f"| feature | sizes | through | small, s | usual, s | 10x, s | growth |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory() as folder:
        for group in (molecule_features, tree_features, graph_features):
            for name, small, usual, ways in group(Path(folder)):
                for way, time in ways.items():
                    if not way.startswith("command"):
                        time(small)
                    times = [time(size) for size in (small, usual, 10 * usual)]
                    cells = " | ".join(f"{value:.3g}" for value in times)
                    growth = f"{times[2] / times[1]:.1f}x"
                    print(f"| {name} | {small:,}; {usual:,} | {way} | {cells} | {growth} |")


if __name__ == "__main__":
    main()
