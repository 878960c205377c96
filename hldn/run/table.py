"""The table of results that ends a run."""

from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_metrics(metrics: dict[str, float]) -> None:
    """A column per scored split. Figures for single targets stay in `metrics.json`."""
    keys = [key.split("/") for key in metrics if key.count("/") == 1]
    splits = list(dict.fromkeys(split for split, _ in keys if split.startswith(("val", "test"))))
    table = Table("metric", *splits)
    for name in dict.fromkeys(name for split, name in keys if split in splits):
        cells = (metrics.get(f"{split}/{name}") for split in splits)
        table.add_row(Text(name), *("" if cell is None else f"{cell:.4f}" for cell in cells))
    if table.rows:
        Console().print(table)
