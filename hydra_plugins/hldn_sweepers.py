"""hldn's sweepers. Hydra looks only in this namespace, and imports all of it at every start."""

from typing import Any

from hydra.plugins.sweeper import Sweeper


class Grid(Sweeper):
    """Every combination of the values given; see `conf/hydra/sweeper/grid.yaml`."""

    def __init__(self, params: dict[str, Any] | None = None, **options: Any) -> None:
        self.words = [f"{key}={value}" for key, value in (params or {}).items()]
        self.options = options

    def setup(self, **context: Any) -> None:
        from hldn.studies.sweep import Sweep

        self.jobs = Sweep(**context)

    def sweep(self, arguments: list[str]) -> None:
        self.jobs.grid(self.words + arguments)


class Optuna(Grid):
    """Values proposed by Optuna; see `conf/hydra/sweeper/optuna.yaml`."""

    def sweep(self, arguments: list[str]) -> None:
        from hldn.studies.search import Search

        Search(self.jobs, self.words + arguments, **self.options).run()
