"""Score a saved model again, or predict for a file of molecules."""

import json
from pathlib import Path

import torch
from omegaconf import DictConfig

from hldn.atomic import write_text
from hldn.errors import UserError
from hldn.models.saving import SavedModel, load_model
from hldn.run.record import METRICS

SCREENING_KEYS = ("output", "smiles_column", "embeddings", "contributions", "workers")


def evaluate(config: DictConfig, folder: Path) -> dict[str, float]:
    """Run a config composed from `conf/evaluate.yaml`, and return its metrics."""
    if config.run is None:
        raise UserError("Name the run to evaluate: run=DIR.")
    saved = load_model(str(config.run))
    if config.input is not None:
        return _screen(saved, config, folder)
    if any(config[key] for key in SCREENING_KEYS) or config.shards != 1:
        raise UserError("Name the molecules to predict for: input=FILE.")
    return _score_again(saved, config, folder)


def _screen(saved: SavedModel, config: DictConfig, folder: Path) -> dict[str, float]:
    """Lightning is never imported on this path, as it would double the start-up time."""
    from hldn.screening.library import screen
    from hldn.screening.predictor import Predictor

    def path(key: str) -> Path:
        return Path(str(config[key])).expanduser()

    if key := next(iter(config.dataset), None):
        raise UserError(f"dataset.{key} does not apply with input=. --help lists the keys that do.")
    for key, least in (("workers", 1), ("shard", 0), ("shards", 1)):
        value = 1 if key == "workers" and config.workers is None else config[key]
        if not isinstance(value, int) or value < least:
            raise UserError(f"{key} must be a whole number, at least {least}.")
    if not isinstance(config.embeddings, bool):
        raise UserError("embeddings is true or false. They become columns of the output.")
    pictures = folder / "contributions" if config.contributions is True else path("contributions")
    # Reading molecules is most of the work, so a GPU is used only when asked for.
    device = "cpu" if config.device == "auto" else pick_device(config.device)
    screened = screen(
        Predictor(saved, device),
        path("input"),
        folder / "predictions.csv" if config.output is None else path("output"),
        smiles_column=None if config.smiles_column is None else str(config.smiles_column),
        coverage=config.coverage,
        embeddings=config.embeddings,
        contributions=pictures if config.contributions else None,
        workers=config.workers,
        shard=config.shard,
        shards=config.shards,
    )
    scores = {key: n for key, n in screened.metrics.items() if key.startswith("input/")}
    print(*(f"{key}: {n:.4f}" for key, n in scores.items()), *screened.notes, sep="\n")
    if scores:
        write_text(folder / METRICS, json.dumps(screened.metrics, indent=2) + "\n")
        print(f"Run folder: {folder}")
    return screened.metrics


def _score_again(saved: SavedModel, config: DictConfig, folder: Path) -> dict[str, float]:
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
