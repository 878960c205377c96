"""Score a model and write what it found: the end of both training and evaluation."""

import importlib
import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import torch
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hldn.atomic import write_text
from hldn.data.base import GraphDataModule
from hldn.metrics import Predictions, predict, score
from hldn.models.saving import SavedModel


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
        write_text(self.folder / "metrics.json", json.dumps(numbers, indent=2) + "\n")
        splits = self.data.scored_splits
        keys = [key.split("/", 1) for key in self.metrics if key.split("/")[0] in splits]
        table = Table("metric", *splits)
        for name in dict.fromkeys(name for _, name in keys if "/" not in name):
            cells = (self.metrics.get(f"{split}/{name}") for split in splits)
            table.add_row(Text(name), *("" if cell is None else f"{cell:.4f}" for cell in cells))
        if table.rows:
            Console().print(table)
        print(*self.notes, f"Run folder: {self.folder}", sep="\n")
