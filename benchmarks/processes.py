"""Time a call, or a command in a process of its own.

On one thread that is CPU time, which other programs disturb least. On more it is wall time.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
TRAIN = (sys.executable, ROOT / "train.py")
EVALUATE = (sys.executable, ROOT / "evaluate.py")
CHEMPROP = ROOT / ".venv-chemprop" / "bin" / "chemprop"  # `make chemprop` installs it
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
THREADS = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1))


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_gigabytes: float
    output: str
    threads: int

    @property
    def seconds(self) -> float:
        return self.cpu_seconds if self.threads == 1 else self.wall_seconds


def seconds(job: Callable[[], object], repeats: int = 3, wall: bool = THREADS > 1) -> float:
    """The best of `repeats`."""
    clock = time.perf_counter if wall else time.process_time
    return min(timeit.repeat(job, timer=clock, number=1, repeat=repeats))


def measure(*command: object, threads: int = THREADS) -> Cost:
    """Run `command` to its end. A failure stops the benchmark with the command's output."""
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output[-3000:]}")
    cpu_seconds, peak_gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
    return Cost(cpu_seconds, wall_seconds, peak_gigabytes, output, threads)
