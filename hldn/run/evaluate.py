"""Score a saved model again."""

from pathlib import Path

import torch
from omegaconf import DictConfig

from hldn.errors import UserError
from hldn.models.saving import load_model


def evaluate(config: DictConfig, folder: Path) -> dict[str, float]:
    """Run a config composed from `conf/evaluate.yaml`, and return its metrics."""
    if config.run is None:
        raise UserError("Name the run to evaluate: run=DIR.")
    saved = load_model(str(config.run))

    from hldn.run.build import build_dataset, plain
    from hldn.run.quiet import silence_libraries
    from hldn.run.results import Results

    silence_libraries()
    data, _ = build_dataset(saved.dataset | plain(config.dataset))
    trained_on = saved.model.spec
    for part in ("nodes", "edges", "kind", "targets", "classes"):
        if getattr(data.spec, part) != getattr(trained_on, part):
            raise UserError(f"The dataset's {part} differ from those the model was trained on.")
    results = Results(folder, saved, data, trained=False)
    results.compute("cpu" if saved.model.closed_form else pick_device(config.device))
    results.publish()
    return results.metrics


def pick_device(name: str) -> str:
    if name not in ("auto", "cpu", "gpu"):
        raise UserError(f"device={name}: choose auto, cpu or gpu.")
    if name != "cpu" and torch.cuda.is_available():
        return "cuda"
    if name == "gpu":
        raise UserError("device=gpu: torch finds no CUDA GPU here.")
    return "cpu"
