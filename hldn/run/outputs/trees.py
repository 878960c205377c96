"""What a run on a tree task writes."""

from dataclasses import replace

import numpy as np

from hldn.metrics import score
from hldn.run.outputs.parity import write_parity
from hldn.run.results import Results


def write(results: Results) -> None:
    """Beside each accuracy, that of predicting nothing, which is near 1 for a short path."""
    for split, predictions in results.predictions.items():
        nothing = replace(predictions, values=np.zeros_like(predictions.values))
        scores = score(results.saved.model.spec, nothing)
        results.metrics[f"{split}/trivial_accuracy"] = scores["accuracy"]
    write_parity(results)
