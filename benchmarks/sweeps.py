"""Sweeps on ESOL, through the command line, with one thread per job.

python -m benchmarks.sweeps overhead    what a job costs besides its training
python -m benchmarks.sweeps joblib      two workers against one process; needs two idle cores
python -m benchmarks.sweeps search      20 trials, killed with SIGKILL halfway and resumed
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.processes import THREAD_VARIABLES, TRAIN, Cost, measure

ESOL = (*TRAIN, "dataset=esol", "trainer=cpu")


def sweep(folder: Path, jobs: int, *words: str) -> Cost:
    return measure(
        *ESOL, f"seed=range({jobs})", f"hydra.sweep.dir={folder}", *words, "-m", threads=1
    )


def finished(folder: Path) -> list[Path]:
    return list(folder.glob("*/metrics.json"))


def overhead(folder: Path, words: list[str]) -> None:
    """All but `Trainer.fit` counts: start-up, data, scoring, pictures, W&B and the report."""
    jobs = 20
    cost = sweep(folder, jobs, "trainer.max_epochs=1", *words)
    runs = [json.loads(path.read_text()) for path in finished(folder)]
    for name, total in (("cpu_seconds", cost.cpu_seconds), ("seconds", cost.wall_seconds)):
        training = sum(run[f"train/{name}"] for run in runs)
        print(f"{name}: {total:.1f} in all, {(total - training) / jobs:.2f} overhead per job")
    again = sweep(folder, jobs, "trainer.max_epochs=1", *words)
    print(f"peak {cost.peak_gigabytes:.2f} GB; {again.cpu_seconds:.1f} CPU s to skip all {jobs}")


def joblib(folder: Path, words: list[str]) -> None:
    launcher = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    one = sweep(folder / "one", 6, *words).wall_seconds
    two = sweep(folder / "two", 6, *words, *launcher).wall_seconds
    print(f"one process {one:.0f} s, two workers {two:.0f} s: {one / two:.2f}x")


def search(folder: Path, words: list[str]) -> None:
    command = [*map(str, ESOL), "sweep=search_hldn", f"hydra.sweep.dir={folder}", *words]
    one_thread = os.environ | dict.fromkeys(THREAD_VARIABLES, "1")
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=one_thread, stdout=quiet, stderr=quiet) as first:
        while first.poll() is None and not (folder / "10" / "last.ckpt").exists():
            time.sleep(0.05)
        first.kill()
    before = {path: path.stat().st_mtime_ns for path in finished(folder)}
    output = measure(*command, threads=1).output
    redone = sum(path.stat().st_mtime_ns != stamp for path, stamp in before.items())
    print(f"{len(before)} trials before the kill, {len(finished(folder))} after, {redone} redone")
    print(*output.splitlines()[-2:], sep="\n")


def main() -> None:
    benchmarks = {"overhead": overhead, "joblib": joblib, "search": search}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--keep", type=Path, help="a new folder, to look at the sweep afterwards")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Fills the data and Numba caches.
        measure(*ESOL, "trainer.max_epochs=1", "logger=none", f"hydra.run.dir={scratch}/warm")
        benchmarks[options.benchmark](options.keep or Path(scratch, "sweep"), options.overrides)


if __name__ == "__main__":
    main()
