"""An ordered map over processes that holds only a few items at a time."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any, TypeVar

import torch

from hldn.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")
_function: Callable[[Any], Any]


def available_cores() -> int:
    """What a scheduler, container or launcher has granted this process."""
    from joblib import cpu_count

    granted = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(granted), 1) if granted.isdecimal() else cpu_count()


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None
) -> Iterator[Result]:
    """`map`, on up to `workers` processes with one thread each; None is one for each core."""
    items = iter(items)
    first = list(islice(items, 2))
    workers = (workers or available_cores()) if len(first) == 2 else 1
    if workers == 1:
        yield from map(function, chain(first, items))
        return
    first += islice(items, workers - 2)
    workers = len(first)

    # A fork shares the model and the compiled code, where a fresh process takes seconds.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start, (function,))
    pending: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(_call, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise UserError(
            "A worker was killed, perhaps for memory. OMP_NUM_THREADS=N limits them to N."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _call(item: Any) -> Any:
    return _function(item)
