"""Experiment loggers. One that fails is dropped with a warning, and the run goes on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pytorch_lightning as pl

from hldn.errors import UserError
from hldn.files.writer import write_csv
from hldn.run.record import Record
from hldn.task import GraphTask

Row = dict[str, float]


class Log(Protocol):
    def add_epoch(self, row: Row) -> None: ...
    def add_results(self, metrics: Row) -> None: ...
    def close(self, best: Row, failed: bool) -> None: ...


class CsvLog:
    """`csv/metrics.csv`: a row per epoch."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "csv" / "metrics.csv"
        self.rows: list[Row] = []

    def add_epoch(self, row: Row) -> None:
        self.rows.append(row)
        names = list(dict.fromkeys(name for row in self.rows for name in row))
        columns = [np.array([row.get(name, np.nan) for row in self.rows]) for name in names]
        write_csv(self.path, names, columns)

    def add_results(self, metrics: Row) -> None:
        """They are in `metrics.json`."""

    def close(self, best: Row, failed: bool) -> None:
        """The file is whole after every epoch."""


class Tracker(pl.Callback):
    """Sends the task's learning curve to a log; after resuming, the earlier epochs too."""

    def __init__(self, task: GraphTask) -> None:
        self.task = task
        self.sink: Log | None = None
        self._sent = 0
        self._failed = False

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._failed:
                print(f"\nWarning: the logger failed; the run goes on. {error}", file=sys.stderr)
            self._failed = True

    @contextmanager
    def opened(self, config: dict[str, Any], folder: Path, record: Record | None) -> Iterator[None]:
        """Open the logger that a config names, and close it however the run ends."""
        kind = config["logger"]["kind"]
        if kind == "wandb":
            from hldn.run.wandb_log import WandbLog, check_options

            check_options(config["logger"])
            with self._guarded():
                self.sink = WandbLog(config, folder, self.task.model.spec, record)
        elif kind == "csv":
            self.sink = CsvLog(folder)
        elif kind != "none":
            raise UserError(f"logger.kind={kind}: choose with logger=wandb, csv or none.")
        failed = True
        try:
            yield
            failed = False
        finally:
            best = (row for row in self.task.history if row["epoch"] == self.task.best.get("epoch"))
            with self._guarded():
                if self.sink:
                    self.sink.close(next(best, {}), failed)

    def on_train_epoch_end(self, *_: Any) -> None:
        with self._guarded():
            if self.sink and not self._failed:
                for row in self.task.history[self._sent :]:
                    self.sink.add_epoch(row)
        self._sent = len(self.task.history)

    def add_results(self, metrics: Row) -> None:
        self.on_train_epoch_end()
        with self._guarded():
            if self.sink and not self._failed:
                self.sink.add_results(metrics)
