"""The picture of predicted against measured."""

from itertools import islice

from hldn import plots
from hldn.run.results import Results

MAX_TARGETS = 12


def write_parity(results: Results, split: str = "test") -> None:
    spec = results.saved.model.spec
    targets = list(islice(results.predictions[split].by_target(spec), MAX_TARGETS))
    with plots.panels(results.folder / "predicted_vs_measured.png", len(targets)) as axes:
        for index, (name, values, y) in enumerate(targets):
            if spec.kind == "regression":
                plots.parity(axes[index], y, values[:, 0])
            else:
                chosen = values.argmax(axis=1) if spec.kind == "multiclass" else values[:, 0] > 0
                classes = spec.classes[index] if spec.classes else ("0", "1")
                plots.confusion(axes[index], y, chosen, classes)
            axes[index].set_title(f"{name} ({split})")
