"""`resume=DIR`: the config of an earlier run, which may be a stranger's."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from hldn.blueprints import find_class
from hldn.errors import UserError
from hldn.run.record import INCIDENTAL, Record, checksum_inputs, flatten, key_of

RUN_SWEEP_AGAIN = "To continue a sweep, run its command again with hydra.sweep.dir=DIR."


def resumed(source: Path, asked: Record) -> Record:
    """The record in `source`, with the few changes that the command line `asked` may make."""
    if asked.sweep:
        raise UserError(f"resume continues a single run. {RUN_SWEEP_AGAIN}")
    earlier = Record.load(source) if source.is_dir() else None
    if earlier is None or earlier.command != "train":
        hint = RUN_SWEEP_AGAIN if (source / "multirun.yaml").exists() else "Name a run's folder."
        raise UserError(f"There is no training run to resume at {source}. {hint}")
    config = deepcopy(earlier.config)
    if not all(isinstance(config.get(k), dict) for k in ("dataset", "model", "trainer", "logger")):
        raise UserError(f"The config in {source} is incomplete.")

    # Where logs go is for the user to say, never the folder.
    keys = [key_of(word) for word in asked.overrides]
    kept = [k for k in ("kind", "project") if not {"logger", f"logger.{k}"} & set(keys)]
    logger = {key: value for key, value in config["logger"].items() if key in kept}
    config["logger"] = asked.config["logger"] | logger
    if "trainer" in keys:
        keys += ["trainer.accelerator", "trainer.devices"]

    given, choices = flatten(asked.config), dict(earlier.choices)
    for key in keys:
        if key in asked.choices:
            choices[key] = asked.choices[key]
        elif key in given and (key == "trainer.accelerator" or not INCIDENTAL.fullmatch(key)):
            _assign(config, key, given[key])
    record = replace(earlier, config=config, choices=choices, inputs=checksum_inputs(config))
    if missing := [key for key in earlier.inputs if key not in record.inputs]:
        raise UserError(f"The run's {missing[0]} has moved. Give its place with {missing[0]}=PATH.")
    if difference := record.difference(earlier):
        raise UserError(
            f"A run resumes only as it began, but {difference}. "
            "To train a model further with other settings, use init_from=DIR."
        )
    return record


def _assign(config: dict, key: str, value: object) -> None:
    *parents, name = key.split(".")
    for parent in parents:
        config = config.setdefault(parent, {})
    config[name] = value


def check_classes(record: Record, asked: Record) -> None:
    """Importing a module runs it, so a folder may name only hldn's classes or the user's choice."""
    from hldn.data.base import GraphDataModule
    from hldn.models.base import Model

    for group, base in (("model", Model), ("dataset", GraphDataModule)):
        if record.config[group].get("_target_") != asked.config[group].get("_target_"):
            find_class(record.config[group], base)
