"""Score a model and write what it found: the end of both training and evaluation."""

import importlib
import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import torch

from hldn.atomic import write_text
from hldn.data.base import GraphDataModule
from hldn.metrics import Predictions, predict, score
from hldn.models.saving import SavedModel
from hldn.run.record import METRICS
from hldn.run.table import print_metrics


@dataclass
class Results:
    """What `hldn.run.outputs` modules read, and add to.

    Attributes:
        trained: True at the end of training, when changes to `saved.extras` are stored.
        notes: Sentences to show under the table of results.
    """

    folder: Path
    saved: SavedModel
    data: GraphDataModule
    trained: bool
    predictions: dict[str, Predictions] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def compute(self, device: torch.device | str) -> None:
        """Score every split, and write the files that suit the dataset's domain."""
        model = self.saved.model.to(device)
        for split in self.data.scored_splits:
            self.predictions[split] = predict(model, self.data.batches(split), device)
            scores = score(model.spec, self.predictions[split])
            self.metrics |= {f"{split}/{name}": value for name, value in scores.items()}
        model.cpu()
        importlib.import_module(f"hldn.run.outputs.{model.spec.domain}").write(self)

    def publish(self) -> None:
        """Write `metrics.json`, which marks the folder as finished, and show the table."""
        numbers = {key: n if math.isfinite(n) else None for key, n in self.metrics.items()}
        write_text(self.folder / METRICS, json.dumps(numbers, indent=2) + "\n")
        print_metrics(self.metrics)
        print(*self.notes, f"Run folder: {self.folder}", sep="\n")
