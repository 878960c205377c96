"""Figures that the two sources report. None of them was measured with this code."""

import re
from dataclasses import dataclass

from hldn.studies.summary import Group

GRAPHHLDN = "Marko and Ralbovsky, LoG 2022"
DCE = "Kumar, Langton and Gatterbauer, SIGMOD 2020"

#: Table 1, in percent: at up to 100 nodes, then at up to 10,000.
TREES = {
    "shortest_path": {"GraphHLDN": (100, 99.95), "MPNN": (71.13, 81.89)},
    "lca": {"GraphHLDN": (99.5, 91.4), "MPNN": (32.16, 20.68)},
    "vertex_cover": {"GraphHLDN": (99.37, 99.55), "MPNN": (91.27, 91.02)},
}
#: GraphHLDN's table, metric and mean.
MOLECULES = {
    "aqsol": (2, "test/mae", 0.882),
    "peptides_struct": (3, "test/mae", 0.288),
    "esol": (4, "test/rmse", 0.639),
}
NETWORKS = {"hldn": "GraphHLDN", "hldn_paper": "GraphHLDN", "mpnn": "MPNN"}
#: Macro accuracy of LinBP on the default planted graph, at each share of labelled nodes.
LABEL_FRACTIONS = (0.00057, 0.0009, 0.009, 0.09)
PLANTED = {
    "gold": (0.512, 0.536, 0.716, 0.831),
    "lce": (0.031, 0.111, 0.650, 0.829),
    "mce": (0.028, 0.095, 0.652, 0.829),
    "dce": (0.036, 0.126, 0.710, 0.831),
    "dcer": (0.507, 0.530, 0.712, 0.831),
    "holdout": (0.394, 0.437, 0.650, 0.796),
}
#: Overrides of a dataset that leave its test the published one.
SAME_TEST = re.compile(r"dataset\.(batch_size|label_fraction|trees_per_epoch|val_trees|test_trees)")


@dataclass(frozen=True)
class Published:
    value: float
    source: str


def published(group: Group) -> dict[str, Published]:
    """By metric, what the source reports for this model on this dataset."""
    changed = [key for run in group.runs for key in run.overridden if key.startswith("dataset.")]
    if not all(map(SAME_TEST.fullmatch, changed)):
        return {}
    settings = group.settings
    dataset, model = settings.get("dataset"), settings.get("model")
    network = NETWORKS.get(str(model))
    if dataset in TREES and network:
        source = f"{network} in Table 1 of {GRAPHHLDN}"
        figures = zip(
            ("test/accuracy", "test_large/accuracy"), TREES[dataset][network], strict=True
        )
        return {key: Published(round(percent / 100, 4), source) for key, percent in figures}
    if dataset in MOLECULES and network == "GraphHLDN":
        table, key, value = MOLECULES[dataset]
        return {key: Published(value, f"GraphHLDN in Table {table} of {GRAPHHLDN}")}
    estimator, fraction = settings.get("estimator"), settings.get("dataset.label_fraction")
    on_curve = estimator in PLANTED and fraction in LABEL_FRACTIONS
    if dataset == "planted" and model in ("linbp", "dce") and on_curve:
        value = PLANTED[str(estimator)][LABEL_FRACTIONS.index(fraction)]
        return {"test/macro_accuracy": Published(value, f"the saved results of {DCE}")}
    return {}
