"""One Weights & Biases run per job. Nothing leaves the machine unless `logger.mode=online`."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.core.utils import env_override

from hldn.errors import UserError
from hldn.files.numbers import is_number
from hldn.run.record import MODEL, Record, flatten
from hldn.spec import DatasetSpec

os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # it would report even when offline
import wandb

WORST_PREDICTIONS = "worst_predictions"
DRAWN_MOLECULES = 10
DRAWN_ATOMS = 150  # more make a smudge, and slowly


def check_options(options: dict[str, Any]) -> None:
    if options["mode"] not in ("offline", "online", "disabled"):
        raise UserError(f"logger.mode={options['mode']}: choose offline or online.")
    if options["mode"] == "online":
        require_key("logger.mode=online")


def require_key(purpose: str) -> None:
    """W&B would prompt for one, and wait without limit."""
    if not wandb.login(prompt=False, verify=False):
        raise UserError(f"{purpose} needs a key: run `wandb login` or set WANDB_API_KEY.")


@contextmanager
def _drop_service_on_failure() -> Iterator[None]:
    """W&B's helper process may have died. Forget it, so that a sweep's next job starts another."""
    try:
        yield
    except Exception:
        with suppress(Exception, SystemExit):  # it exits with the dead process's code
            wandb.teardown(1)
        raise


class WandbLog:
    @_drop_service_on_failure()
    def __init__(
        self, config: dict[str, Any], folder: Path, spec: DatasetSpec, record: Record | None
    ) -> None:
        self.folder = folder
        options = {key: value for key, value in config["logger"].items() if key != "kind"}
        choices, sweep = (record.choices, record.sweep) if record else ({}, None)
        options.setdefault("group", sweep)
        options.setdefault("name", f"{sweep}/{folder.name}" if sweep else folder.name)
        flat = flatten({key: part for key, part in config.items() if key != "logger"})
        # W&B reads a dot as nesting, which would hide `model` behind `model.width`.
        searchable = {key.replace(".", "/"): value for key, value in flat.items()}
        offline = options["mode"] != "online"
        settings = wandb.Settings(
            silent=True,
            console="off",
            finish_timeout=120,
            save_code=False,
            x_disable_stats=offline,
            x_disable_machine_info=offline,
            x_save_requirements=False,
        )
        self.run = wandb.init(
            dir=folder,
            config=searchable | choices | {"domain": spec.domain},
            settings=settings,
            job_type="train",
            reinit="create_new",
            **options,
        )
        self.run.define_metric("*", step_metric="epoch")
        self._has_results = False

    def add_epoch(self, row: dict[str, float]) -> None:
        self.run.log(row)

    def add_results(self, metrics: dict[str, float]) -> None:
        self.run.summary.update(metrics)
        self._has_results = True
        pictures = sorted(self.folder.glob("*.png"))
        media: dict[str, Any] = {f"plots/{path.stem}": wandb.Image(path) for path in pictures}
        if (worst := self.folder / f"{WORST_PREDICTIONS}.csv").exists():
            media[WORST_PREDICTIONS] = _molecule_table(worst)
        # W&B would otherwise leave the drawings in the home folder, until they are synced.
        with env_override({"WANDB_DATA_DIR": str(self.folder / "wandb")}):
            self.run.log(media)
        model = wandb.Artifact(f"model-{self.run.id}", "model")
        model.add_file(str(self.folder / MODEL), policy="immutable", skip_cache=True)
        self.run.log_artifact(model)

    @_drop_service_on_failure()
    def close(self, best: dict[str, float], failed: bool) -> None:
        try:
            if not self._has_results:  # a summary otherwise holds the last epoch
                self.run.summary.update({k: v for k, v in best.items() if k.startswith("val/")})
        finally:
            self.run.finish(int(failed))


def _molecule_table(path: Path) -> wandb.Table:
    from rdkit import Chem
    from rdkit.Chem import Draw

    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = islice(csv.reader(file), DRAWN_MOLECULES + 1)
    table = wandb.Table(["molecule", *header], allow_mixed_types=True)
    for row in rows:
        smiles, *cells = row
        molecule = Chem.MolFromSmiles(smiles)
        drawable = molecule is not None and molecule.GetNumAtoms() <= DRAWN_ATOMS
        picture = wandb.Image(Draw.MolToImage(molecule, (240, 160))) if drawable else None
        table.add_data(picture, smiles, *(float(c) if is_number(c) else c for c in cells))
    return table
