"""Long-range learning on graphs: GraphHLDN and label propagation in one framework."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hldn.screening.predictor import Predictor


def load(run: str | Path, device: str = "cpu") -> "Predictor":
    """Open a run on molecules, or its model.pt: `hldn.load(DIR).predict(["CCO"])`."""
    from hldn.models.saving import load_model
    from hldn.screening.predictor import Predictor

    return Predictor(load_model(run), device)
