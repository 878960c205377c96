"""The model file: plain values and tensors, so loading it runs no code from it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from hldn.blueprints import Blueprint, arguments, find_class
from hldn.errors import UserError
from hldn.models.base import Model
from hldn.models.ensemble import Ensemble
from hldn.spec import DatasetSpec
from hldn.tensor_files import read_tensors, write_tensors

FILE_NAME = "model.pt"
FORMAT_VERSION = 1


def build_model(blueprint: Blueprint, spec: DatasetSpec, members: int = 1) -> Model:
    model_class = find_class(blueprint, Model)
    if members > 1 and model_class.closed_form:
        raise UserError(f"{model_class.__name__} is fitted in one go and takes no ensemble.")
    models = [model_class(spec, **arguments(blueprint)) for _ in range(members)]
    return Ensemble(models) if members > 1 else models[0]


@dataclass
class SavedModel:
    """A model with all that is needed to rebuild it and its dataset.

    Attributes:
        extras: Plain values and tensors that prediction needs, such as a calibration.
    """

    model: Model
    blueprint: Blueprint
    dataset: Blueprint
    extras: dict[str, Any] = field(default_factory=dict)

    @property
    def members(self) -> list[Model]:
        parts = self.model.members if isinstance(self.model, Ensemble) else [self.model]
        return [part for part in parts if isinstance(part, Model)]

    def save(self, folder: Path) -> None:
        contents = {
            "model": self.blueprint,
            "members": len(self.members),
            "spec": asdict(self.model.spec),
            "weights": self.model.state_dict(),
            "dataset": self.dataset,
            "extras": self.extras,
        }
        write_tensors(folder / FILE_NAME, contents, FORMAT_VERSION)


def load_model(path: str | Path) -> SavedModel:
    """Open a run folder or a model file, on the CPU and in evaluation mode."""
    path = Path(path).expanduser()
    if not path.exists():
        raise UserError(f"There is no run folder or model file at {path}.")
    if path.is_dir():
        path /= FILE_NAME
        if not path.exists():
            raise UserError(f"{path.parent} holds no {FILE_NAME}: it is not a finished run.")
    contents = read_tensors(path, FORMAT_VERSION, "model file")
    try:
        spec = DatasetSpec.from_dict(contents["spec"])
        with torch.random.fork_rng(devices=[]):
            model = build_model(contents["model"], spec, contents["members"])
        model.load_state_dict(contents["weights"])
        return SavedModel(model.eval(), contents["model"], contents["dataset"], contents["extras"])
    except (KeyError, TypeError, RuntimeError) as error:
        raise UserError(f"{path} is not an hldn model file.") from error
