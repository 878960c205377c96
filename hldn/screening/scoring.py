"""How far to trust predictions whose true values are known."""

import math

import numpy as np

from hldn.metrics import Predictions
from hldn.screening import conformal
from hldn.screening.predictor import Predictor
from hldn.spec import DatasetSpec


def interval_scores(
    predictor: Predictor, predictions: Predictions, coverage: float = conformal.COVERAGE
) -> dict[str, float]:
    """The share of values inside their intervals, and the width, as means over the targets."""
    covered, widths = [], []
    for (_, values, y), reach in zip(
        predictions.by_target(predictor.spec), _reaches(predictor, coverage), strict=False
    ):
        if len(y) and not math.isnan(reach):
            covered.append(np.mean(abs(values[:, 0] - y) <= reach))
            widths.append(2 * reach)
    if not covered:
        return {}
    return {"coverage": float(np.mean(covered)), "interval_width": float(np.mean(widths))}


def missing_intervals(predictor: Predictor, coverage: float = conformal.COVERAGE) -> list[str]:
    return [
        f"{target!r} has no {coverage:.0%} interval, which needs at least "
        f"{math.ceil(round(coverage / (1 - coverage), 6))} values in the validation split."
        for target, reach in zip(
            predictor.spec.targets, _reaches(predictor, coverage), strict=False
        )
        if math.isnan(reach)
    ]


def unscored_targets(spec: DatasetSpec, predictions: Predictions, where: str) -> list[str]:
    """Sentences that name the targets which `hldn.metrics.score` leaves out of its means."""
    notes = []
    for target, _, y in predictions.by_target(spec):
        if not len(y):
            notes.append(f"{target!r} has no value in {where}, so it is not scored there.")
        elif spec.kind == "binary" and not np.ptp(y):
            notes.append(f"{target!r} has one class in {where}, so it is left out of auroc and ap.")
    return notes


def worst_cells(predictor: Predictor, predictions: Predictions, count: int) -> np.ndarray:
    """[up to count, 2] of row and target, worst first.

    Errors count in standard deviations of their target, or by how unlikely the true class was.
    """
    spec, values, y = predictor.spec, predictions.values, predictions.y
    if spec.kind == "regression":
        badness = abs(values - y) / spec.scaling.std
    else:
        rows, truth = np.arange(len(y)), np.nan_to_num(y).astype(int).T
        shares = [predictor.probabilities(values, t)[rows, own] for t, own in enumerate(truth)]
        badness = 1 - np.column_stack(shares)
    known = ~np.isnan(y)
    return np.argwhere(known)[np.argsort(-badness[known], kind="stable")[:count]]


def _reaches(predictor: Predictor, coverage: float) -> list[float]:
    """Half-widths by target; none for classes."""
    return [conformal.half_width(own, coverage) for own in predictor.half_widths]
