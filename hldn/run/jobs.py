"""One job in its folder, alone or in a sweep: start it, continue it, or leave it finished."""

import atexit
import functools
import gc
import importlib
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from filelock import FileLock, Timeout
from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from hldn.atomic import write_text
from hldn.errors import UserError
from hldn.run.arguments import override
from hldn.run.processes import check_launcher, is_distributed, is_main, launcher_of
from hldn.run.record import CHECKPOINT, CONFIG, ERROR, METRICS, MODEL, RECORD, Record, read_metrics
from hldn.run.resume import check_classes, resumed
from hldn.run.stopping import exit_if_stopped, was_stopped

LOCK = ".lock"
#: Errors that users can act on without a traceback.
EXPECTED = (UserError, HydraException, OmegaConfBaseException, OSError, MemoryError)


def describe(error: BaseException) -> str:
    if isinstance(error, MissingMandatoryValue):
        return f"this needs {error.full_key}=..."
    if not isinstance(error, EXPECTED):
        return "".join(traceback.format_exception(error)).strip()
    message = str(error) or str(error.__cause__ or type(error).__name__)
    for detail in ("Config search path:", "full_key:"):
        message = message.partition(detail)[0]
    return message.strip()


@contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Hold a folder. The system lets go of it when the process ends, however that happens."""
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise UserError(f"Another process is working in {folder}.") from None
        print(f"Waiting for the process that is working in {folder}.", flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def run_job(config: DictConfig) -> None:
    """Hydra's task function, for every command and under every launcher."""
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    try:
        asked = Record.of(config, hydra)
        if asked.sweep:
            _run_in_sweep(asked, folder, hydra)
            return
        check_launcher(hydra, {})
        _run(asked, folder)
    except Exception as error:  # Hydra would add a line of its own
        sys.exit(f"Error: {describe(error)}")
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if the job wrote nothing


def _run_in_sweep(record: Record, folder: Path, hydra: HydraConf) -> None:
    """A failure ends in `error.txt`, for the report, and the sweep goes on."""
    words = " ".join(word for word in record.overrides if not word.startswith("sweep="))
    print(f"Job {folder.name}: {words}", flush=True)
    try:
        with ExitStack() as stack:
            if launcher_of(hydra) == "joblib":  # its workers share a terminal
                log = stack.enter_context((folder / "log.txt").open("a", buffering=1))
                stack.enter_context(redirect_stdout(log))
                stack.enter_context(redirect_stderr(log))
            _run(record, folder)
    except Exception as error:
        exit_if_stopped()
        print(f"Job {folder.name} failed: {describe(error)}", file=sys.stderr, flush=True)
        with suppress(OSError):
            write_text(folder / ERROR, describe(error) + "\n")
    exit_if_stopped()


def _run(asked: Record, folder: Path) -> None:
    source = asked.config.get("resume")
    source = folder if source is None else Path(str(source)).expanduser()
    record = asked if asked.config.get("resume") is None else resumed(source, asked)
    checkpoint = (folder if (folder / CHECKPOINT).exists() else source) / CHECKPOINT
    if not is_main(record.config.get("trainer", {})):
        if read_metrics(folder) is None:
            _execute(record, asked, folder, checkpoint)
        return

    fresh = not (folder / RECORD).exists()
    try:
        with locked(folder, wait=asked.sweep is not None):
            if _claim(folder, record):
                if checkpoint.exists():
                    print(f"Continuing from {checkpoint}", flush=True)
                _execute(record, asked, folder, checkpoint)
                if asked.sweep and read_metrics(folder) is None:
                    write_text(folder / METRICS, "{}\n")  # the mark of a finished job
    finally:
        if was_stopped():
            if record.command == "train" and not asked.sweep:
                print(f"\nStopped. To continue: {override('resume', folder)}", file=sys.stderr)
        elif fresh and {path.name for path in folder.iterdir()} <= {RECORD, LOCK}:
            for name in (RECORD, LOCK):  # bad input leaves no folder behind
                (folder / name).unlink(missing_ok=True)


def _claim(folder: Path, record: Record) -> bool:
    """Make the folder this run's, unless that would lose another's work. False if it is done."""
    earlier = Record.load(folder)
    if earlier and earlier.command == record.command == "evaluate":
        (folder / METRICS).unlink(missing_ok=True)  # evaluations replace one another
    work = (CHECKPOINT, MODEL, METRICS) if earlier else (CHECKPOINT, MODEL, METRICS, CONFIG)
    found = [name for name in work if (folder / name).exists()]
    if found and (earlier is None or earlier.identity != record.identity):
        what = f"another run: {record.difference(earlier)}" if earlier else f"a {found[0]}"
        raise UserError(f"{folder} already holds {what}. Choose another folder, or delete it.")
    if (metrics := read_metrics(folder)) is not None:
        from hldn.run.table import print_metrics

        print_metrics(metrics)
        print(f"This run has already finished; nothing was changed.\nRun folder: {folder}")
        return False
    for leftover in (folder / ERROR, *folder.glob(".*.partial")):
        leftover.unlink(missing_ok=True)
    record.save(folder)
    return True


def _execute(record: Record, asked: Record, folder: Path, checkpoint: Path) -> None:
    # The config is resolved already, so whatever still looks like an interpolation is text.
    config = OmegaConf.create(_escaped(record.config))
    if is_distributed(record.config.get("trainer", {})):  # read as torch is imported
        os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    module = _import_quickly(f"hldn.run.{record.command}")
    exit_if_stopped()
    if record.command == "evaluate":
        module.evaluate(config, folder)
        return
    check_classes(record, asked)
    module.train(config, folder, record, checkpoint if checkpoint.exists() else None)


@functools.cache
def _import_quickly(name: str) -> ModuleType:
    """Hide the libraries' objects from the garbage collector, which spends a second on them."""
    atexit.register(gc.freeze)
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
