"""Time and memory to read a large edge list: python -m benchmarks.reading [EDGES]."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from hldn.files.edge_lists import read_edge_list

MEAN_DEGREE = 50


def write_files(folder: Path, edge_count: int) -> list[tuple[str, Path, Path]]:
    rng = np.random.default_rng(0)
    nodes = 2 * edge_count // MEAN_DEGREE
    source, target = rng.integers(nodes, size=(2, edge_count))
    edges = pa.table({"source": source, "target": target})
    labels = pa.table({"node": np.arange(nodes), "label": rng.integers(3, size=nodes)})

    def named(table: pa.Table, columns: int) -> pa.Table:
        for i in range(columns):
            ids = pc.binary_join_element_wise("user", table[i].cast(pa.string()), "_")
            table = table.set_column(i, table.column_names[i], ids)
        return table

    def write(name: str, table: pa.Table, separator: str = ",") -> Path:
        options = pyarrow.csv.WriteOptions(
            delimiter=separator, quoting_style="none", quoting_header="none"
        )
        pyarrow.csv.write_csv(table, folder / name, options)
        return folder / name

    weighted = edges.append_column("weight", pa.array(rng.random(edge_count).round(4)))
    pyarrow.parquet.write_table(edges, folder / "edges.parquet")
    numbers, names = write("labels.csv", labels), write("named-labels.csv", named(labels, 1))
    return [
        ("CSV, integer ids", write("edges.csv", edges), numbers),
        ("spaces, integer ids, weights", write("edges.txt", weighted, " "), numbers),
        ("CSV, text ids", write("named.csv", named(edges, 2)), names),
        ("Parquet, integer ids", folder / "edges.parquet", numbers),
    ]


def read_with_dictionary(edges: Path, labels: Path) -> np.ndarray:
    """The baseline: a Python loop that numbers ids with a dict, and checks nothing."""
    numbers: dict[str, int] = {}
    with edges.open() as lines:
        cells = (cell for line in lines for cell in line.rstrip().split(","))
        return np.fromiter((numbers.setdefault(cell, len(numbers)) for cell in cells), np.int32)


def measure(read: Callable[[Path, Path], object], edges: Path, labels: Path) -> str:
    start = time.process_time()
    read(edges, labels)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    return f"{time.process_time() - start:6.2f} CPU s {peak:6.0f} MB"


def main(edge_count: int = 10**7) -> None:
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        cases = fresh.submit(write_files, Path(folder), edge_count).result()
        for name, *files in cases:
            print(f"{name:32}", fresh.submit(measure, read_edge_list, *files).result())
        baseline = fresh.submit(measure, read_with_dictionary, *cases[0][1:]).result()
        print(f"{'baseline on the first file':32}", baseline)


if __name__ == "__main__":
    main(*(int(float(argument)) for argument in sys.argv[1:]))
