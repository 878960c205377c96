"""What a run on one partly labelled graph writes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from hldn import plots
from hldn.data.graph_base import PartlyLabelled
from hldn.files.writer import write_csv
from hldn.metrics import score
from hldn.models.hldn import GraphHLDN
from hldn.models.propagation import Propagator
from hldn.propagation import NO_LABEL, Choice
from hldn.run.outputs.parity import write_parity
from hldn.run.results import Results

STATUSES = np.array(["predicted", "undecided", "unreachable", "seed"])
_MAX_ANNOTATED = 12  # classes


def write(results: Results) -> None:
    data, model = results.data, results.saved.model
    assert isinstance(data, PartlyLabelled)
    scores = results.predictions["test"].values
    if isinstance(model, Propagator):
        _describe_propagation(results, model)
    else:
        _describe_network(results, data)
        scores = torch.from_numpy(scores).softmax(dim=1).numpy()
    _write_predictions(results, data, scores)

    test = results.predictions["test"]
    answered = ~np.isnan(test.values[:, 0])
    if (~np.isnan(test.y[answered])).any():
        test.y = np.where(answered[:, None], test.y, np.nan)  # the picture has no row for "none"
        write_parity(results)
    elif data.label_fraction == 1:
        results.notes.append(
            "Every label was used as a seed. To hold some back and score them, "
            "add dataset.label_fraction=0.8."
        )


def _write_predictions(results: Results, data: PartlyLabelled, scores: np.ndarray) -> None:
    classes, seeds = data.spec.classes[0], data.labels >= 0
    undecided = np.isnan(scores[:, 0])
    labels = np.where(seeds, data.labels, np.where(undecided, NO_LABEL, scores.argmax(axis=1)))
    status = np.select([seeds, data.unreachable, undecided], [3, 2, 1])
    write_csv(
        results.folder / "predictions.csv",
        ["node", "label", *(f"score_{name}" for name in classes), "status"],
        [
            data.node_ids or np.arange(len(labels)),
            np.array([*classes, ""], object)[labels],
            *scores.T,
            STATUSES.astype(object)[status],
        ],
    )
    _, ties, unreachable, count = np.bincount(status, minlength=len(STATUSES)).tolist()
    results.metrics |= {"graph/seeds": count, "graph/unreachable": unreachable}
    if unreachable:
        results.notes.append(f"{unreachable:,} nodes have no path to a seed, and got no label.")
    if ties:
        results.notes.append(f"{ties:,} nodes have no evidence for any class, and got no label.")


def _describe_propagation(results: Results, model: Propagator) -> None:
    found = model.labelling
    assert found is not None
    results.notes += model.warnings
    results.metrics |= {
        "model/iterations": found.iterations,
        "model/converged": int(found.converged),
    }
    if isinstance(found, Choice):
        results.notes.append(found.summary())
        results.metrics |= {f"cv/{name}": value for name, value in found.accuracies.items()}
        results.metrics["cv/expected_macro_accuracy"] = found.expected_accuracy
    h = found.compatibility if model.compatibility is None else model.compatibility
    classes = model.spec.classes[0][: len(h)]
    write_csv(results.folder / "compatibility.csv", ["class", *classes], [classes, *h.T])
    _draw_compatibility(results.folder / "compatibility.png", h, classes)


def _describe_network(results: Results, data: PartlyLabelled) -> None:
    """A network answers for unreachable nodes too, from no evidence. Withdraw those answers."""
    for split, predictions in results.predictions.items():
        predictions.values[data.unreachable] = np.nan
        scores = score(data.spec, predictions)
        results.metrics |= {f"{split}/{name}": value for name, value in scores.items()}
    network = results.saved.members[0]
    if isinstance(network, GraphHLDN):
        forest = network.decompose(data.splits["test"].batch(), torch.zeros(1, dtype=torch.long))
        dropped = 1 - (data.graph.num_nodes - len(forest.roots)) / data.graph.num_edges
        results.metrics["model/dropped_edge_share"] = dropped
        results.notes.append(f"The spanning forest drops {dropped:.0%} of the edges.")


def _draw_compatibility(path: Path, h: np.ndarray, classes: Sequence[str]) -> None:
    side = 4 + min(len(classes), _MAX_ANNOTATED) / 5
    with plots.panels(path, size=(side + 1, side)) as (panel,):
        darkest = max(h.max(), 2 / len(h))  # a flat H should look pale
        image = panel.imshow(h, cmap="Blues", vmin=0, vmax=darkest)
        panel.figure.colorbar(image, label="share of neighbours")
        panel.set(xlabel="neighbour's class", ylabel="node's class", title="H")
        if len(classes) <= _MAX_ANNOTATED:
            names = [name if len(name) <= 16 else name[:15] + "…" for name in classes]
            panel.set_xticks(range(len(names)), names, rotation=30, ha="right")
            panel.set_yticks(range(len(names)), names)
            for (row, column), share in np.ndenumerate(h):
                colour = "white" if share > 0.6 * darkest else "black"
                panel.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour)
