"""Cells for the tables that benchmarks print."""

from collections.abc import Collection
from statistics import mean, stdev


def spread(values: Collection[float], digits: int = 3) -> str:
    """The mean ± the standard deviation, as far as there are values for them."""
    figures = (figure(map(float, values)) for figure in (mean, stdev)[: len(values)])
    return " ± ".join(f"{figure:.{digits}f}" for figure in figures)
