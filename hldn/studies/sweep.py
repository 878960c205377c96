"""Jobs handed to a Hydra launcher, each in a folder that it keeps when the sweep is run again."""

import itertools
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf

from hldn.atomic import write_text
from hldn.errors import UserError
from hldn.run.arguments import override, quoted, undoubled
from hldn.run.jobs import LOCK, locked
from hldn.run.processes import check_launcher
from hldn.run.record import ERROR, METRICS, RECORD, Record
from hldn.run.resume import RUN_SWEEP_AGAIN
from hldn.run.stopping import exit_if_stopped, was_stopped

MAX_JOBS = 100_000
LOST = "Its process was lost: it, or one beside it, may have run out of memory or time."


@dataclass(frozen=True)
class Job:
    overrides: tuple[str, ...]
    folder: Path

    @property
    def finished(self) -> bool:
        return (self.folder / METRICS).exists()

    @property
    def started(self) -> bool:
        return (self.folder / LOCK).exists()


def values_of(word: Override) -> list[str]:
    """The overrides that one word of a grid stands for."""
    if not word.is_sweep_override():
        return [str(word.input_line)]
    if not word.is_discrete_sweep():
        raise UserError(f"{word.input_line} is no list of values. It needs hydra/sweeper=optuna.")
    values = itertools.islice(word.sweep_string_iterator(), MAX_JOBS + 1)
    return [f"{word.get_key_element()}={value}" for value in values]


class Sweep:
    def __init__(
        self, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.config, self.loader = config, hydra_context.config_loader
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context, task_function, config
        )
        self.folder = Path(config.hydra.sweep.dir).resolve()
        self._folders: dict[str, Path] = {}  # by the identity of the run in each
        self._numbers = itertools.count()

    def parse(self, words: list[str]) -> list[Override]:
        """A key's last mention wins, so the command line replaces a sweep file's axes."""
        parser = OverridesParser.create(config_loader=self.loader)
        parsed = parser.parse_overrides(list(map(undoubled, words)))
        return list({word.key_or_group: word for word in parsed}.values())

    def grid(self, words: list[str]) -> None:
        axes = [values_of(word) for word in self.parse(words)]
        cells = list(itertools.islice(itertools.product(*axes), MAX_JOBS + 1))
        if not 0 < len(cells) <= MAX_JOBS:
            raise UserError(f"A sweep needs from 1 to {MAX_JOBS:,} jobs.")
        records = [self.compose(cell) for cell in cells]  # a typo stops it before any work
        with self.opened():
            jobs = list({job.folder: job for job in map(self.place, records)}.values())
            done = sum(job.finished for job in jobs)
            print(
                f"Sweep of {len(jobs)} in {self.folder}"
                + f"; skipping {done} finished" * bool(done)
            )
            self.run(jobs)
        if failed := sum(not job.finished for job in jobs):
            raise UserError(f"{failed} of {len(jobs)} jobs failed. To try them again, {self.again}")

    @property
    def again(self) -> str:
        return f"repeat the command with {override('hydra.sweep.dir', self.folder)}"

    def _load(self, overrides: Sequence[str]) -> DictConfig:
        config = self.loader.load_sweep_config(self.config, list(overrides))
        HydraConfig.instance().set_config(config)
        return config

    def compose(self, overrides: Sequence[str]) -> Record:
        config = self._load(overrides)
        task = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        record = Record.of(task, config.hydra)
        if record.config.get("resume") is not None:
            raise UserError(f"resume continues a single run. {RUN_SWEEP_AGAIN}")
        check_launcher(config.hydra, record.config.get("trainer", {}))
        return record

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Hold the sweep's folder, and leave a report in it however the sweep ends."""
        from hldn.studies.report import write_report

        if (self.folder / RECORD).exists():
            raise UserError(f"{self.folder} holds a single run. Choose another hydra.sweep.dir.")
        with locked(self.folder):
            write_text(self.folder / "multirun.yaml", OmegaConf.to_yaml(self.config))
            for path in self.folder.rglob(RECORD):
                if record := Record.load(path.parent):
                    self._folders[record.identity] = path.parent
            try:
                yield
            finally:
                if self._folders:
                    write_report([self.folder], self.folder)
                if was_stopped():
                    print(f"Stopped. To continue, {self.again}", file=sys.stderr)

    def place(self, record: Record) -> Job:
        """The folder that holds this very run, or else the next free one."""
        tried = None
        while record.identity not in self._folders:
            folder = self.folder / self._subdir(record, next(self._numbers))
            if folder == tried:
                raise UserError(f"hydra.sweep.subdir puts different jobs in {folder}.")
            if not folder.exists():
                record.save(folder)
                self._folders[record.identity] = folder
            tried = folder
        return Job(tuple(record.overrides), self._folders[record.identity])

    def _subdir(self, record: Record, number: int) -> str:
        if "subdir: ${hydra.job.num}\n" in OmegaConf.to_yaml(self.config.hydra.sweep):
            return str(number)
        config = self._load([*record.overrides, f"hydra.job.num={number}"])
        return str(config.hydra.sweep.subdir)

    def run(self, jobs: Sequence[Job]) -> None:
        """Launch the jobs that have not finished, and wait for them."""
        waiting = list({job.folder: job for job in jobs if not job.finished}.values())
        while waiting:
            waiting.sort(key=lambda job: job.started)  # last, in case it kills its process again
            unstarted = [job for job in waiting if not job.started]
            try:
                self.launcher.launch([self._words(job) for job in waiting], initial_job_idx=0)
                return
            except Exception as error:
                exit_if_stopped()
                _wait_for_submitted(error)
                if not any(job.started for job in waiting):
                    raise UserError(f"The launcher could not start the jobs: {error}") from error
                left = [job for job in unstarted if not job.started]
                for job in set(waiting).difference(left):
                    if not job.finished and not (job.folder / ERROR).exists():
                        write_text(job.folder / ERROR, f"{error}\n{LOST}\n")
                waiting = left

    def _words(self, job: Job) -> list[str]:
        subdir = quoted(os.path.relpath(job.folder, self.folder))
        return [*job.overrides, f"hydra.sweep.subdir={subdir}"]


def _wait_for_submitted(error: Exception) -> None:
    """submitit's launcher gives up at the first job that dies, and keeps no handle on the rest."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if "hydra_submitit_launcher" in frame.f_code.co_filename:
            for job in frame.f_locals.get("jobs", ()):
                job.wait()
