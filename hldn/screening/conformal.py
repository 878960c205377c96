"""Split conformal intervals (Lei et al., J. Am. Stat. Assoc. 113:1094, 2018)."""

import math

import numpy as np

from hldn.errors import UserError

PERCENTS = range(50, 100)
COVERAGE = 0.9


def calibrate(errors: np.ndarray) -> list[float]:
    """The half-width for each of `PERCENTS`, or NaN where the errors are too few to promise it.

    Of n held-out absolute errors, the ⌈(n + 1) p⌉-th smallest is at least a new error with
    probability p or more, if the new molecule is drawn like the held-out ones.
    """
    ordered = np.sort(np.abs(errors)).tolist()
    ranks = (-(-(len(ordered) + 1) * percent // 100) for percent in PERCENTS)
    return [ordered[rank - 1] if rank <= len(ordered) else math.nan for rank in ranks]


def half_width(calibration: list[float], coverage: float) -> float:
    """`coverage` is rounded up to a whole percent."""
    if not (isinstance(coverage, float) and PERCENTS[0] <= 100 * coverage <= PERCENTS[-1]):
        raise UserError(f"coverage={coverage}: give a share from 0.5 to 0.99.")
    return calibration[PERCENTS.index(math.ceil(round(100 * coverage, 6)))]
