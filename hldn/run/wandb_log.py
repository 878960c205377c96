"""One Weights & Biases run per job. Nothing leaves the machine unless `logger.mode=online`."""

import csv
import os
from itertools import islice
from pathlib import Path
from typing import Any

from hldn.errors import UserError
from hldn.run.record import MODEL, Record, flatten
from hldn.spec import DatasetSpec

os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # it would report even when offline
import wandb

WORST_PREDICTIONS = "worst_predictions"
DRAWN_MOLECULES = 20


def check_options(options: dict[str, Any]) -> None:
    if options["mode"] not in ("offline", "online", "disabled"):
        raise UserError(f"logger.mode={options['mode']}: choose offline or online.")
    if options["mode"] == "online" and not wandb.login(prompt=False, verify=False):
        raise UserError("logger.mode=online needs a key: run `wandb login` or set WANDB_API_KEY.")


class WandbLog:
    def __init__(
        self, config: dict[str, Any], folder: Path, spec: DatasetSpec, record: Record | None
    ) -> None:
        self.folder = folder
        options = {key: value for key, value in config["logger"].items() if key != "kind"}
        choices, sweep = (record.choices, record.sweep) if record else ({}, None)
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
            **options
            | {
                "group": options.get("group") or sweep,
                "name": options.get("name") or (f"{sweep}/{folder.name}" if sweep else folder.name),
            },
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
        self.run.log(media)
        model = wandb.Artifact(f"model-{self.run.id}", "model")
        model.add_file(str(self.folder / MODEL), policy="immutable", skip_cache=True)
        self.run.log_artifact(model)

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
    table = wandb.Table(["molecule", *header])
    for row in rows:
        molecule = Chem.MolFromSmiles(row[header.index("smiles")])
        table.add_data(wandb.Image(Draw.MolToImage(molecule, (240, 160))), *row)
    return table
