"""Hyperparameter search: Optuna proposes, a sweep runs, and SQLite remembers."""

import hashlib
import math
import shlex
from statistics import fmean
from typing import Any

import optuna
from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from hldn.errors import UserError
from hldn.run.record import Record, read_metrics
from hldn.spec import LOWER_IS_BETTER
from hldn.studies.sweep import Job, Sweep, values_of

DATABASE = "search.db"


def distribution(word: Override) -> BaseDistribution:
    sweep = word.value()
    try:
        if isinstance(sweep, IntervalSweep):
            assert sweep.start is not None and sweep.end is not None
            return FloatDistribution(sweep.start, sweep.end, log="log" in sweep.tags)
        if isinstance(sweep, RangeSweep) and isinstance(steps := sweep.range(), range):
            low, high = sorted((steps[0], steps[-1]))
            return IntDistribution(low, high, log="log" in sweep.tags, step=abs(steps.step))
        return CategoricalDistribution([value.partition("=")[2] for value in values_of(word)])
    except (ValueError, IndexError) as error:
        raise UserError(f"Cannot search {word.input_line}: {error}") from error


class Search:
    """A trial is a job for each seed, and its error is their mean: the metric, or its negative.

    Args:
        words: Overrides. Those with several values are searched, except that seeds are repeats.
    """

    def __init__(
        self,
        sweep: Sweep,
        words: list[str],
        n_trials: int,
        n_jobs: int,
        metric: str | None,
        seed: int,
    ) -> None:
        if not all(isinstance(count, int) and count > 0 for count in (n_trials, n_jobs)):
            raise UserError("hydra.sweeper.n_trials and n_jobs must be whole numbers above 0.")
        if metric is not None and not str(metric).startswith("val/"):
            raise UserError(f"hydra.sweeper.metric={metric}: a search optimises a val/ metric.")
        self.sweep, self.metric, self.seed = sweep, metric, seed
        self.n_trials, self.n_jobs = n_trials, n_jobs
        self.fixed: list[str] = []
        self.repeats: list[list[str]] = [[]]
        self.space: dict[str, BaseDistribution] = {}
        for word in sweep.parse(words):
            if not word.is_sweep_override():
                self.fixed += values_of(word)
            elif word.key_or_group == "seed":
                self.repeats = [[value] for value in values_of(word)]
            else:
                self.space[word.get_key_element()] = distribution(word)
        if not self.space:
            raise UserError("There is nothing to search. Add, say, 'model.width=choice(32,64)'.")
        # Trials on other data or over another space are not comparable, so they form a new study.
        question = (
            sweep.compose(self.fixed).identity,
            self.repeats,
            sorted(self.space.items()),
            metric,
        )
        self.name = hashlib.sha256(repr(question).encode()).hexdigest()[:12]

    def run(self) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with self.sweep.opened():
            self.storage = optuna.storages.RDBStorage(self._url())
            self.study = optuna.create_study(
                storage=self.storage, study_name=self.name, load_if_exists=True
            )
            while numbers := self._next_trials():
                jobs = {number: self._jobs(number) for number in numbers}
                self.sweep.run([job for repeats in jobs.values() for job in repeats])
                for number, repeats in jobs.items():
                    self._tell(number, repeats)
        if not self._numbers(TrialState.COMPLETE):
            optuna.delete_study(study_name=self.name, storage=self.storage)  # to try them again
            raise UserError("No trial gave a score.")
        best = self.study.best_trial
        words = [word for word in self.fixed if not word.startswith("sweep=")]
        print(f"Best of {len(self.study.trials)}: trial {best.number}, {best.user_attrs['score']}")
        print("Best overrides:", shlex.join(words + self._overrides(best.params)))

    def _next_trials(self) -> list[int]:
        """Interrupted ones first: they keep their values, and so their folders and checkpoints."""
        numbers = self._numbers(TrialState.RUNNING)
        room = min(self.n_jobs - len(numbers), self.n_trials - len(self.study.trials))
        return numbers + [self.study.ask().number for _ in range(room)]

    def _url(self) -> str:
        from sqlalchemy import URL

        return URL.create("sqlite", database=str(self.sweep.folder / DATABASE)).render_as_string()

    def _numbers(self, state: TrialState) -> list[int]:
        return [trial.number for trial in self.study.get_trials(deepcopy=False, states=[state])]

    def _trial(self, number: int) -> optuna.Trial:
        study = self.storage.get_study_id_from_name(self.name)
        trial = self.storage.get_trial_id_from_study_id_trial_number(study, number)
        return optuna.Trial(self.study, trial)

    def _overrides(self, params: dict[str, Any]) -> list[str]:
        return [
            f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in params.items()
        ]

    def _jobs(self, number: int) -> list[Job]:
        # Seeded per trial, or a resumed search would propose its first values again.
        seed = hash((self.seed, number)) % 2**32
        self.study.sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
        trial = self._trial(number)
        params = {key: _suggest(trial, key, values) for key, values in self.space.items()}
        words = self.fixed + self._overrides(params)
        return [self.sweep.place(self.sweep.compose(words + repeat)) for repeat in self.repeats]

    def _tell(self, number: int, jobs: list[Job]) -> None:
        key, values = self.metric, []
        for job in jobs:
            record, metrics = Record.load(job.folder), read_metrics(job.folder) or {}
            key = key or (f"val/{record.metric}" if record and record.metric else None)
            if metrics and self.metric and self.metric not in metrics:
                known = ", ".join(name for name in metrics if name.startswith("val/"))
                raise UserError(f"These runs have no {self.metric}. They have {known}.")
            values.append(metrics.get(str(key), math.nan))
        if key is None or not all(map(math.isfinite, values)):
            self.study.tell(number, state=TrialState.FAIL)
            print(f"Trial {number}: no score", flush=True)
            return
        score = f"{key} {fmean(values):.4f} in {jobs[0].folder}"
        self._trial(number).set_user_attr("score", score)
        self.study.tell(number, fmean(values) * (1 if key.split("/")[1] in LOWER_IS_BETTER else -1))
        print(f"Trial {number}: {score}", flush=True)


def _suggest(trial: optuna.Trial, key: str, values: BaseDistribution) -> Any:
    if isinstance(values, FloatDistribution):
        return trial.suggest_float(key, values.low, values.high, log=values.log)
    if isinstance(values, IntDistribution):
        return trial.suggest_int(key, values.low, values.high, step=values.step, log=values.log)
    assert isinstance(values, CategoricalDistribution)
    return trial.suggest_categorical(key, values.choices)
