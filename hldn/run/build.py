"""Datasets and models from configs, with every argument checked first."""

import inspect
from pathlib import Path
from typing import Any, get_type_hints

import hydra.utils
import pydantic
from omegaconf import DictConfig, OmegaConf

from hldn.blueprints import Blueprint, arguments, find_class
from hldn.data.base import GraphDataModule
from hldn.errors import UserError
from hldn.models.base import Model
from hldn.models.saving import SavedModel, build_model, load_model


def plain(config: DictConfig) -> dict[str, Any]:
    return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)  # type: ignore[return-value]


def checked_arguments(
    group: str, target: type, given: dict[str, Any], supplied: tuple[str, ...] = ()
) -> dict[str, Any]:
    """`given`, converted to the types of the constructor's parameters, with defaults filled in."""
    constructor = target.__init__  # type: ignore[misc]
    hints = get_type_hints(constructor, include_extras=True)
    parameters: dict[str, Any] = {
        name: (hints.get(name, Any), ... if p.default is p.empty else p.default)
        for name, p in inspect.signature(constructor).parameters.items()
        if name not in ("self", *supplied) and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    rules = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True, protected_namespaces=())
    try:
        return pydantic.create_model(group, __config__=rules, **parameters)(**given).model_dump()
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        key = f"{group}.{problem['loc'][0]}"
        if problem["type"] == "extra_forbidden":
            raise UserError(f"Unknown key {key}. The keys are: {', '.join(parameters)}.") from None
        raise UserError(f"{key}={problem['input']}: {problem['msg']}.") from None


def _storable(target: str, values: dict[str, Any]) -> Blueprint:
    """Plain values, with paths made absolute so that a run can be evaluated from anywhere."""

    def store(value: Any) -> Any:
        return str(value.expanduser().absolute()) if isinstance(value, Path) else value

    return {"_target_": target} | {key: store(value) for key, value in values.items()}


def import_target(config: DictConfig) -> Blueprint:
    """A config that the user wrote, unlike a stored one, may name a class in any module."""
    try:
        hydra.utils.get_class(config._target_)
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot import {config._target_}: {error.__cause__ or error}") from error
    return plain(config)


def build_dataset(blueprint: Blueprint) -> tuple[GraphDataModule, Blueprint]:
    """The dataset, and a complete blueprint to store."""
    dataset_class = find_class(blueprint, GraphDataModule)
    values = checked_arguments("dataset", dataset_class, arguments(blueprint))
    return dataset_class(**values), _storable(blueprint["_target_"], values)


def build(config: DictConfig) -> tuple[GraphDataModule, SavedModel]:
    """The dataset and the untrained model of a training config."""
    blueprint = import_target(config.model)
    model_class = find_class(blueprint, Model)
    values = checked_arguments("model", model_class, arguments(blueprint), supplied=("spec",))
    blueprint = _storable(blueprint["_target_"], values)
    data, dataset_blueprint = build_dataset(import_target(config.dataset))
    data.shuffle_seed = config.seed
    model = build_model(blueprint, data.spec, config.ensemble)
    saved = SavedModel(model, blueprint, dataset_blueprint)
    if config.init_from is not None:
        start_from(saved, load_model(str(config.init_from)))
    return data, saved


def start_from(new: SavedModel, earlier: SavedModel) -> None:
    """Copy an earlier run's weights. The decoder starts afresh unless the targets are the same."""

    def task(saved: SavedModel) -> tuple:
        spec = saved.model.spec
        return spec.kind, spec.targets, spec.classes, spec.extras.names

    def shapes(model: Model) -> dict[str, Any]:
        kept = (item for item in model.named_parameters() if same_task or "decoder" not in item[0])
        return {name: weight.shape for name, weight in kept}

    same_task = task(new) == task(earlier)
    wanted = shapes(new.members[0])
    if not wanted or wanted != shapes(earlier.members[0]):
        raise UserError(
            "init_from needs a network of the same shape, on the same kind of data. "
            f"The earlier run has {earlier.blueprint}."
        )
    for index, member in enumerate(new.members):
        weights = earlier.members[index % len(earlier.members)].state_dict()
        member.load_state_dict({name: weights[name] for name in wanted}, strict=False)
